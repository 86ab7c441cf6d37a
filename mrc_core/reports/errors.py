"""Figures of a table of results. Each mark stands for a group of rows that a click can pick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mrc_core.analysis import summary
from mrc_core.analysis.columns import CAUSES, OTHER_WORDS
from mrc_core.analysis.wording import facet_title, value_title
from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import sentences, titled
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.language import Message, translate

WIDTH = 490
MOST_BARS = 10
FEW_ROWS = 30  # below this, a bootstrap interval is too narrow to trust
Group = tuple[str, str]  # a column of `summary.groupings`, or "outcome", and a value of it

_NAMED_BY_VALUE = ("cause", "outcome", "verdict")
_LENGTHS = ("answer_length", "passage_length", "pair_length")
_FAINT = "rgba(138,148,160,0.1)"
_BAR = {"type": "bar", "unselected": {"marker": {"opacity": 1}}}
_LETTER_WIDTH = 6.6  # pixels; a Chinese character takes two


@dataclass(frozen=True)
class Chart:
    """`groups` has one entry for each point of the figure's last trace."""

    panel: Panel
    groups: tuple[Group, ...]


def group_title(group: Group) -> str:
    name, value = group
    if name in _NAMED_BY_VALUE:
        return value_title(name, value)
    facet = translate("Confidence") if name == "confidence" else facet_title(name)
    return titled(facet, value_title(name, value))


def _axis(title: str, palette: Palette, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 6}, **theme.number_axis(palette), **more}


def _colours(groups: Sequence[Group], chosen: Group | None) -> list[str]:
    """Once a group is chosen, the others are grey."""
    if chosen not in groups:
        return [theme.PASSAGE] * len(groups)
    return [theme.PASSAGE if group == chosen else theme.MUTED for group in groups]


def _text_width(text: str) -> float:
    return _LETTER_WIDTH * sum(2 if ord(letter) >= 0x2E80 else 1 for letter in text)


def _fitted(name: str, room: float, two_lines: bool) -> str:
    """A bar's name in `room` pixels, broken at a space if it may be, and else shortened."""
    name = " ".join(name.split())
    fitting = min(len(name), int(room / _LETTER_WIDTH))
    while _text_width(name[:fitting]) > room:
        fitting -= 1
    space = name.rfind(" ", 0, fitting + 1)
    if fitting < len(name) and two_lines and space > 0:
        return theme.escape(name[:space]) + "<br>" + _fitted(name[space:], room, False)
    return theme.escape(theme.shortened(name, fitting))


