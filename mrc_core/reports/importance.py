"""The figure and the table of words of the test "did attention matter?"."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.language import translate
from mrc_core.notices import code_of
from mrc_core.trace import Field
from mrc_core.whatif.attribution import LEAST, MOST, RANDOM, Importance

STRONGEST = 4  # of each measure, so many words are listed


def by_sentence(test: Importance) -> bool:
    """True if the text was too long to test word by word, so that each position is a sentence."""
    return "by-sentence" in map(code_of, test.notices)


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
        palette, min(600, palette.width), 290 if palette.width > 400 else 250
    )
    lines = theme.number_axis(palette)
    chance = {"range": [0, 1.04], "tickformat": ".0%"} if test.is_probability else {}
    whole = {"dtick": 1} if test.removals[0].counts[-1] < 8 else {}
    what = translate("Sentences removed") if by_sentence(test) else translate("Words removed")
    layout |= {
        "margin": {"l": 66, "r": 12, "t": 30, "b": 46},
        "xaxis": {"title": {"text": what, "standoff": 4}, **lines, **whole},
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
        translate("The faster a line falls, the more those words mattered."),
        go.Figure(traces[::-1], layout),
        (),
        table=table,
    )


def _bar(field: Field, position: int) -> str:
    value = float(field.values[position])
    length = abs(value) / (float(np.abs(field.values).max()) or 1.0)
    classes = "mrc-bar mrc-negative" if value < 0 else "mrc-bar"
    return f'<td><span class="{classes}" style="--length:{length:.2f}">{value:z.2f}</span></td>'


def strongest_words_html(test: Importance) -> str:
    """A table of the words that any measure finds strongest, most attended first.

    The measures are attention, integrated gradients and leaving one word out.
    """
    fields = (test.attention, test.gradients, test.leave_one_out)
    positions: set[int] = set()
    for field in fields:
        positions.update(np.argsort(-np.abs(field.values), kind="stable")[:STRONGEST].tolist())
    words = test.attention.axes[0].tokens

    unit = translate("Sentence") if by_sentence(test) else translate("Word")
    titles = [unit, *(translate(field.point.title) for field in fields)]
    rows = ["".join(f"<th>{html.escape(title)}</th>" for title in titles)]
    for position in sorted(positions, key=lambda position: -test.attention.values[position]):
        word = html.escape(theme.shortened(words[position].text))
        rows.append(f"<td>{word}</td>" + "".join(_bar(field, position) for field in fields))
    correlations = [
        translate("undefined") if value is None else f"{value:+z.2f}"
        for value in test.correlations.values()
    ]
    label = translate("Rank correlation with attention, over the whole text")
    amounts = "".join(f"<th>{amount}</th>" for amount in correlations)
    rows.append(f'<th colspan="2">{label}</th>{amounts}')
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table class="mrc-table mrc-measures">{table}</table>'


def method_note(test: Importance) -> str:
    fields = (test.attention, test.gradients, test.leave_one_out)
    notes = [
        translate(
            "{title}: {meaning}",
            title=translate(field.point.title),
            meaning=translate(field.point.reading),
        )
        for field in fields
    ]
    notes.append(translate("A removed word keeps its place, with a zero input vector."))
    if test.spared:
        notes.append(translate("The answer's own words are never removed for the curves."))
    total = translate(
        "Blue bars help and red ones hinder. The integrated gradients ({steps} steps) "
        "add up to {total:.3f}; the output really changes by {change:.3f}.",
        steps=test.steps,
        total=test.gradients.values.sum(),
        change=test.output - test.baseline,
    )
    return paragraph(*notes, total)
