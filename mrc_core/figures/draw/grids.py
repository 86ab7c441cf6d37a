"""Figures that do not lie along the passage: square grids, the overview and sentence scores."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.marks import (
    COLOUR_BAR_ROW,
    cell_numbers,
    colour_axis,
    decimals,
    heatmap,
    hover_names,
    place_colour_bar,
)
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.language import translate
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Axis, Field
from mrc_core.trace.results import Keyword, Sentence

OVERVIEW_BARS = 150


def _mark_keywords(
    axis: dict[str, Any], words: Axis, keywords: Mapping[str, Sequence[Keyword]], palette: Palette
) -> None:
    for i, token in enumerate(words.tokens):
        if any(k.start <= token.start < k.end for k in keywords.get(token.part, ())):
            style = f"color:{palette.keyword_ink};font-weight:bold"
            axis["ticktext"][i] = f'<span style="{style}">{axis["ticktext"][i]}</span>'


def grids(
    fields: Sequence[Field],
    titles: tuple[str, str],
    palette: Palette = LIGHT,
    keywords: Mapping[str, Sequence[Keyword]] | None = None,
    height: int = 250,
    scale: Sequence[Field] | None = None,
) -> go.Figure:
    """Matrices with the same axes, side by side on one scale. `titles` name rows and columns.

    `scale` holds the fields whose range the colours span, if those are more than are drawn.
    """
    down, across = fields[0].axes
    colour_bar = 0 if palette.narrow else 64
    gap = theme.label_width(down.tokens) + (
        30 if palette.narrow else 44
    )  # the labels before each matrix
    left = colour_bar + gap
    room = (palette.width - colour_bar - 16) // len(fields) - gap
    column = int(np.clip(room // len(across), 17, 48 if len(across) <= 14 else 30))
    row = int(np.clip(height // len(down), 15, 34))
    x = theme.word_axis(across.tokens, titles[1], palette)
    y = theme.word_axis(down.tokens, titles[0], palette)
    bar_row = COLOUR_BAR_ROW if palette.narrow and fields[0].point.kind != "mask" else 0
    top = bar_row + (26 if len(fields) > 1 else 8)
    bottom = 34 + theme.fit_column_labels(x, across.tokens, column)
    _mark_keywords(x, across, keywords or {}, palette)
    _mark_keywords(y, down, keywords or {}, palette)
    y["range"].reverse()
    inner = len(fields) * (column * len(across) + gap) - gap
    layout = theme.base_layout(palette, left + inner + 16, top + row * len(down) + bottom)
    layout["margin"] = {"l": left, "r": 16, "t": top, "b": bottom, "autoexpand": False}
    layout["coloraxis"] = colour_axis(scale or fields, palette)
    place_colour_bar(layout["coloraxis"], 1, min(max(row * len(down), 40), 280), palette)
    layout["coloraxis"]["colorbar"]["nticks"] = 5 if row * len(down) > 80 else 3
    links: dict[str, list[str]] = {}
    traces = []
    annotations = []
    for i, field in enumerate(fields):
        suffix = theme.subplot_suffix(i)
        begins = i * (column * len(across) + gap) / inner
        domain = [begins, min(begins + column * len(across) / inner, 1)]
        layout[f"xaxis{suffix}"] = x | {"domain": domain, "anchor": f"y{suffix}"}
        layout[f"yaxis{suffix}"] = y | {"anchor": f"x{suffix}"}
        links[f"x{suffix}"] = [theme.token_key(token) for token in across.tokens]
        links[f"y{suffix}"] = [theme.token_key(token) for token in down.tokens]
        mark = heatmap(field.values, down, across)
        reach = layout["coloraxis"]["cmax"]
        if column >= 20 + 8 * decimals(reach) and field.point.kind != "mask":
            mark |= cell_numbers(field.values, reach, palette)
        traces.append(
            mark | {"coloraxis": "coloraxis", "xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        )
        annotations.append(theme.heading(field.point.title, begins, 1) | {"yshift": bar_row})
    layout["annotations"] = annotations if len(fields) > 1 else []
    layout["meta"] = {"links": links}
    return go.Figure(traces, layout)


def clickable(figure: go.Figure, field: Field) -> go.Figure:
    """Streamlit cannot select a heatmap's cells, so lay a clear marker on each."""
    rows, columns = np.indices(field.values.shape).reshape(2, -1)
    names = np.array(figure.data[0].hovertext).ravel()
    figure.update_traces(hoverinfo="skip", hovertemplate=None)
    figure.add_scatter(
        x=columns.tolist(),
        y=rows.tolist(),
        mode="markers",
        marker={"symbol": "square", "size": 26, "color": "rgba(0,0,0,0)"},
        hovertext=[
            f"{name}<br><b>{value:.3g}</b>"
            for name, value in zip(names, field.values.ravel(), strict=True)
        ],
        hoverinfo="text",
    )
    return figure


