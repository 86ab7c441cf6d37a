"""Errors: what a row of results says, in words."""

import html

from mrc_core.analysis.columns import CAUSES, NO_PREDICTION, Row
from mrc_core.figures.draw.captions import percent
from mrc_core.language import Message, translatable, translate

_LONGEST_TEXT = 1_000
Fact = tuple[str, str]  # its name in English, and the rest as it is shown
_MEANINGS = {0: translatable("different meaning"), 1: translatable("same meaning")}


def _as_html(facts: list[Fact]) -> str:
    lines = []
    for name, text in facts:
        if len(text) > _LONGEST_TEXT:
            text = text[:_LONGEST_TEXT] + "…"
        lines.append(f"<b>{html.escape(translate(name))}</b> {html.escape(text)}")
    return f'<div class="mrc-facts">{"<br>".join(lines)}</div>'


def _meaning(verdict: int) -> str:
    return translate(_MEANINGS.get(verdict, ""))


def _gold(row: Row) -> list[Fact]:
    if row.get("label") is not None:
        return [(translatable("Label:"), _meaning(row["label"]))]
    if row.get("answerable") is False:
        return [(translatable("Gold:"), translate("no answer"))]
    if not row.get("gold"):
        return []
    if row.get("gold_start") is not None:
        return [(translatable("Gold (orange line above it):"), row["gold"])]
    return [(translatable("Gold:"), row["gold"])]


def _gold_standing(row: Row) -> str | None:
    rank = row.get("gold_rank")
    if rank is None and ("gold_rank" not in row or row.get("gold_start") is None):
        return None
    if row.get("gold_probability") is None:
        if rank is None:
            return translate("no rank, as it is not a span that it may mark.")
        return translate("rank {rank:,.0f}.", rank=rank)
    probability = percent(row["gold_probability"])
    if rank is None:
        template = translatable(
            "no rank, as it is not a span that it may mark, probability {probability}."
        )
        return translate(template, probability=probability)
    return translate(
        "rank {rank:,.0f}, probability {probability}.", rank=rank, probability=probability
    )


def _standing(row: Row) -> list[Fact]:
    facts = []
    if standing := _gold_standing(row):
        facts.append((translatable("For this model the gold has"), standing))
    if row.get("no_answer_probability") is not None:
        probability = percent(row["no_answer_probability"])
        facts.append((translatable("Probability of no answer:"), probability))
    return facts


def _passages(row: Row) -> list[Fact]:
    gold, used = row.get("evidence_rank"), row.get("used_rank")
    if row.get("passage_count") is None or (gold is None and used is None):
        return []
    if used is None:
        template = translatable("the first with a gold answer is number {gold:.0f}.")
    elif gold is None:
        template = translatable("the prediction's words are in number {used:.0f}.")
    else:
        template = translatable(
            "the first with a gold answer is number {gold:.0f}; "
            "the prediction's words are in number {used:.0f}."
        )
    return [(translatable("Passages:"), translate(template, gold=gold, used=used))]


def facts_html(row: Row) -> str:
    """The cause, the gold, and how near the model came to it."""
    facts: list[Fact] = []
    if cause := row["cause"]:
        name = Message("{cause}.", cause=translate(cause).capitalize())
        facts.append((name, translate(CAUSES.get(cause, ""))))
    return _as_html([*facts, *_gold(row), *_standing(row), *_passages(row)])


def result_html(row: Row) -> str:
    """The saved result, for a row that is shown without its model."""
    if "text_a" in row:
        texts = [(translatable("First:"), row["text_a"]), (translatable("Second:"), row["text_b"])]
        return _as_html([*texts, (translatable("Verdict:"), _meaning(row["prediction"]))])
    if "best" in row:
        question = (translatable("Question:"), row["question"])
        return _as_html([question, (translatable("Ranked first:"), row["best"])])
    nothing = translate("none given") if row["cause"] == NO_PREDICTION else translate("no answer")
    return _as_html([(translatable("Prediction:"), row["prediction"] or nothing)])
