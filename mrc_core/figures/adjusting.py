"""Changes to finished figures: one scale for a pair of them, and larger type for a projector."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures.marks import cell_numbers
from mrc_core.figures.theme import Palette

_PIXELS = {"width", "height", "size", "l", "r", "t", "b", "standoff", "ticklabelstandoff", "len"}


def share_scales(figures: Sequence[go.Figure], palette: Palette) -> None:
    """Widen each colour scale and bar axis to the widest of its like in figures of one view."""
    for marks in zip(*(figure.data for figure in figures), strict=False):
        pairs = list(zip(figures, marks, strict=True))
        if all(mark.type == "heatmap" for mark in marks):
            scales = [figure.layout[mark.coloraxis] for figure, mark in pairs]
            low, high = min(own.cmin for own in scales), max(own.cmax for own in scales)
            for scale, mark in zip(scales, marks, strict=True):
                scale.update(cmin=low, cmax=high)
                if mark.texttemplate:
                    mark.update(cell_numbers(mark.z, high, palette))
        elif all(mark.type == "bar" and mark.orientation != "h" for mark in marks):
            axes = [figure.layout[mark.yaxis.replace("y", "yaxis")] for figure, mark in pairs]
            both = [min(own.range[0] for own in axes), max(own.range[1] for own in axes)]
            for axis in axes:
                axis.range = both


def enlarged(figure: go.Figure, factor: float) -> go.Figure:
    """The same figure with every length and font scaled. A browser's zoom would misplace hovers."""

    def scaled(value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: scaled(own, key) for key, own in value.items()}
        numeric = isinstance(value, int | float | np.number)
        return round(value * factor) if name in _PIXELS and numeric else value

    larger = go.Figure(figure.data, scaled(figure.layout.to_plotly_json()))
    for mark in larger.data:
        if mark.textfont.size:
            mark.textfont.size = round(mark.textfont.size * factor)
    return larger