def overview(start: Field, shown: tuple[int, int], palette: Palette = LIGHT) -> go.Figure:
    """Start probability, or another weight, along a long passage in bins.

    The `shown` characters stand out.
    """
    tokens = start.axes[0].tokens
    size = math.ceil(len(tokens) / OVERVIEW_BARS)
    firsts = list(range(0, len(tokens), size))
    totals = np.add.reduceat(start.values, firsts)
    colours = []
    openings = []
    for first, total in zip(firsts, totals, strict=True):
        words = tokens[first : first + size]
        is_shown = overlaps((words[0].start, words[-1].end), shown)
        colours.append(theme.START if is_shown else theme.MUTED)
        opening = theme.escape(" ".join(word.text for word in tokens[first : first + 6]))
        openings.append(f"{opening} …<br><b>{total:.2g}</b>")
    bins = {"type": "bar", "x": [first + 1 for first in firsts], "offset": 0, "width": size * 0.85}
    mark = bins | {"y": totals, "marker": {"color": colours}, "hoverinfo": "skip"}
    # A faint full-height bar takes the click, since a real one can be too low to hit.
    column = bins | {
        "y": np.ones(len(firsts)),
        "marker": {"color": colours, "opacity": 0.14},
        "hovertext": openings,
        "hoverinfo": "text",
    }
    layout = theme.base_layout(palette, palette.width, 130)
    layout["margin"] = {"l": 90, "r": 16, "t": 6, "b": 44}
    layout["xaxis"] = {
        "title": {"text": translate("Word of the passage"), "standoff": 4},
        "fixedrange": True,
        "showgrid": False,
    }
    layout["yaxis"] = {
        "title": {
            "text": translate("Start (log)")
            if start.role == "start"
            else translate("Weight (log)"),
            "standoff": 6,
        },
        "type": "log",
        "range": [-8, 0],
        "dtick": 4,
        "exponentformat": "power",
        "gridcolor": palette.faint,
        "fixedrange": True,
    }
    return go.Figure([mark, column], layout | {"barmode": "overlay"})


def sentence_bars(
    fields: Sequence[Field], sentences: Sequence[Sentence], palette: Palette = LIGHT
) -> go.Figure:
    """One row for each sentence and one panel for each way of scoring. Dropped ones are grey."""
    axis = fields[0].axes[0]
    kept = {sentence.start for sentence in sentences if sentence.kept}
    layout = theme.base_layout(palette, palette.width, 74 + 28 * len(axis))
    layout["margin"] = {
        "l": round(0.475 * palette.width),
        "r": 16,
        "t": 26,
        "b": 48,
        "autoexpand": False,
    }
    wide = any(theme.is_wide(letter) for token in axis.tokens for letter in token.text[:36])
    labels = [
        theme.escape(theme.shortened(token.text, palette.width // (33 if wide else 16)))
        for token in axis.tokens
    ]
    layout["yaxis"] = theme.word_axis(axis.tokens, "Sentence", palette)
    layout["yaxis"] |= {
        "ticktext": labels,
        "range": [len(axis) - 0.5, -0.5],
        "ticklabelstandoff": 8,
    }
    colours = [theme.PASSAGE if token.start in kept else theme.MUTED for token in axis.tokens]
    traces = []
    annotations = []
    for i, field in enumerate(fields):
        suffix = theme.subplot_suffix(i)
        begins = i / len(fields)
        layout[f"xaxis{suffix}"] = {
            "domain": [begins, begins + 0.92 / len(fields)],
            "range": [0, 1.2 if palette.width > 900 else 1.4],  # with room for the number
            "tickvals": [0, 0.5, 1],
            "title": {"text": translate("Score"), "standoff": 4},
            **theme.number_axis(palette),
        }
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "xaxis": f"x{suffix}",
                "x": field.values,
                "y": list(range(len(axis))),
                "marker": {"color": colours},
                "texttemplate": "%{x:.3f}",
                "textposition": "outside",
                "cliponaxis": False,
                "hovertext": hover_names(axis),
                "hovertemplate": "%{hovertext}<br><b>%{x:.3~g}</b><extra></extra>",
            }
        )
        title = field.point.title
        if palette.width < 700:  # no room for what stands in brackets
            title = re.split("[(（]", translate(title))[0].strip()
        annotations.append(theme.heading(title, begins, 1))
    return go.Figure(traces, layout | {"annotations": annotations})
