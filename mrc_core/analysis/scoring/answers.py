"""One answer to one question as a row of results, whatever gave the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mrc_core.analysis.columns import Row
from mrc_core.analysis.judging.cases import answer_source, evidence_by_words
from mrc_core.analysis.scoring.causes import (
    Range,
    gold_texts,
    gold_words,
    locate,
    scoring_rule,
    span_cause,
    written_cause,
)
from mrc_core.analysis.scoring.facets import Knows, answer_facets, facets, users_columns, word_count
from mrc_core.analysis.scoring.metrics import answer_scores, contains
from mrc_core.data.examples import Question
from mrc_core.text.passages import passage_at, passage_extents
from mrc_core.trace.results import Sentence


@dataclass(frozen=True)
class Answer:
    """`text` is empty if the system abstained, and None if it gave nothing for this question."""

    text: str | None
    where: Range | None = None
    verdict: Row | None = None  # the judge's columns, if it was written and not marked
    source: Range | None = None  # the sentence that a generator used most
    sentences: Sequence[Sentence] = ()  # as a selector judged them
    span_limit: int | None = None
    details: Row = field(default_factory=dict)  # the columns that only a model can fill

    @classmethod
    def located(cls, text: str | None, item: Question, verdict: Row | None = None) -> "Answer":
        """An answer that came as text alone."""
        return cls(text, locate(text or "", item, whole_words=verdict is not None), verdict)


def _scores(item: Question, answer: Answer, rule: str) -> Row:
    """A missing answer scores zero, as in the official scripts."""
    texts = gold_texts(item)
    scores: Row = {"exact_match": 0.0, "f1": 0.0, "contains": 0.0}
    if item.golds is None:
        scores = dict.fromkeys(scores)
    elif answer.text is not None:
        scores["exact_match"], scores["f1"] = answer_scores(answer.text, texts, rule)
        if answer.verdict:
            right = contains(answer.text, texts) if texts else answer.verdict["refusal"]
            scores["contains"] = max(float(right), scores["exact_match"])
    if answer.verdict is None:
        del scores["contains"]
    return scores


def _evidence(item: Question, answer: Answer) -> list[Range]:
    """Where the gold answers stand or, failing that, the sentences that say one in other words."""
    if answer.verdict is None:
        return (gold_words(item) or evidence_by_words(item)) if item.retrieved else item.gold_places
    if not answer.verdict["evidence_retrieved"]:
        return []
    places = gold_words(item)
    sentences = answer.verdict["evidence"]
    inside = [p for p in places if any(start <= p[0] < end for start, end in sentences)]
    return inside or sentences or places


def answer_row(item: Question, answer: Answer, knows: Knows = None) -> Row:
    texts = gold_texts(item)
    first_gold = texts[0] if texts else ""
    has_gold = item.golds is not None
    rule = scoring_rule(item)
    golds = _evidence(item, answer)
    start, end = answer.where or (None, None)
    gold_start, gold_end = min(
        golds, key=lambda gold: 0 if start is None else abs(gold[0] - start), default=(None, None)
    )
    row = {
        "row": item.row,
        "id": item.id,
        "question": item.question,
        "gold": texts,
        "prediction": answer.text,
        **_scores(item, answer, rule),
        "start": start,
        "end": end,
        **answer.details,
        "cause": "",
        "gold_start": gold_start,
        "gold_end": gold_end,
        "answerable": bool(item.golds) if has_gold else None,
        "f1_counts": rule,
        **facets(item.question, item.context, first_gold, knows),
        **answer_facets(first_gold if has_gold else None),
        "passage_length": word_count(item.context),
    }
    used = answer.where
    if answer.verdict:
        row |= {name: value for name, value in answer.verdict.items() if name != "evidence"}
        if answer.text is None and has_gold:
            row |= {"correct": False, "correct_probability": 0.0, "refusal": False}
        if not used and not row["refusal"]:
            used = answer_source(item, row, [*filter(None, [answer.source]), *golds])
        row["cause"] = written_cause(item, row, used, golds, answer.sentences)
    elif has_gold and not row["exact_match"]:
        row["cause"] = span_cause(
            item, answer.text, used, golds, answer.sentences, answer.span_limit
        )
    if item.retrieved:  # ranks count from 1
        row["passage_count"] = len(passage_extents(item.context))
        row["evidence_rank"] = passage_at(item.context, min(golds)[0]) + 1 if golds else None
        row["used_rank"] = passage_at(item.context, used[0]) + 1 if used else None
    row |= {"prediction": answer.text or "", "context": item.context}
    if item.title:
        row |= users_columns({"title": item.title})
    return row | users_columns(item.extras)
