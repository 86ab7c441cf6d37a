"""Why an answer is wrong, by the rules stated in `columns.CAUSES`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from mrc_core.analysis import columns
from mrc_core.analysis.columns import Row
from mrc_core.analysis.scoring import metrics
from mrc_core.analysis.scoring.metrics import character_tokens, contains, holds_run
from mrc_core.data.examples import Question
from mrc_core.text import is_korean, occurrences, tokenize
from mrc_core.text.passages import passage_extents
from mrc_core.text.sentences import overlaps, sentence_extents
from mrc_core.trace.results import Sentence

_CMRC_ID = re.compile(r"[A-Z]+_\d+_QUERY_\d+")
_HOTPOTQA_ID = re.compile(r"5[a-f\d]{7}5542[a-f\d]{12}")

Range = tuple[int, int]


@lru_cache(maxsize=4)
def _sentences(context: str) -> list[Range]:
    return sentence_extents(context, tokenize(context))


def _meets(stretch: Range, others: Sequence[Range]) -> bool:
    return any(overlaps(stretch, other) for other in others)


def gold_texts(item: Question) -> list[str]:
    return list(dict.fromkeys(gold.text for gold in item.golds or ()))


def scoring_rule(item: Question) -> str:
    """The rule for a row's exact match and F1: its data set's, or else its language's."""
    if _CMRC_ID.fullmatch(item.id):
        return metrics.CMRC
    if item.evidence or _HOTPOTQA_ID.fullmatch(item.id):
        return metrics.HOTPOTQA
    rule = metrics.rule_for([item.question, *gold_texts(item)])
    if rule == metrics.WORDS and metrics.rule_for(gold_texts(item)) != rule:
        return metrics.rule_for([item.context[:500]])  # asked in one language, of another
    return rule


def is_yes_or_no(item: Question) -> bool:
    texts = {text.lower().rstrip(".") for text in gold_texts(item)}
    return bool(texts) and texts <= {"yes", "no"}


def gold_words(item: Question) -> list[Range]:
    """Where the gold answers stand as whole words, so that "12" is not found in "1912"."""
    if is_yes_or_no(item):
        return []
    # One passage was chosen to hold the answer, and a Korean word runs on into its particle.
    if item.gold_places and (not item.retrieved or is_korean(item.question)):
        return item.gold_places
    if any(gold.start is not None and not gold.guessed for gold in item.golds or ()):
        return item.gold_ranges
    return [place for text in gold_texts(item) for place in occurrences(text, item.context)]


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
    if any(holds_run(answer_words, gold) for gold in golds):
        return columns.TOO_LONG
    if any(holds_run(gold, answer_words) for gold in golds):
        return columns.TOO_SHORT
    return None


def _misplaced(item: Question, source: Range, golds: Sequence[Range]) -> str:
    """How far from the gold answers the wrong one was taken."""
    for parts, cause in (
        (passage_extents(item.context), columns.WRONG_PASSAGE),
        (_sentences(item.context), columns.WRONG_SENTENCE),
    ):
        if not any(overlaps(part, source) and _meets(part, golds) for part in parts):
            return cause
    return columns.WRONG_SPAN


def _all_dropped(golds: Sequence[Range], sentences: Sequence[Sentence]) -> bool:
    dropped = [(sentence.start, sentence.end) for sentence in sentences if not sentence.kept]
    return bool(golds) and all(_meets(gold, dropped) for gold in golds)


def span_cause(
    item: Question,
    answer: str | None,
    where: Range | None,
    golds: Sequence[Range],
    sentences: Sequence[Sentence] = (),
    span_limit: int | None = None,
) -> str:
    """Why a marked span is no exact match.

    Args:
        item: The question.
        answer: None for no prediction, and "" for abstaining.
        where: The answer's place in the passage, if it has one.
        golds: The places of the evidence.
        sentences: As a selector judged them.
        span_limit: The most tokens that the reader may mark.
    """
    texts = gold_texts(item)
    yes_or_no = is_yes_or_no(item) and (item.retrieved or not golds)
    is_respelt = answer and any(contains(answer, [t]) and contains(t, [answer]) for t in texts)
    if item.retrieved and is_respelt:
        return columns.OTHER_WORDS
    if item.golds and not golds and not yes_or_no:
        return columns.NOT_RETRIEVED if item.retrieved else columns.LABEL_PROBLEM
    if answer is None:
        return columns.NO_PREDICTION
    if not item.golds:
        return columns.SHOULD_ABSTAIN
    if _all_dropped(golds, sentences):
        return columns.DROPPED
    if golds and span_limit and all(len(tokenize(text)) > span_limit for text in texts):
        return columns.GOLD_TOO_LONG
    if not answer.strip():
        return columns.SHOULD_ANSWER
    if yes_or_no:
        return columns.YES_OR_NO
    by_position = where and _boundary_by_position(where, item.gold_places)
    if cause := by_position or _boundary_by_words(answer, item):
        return cause
    return _misplaced(item, where, golds) if where else columns.NOT_EXTRACTED


def written_cause(
    item: Question,
    row: Row,
    source: Range | None,
    golds: Sequence[Range],
    sentences: Sequence[Sentence] = (),
) -> str:
    """The cause of a written answer, or "" if there is nothing to say.

    Args:
        item: The question.
        row: The answer's scores and the judge's columns. `prediction` is None if none was given.
        source: The sentence that the answer takes most from, if there is one.
        golds: The places of the evidence.
        sentences: As a selector judged them.
    """
    if row["correct"] is None:
        if row["refusal"]:
            return columns.REFUSAL
        return columns.UNSUPPORTED_SENTENCE if row["unsupported"] else ""
    if row["undecided"]:
        return columns.UNDECIDED
    if row["correct"]:
        return "" if row["exact_match"] else columns.OTHER_WORDS
    if row["evidence_retrieved"] is False:
        return columns.NOT_RETRIEVED if item.retrieved else columns.LABEL_PROBLEM
    if row["prediction"] is None:
        return columns.NO_PREDICTION
    if not row["answerable"]:
        return columns.SHOULD_ABSTAIN
    if _all_dropped(golds, sentences):
        return columns.DROPPED
    if row["refusal"]:
        return columns.REFUSAL
    if not item.has_passages:
        return columns.WRONG_ANSWER
    if source is None:  # a bare yes or no has no words to look for
        return columns.UNSUPPORTED if row["support"] is not None else columns.MISREAD
    cause = _misplaced(item, source, golds)
    if item.retrieved or not item.gold_places:
        return cause if cause == columns.WRONG_PASSAGE else columns.MISREAD
    return _boundary_by_words(row["prediction"], item) or cause
