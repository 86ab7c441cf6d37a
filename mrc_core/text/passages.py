"""Several passages as one text that keeps their borders.

Whatever takes a passage takes such a text too, so it can be stored, linked, edited and drawn like
any other. A reader reads each of its passages alone, and no answer or sentence crosses a border.
"""

from collections.abc import Iterable, Mapping, Sequence, Set

from mrc_core.errors import InputError
from mrc_core.text import MAX_PASSAGE_CHARACTERS, has_text

MAX_PASSAGES = 2_000
_MARK = "\u2063"  # INVISIBLE SEPARATOR: no tokenizer of ours takes it for a word
SEPARATOR = f"\n{_MARK}\n"  # shows as a blank line

Context = str | Sequence[str]  # one passage, or several


def join_passages(passages: Iterable[str]) -> str:
    """One text. Each passage keeps its length and its index, even if it is blank."""
    return SEPARATOR.join(passage.replace(_MARK, " ") for passage in passages)


def split_passages(text: str) -> list[str]:
    """The passages that were joined. Ordinary text is one passage."""
    return text.split(SEPARATOR)


def passage_extents(text: str) -> list[tuple[int, int]]:
    """The characters that each passage covers in the joined text."""
    extents = []
    start = 0
    for passage in split_passages(text):
        extents.append((start, start + len(passage)))
        start += len(passage) + len(SEPARATOR)
    return extents


def passage_at(text: str, offset: int) -> int:
    """The index, from 0, of the passage that holds a character."""
    return text.count(SEPARATOR, 0, offset)


def as_context(context: Context) -> str:
    """A passage as it is, or a list of passages checked and joined."""
    if isinstance(context, str):
        return context
    if isinstance(context, bytes | Mapping | Set) or not hasattr(context, "__len__"):
        kind = type(context).__name__
        raise InputError("The passage must be text, or a list of texts, not {kind}.", kind=kind)
    if len(context) == 0:
        raise InputError("The list of passages is empty. Give at least one.")
    check_passage_count(len(context))
    for number, passage in enumerate(context, 1):
        if not isinstance(passage, str):
            raise InputError(
                "Passage {number:,} must be text, not {kind}.",
                number=number,
                kind=type(passage).__name__,
            )
        if not has_text(passage):
            raise InputError("Passage {number:,} has no text. Leave it out.", number=number)
    length = sum(map(len, context)) + len(SEPARATOR) * (len(context) - 1)
    if length > MAX_PASSAGE_CHARACTERS:
        raise InputError(
            "The passages have {length:,} characters in all; the limit is {limit:,}. Leave some "
            "out.",
            length=length,
            limit=MAX_PASSAGE_CHARACTERS,
        )
    return join_passages(context)


def check_passage_count(count: int) -> None:
    if count > MAX_PASSAGES:
        raise InputError(
            "There are {count:,} passages; the limit is {limit:,}.", count=count, limit=MAX_PASSAGES
        )
