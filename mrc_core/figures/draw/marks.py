"""The two Plotly traces that figures are made of, and their colour scales."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.theme import Palette
from mrc_core.language import translate
from mrc_core.trace import Axis, Field

MOST_NAMED_CELLS = 10_000
COLOUR_BAR_ROW = 30  # pixels


def value_range(fields: Sequence[Field]) -> tuple[float, float]:
    """One range for fields that are compared: about zero for scores, from zero for weights."""
    kind = fields[0].point.kind
    if kind in ("gate", "mask"):
        return 0.0, 1.0
    reach = max(float(np.abs(np.nan_to_num(field.values)).max()) for field in fields) or 1.0
    return (-reach if kind == "scores" else 0.0), reach


def colour_axis(fields: Sequence[Field], palette: Palette) -> dict[str, Any]:
    kind = fields[0].point.kind
    colours = {"scores": palette.diverging, "mask": (palette.sequential[0], theme.KEYWORD)}
    scale = colours.get(kind, palette.sequential)
    low, high = value_range(fields)
    return {
        "colorscale": [[i / (len(scale) - 1), colour] for i, colour in enumerate(scale)],
        "cmin": low,
        "cmax": high,
        "showscale": kind != "mask",
        "colorbar": {
            "xref": "container",
            "xanchor": "left",
            "xpad": 4,
            "yanchor": "top",
            "ypad": 0,
            "lenmode": "pixels",
            "thickness": 10,
            "outlinewidth": 0,
            "nticks": 5,
            "tickformat": ".2~g",
            "tickfont": {"size": 12},
        },
    }


def place_colour_bar(scale: dict[str, Any], top: float, length: int, palette: Palette) -> None:
    """At the left edge; on a phone, lying above the figure, which needs COLOUR_BAR_ROW for it."""
    scale["colorbar"] |= {"x": 0, "y": top, "len": length}
    if palette.narrow:
        lying = {"orientation": "h", "xref": "paper", "xpad": 0, "yanchor": "bottom", "ypad": 2}
        scale["colorbar"] |= lying | {"len": 170, "thickness": 6}


def hover_names(axis: Axis) -> list[str]:
    """A word with its position, which tells repeated words apart."""
    names = []
    for token in axis.tokens:
        name = theme.shortened(token.text, 60)
        if token.part == "number":
            name = f"{theme.axis_title(axis.name).lower()} {name}"
        elif token.end:
            name = translate("{word} (at {offset})", word=name, offset=token.start)
        names.append(theme.escape(name))
    return names


def heatmap(values: NDArray[np.float32], down: Axis, across: Axis) -> dict[str, Any]:
    """`values` is (down, across)."""
    mark = {"type": "heatmap", "z": values, "hoverongaps": False, "xgap": 1, "ygap": 1}
    cell = "%{y} × %{x}"  # the axes' labels: a text for each cell would weigh megabytes
    if values.size <= MOST_NAMED_CELLS:
        cell = "%{hovertext}"
        columns = hover_names(across)
        mark["hovertext"] = [[f"{row} × {name}" for name in columns] for row in hover_names(down)]
    return mark | {"hovertemplate": cell + "<br><b>%{z:.3~g}</b><extra></extra>"}


def decimals(reach: float) -> int:
    """How many decimals tell apart values that go up to `reach`."""
    return 3 if reach < 0.1 else 2


def cell_numbers(values: NDArray[np.float32], reach: float, palette: Palette) -> dict[str, Any]:
    """What makes a heatmap print its values. Plotly's own grey is too weak on the middle tones."""
    strong = (0.52 if palette.dark else 0.68) * reach

    def number(value: float) -> str:
        if np.isnan(value):
            return ""
        colour = palette.paper if abs(value) > strong else palette.ink
        return f'<span style="color:{colour}">{value:z.{decimals(reach)}f}</span>'

    text = [[number(value) for value in row] for row in values.tolist()]
    return {"text": text, "texttemplate": "%{text}", "textfont": {"size": 13}}


def bars(field: Field, palette: Palette, numbers: bool) -> dict[str, Any]:
    colour = theme.QUESTION if field.axes[0].name == "question" else theme.PASSAGE
    if field.role in ("start", "end"):
        colour = theme.START if field.role == "start" else theme.END
    mark: dict[str, Any] = {
        "type": "bar",
        "x": list(range(len(field.values))),
        "y": field.values,
        "hovertext": hover_names(field.axes[0]),
        "hovertemplate": "%{hovertext}<br><b>%{y:.3~g}</b><extra></extra>",
        "marker": {"color": colour},
    }
    if numbers:
        mark["texttemplate"] = f"%{{y:.{decimals(value_range([field])[1])}f}}"
        mark["textposition"] = "outside"
        mark["textfont"] = {"size": 13, "color": palette.ink}
        mark["cliponaxis"] = False
    return mark
