"""Why an answer is wrong, by the rules stated in `columns.CAUSES`."""

from collections.abc import Sequence
from functools import lru_cache

from mrc_core.analysis import columns
from mrc_core.analysis.scoring.free_text import is_refusal, key_words, share_held
from mrc_core.analysis.scoring.metrics import character_tokens, contains
from mrc_core.data.examples import Question
from mrc_core.text import is_korean, occurrences, tokenize
from mrc_core.text.passages import passage_extents
from mrc_core.text.sentences import overlaps, sentence_extents
from mrc_core.trace.results import Sentence

Range = tuple[int, int]


@lru_cache(maxsize=4)
def _sentences(context: str) -> list[Range]:
    return sentence_extents(context, tokenize(context))


def _meets(stretch: Range, others: Sequence[Range]) -> bool:
    return any(overlaps(stretch, other) for other in others)


def gold_texts(item: Question) -> list[str]:
    return list(dict.fromkeys(gold.text for gold in item.golds or ()))


def is_yes_or_no(item: Question) -> bool:
    texts = {text.lower().rstrip(".") for text in gold_texts(item)}
    return bool(texts) and texts <= {"yes", "no"}


def evidence(item: Question, lenient: bool = False) -> list[Range]:
    """Where the gold answers stand.

    If `lenient`, those in a list count only as whole words, so that "12" is not found in "1912".
    Failing those, the sentences count that hold one in another spelling: "11" for "eleven".
    """
    if not lenient:
        return item.gold_places
    if is_yes_or_no(item):
        return []
    # One passage was chosen to hold the answer, and a Korean word runs on into its particle.
    if item.gold_places and (not item.retrieved or is_korean(item.question)):
        return item.gold_places
    places: list[Range] = []
    for gold in item.golds or ():
        if gold.start is None or gold.guessed:
            places += occurrences(gold.text, item.context)
        else:
            places.append((gold.start, gold.start + len(gold.text)))
    texts = gold_texts(item)
    if places or not texts:
        return places
    sentences = _sentences(item.context)
    return [(start, end) for start, end in sentences if contains(item.context[start:end], texts)]


def locate(answer: str, item: Question, whole_words: bool = False) -> Range | None:
    """Where another system's answer stands: its occurrence nearest to a gold answer."""
    text = answer.strip()
    if not text:
        return None
    gold_starts = [start for start, _ in item.gold_ranges] or [0]
    places: list[Range] = []
    if not whole_words:
        for gold_start in gold_starts:
            before = item.context.rfind(text, 0, gold_start + len(text))
            after = item.context.find(text, gold_start)
            places += [(start, start + len(text)) for start in (before, after) if start >= 0]
    if not places:
        # Some systems answer with their own tokens, in lower case or with spaces between them.
        places += occurrences(text.rstrip(".。"), item.context)

    def distance(place: Range) -> int:
        return min(abs(place[0] - gold_start) for gold_start in gold_starts)

    return min(places, key=distance, default=None)


def source_sentence(
    answer: str, item: Question, golds: Sequence[Range], used: Range | None = None
) -> Range | None:
    """The sentence that a written answer takes most from, if a passage holds most of its words.

    Where two places hold as much, the one that the model says it `used` is taken, and failing
    that the one with a gold answer.
    """
    words = key_words(answer, item.question)

    def fit(stretch: Range) -> tuple[float, bool, bool]:
        share = share_held(words, item.context[stretch[0] : stretch[1]])
        return share, used is not None and overlaps(stretch, used), _meets(stretch, golds)

    passage = max(passage_extents(item.context), key=fit)
    if fit(passage)[0] <= 0.5:
        return None
    inside = [sentence for sentence in _sentences(item.context) if overlaps(sentence, passage)]
    return max(inside, key=fit, default=None)


def _holds(outer: Sequence[str], inner: Sequence[str]) -> bool:
    return bool(inner) and f" {' '.join(inner)} " in f" {' '.join(outer)} "


def _boundary_by_position(where: Range, golds: Sequence[Range]) -> str | None:
    met = [gold for gold in golds if overlaps(where, gold)]
    if not met:
        return None
    if any(where[0] <= start and end <= where[1] for start, end in met):
        return columns.TOO_LONG
    if any(start <= where[0] and where[1] <= end for start, end in met):
        return columns.TOO_SHORT
    return columns.SHIFTED


def _boundary_by_words(answer: str, item: Question) -> str | None:
    answer_words = character_tokens(answer)
    golds = [character_tokens(text) for text in gold_texts(item)]
    if any(_holds(answer_words, gold) for gold in golds):
        return columns.TOO_LONG
    if any(_holds(gold, answer_words) for gold in golds):
        return columns.TOO_SHORT
    return None


def _is_right_in_other_words(answer: str, item: Question, free_text: bool) -> bool:
    """A marked span has no room for other words, so it may differ only in spelling."""
    texts = gold_texts(item)
    if free_text:
        return bool(contains(answer, texts)) if texts else is_refusal(answer)
    return any(contains(answer, [text]) and contains(text, [answer]) for text in texts)


def _misplaced(item: Question, source: Range, golds: Sequence[Range]) -> str:
    """How far from the gold answers the wrong one was taken."""
    for parts, cause in (
        (passage_extents(item.context), columns.WRONG_PASSAGE),
        (_sentences(item.context), columns.WRONG_SENTENCE),
    ):
        if not any(overlaps(part, source) and _meets(part, golds) for part in parts):
            return cause
    return columns.WRONG_SPAN


def cause_of(
    item: Question,
    answer: str | None,
    where: Range | None,
    sentences: Sequence[Sentence] = (),
    span_limit: int | None = None,
    free_text: bool = False,
    used: Range | None = None,
) -> str:
    """The cause of an answer that is not an exact match. None is no prediction; "" abstains.

    `where` is its place in the passage, if it has one. `free_text` says that it was written,
    and not marked in the passage. `used` is the sentence that a generator used most.
    """
    lenient = free_text or item.retrieved
    golds = evidence(item, lenient)
    yes_or_no = lenient and is_yes_or_no(item)
    if lenient and answer is not None and _is_right_in_other_words(answer, item, free_text):
        return columns.OTHER_WORDS
    if item.golds and not golds and not yes_or_no:
        return columns.NOT_RETRIEVED if item.retrieved else columns.LABEL_PROBLEM
    if answer is None:
        return columns.NO_PREDICTION
    if not item.golds:
        return columns.SHOULD_ABSTAIN

    dropped = [(sentence.start, sentence.end) for sentence in sentences if not sentence.kept]
    if golds and all(_meets(gold, dropped) for gold in golds):
        return columns.DROPPED
    if golds and span_limit and all(len(tokenize(text)) > span_limit for text in gold_texts(item)):
        return columns.GOLD_TOO_LONG
    if free_text and where is None and is_refusal(answer):
        return columns.REFUSAL
    if not answer.strip():
        return columns.SHOULD_ANSWER
    if yes_or_no:
        return columns.YES_OR_NO

    if where and (cause := _boundary_by_position(where, item.gold_places)):
        return cause
    if cause := _boundary_by_words(answer, item):
        return cause
    if where is None and not lenient:
        return columns.NOT_EXTRACTED
    source = where or source_sentence(answer, item, golds, used)
    if source is None:
        return columns.UNSUPPORTED
    return _misplaced(item, source, golds)
