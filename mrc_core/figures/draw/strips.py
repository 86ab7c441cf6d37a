"""Heatmaps and bars stacked on one row of passage words, so that a word is one column in all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.marks import (
    COLOUR_BAR_ROW,
    bars,
    cell_numbers,
    colour_axis,
    heatmap,
    place_colour_bar,
    value_range,
)
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.language import translate
from mrc_core.trace import Field

NARROWEST_COLUMN, WIDEST_COLUMN = 19, 92
_NUMBERED_COLUMN = 44  # from this width on, values are printed
_BOLD = 1.15  # how much wider a heading is than plain text
_TITLE = 26
_GAP = _TITLE + 6  # between two strips


def _scale_group(field: Field, fields: Sequence[Field]) -> list[Field]:
    """Fields of one form and kind are there to be compared, and so share a scale."""

    def form(other: Field) -> tuple[int, str, bool]:
        return other.values.ndim, other.point.kind, other.name.startswith("difference")

    return [other for other in fields if form(other) == form(field)]


def _left_margin(fields: Sequence[Field], palette: Palette) -> int:
    """Room for the labels, and for the colour bar, which stays in view there."""
    label_widths = [theme.label_width(f.axes[1].tokens) for f in fields if f.values.ndim == 2]
    if not label_widths:
        return 58 if palette.narrow else 84
    return max(label_widths) + 28 if palette.narrow else max(40, *label_widths) + 108


def strips(fields: Sequence[Field], palette: Palette = LIGHT) -> go.Figure:
    """Bars for each (word,) field and a heatmap for each (word, other word) field."""
    across = fields[0].axes[0]
    left = _left_margin(fields, palette)
    right = 4 if palette.narrow else 16
    room = palette.width - left - right
    column = int(np.clip(room // len(across), NARROWEST_COLUMN, WIDEST_COLUMN))
    width = max(left + column * len(across) + right, min(palette.width, 480))
    if len(fields) > 1:  # room for their headings
        longest_heading = max(theme.text_width(translate(field.point.title)) for field in fields)
        width = max(width, round(longest_heading * _BOLD) + (0 if palette.narrow else left))

    words = theme.word_axis(across.tokens, theme.axis_title(across.name), palette)
    bottom = 34 + theme.fit_column_labels(words, across.tokens, column)
    has_heatmap = any(field.values.ndim == 2 for field in fields)
    bar_row = COLOUR_BAR_ROW if palette.narrow and has_heatmap else 0
    gap = _GAP + bar_row
    top = bar_row + (_TITLE if len(fields) > 1 else 8)
    words_above = len(fields) > 2  # under a tall stack they would be off the screen
    if words_above:
        top += bottom
        bottom = 12
    heights = [_height(field, len(fields), palette.width < 900) for field in fields]
    inner = sum(heights) + gap * (len(fields) - 1)

    layout = theme.base_layout(palette, width, top + inner + bottom)
    layout["margin"] = {
        "l": left,
        "r": width - left - column * len(across),
        "t": top,
        "b": bottom,
        "autoexpand": False,
    }
    layout["xaxis"] = words | {"anchor": "free", "position": 0}
    if words_above:
        layout["xaxis"] |= {
            "side": "top",
            "position": 1,
            "ticks": "",
            "ticklabelstandoff": _TITLE + bar_row,
        }

    links = {"x": [theme.token_key(token) for token in across.tokens]}
    traces = []
    titles = []
    above = 1.0  # where the next strip begins, as a share of the height
    for index, (field, height) in enumerate(zip(fields, heights, strict=True)):
        suffix = theme.subplot_suffix(index)
        group = _scale_group(field, fields)
        if field.values.ndim == 2:
            down = field.axes[1]
            axis = theme.word_axis(down.tokens, theme.axis_title(down.name), palette)
            axis["range"].reverse()
            links[f"y{suffix}"] = [theme.token_key(token) for token in down.tokens]
            mark = heatmap(field.values.T, down, across)
            if column >= _NUMBERED_COLUMN:
                mark |= cell_numbers(field.values.T, value_range(group)[1], palette)
            mark["coloraxis"] = f"coloraxis{suffix}"
            scale = colour_axis(group, palette)
            place_colour_bar(scale, above, max(height, 40), palette)
            layout[f"coloraxis{suffix}"] = scale
        else:
            axis = _value_axis(field, group, palette)
            mark = bars(field, palette, column >= _NUMBERED_COLUMN)
        below = max(above - height / inner, 0)
        layout[f"yaxis{suffix}"] = {**axis, "domain": [below, above]}
        traces.append({**mark, "yaxis": f"y{suffix}"})
        title = theme.heading(field.point.title, 0, above)
        if palette.narrow:
            title |= {
                "xshift": -left,
                "yshift": bar_row if field.values.ndim == 2 else 0,
                "font": {"size": 13},
            }
        titles.append(title)
        above = below - gap / inner
    layout["annotations"] = titles if len(fields) > 1 else []
    layout["meta"] = {"links": links}
    return go.Figure(traces, layout)


def _height(field: Field, count: int, compact: bool) -> int:
    """Of one among `count` strips. A compact figure shares the screen with other things."""
    if field.values.ndim == 1:
        if count > 1:
            return 72 if compact or count > 2 else 96
        return 130 if compact else 170
    room = 220 if count == 1 else 110
    if compact and count == 1:
        room = 140
    rows = len(field.axes[1])
    return rows * int(np.clip(room // rows, 18, 42))


def _value_name(field: Field) -> str:
    if field.name.startswith("difference"):
        return translate("Difference")
    if field.role in ("start", "end"):
        return translate("Probability")
    if field.role == "movement":
        return translate("Distance")
    names = {
        "scores": translate("Score"),
        "distribution": theme.share_title(),
        "gate": translate("Gate"),
        "mask": translate("Marked"),
    }
    return names[field.point.kind]


def _value_axis(field: Field, group: Sequence[Field], palette: Palette) -> dict[str, Any]:
    low, high = value_range(group)
    if field.point.kind == "scores":
        low = min(0.0, *(float(np.nan_to_num(other.values).min()) for other in group))
    return {
        "range": [low * 1.25, high * 1.25],
        "title": {"text": _value_name(field), "standoff": 6},
        "nticks": 4,
        "tickformat": ".2~g",
        **theme.number_axis(palette),
    }
