"""The user's texts as running prose: the data that static/prose.js draws and links to figures.

Text goes to the browser as JSON and is written with `textContent`, so it is never read as markup.
"""

import html
from collections.abc import Iterable, Sequence
from importlib.resources import files
from itertools import pairwise
from typing import Any

import numpy as np

from mrc_core.figures.comparing import short_name
from mrc_core.figures.panel import Panel
from mrc_core.figures.theme import token_key
from mrc_core.text import Token
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Match, Prediction, Relevance

Mark = tuple[int, int, str]  # characters, and the CSS class that they get
_LABELS = {
    "question": "Question",
    "context": "Passage",
    "a": "First",
    "b": "Second",
    "candidate": "Candidate",
}


def static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text("utf-8")


def html_table(header: Iterable[str], rows: Iterable[Sequence[Any]]) -> str:
    """Every cell is escaped."""

    def line(tag: str, cells: Iterable[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(c))}</{tag}>" for c in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<table class="mrc-table">{line("th", header)}{body}</table>'


def percent(share: float) -> str:
    """As prose.js writes it: never a flat 0% or 100% for what is not."""
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def _segments(text: str, tokens: Sequence[Token], marks: Sequence[Mark]) -> list[list[str]]:
    """[text, word key, classes] for each stretch; joined, the texts are the input again."""
    keys = {token.start: token_key(token) for token in tokens}
    ranges = [(token.start, token.end) for token in tokens] + [mark[:2] for mark in marks]
    borders = sorted({0, len(text), *(edge for both in ranges for edge in both)})
    classes: list[list[str]] = [[] for _ in borders]
    for start, end, name in marks:
        for i in range(*np.searchsorted(borders, [start, end])):
            classes[i].append(name)
    return [
        [text[start:end], keys.get(start, ""), " ".join(classes[i])]
        for i, (start, end) in enumerate(pairwise(borders))
    ]


def _marks(trace: Trace[Any]) -> dict[str, list[Mark]]:
    result = trace.prediction
    if isinstance(result, Match):
        # Numbered, so that keywords with no space between them stay separate marks.
        found = {"a": result.keywords_a, "b": result.keywords_b}
        return {
            part: [(k.start, k.end, f"keyword k{i}") for i, k in enumerate(own)]
            for part, own in found.items()
        }
    if isinstance(result, Relevance):
        return {}
    marks = [(s.start, s.end, "dropped") for s in result.sentences if not s.kept]
    if not result.abstains:
        marks.append((result.answers[0].start, result.answers[0].end, "answer"))
    return {"context": marks}


def _rounded(field: Field) -> list[Any]:
    return list(np.nan_to_num(field.values).astype(float).round(5).tolist())


def _answer(prediction: Prediction, label: str) -> dict[str, Any]:
    options: list[tuple[str | None, float]] = [
        (span.text, span.score) for span in prediction.answers
    ]
    if prediction.no_answer_score is not None:
        options.append((None, prediction.no_answer_score))
        options.sort(key=lambda option: -option[1])
    return {"label": label, "options": options}


def _verdict(verdict: Match, label: str) -> dict[str, Any]:
    return {"label": label, "match": verdict.match, "score": verdict.score}


def before_and_after(before: Trace[Any], after: Trace[Any], panel: Panel) -> dict[str, Any]:
    """`prose` of an edited trace, under the results with and without its edits."""
    data, both = prose(after, panel), ((before.prediction, "Before"), (after.prediction, "After"))
    if "verdict" in data:
        return data | {"verdict": None, "verdicts": [_verdict(*own) for own in both]}
    return data | {"answers": [_answer(*own) for own in both]} if "answers" in data else data


def marked_texts(question: str, context: str, marks: Sequence[Mark]) -> dict[str, Any]:
    """A question and its passage with no model behind them."""
    parts = (("question", question, ()), ("context", context, marks))
    texts = [
        {"part": part, "label": _LABELS[part], "segments": _segments(text, (), own)}
        for part, text, own in parts
    ]
    return {"texts": texts, "tints": [], "linked": False}


def prose(
    trace: Trace[Any],
    panel: Panel,
    others: Sequence[Trace[Prediction]] = (),
    gold: tuple[int, int] | None = None,
) -> dict[str, Any]:
    """The result and both texts, tinted as the panel says. `others` add more models' answers, and
    `gold` marks the right one in the passage."""
    linked = [*panel.tints, *([panel.pointing] if panel.pointing else [])]
    words = {
        token
        for field in (*linked, *panel.fields)
        for axis in field.axes
        if axis.name != "sentence"
        for token in axis.tokens
    }
    marks, result = _marks(trace), trace.prediction
    if gold:
        marks["context"].append((*gold, "gold"))
    data: dict[str, Any] = {
        "texts": [
            {
                "part": part,
                "label": _LABELS[part],
                "segments": _segments(
                    text, [w for w in words if w.part == part], marks.get(part, ())
                ),
            }
            for part, text in trace.texts
        ],
        "tints": [
            {
                "title": f.point.title,
                "keys": list(map(token_key, f.axes[0].tokens)),
                "values": _rounded(f),
            }
            for f in panel.tints
        ],
    }
    if panel.pointing:
        rows, columns = (list(map(token_key, axis.tokens)) for axis in panel.pointing.axes)
        data["pointing"] = {
            "title": panel.pointing.point.title,
            "rows": rows,
            "columns": columns,
            "values": _rounded(panel.pointing),
        }
    if isinstance(result, Match):
        return data | {"verdict": _verdict(result, "Verdict")}
    if isinstance(result, Relevance):
        return data
    if others:
        return data | {
            "answers": [_answer(t.prediction, short_name(t.model)) for t in (trace, *others)]
        }
    return data | {"answers": [_answer(result, "Answer")]}
