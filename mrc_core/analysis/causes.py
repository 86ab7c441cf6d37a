"""Why an answer is wrong, by the rules stated in `columns.CAUSES`."""

from collections.abc import Sequence
from functools import lru_cache

from mrc_core.analysis import columns
from mrc_core.analysis.metrics import character_tokens
from mrc_core.data.datasets import Question
from mrc_core.text import occurrences, tokenize
from mrc_core.text.sentences import overlaps, sentence_extents
from mrc_core.trace.results import Sentence

Range = tuple[int, int]


@lru_cache(maxsize=4)
def _sentences(context: str) -> list[Range]:
    return sentence_extents(context, tokenize(context))


def locate(answer: str, item: Question) -> Range | None:
    """Where another system's answer stands: its occurrence nearest to a gold answer."""
    text, context = answer.strip(), item.context
    if not text:
        return None
    golds = [start for start, _ in item.gold_ranges] or [0]
    near = [(context.rfind(text, 0, g + len(text)), context.find(text, g)) for g in golds]
    places = [(start, start + len(text)) for both in near for start in both if start >= 0]
    # Some systems answer with their own tokens, in lower case or with spaces between them.
    found = places or occurrences(text, context)
    return min(found, key=lambda own: min(abs(own[0] - g) for g in golds), default=None)


def _holds(outer: Sequence[str], inner: Sequence[str]) -> bool:
    return bool(inner) and f" {' '.join(inner)} " in f" {' '.join(outer)} "


def _boundary(answer: str, where: Range | None, item: Question) -> str | None:
    """By position where the spans meet, and else by their words."""
    if where and (met := [gold for gold in item.gold_places if overlaps(where, gold)]):
        if any(where[0] <= start and end <= where[1] for start, end in met):
            return columns.TOO_LONG
        inside = any(start <= where[0] and where[1] <= end for start, end in met)
        return columns.TOO_SHORT if inside else columns.SHIFTED
    said, golds = character_tokens(answer), [character_tokens(g.text) for g in item.golds or ()]
    if any(_holds(said, gold) for gold in golds):
        return columns.TOO_LONG
    return columns.TOO_SHORT if any(_holds(gold, said) for gold in golds) else None


def cause_of(
    item: Question,
    answer: str | None,
    where: Range | None,
    sentences: Sequence[Sentence] = (),
    span_limit: int | None = None,
) -> str:
    """The cause of an answer that is not an exact match. None is no prediction; "" abstains."""
    golds = item.gold_places
    if item.golds and not golds:
        return columns.LABEL_PROBLEM
    if answer is None:
        return columns.NO_PREDICTION
    if not item.golds:
        return columns.SHOULD_ABSTAIN
    dropped = [(s.start, s.end) for s in sentences if not s.kept]
    if all(any(overlaps(gold, own) for own in dropped) for gold in golds):
        return columns.DROPPED
    if span_limit and all(len(tokenize(item.context[a:b])) > span_limit for a, b in golds):
        return columns.GOLD_TOO_LONG
    if not answer.strip():
        return columns.SHOULD_ANSWER
    if cause := _boundary(answer, where, item):
        return cause
    if where is None:
        return columns.NOT_EXTRACTED
    own = [sentence for sentence in _sentences(item.context) if overlaps(sentence, where)]
    shared = any(overlaps(sentence, gold) for sentence in own for gold in golds)
    return columns.WRONG_SPAN if shared else columns.WRONG_SENTENCE