def _bars_layout(
    names: Sequence[str], titles: tuple[str, str], palette: Palette, **x_axis: Any
) -> dict[str, Any]:
    width = min(WIDTH, palette.width)
    room = min(max(map(_text_width, names), default=0), 0.42 * width)
    two_lines = any(_text_width(name) > room for name in names)
    count = max(len(names), 1)
    bar_height = 36 if two_lines else min(34, 260 // count)
    layout = theme.base_layout(palette, width, 52 + bar_height * count)
    layout["margin"] = {"l": round(room) + 40, "r": 8, "t": 4, "b": 48, "autoexpand": False}
    layout["barmode"] = "overlay"
    layout["xaxis"] = _axis(titles[0], palette, **x_axis)
    layout["yaxis"] = _axis(
        titles[1],
        palette,
        tickvals=list(range(len(names))),
        ticktext=[_fitted(name, room, two_lines) for name in names],
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
        zeroline=False,
        ticklabelstandoff=4,
    )
    return layout


def _hint(group: Group) -> str:
    title = f"<b>{theme.escape(group_title(group)[:80])}</b>"
    if group[0] == "cause" and group[1] in CAUSES:
        return f"{title}<br>{translate(CAUSES[group[1]])}"
    return title


def _bars(
    groups: Sequence[Group],
    values: Sequence[float],
    labels: Sequence[str],
    titles: tuple[str, str],
    palette: Palette,
    chosen: Group | None,
    percentages: bool = False,
) -> go.Figure:
    """A full-length faint bar takes the click, since a real one can be too short to hit."""
    largest = 100 if percentages else max(values, default=1)
    ticks: dict[str, Any] = {"nticks": 5, "tickformat": ",d"}
    if percentages:
        ticks = {"tickvals": [0, 50, 100]}
    elif largest < 5:
        ticks["dtick"] = 1
    layout = _bars_layout([group_title(group) for group in groups], titles, palette, **ticks)

    plot_width = layout["width"] - layout["margin"]["l"] - layout["margin"]["r"]
    label_width = 12 + max(map(_text_width, labels), default=0)
    reach = largest * plot_width / max(plot_width - label_width, 20)
    layout["xaxis"]["range"] = [0, reach]
    rows = _BAR | {"orientation": "h", "y": list(range(len(groups)))}
    shown = rows | {
        "x": list(values),
        "text": list(labels),
        "textposition": "outside",
        "constraintext": "none",
        "marker": {"color": _colours(groups, chosen)},
        "hoverinfo": "skip",
    }
    target = rows | {
        "x": [reach] * len(groups),
        "marker": {"color": _FAINT},
        "hovertext": [_hint(group) for group in groups],
        "hoverinfo": "text",
    }
    return go.Figure([shown, target], layout)


def _counts_chart(
    grouping: str,
    counts: Mapping[str, int],
    title: str,
    caption: str,
    palette: Palette,
    chosen: Group | None,
) -> Chart:
    groups = tuple((grouping, name) for name in counts)
    total = sum(counts.values())
    labels = [f"{count:,} ({count / total:.0%})" for count in counts.values()]
    name = translate("Cause") if grouping == "cause" else translate("Outcome")
    titles = (translate("Rows"), name)
    figure = _bars(groups, list(counts.values()), labels, titles, palette, chosen)
    table = ((grouping, "rows"), *counts.items())
    return Chart(Panel(title, caption, figure, (), table=table), groups)


def causes_chart(
    table: pd.DataFrame, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    counts = summary.causes(table)
    right = counts.get(OTHER_WORDS, 0) if "contains" in table else 0
    caption = translate(
        "A fixed rule gives each failure one. Failures: {count:,}.",
        count=sum(counts.values()) - right,
    )
    if right:
        note = translate("Right in other words, and so no failures: {count:,}.", count=right)
        caption = sentences(caption, note)
    return _counts_chart("cause", counts, translate("Causes"), caption, palette, chosen)


def outcomes_chart(
    comparison: summary.Comparison, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    caption = translate(
        "Fixed rows were wrong at first and are now right; broken ones the reverse."
    )
    title = translate("Outcomes")
    return _counts_chart("outcome", comparison.counts, title, caption, palette, chosen)


def slices_chart(
    slices: pd.DataFrame, metric: str, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    """The first rows of `summary.slices`. `metric` is the title of their score."""
    worst = slices.head(MOST_BARS)
    groups = tuple(zip(worst["facet"], worst["value"], strict=True))
    scores = worst["score"].tolist()
    labels = [
        f"{score:.0f} ({count:,})" for score, count in zip(scores, worst["count"], strict=True)
    ]
    titles = (translate("{metric} (rows)", metric=metric), translate("Slice"))
    figure = _bars(groups, scores, labels, titles, palette, chosen, percentages=True)
    notes = [translate("Worst first.")]
    if worst["small"].any():
        notes = [translate("Worst first, and very small ones last.")]
    if len(slices) > MOST_BARS:
        notes.append(
            translate("Shown: {part} of {whole}.", part=MOST_BARS, whole=f"{len(slices):,}")
        )
    if worst["facet"].isin(_LENGTHS).any():
        notes.append(translate("Lengths count words, or Chinese characters."))
    table = (list(slices.columns), *slices.to_numpy().tolist())
    return Chart(Panel(translate("Slices"), sentences(*notes), figure, (), table=table), groups)


def calibration_chart(
    bins: pd.DataFrame, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    """From `summary.calibration`."""
    groups = tuple(("confidence", str(name)) for name in bins["bin"])
    layout = theme.base_layout(palette, min(WIDTH, palette.width), 290)
    layout["margin"] = {"l": 62, "r": 20, "t": 8, "b": 48}
    layout["barmode"] = "overlay"
    percent = {"ticksuffix": "%", "dtick": 20}
    layout["xaxis"] = _axis(
        translate("The model's own probability"), palette, range=[0, 100], **percent
    )
    layout["yaxis"] = _axis(translate("Rows that are right"), palette, range=[0, 110], **percent)

    middles = [5 + int(name.partition("–")[0]) for _, name in groups]
    tenths = _BAR | {"x": middles, "width": 9}
    shown = tenths | {
        "y": 100 * bins["right"].to_numpy(),
        "text": [f"{count:,}" for count in bins["count"]],
        "textposition": "outside",
        "textfont": {"size": 12},
        "marker": {"color": _colours(groups, chosen)},
        "hoverinfo": "skip",
    }
    diagonal = {
        "type": "scatter",
        "x": [0, 100],
        "y": [0, 100],
        "mode": "lines",
        "line": {"color": palette.ink, "dash": "dash", "width": 1.5},
        "hoverinfo": "skip",
    }
    target = tenths | {
        "y": [110] * len(bins),
        "marker": {"color": _FAINT},
        "hovertext": [
            translate("{name}: {right:.0%} of {count:,} right", name=name, right=right, count=count)
            for name, right, count in bins[["bin", "right", "count"]].itertuples(index=False)
        ],
        "hoverinfo": "text",
    }
    gap = np.average((bins["right"] - bins["confidence"]).abs(), weights=bins["count"])
    caption = translate(
        "Honest probabilities would reach the dashed line; on average they miss it by "
        "{gap:.0f} points. Numbers count rows.",
        gap=100 * gap,
    )
    figure = go.Figure([shown, diagonal, target], layout)
    table = (list(bins.columns), *bins.to_numpy().tolist())
    return Chart(Panel(translate("Calibration"), caption, figure, (), table=table), groups)


def confusion_chart(
    table: pd.DataFrame, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    names = tuple(summary.VERDICTS.values())
    cells = [(label, verdict) for label in (0, 1) for verdict in (0, 1)]
    counts: dict[Group, int] = {}
    for label, verdict in cells:
        group = ("verdict", f"labelled {names[label]}, called {names[verdict]}")
        counts[group] = int((table["label"].eq(label) & table["prediction"].eq(verdict)).sum())

    layout = theme.base_layout(palette, min(WIDTH - 60, palette.width), 270)
    layout["margin"] = {"l": 110, "r": 20, "t": 8, "b": 52}
    labels = [translate(name) for name in names]
    ticks = {"tickvals": [0, 1], "ticktext": labels, "showgrid": False, "zeroline": False}
    layout["xaxis"] = _axis(translate("The model's verdict"), palette, range=[-0.5, 1.5], **ticks)
    layout["yaxis"] = _axis(translate("The file's label"), palette, range=[1.5, -0.5], **ticks)
    shades = {
        "type": "heatmap",
        "z": np.reshape(list(counts.values()), (2, 2)),
        "zmin": 0,
        "colorscale": [[0, palette.sequential[0]], [1, palette.sequential[1]]],
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "hoverinfo": "skip",
    }
    numbers = {
        "type": "scatter",
        "x": [verdict for _, verdict in cells],
        "y": [label for label, _ in cells],
        "mode": "markers+text",
        "text": [
            f"<b>[{count:,}]</b>" if group == chosen else f"{count:,}"
            for group, count in counts.items()
        ],
        "textfont": {"size": 22},
        "marker": {"symbol": "square", "size": 96, "color": "rgba(0,0,0,0)"},
        "hovertext": [group_title(group) for group in counts],
        "hoverinfo": "text",
    }
    rows = (("outcome", "rows"), *((name, count) for (_, name), count in counts.items()))
    caption = translate("Each cell counts pairs; those off the diagonal are mistakes.")
    figure = go.Figure([shades, numbers], layout)
    panel = Panel(translate("Confusion matrix"), caption, figure, (), table=rows)
    return Chart(panel, tuple(counts))


def difference_sentence(comparison: summary.Comparison, metric: str) -> str:
    low, high = comparison.interval
    count = len(comparison.outcomes)
    if count < FEW_ROWS:
        verdict = Message("says little on so few rows")
    elif low <= 0 <= high:
        verdict = Message("could be chance")
    else:
        verdict = Message("is unlikely to be chance")
    rows = Message("1 row") if count == 1 else Message("{count:,} rows", count=count)
    return translate(
        "{metric} goes from {before:.1f} to {after:.1f} on {rows}: {change:+z.1f} "
        "(paired 95% interval {low:+z.1f} to {high:+z.1f}), which {verdict}.",
        metric=metric,
        before=comparison.before,
        after=comparison.after,
        rows=rows,
        change=comparison.difference,
        low=low,
        high=high,
        verdict=verdict,
    )
