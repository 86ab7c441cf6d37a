"""The figure and the tinted texts of the test "did attention matter?"."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures import theme
from mrc_core.figures.panel import Panel
from mrc_core.figures.theme import LIGHT, Palette
from mrc_core.trace import Field, Trace
from mrc_core.whatif.attribution import LEAST, MOST, RANDOM, Importance


def removal_panel(test: Importance, palette: Palette = LIGHT) -> Panel:
    styles: dict[str, dict[str, Any]] = {
        MOST: {"color": theme.KEYWORD, "width": 3},
        LEAST: {"color": theme.PASSAGE, "width": 3, "dash": "dash"},
        RANDOM: {"color": theme.MUTED, "width": 1},
    }
    traces = [
        {
            "type": "scatter",
            "x": own.counts,
            "y": own.outputs,
            "name": own.order,
            "mode": "lines" if own.order == RANDOM else "lines+markers",
            "line": styles[own.order],
            "showlegend": i < 3,
            "hovertemplate": f"{own.order}<br>%{{x}} removed: <b>%{{y:.3~g}}</b><extra></extra>",
        }
        for i, own in enumerate(test.removals)
    ]
    layout = theme.base_layout(
        palette, min(520, palette.width), 270 if palette.width > 400 else 235
    )
    lines = theme.number_axis(palette)
    chance = {} if test.target == "Score" else {"range": [0, 1.04], "tickformat": ".0%"}
    whole = {"dtick": 1} if test.removals[0].counts[-1] < 8 else {}
    layout |= {
        "margin": {"l": 66, "r": 12, "t": 30, "b": 46},
        "xaxis": {"title": {"text": "Words removed", "standoff": 4}, **lines, **whole},
        "yaxis": {
            "title": {"text": test.target.partition(" ")[0], "standoff": 6},
            **lines,
            **chance,
        },
        "showlegend": True,
        "legend": {
            "orientation": "h",
            "y": 1,
            "yanchor": "bottom",
            "x": -0.12,
            "traceorder": "reversed",
            "font": {"size": 13},
        },
    }
    rows = [
        (own.order, count, output)
        for own in test.removals
        for count, output in zip(own.counts, own.outputs, strict=True)
    ]
    table = (("order", "words_removed", test.target), *rows)
    return Panel(
        f"{test.target} as words are removed",
        test.verdict,
        go.Figure(traces[::-1], layout),
        (),
        table=table,
    )


def _tinted(field: Field, trace: Trace[Any]) -> str:
    reach = float(np.abs(field.values).max()) or 1.0
    parts, before = [], None
    for token, value in zip(field.axes[0].tokens, field.values.tolist(), strict=True):
        if before:
            same = before.part == token.part
            gap = trace.text(token.part)[before.end : token.start] if same else "\n"
            parts.append(html.escape(gap) if not gap.strip() else " … ")
        parts.append(
            f'<span class="mrc-tinted{" mrc-negative" * (value < 0)}" title="{value:.3g}" '
            f'style="--weight:{abs(value) / reach:.2f}">{html.escape(token.text)}</span>'
        )
        before = token
    return "".join(parts)


def tinted_html(test: Importance, trace: Trace[Any]) -> str:
    """The words three times: by attention, by integrated gradients, and by leave-one-out."""
    correlations = test.correlations
    blocks = []
    for field in (test.attention, test.gradients, test.leave_one_out):
        note = field.point.reading
        if field.name in correlations:
            own = correlations[field.name]
            amount = "undefined" if own is None else f"{own:+.2f}"
            note = f"Rank correlation with attention: <b>{amount}</b>. {note}"
        blocks.append(
            f'<div class="mrc-aside"><b>{field.point.title}.</b> {note}</div>'
            f'<div class="mrc-text mrc-measure" dir="auto">{_tinted(field, trace)}</div>'
        )
    return "".join(blocks)


def method_note(test: Importance) -> str:
    spared = " The answer's own words are never removed for the curves." * (
        "the answer" in test.target
    )
    return (
        f"A removed word keeps its place, with a zero input vector.{spared} Blue words help and "
        f"red ones hinder. The integrated gradients ({test.steps} steps) add up to "
        f"{test.gradients.values.sum():.3f}; the output really changes by "
        f"{test.output - test.baseline:.3f}."
    )
