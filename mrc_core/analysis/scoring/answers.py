"""One answer to one question as a row of results, whatever gave the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mrc_core.analysis.columns import Row
from mrc_core.analysis.scoring.causes import (
    Range,
    cause_of,
    evidence,
    gold_texts,
    locate,
    source_sentence,
)
from mrc_core.analysis.scoring.facets import Knows, answer_facets, facets, users_columns, word_count
from mrc_core.analysis.scoring.free_text import is_refusal
from mrc_core.analysis.scoring.metrics import answer_scores, contains
from mrc_core.data.examples import Question
from mrc_core.text.passages import passage_at, passage_extents
from mrc_core.trace.results import Sentence


@dataclass(frozen=True)
class Answer:
    """`text` is empty if the system abstained, and None if it gave nothing for this question."""

    text: str | None
    where: Range | None = None
    free_text: bool = False  # written, and not marked in the passage
    source: Range | None = None  # the sentence that a generator used most
    sentences: Sequence[Sentence] = ()  # as a selector judged them
    span_limit: int | None = None
    details: Row = field(default_factory=dict)  # the columns that only a model can fill

    @classmethod
    def located(cls, text: str | None, item: Question, free_text: bool) -> "Answer":
        """An answer that came as text alone."""
        return cls(text, locate(text or "", item, whole_words=free_text), free_text)


def _scores(item: Question, answer: Answer, rule: bool | str) -> Row:
    """A missing answer scores zero, as in the official scripts."""
    texts = gold_texts(item)
    scores: Row = {"exact_match": 0.0, "f1": 0.0, "contains": 0.0}
    if item.golds is None:
        scores = dict.fromkeys(scores)
    elif answer.text is not None:
        scores["exact_match"], scores["f1"] = answer_scores(answer.text, texts, rule)
        if answer.free_text:
            right = contains(answer.text, texts) if texts else is_refusal(answer.text)
            scores["contains"] = max(float(right), scores["exact_match"])
    if not answer.free_text:
        del scores["contains"]
    return scores


def _passages(item: Question, answer: Answer, golds: Sequence[Range]) -> Row:
    """Which of several passages holds a gold answer, and which one was used. Both count from 1."""
    used = answer.where
    if used is None and answer.text and not is_refusal(answer.text):
        used = source_sentence(answer.text, item, golds, answer.source)
    return {
        "passage_count": len(passage_extents(item.context)),
        "evidence_rank": passage_at(item.context, min(golds)[0]) + 1 if golds else None,
        "used_rank": passage_at(item.context, used[0]) + 1 if used else None,
    }


def _rule_name(rule: bool | str) -> str:
    if isinstance(rule, str):
        return rule
    return "characters" if rule else "words"


def answer_row(item: Question, answer: Answer, rule: bool | str, knows: Knows = None) -> Row:
    """`rule` is the file's scoring rule, as `metrics.answer_scores` takes it."""
    texts = gold_texts(item)
    first_gold = texts[0] if texts else ""
    has_gold = item.golds is not None
    scores = _scores(item, answer, rule)
    cause = ""
    if has_gold and not scores["exact_match"]:
        cause = cause_of(
            item,
            answer.text,
            answer.where,
            answer.sentences,
            answer.span_limit,
            answer.free_text,
            answer.source,
        )
    start, end = answer.where or (None, None)
    golds = evidence(item, lenient=answer.free_text or item.retrieved)
    gold_start, gold_end = min(
        golds, key=lambda gold: 0 if start is None else abs(gold[0] - start), default=(None, None)
    )
    row = {
        "row": item.row,
        "id": item.id,
        "question": item.question,
        "gold": " | ".join(texts),
        "prediction": answer.text or "",
        **scores,
        "start": start,
        "end": end,
        **answer.details,
        "cause": cause,
        "gold_start": gold_start,
        "gold_end": gold_end,
        "answerable": bool(item.golds) if has_gold else None,
        "f1_counts": _rule_name(rule),
        **facets(item.question, item.context, first_gold, knows),
        **answer_facets(first_gold if has_gold else None),
        "passage_length": word_count(item.context),
    }
    if item.retrieved:
        row |= _passages(item, answer, golds)
    row["context"] = item.context
    if item.title:
        row |= users_columns({"title": item.title})
    return row | users_columns(item.extras)
