"""Changes to finished figures: one scale for a pair, borders between passages, larger type."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures.draw.marks import cell_numbers
from mrc_core.figures.draw.theme import MUTED, Palette
from mrc_core.trace.results import PassageShare

_PIXELS = {"width", "height", "size", "l", "r", "t", "b", "standoff", "ticklabelstandoff", "len"}


def share_scales(figures: Sequence[go.Figure], palette: Palette) -> None:
    """Widen each colour scale and bar axis to the widest of its like in figures of one view."""
    for marks in zip(*(figure.data for figure in figures), strict=False):
        if all(mark.type == "heatmap" for mark in marks):
            _share_colours(figures, marks, palette)
        elif all(mark.type == "bar" and mark.orientation != "h" for mark in marks):
            _share_heights(figures, marks)


def _share_colours(figures: Sequence[go.Figure], marks: Sequence[Any], palette: Palette) -> None:
    scales = [figure.layout[mark.coloraxis] for figure, mark in zip(figures, marks, strict=True)]
    lowest = min(scales, key=lambda scale: scale.cmin)  # diverging, if any of them is
    high = max(scale.cmax for scale in scales)
    low = -high if lowest.cmin < 0 else lowest.cmin
    colours = lowest.colorscale
    for scale, mark in zip(scales, marks, strict=True):
        scale.update(cmin=low, cmax=high, colorscale=colours)
        if mark.texttemplate:
            mark.update(cell_numbers(mark.z, high, palette))


def _share_heights(figures: Sequence[go.Figure], marks: Sequence[Any]) -> None:
    names = [(mark.yaxis or "y").replace("y", "yaxis") for mark in marks]
    axes = [figure.layout[name] for figure, name in zip(figures, names, strict=True)]
    if all(axis.range for axis in axes):
        widest = [min(axis.range[0] for axis in axes), max(axis.range[1] for axis in axes)]
        for axis in axes:
            axis.range = widest


def mark_borders(figure: go.Figure, passages: Sequence[PassageShare]) -> None:
    """Draw a line between two columns of words wherever another passage begins."""
    keys = (figure.layout.meta or {}).get("links", {}).get("x", ())
    starts = [passage.start for passage in passages]
    lines = []
    previous = None
    for column, key in enumerate(keys):
        part, _, offset = key.partition(":")
        number = bisect_right(starts, int(offset)) if part == "context" else None
        if previous is not None and number not in (None, previous):
            place = {"x0": column - 0.5, "x1": column - 0.5, "yref": "paper", "y0": 0, "y1": 1}
            lines.append({"type": "line", "line": {"color": MUTED, "dash": "dash"}, **place})
        previous = number
    figure.layout.shapes = [*figure.layout.shapes, *lines]


def enlarged(figure: go.Figure, factor: float) -> go.Figure:
    """The same figure with every length and font scaled. A browser's zoom would misplace hovers."""

    def scaled(value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: scaled(entry, key) for key, entry in value.items()}
        numeric = isinstance(value, int | float | np.number)
        return round(value * factor) if name in _PIXELS and numeric else value

    larger = go.Figure(figure.data, scaled(figure.layout.to_plotly_json()))
    for mark in larger.data:
        if mark.textfont.size:
            mark.textfont.size = round(mark.textfont.size * factor)
    return larger
