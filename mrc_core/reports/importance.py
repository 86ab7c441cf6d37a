"""The figure and the tinted texts of the test "did attention matter?"."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import bold_lead, sentences
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.language import translate
from mrc_core.text import has_text
from mrc_core.trace import Field, Trace
from mrc_core.whatif.attribution import LEAST, MOST, RANDOM, Importance

MOST_WHOLE = 60  # of more words than this, only the surroundings of the strongest are shown
STRONGEST = 3
NEIGHBOURS = 3


def removal_panel(test: Importance, palette: Palette = LIGHT) -> Panel:
    styles: dict[str, dict[str, Any]] = {
        MOST: {"color": theme.KEYWORD, "width": 3},
        LEAST: {"color": theme.PASSAGE, "width": 3, "dash": "dash"},
        RANDOM: {"color": theme.MUTED, "width": 1},
    }
    removed = translate("{count} removed", count="%{x}")
    traces = [
        {
            "type": "scatter",
            "x": removal.counts,
            "y": removal.outputs,
            "name": translate(removal.order),
            "mode": "lines" if removal.order == RANDOM else "lines+markers",
            "line": styles[removal.order],
            "showlegend": i < 3,
            "hovertemplate": f"{translate(removal.order)}<br>{removed}: "
            "<b>%{y:.3~g}</b><extra></extra>",
        }
        for i, removal in enumerate(test.removals)
    ]
    layout = theme.base_layout(
        palette, min(520, palette.width), 270 if palette.width > 400 else 235
    )
    lines = theme.number_axis(palette)
    chance = {"range": [0, 1.04], "tickformat": ".0%"} if test.is_probability else {}
    whole = {"dtick": 1} if test.removals[0].counts[-1] < 8 else {}
    layout |= {
        "margin": {"l": 66, "r": 12, "t": 30, "b": 46},
        "xaxis": {"title": {"text": translate("Words removed"), "standoff": 4}, **lines, **whole},
        "yaxis": {
            "title": {"text": translate(test.target.partition(" ")[0]), "standoff": 6},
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
        (removal.order, count, output)
        for removal in test.removals
        for count, output in zip(removal.counts, removal.outputs, strict=True)
    ]
    table = (("order", "words_removed", test.target), *rows)
    return Panel(
        translate("{output} as words are removed", output=translate(test.target)),
        translate(test.verdict),
        go.Figure(traces[::-1], layout),
        (),
        table=table,
    )


def _tinted(field: Field, trace: Trace[Any], positions: Sequence[int]) -> str:
    reach = float(np.abs(field.values).max()) or 1.0
    tokens = field.axes[0].tokens
    parts = ["… "] if positions[0] > 0 else []
    previous = None
    for position in positions:
        token, value = tokens[position], float(field.values[position])
        if previous is not None and previous.part != token.part:
            parts.append("\n")
        elif previous is not None:
            gap = trace.text(token.part)[previous.end : token.start]
            parts.append(" … " if has_text(gap) else gap[:1].replace("\n", " "))
        classes = "mrc-tinted mrc-negative" if value < 0 else "mrc-tinted"
        parts.append(
            f'<span class="{classes}" title="{value:.3g}" '
            f'style="--weight:{abs(value) / reach:.2f}">{html.escape(token.text)}</span>'
        )
        previous = token
    if positions[-1] < len(tokens) - 1:
        parts.append(" …")
    return f'<div class="mrc-text mrc-measure" dir="auto">{"".join(parts)}</div>'


def around_the_strongest(field: Field) -> list[int]:
    """The positions of a field's few strongest words and of their neighbours."""
    positions: set[int] = set()
    for strongest in np.argsort(-np.abs(field.values), kind="stable")[:STRONGEST].tolist():
        positions.update(range(strongest - NEIGHBOURS, strongest + NEIGHBOURS + 1))
    return sorted(positions & set(range(len(field.values))))


def tinted_html(test: Importance, trace: Trace[Any]) -> str:
    """The words three times: by attention, by integrated gradients, and by leave-one-out."""
    correlations = test.correlations
    blocks = []
    for field in (test.attention, test.gradients, test.leave_one_out):
        note = html.escape(translate(field.point.reading))
        if field.name in correlations:
            correlation = correlations[field.name]
            amount = translate("undefined") if correlation is None else f"{correlation:+.2f}"
            lead = translate(
                "Rank correlation with attention: {amount}.", amount=f"<b>{amount}</b>"
            )
            note = sentences(lead, note)
        blocks.append(f'<div class="mrc-aside">{bold_lead(field.point.title)} {note}</div>')
        count = len(field.values)
        every_word = _tinted(field, trace, range(count))
        if count <= MOST_WHOLE:
            blocks.append(every_word)
            continue
        blocks.append(_tinted(field, trace, around_the_strongest(field)))
        summary = translate(
            "These are its {shown} strongest words. Show all {count:,}",
            shown=STRONGEST,
            count=count,
        )
        blocks.append(
            f'<details class="mrc-all"><summary>{summary}</summary>{every_word}</details>'
        )
    return "".join(blocks)


def method_note(test: Importance) -> str:
    notes = [translate("A removed word keeps its place, with a zero input vector.")]
    if test.spared:
        notes.append(translate("The answer's own words are never removed for the curves."))
    total = translate(
        "Blue words help and red ones hinder. The integrated gradients ({steps} steps) "
        "add up to {total:.3f}; the output really changes by {change:.3f}.",
        steps=test.steps,
        total=test.gradients.values.sum(),
        change=test.output - test.baseline,
    )
    return sentences(*notes, total)
