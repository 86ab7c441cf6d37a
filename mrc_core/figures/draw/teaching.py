"""Two plain figures: tokens in boxes, and labelled bars."""

from collections.abc import Sequence

import plotly.graph_objects as go

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import Palette
from mrc_core.text import Token

_ROW = 46


def token_boxes(
    title: str,
    caption: str,
    rows: Sequence[tuple[str, Sequence[Token], Sequence[str]]],
    palette: Palette,
) -> Panel:
    """Each of `rows` is a text's name, its tokens, and a colour for each. Boxes wrap like prose."""
    left = 72 if palette.narrow else 92
    shapes = []
    labels = []
    line = -1
    for name, tokens, colours in rows:
        line += 1
        x = left
        labels.append({"x": 0, "y": line + 0.5, "text": f"<b>{name}</b>", "xanchor": "left"})
        for number, (token, colour) in enumerate(zip(tokens, colours, strict=True), 1):
            width = max(theme.label_width((token,)) + 18, 32)
            if x + width > palette.width - 8:
                line += 1
                x = left
            box = {"x0": x, "x1": x + width, "y0": line + 0.06, "y1": line + 0.94}
            shapes.append(
                box | {"fillcolor": colour, "opacity": 0.3, "line": {"width": 0}, "layer": "below"}
            )
            text = f"{theme.escape(theme.shortened(token.text))}<br><sub>{number}</sub>"
            labels.append({"x": x + width / 2, "y": line + 0.5, "text": text})
            x += width + 4
    layout = theme.base_layout(palette, palette.width, _ROW * (line + 1))
    hidden = {"visible": False, "fixedrange": True}
    layout |= {
        "margin": dict.fromkeys("lrtb", 0),
        "xaxis": hidden | {"range": [0, palette.width]},
        "yaxis": hidden | {"range": [line + 1, 0]},
        "shapes": shapes,
        "annotations": [label | {"showarrow": False} for label in labels],
    }
    numbers = (
        (name, number, token.text, token.start, token.end)
        for name, tokens, _ in rows
        for number, token in enumerate(tokens, 1)
    )
    table = (("text", "position", "token", "start_offset", "end_offset"), *numbers)
    return Panel(title, caption, go.Figure([], layout), (), table=table)


def labelled_bars(
    title: str,
    caption: str,
    bars: Sequence[tuple[str, float]],
    axes: tuple[str, str],
    palette: Palette,
    number: str = ".2f",
) -> Panel:
    """One horizontal bar for each (label, value). `axes` name the labels and the values."""
    longest = 20 if palette.narrow else 46
    if any(theme.is_wide(letter) for label, _ in bars for letter in label[:longest]):
        longest = longest * 3 // 5
    labels = [theme.shortened(label, longest) for label, _ in bars]
    values = [value for _, value in bars]
    are_shares = "%" in number
    low = min(0, *values)
    high = 1.0 if are_shares else max(1e-6, *values)
    room = (0.34 if palette.width < 700 else 0.16) * (high - low)  # for the number beside a bar
    height = 56 + max(28 * len(bars), round(1.2 * theme.text_width(axes[0])), 84)
    layout = theme.base_layout(palette, min(palette.width, 760), height)
    layout["margin"] = {"l": 8, "r": 8, "t": 6, "b": 48}
    layout["xaxis"] = theme.number_axis(palette) | {
        "title": {"text": axes[1], "standoff": 6},
        "range": [low - room if low < 0 else 0, high + room],
        "tickformat": ".0%" if are_shares else "",
    }
    layout["yaxis"] = {
        "title": {"text": axes[0], "standoff": 10},
        "tickvals": list(range(len(bars))),
        "ticktext": [theme.escape(label) for label in labels],
        "range": [len(bars) - 0.5, -0.5],
        "ticklabelstandoff": 6,
        "automargin": True,
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }
    mark = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(len(bars))),
        "marker": {"color": theme.PASSAGE},
        "texttemplate": f"%{{x:{number}}}",
        "textposition": "outside",
        "constraintext": "none",
        "hoverinfo": "skip",
    }
    return Panel(title, caption, go.Figure([mark], layout), (), table=(axes, *bars))
