"""Errors: what a row of results says, in words."""

import html

from mrc_core.analysis.columns import NO_PREDICTION, Row
from mrc_core.analysis.cuts.corrections import RULES
from mrc_core.analysis.summary import VERDICTS
from mrc_core.figures.draw.captions import percent
from mrc_core.language import translatable, translate

_LONGEST_TEXT = 1_000
Fact = tuple[str, str]  # its name and the rest, as they are shown
_NUMBERS = {
    "no_answer_probability": translatable("Probability of no answer:"),
    "correct_probability": translatable("The judge's probability that it is right:"),
    "evidence_rank": translatable("First passage with the evidence:"),
    "used_rank": translatable("Passage that the answer comes from:"),
}


def _as_html(facts: list[Fact], marked: str | None = None) -> str:
    """The text that equals `marked` is drawn as the gold answer is in the passage."""
    lines = []
    for name, text in facts:
        if len(text) > _LONGEST_TEXT:
            text = text[:_LONGEST_TEXT] + "…"
        style = "gold" if text == marked else ""
        lines.append(f'<b>{html.escape(name)}</b> <span class="{style}">{html.escape(text)}</span>')
    return f'<div class="mrc-facts">{"<br>".join(lines)}</div>'


def _gold(row: Row) -> list[Fact]:
    if row.get("label") is not None:
        return [(translate("Label:"), translate(VERDICTS.get(row["label"], "")))]
    if row.get("answerable") is False:
        return [(translate("Gold:"), translate("no answer"))]
    golds = row["gold"] if "exact_match" in row else [row.get("gold")]
    return [(translate("Gold:"), gold) for gold in dict.fromkeys(golds) if gold]


def _gold_standing(row: Row) -> list[Fact]:
    rank, probability = row.get("gold_rank"), row.get("gold_probability")
    if rank is None and ("gold_rank" not in row or row.get("gold_start") is None):
        return []
    if rank is None:
        standing = translate("it is not a span that the model may mark.")
    elif probability is None:
        standing = translate("number {rank:,.0f}.", rank=rank)
    else:
        template = translatable("number {rank:,.0f}, with probability {probability}.")
        standing = translate(template, rank=rank, probability=percent(probability))
    return [(translate("The gold among the model's choices:"), standing)]


def facts_html(row: Row) -> str:
    """The cause, the gold, and how near the model came to it."""
    facts: list[Fact] = []
    if cause := row["cause"]:
        name = translate("{cause}.", cause=translate(cause).capitalize())
        facts.append((name, translate(RULES.get(cause, ""))))
    facts += [*_gold(row), *_gold_standing(row)]
    for key, name in _NUMBERS.items():
        if (number := row.get(key)) is not None:
            facts.append(
                (translate(name), f"{number:.0f}" if key.endswith("rank") else percent(number))
            )
    if row.get("gold_start") is None or row.get("claims") is not None:
        return _as_html(facts)
    return _as_html(facts, row["context"][int(row["gold_start"]) : int(row["gold_end"])])


def result_html(row: Row) -> str:
    """The saved result, for a row that is shown without its model."""
    if "text_a" in row:
        texts = [(translate("First:"), row["text_a"]), (translate("Second:"), row["text_b"])]
        return _as_html(
            [*texts, (translate("Verdict:"), translate(VERDICTS.get(row["prediction"], "")))]
        )
    if "best" in row:
        question = (translate("Question:"), row["question"])
        return _as_html([question, (translate("Ranked first:"), row["best"])])
    nothing = translate("none given") if row["cause"] == NO_PREDICTION else translate("no answer")
    return _as_html([(translate("Prediction:"), row["prediction"] or nothing)])
