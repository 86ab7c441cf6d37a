"""One domain's words by how often they occur inside it and outside it."""

import math
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.keywords.dictionary import phrase_text
from mrc_core.keywords.mining import Spread
from mrc_core.language import translate

MOST_POINTS = 900


def _counts(spread: Spread) -> str:
    return translate(
        "in {inside:,} inside, {outside:,} outside", inside=spread.inside, outside=spread.outside
    )


def _points(
    spreads: Sequence[Spread], colour: str, symbol: str, labelled: int, room: Sequence[float]
) -> dict[str, Any]:
    """Words with equal counts share a point. The first points are labelled where there is room."""
    together: dict[tuple[int, int], list[Spread]] = {}
    for spread in spreads:
        together.setdefault((spread.inside, spread.outside), []).append(spread)
    groups = list(together.values())[:MOST_POINTS]
    words = [[theme.escape(phrase_text(spread.phrase)) for spread in group[:6]] for group in groups]
    labels = [""] * len(groups)
    placed: list[Spread] = []
    for i, (first, *others) in enumerate(groups):
        apart = (
            abs(first.idf_inside - other.idf_inside) > room[1]
            or abs(first.idf_outside - other.idf_outside) > room[0]
            for other in placed
        )
        if len(placed) < labelled and all(apart):
            labels[i] = f"{words[i][0]} +{len(others)}" if others else words[i][0]
            placed.append(first)
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": [math.exp(-group[0].idf_outside) for group in groups],
        "y": [math.exp(-group[0].idf_inside) for group in groups],
        "text": labels,
        "textposition": "top right",
        "cliponaxis": False,
        "hovertext": [
            f"{', '.join(named)}<br>{_counts(group[0])}<br><b>diff-idf {group[0].diff_idf:.2f}</b>"
            for named, group in zip(words, groups, strict=True)
        ],
        "hoverinfo": "text",
        "marker": {"color": colour, "symbol": symbol, "size": 9},
    }


def _log_range(idfs: Sequence[float]) -> list[float]:
    """The powers of ten between which the shares with these idfs lie, with a margin."""
    powers = [-idf / math.log(10) for idf in idfs]
    return [min(powers, default=-2) - 0.12, max(powers, default=0) + 0.2]


def frequency_panel(spreads: Sequence[Spread], threshold: float, palette: Palette = LIGHT) -> Panel:
    """diff-idf is the log of the ratio of the two axes, so the threshold is a straight line."""
    passing = [spread for spread in spreads if spread.diff_idf >= threshold]
    failing = sorted((s for s in spreads if s.diff_idf < threshold), key=lambda s: -s.inside)
    ranges = [
        _log_range([spread.idf_outside for spread in spreads]),
        _log_range([spread.idf_inside for spread in spreads]),
    ]
    line = {
        "type": "scatter",
        "mode": "lines",
        "x": [10**x for x in ranges[0]],
        "y": [10**x * math.exp(threshold) for x in ranges[0]],
        "line": {"color": palette.ink, "dash": "dash", "width": 1.5},
        "hoverinfo": "skip",
    }
    layout = theme.base_layout(palette, min(palette.width, 700), 390)
    layout["margin"] = {"l": 76, "r": 40, "t": 12, "b": 52}
    steps = (1, 2, 5) if max(high - low for low, high in ranges) < 2.5 else (1,)
    titles = (
        translate("Share of other domains' documents"),
        translate("Share of this domain's documents"),
    )
    for name, title, span in zip(("xaxis", "yaxis"), titles, ranges, strict=True):
        layout[name] = {
            "type": "log",
            "range": span,
            "title": {"text": title, "standoff": 8},
            "tickvals": [step * 10.0**-power for power in range(7) for step in steps],
            "tickformat": ".1~p",
            "gridcolor": palette.faint,
            "fixedrange": True,
        }
    # What a label takes up, in idf: a sixth of the width and a twentieth of the height.
    room = [(high - low) * math.log(10) / n for (low, high), n in zip(ranges, (6, 20), strict=True)]
    marks = [
        line,
        _points(failing, theme.MUTED, "circle-open", 4, room),
        _points(passing, theme.KEYWORD, "circle", 12, room),
    ]
    caption = translate("Words above the dashed threshold are keywords. Both counts have 1 added.")
    if max(len(mark["x"]) for mark in marks) == MOST_POINTS:
        limit = translate("At most {count} points are drawn on each side.", count=MOST_POINTS)
        caption = paragraph(caption, limit)
    header = ("word", "documents_inside", "documents_outside", "diff_idf")
    rows = [(phrase_text(s.phrase), s.inside, s.outside, s.diff_idf) for s in spreads]
    title = translate("Inside against outside")
    return Panel(title, caption, go.Figure(marks, layout), (), table=(header, *rows))
