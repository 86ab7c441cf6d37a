"""Errors: what a row of results says, in words."""

import html

from mrc_core.analysis.columns import CAUSES, NO_PREDICTION, Row
from mrc_core.analysis.summary import VERDICTS
from mrc_core.figures.prose import percent

_LONGEST_TEXT = 1_000
Fact = tuple[str, str]  # its name, and the rest


def _as_html(facts: list[Fact]) -> str:
    lines = []
    for name, text in facts:
        if len(text) > _LONGEST_TEXT:
            text = text[:_LONGEST_TEXT] + "…"
        lines.append(f"<b>{html.escape(name)}</b> {html.escape(text)}")
    return f'<div class="mrc-facts">{"<br>".join(lines)}</div>'


def _gold(row: Row) -> list[Fact]:
    if row.get("label") is not None:
        return [("Label:", f"{VERDICTS.get(row['label'], '')} meaning")]
    if row.get("answerable") is False:
        return [("Gold:", "no answer")]
    if not row.get("gold"):
        return []
    is_marked = row.get("gold_start") is not None
    return [("Gold (orange line above it):" if is_marked else "Gold:", row["gold"])]


def _standing(row: Row) -> list[Fact]:
    parts = []
    if row.get("gold_rank") is not None:
        parts.append(f"rank {row['gold_rank']:,.0f}")
    elif "gold_rank" in row and row.get("gold_start") is not None:
        parts.append("no rank, as it is not a span that it may mark")
    if parts and row.get("gold_probability") is not None:
        parts.append(f"probability {percent(row['gold_probability'])}")
    facts = [("For this model the gold has", ", ".join(parts) + ".")] if parts else []
    if row.get("no_answer_probability") is not None:
        facts.append(("Probability of no answer:", percent(row["no_answer_probability"])))
    return facts


def _passages(row: Row) -> list[Fact]:
    if row.get("passage_count") is None:
        return []
    parts = []
    if row["evidence_rank"] is not None:
        parts.append(f"the first with a gold answer is number {row['evidence_rank']:.0f}")
    if row["used_rank"] is not None:
        parts.append(f"the prediction's words are in number {row['used_rank']:.0f}")
    return [("Passages:", "; ".join(parts) + ".")] if parts else []


def facts_html(row: Row) -> str:
    """The cause, the gold, and how near the model came to it."""
    facts = []
    if row["cause"]:
        facts.append((f"{row['cause'].capitalize()}.", CAUSES.get(row["cause"], "")))
    return _as_html([*facts, *_gold(row), *_standing(row), *_passages(row)])


def result_html(row: Row) -> str:
    """The saved result, for a row that is shown without its model."""
    if "text_a" in row:
        verdict = f"{VERDICTS.get(row['prediction'], '')} meaning"
        return _as_html(
            [("First:", row["text_a"]), ("Second:", row["text_b"]), ("Verdict:", verdict)]
        )
    if "best" in row:
        return _as_html([("Question:", row["question"]), ("Ranked first:", row["best"])])
    nothing = "none given" if row["cause"] == NO_PREDICTION else "no answer"
    return _as_html([("Prediction:", row["prediction"] or nothing)])
