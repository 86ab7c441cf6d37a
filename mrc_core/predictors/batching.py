"""Splitting work so that the memory of each part is bounded, whatever the input."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from mrc_core.errors import InputError
from mrc_core.predictors.limits import pair_cost
from mrc_core.text.passages import as_context
from mrc_core.work import pause

Item = TypeVar("Item")

BATCH_TOKENS = 4_000  # how many padded tokens one forward pass takes
SENTENCE_BATCH_TOKENS = 1_600  # fewer, because the lengths of sentences vary so much
# Those two sizes are chosen for speed. Memory would allow this many times as much, so that is what
# long questions may cost.
MEMORY_ALLOWANCE = 4
PREPARED_TOKENS = 30_000  # of sentences whose words and questions the selector prepares at once
CHUNK_CHARACTERS = 400_000  # how much text is held as tokens at once


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


def pair_chunks(
    pairs: Iterable[tuple[str, Item]], size: int, lists: bool = False
) -> Iterator[list[tuple[str, Item]]]:
    """Pairs of texts in chunks of at most `size`; fewer where the texts are long.

    With `lists`, the second of a pair may be a list of passages.
    """
    if isinstance(pairs, str) or not isinstance(pairs, Iterable):
        raise InputError("Give a list of pairs of texts, not a {kind}.", kind=type(pairs).__name__)
    chunk: list[tuple[str, Item]] = []
    characters = 0
    for pair in pairs:
        first, second = _two_texts(pair, lists)
        chunk.append((first, second))
        characters += len(first) + len(as_context(second))
        if len(chunk) == size or characters > CHUNK_CHARACTERS:
            yield chunk
            chunk = []
            characters = 0
    if chunk:
        yield chunk


def _two_texts(pair: object, lists: bool) -> tuple[str, Any]:
    if isinstance(pair, Iterable) and not isinstance(pair, str | dict):
        texts = tuple(pair)
        if len(texts) == 2 and isinstance(texts[0], str) and (lists or isinstance(texts[1], str)):
            return texts[0], texts[1]
    raise InputError("Each pair must be two texts, not {pair}.", pair=repr(pair)[:80])


def by_length(
    lengths: Sequence[int], budget: int, question_lengths: Sequence[int] | None = None
) -> Iterator[list[int]]:
    """Positions in groups of similar length, each at most `budget` tokens once padded.

    With `question_lengths`, a group is also bounded by what its longest question costs.
    """
    group: list[int] = []
    longest_question = 0
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[position]
        question = 0 if question_lengths is None else question_lengths[position]
        rows = len(group) + 1
        cost = rows * pair_cost(max(longest_question, question), length)
        if group and (rows * length > budget or cost > MEMORY_ALLOWANCE * budget):
            yield group
            group = []
            longest_question = 0
        group.append(position)
        longest_question = max(longest_question, question)
    if group:
        yield group


def passes(
    lengths: Sequence[int], budget: int, question_lengths: Sequence[int] | None = None
) -> Iterator[list[int]]:
    """`by_length` for inference: a queued job may be paused or cancelled before each group."""
    for group in by_length(lengths, budget, question_lengths):
        pause()
        yield group


def sentence_passes(
    pairs: Sequence[tuple[Sequence[str], Sequence[str]]], budget: int = SENTENCE_BATCH_TOKENS
) -> Iterator[list[int]]:
    """`passes` for (question words, sentence words) pairs."""
    lengths = [len(sentence) for _, sentence in pairs]
    return passes(lengths, budget, [len(question) for question, _ in pairs])
