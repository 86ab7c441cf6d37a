"""Heatmaps and bars stacked on one row of passage words, so that a word is one column in all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures import theme
from mrc_core.figures.marks import bars, cell_numbers, colour_axis, heatmap, value_range
from mrc_core.figures.theme import LIGHT, Palette
from mrc_core.trace import Field

PAGE_WIDTH = theme.PAGE_WIDTH
NARROWEST_COLUMN, WIDEST_COLUMN = 19, 92
_TITLE, _RIGHT = 26, 16


def _scale_groups(fields: Sequence[Field]) -> list[list[Field]]:
    """Fields of one form and kind are there to be compared, and so share a scale."""

    def key(field: Field) -> tuple[int, str, bool]:
        return field.values.ndim, field.point.kind, field.name.startswith("difference")

    return [[other for other in fields if key(other) == key(field)] for field in fields]


def strips(fields: Sequence[Field], palette: Palette = LIGHT) -> go.Figure:
    """Bars for each (word,) field and a heatmap for each (word, other word) field."""
    across = fields[0].axes[0]
    matrices = [field for field in fields if field.values.ndim == 2]
    label_room = max([40, *(theme.label_width(field.axes[1].tokens) for field in matrices)]) + 44
    left = label_room + (64 if matrices else 0)  # the colour bar stays in view, on the left
    column = int(
        np.clip((palette.width - left - _RIGHT) // len(across), NARROWEST_COLUMN, WIDEST_COLUMN)
    )
    longest = theme.label_width(across.tokens)
    slanted = longest > column - 4
    bottom = 34 + (round(longest * 0.8) + 8 if slanted else 20)
    top = _TITLE if len(fields) > 1 else 8
    words_above = len(fields) > 2  # under a tall stack they would be off the screen
    if words_above:
        top, bottom = top + bottom, 12
    heights = [_height(field, len(fields), palette.width < 900) for field in fields]
    inner = sum(heights) + (_TITLE + 6) * (len(fields) - 1)

    width = max(left + column * len(across) + _RIGHT, min(palette.width, 480))
    layout = theme.base_layout(palette, width, top + inner + bottom)
    layout["margin"] = {
        "l": left,
        "r": width - left - column * len(across),
        "t": top,
        "b": bottom,
        "autoexpand": False,
    }
    layout["xaxis"] = theme.word_axis(across.tokens, theme.AXIS_TITLES[across.name], palette)
    layout["xaxis"] |= {"tickangle": -55 if slanted else 0, "anchor": "free", "position": 0}
    if words_above:
        layout["xaxis"] |= {"side": "top", "position": 1, "ticks": "", "ticklabelstandoff": _TITLE}
    links = {"x": [theme.token_key(token) for token in across.tokens]}
    traces, titles, above = [], [], 1.0
    for number, (field, height, group) in enumerate(
        zip(fields, heights, _scale_groups(fields), strict=True), 1
    ):
        suffix = str(number) if number > 1 else ""
        domain = [max(above - height / inner, 0), above]
        if field.values.ndim == 2:
            down = field.axes[1]
            axis = theme.word_axis(down.tokens, theme.AXIS_TITLES[down.name], palette)
            axis["range"].reverse()
            links[f"y{suffix}"] = [theme.token_key(token) for token in down.tokens]
            mark = heatmap(field.values.T, down, across)
            if column >= 44:
                mark |= cell_numbers(field.values.T, value_range(group)[1], palette)
            mark["coloraxis"] = f"coloraxis{suffix}"
            scale = colour_axis(group, palette)
            scale["colorbar"] |= {"x": 0, "y": above, "len": max(height, 40)}
            layout[f"coloraxis{suffix}"] = scale
        else:
            axis, mark = _value_axis(field, group, palette), bars(field, palette, column >= 44)
        layout[f"yaxis{suffix}"] = {**axis, "domain": domain}
        traces.append({**mark, "yaxis": f"y{suffix}"})
        titles.append(theme.heading(field.point.title, 0, above))
        above = domain[0] - (_TITLE + 6) / inner
    layout["annotations"] = titles if len(fields) > 1 else []
    layout["meta"] = {"links": links}
    return go.Figure(traces, layout)


def _height(field: Field, among: int, compact: bool) -> int:
    among += compact  # a narrow figure shares the screen with other things
    if field.values.ndim == 1:
        return (72 if compact else 96) if among > 1 + compact else 130 if compact else 170
    rows = len(field.axes[1])
    return rows * int(np.clip((220 if among == 1 else 140 if compact else 110) // rows, 18, 42))


def _value_axis(field: Field, group: Sequence[Field], palette: Palette) -> dict[str, Any]:
    low, high = value_range(group)
    if field.point.kind == "scores":
        low = min(0.0, *(float(np.nanmin(other.values)) for other in group))
    names = {"scores": "Score", "distribution": "Share", "gate": "Gate", "mask": ""}
    name = "Probability" if field.name in ("start", "end") else names[field.point.kind]
    name = "Difference" if field.name.startswith("difference") else name
    return {
        "range": [low * 1.25, high * 1.25],
        "title": {"text": name, "standoff": 6},
        "nticks": 4,
        "tickformat": ".2~g",
        **theme.number_axis(palette),
    }
