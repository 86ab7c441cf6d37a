"""Figures of a table of results. Each mark stands for a group of rows that a click can pick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mrc_core.analysis import summary
from mrc_core.analysis.columns import CAUSES
from mrc_core.figures import theme
from mrc_core.figures.panel import Panel
from mrc_core.figures.theme import LIGHT, Palette

WIDTH, MOST_BARS = 490, 10
FEW_ROWS = 30  # below this, a bootstrap interval is too narrow to trust
Group = tuple[str, str]  # a column of `summary.groupings`, or "outcome", and a value of it


@dataclass(frozen=True)
class Chart:
    """`groups` has one entry for each point of the figure's last trace."""

    panel: Panel
    groups: tuple[Group, ...]


def group_title(group: Group) -> str:
    name, value = group
    if name in ("cause", "outcome", "verdict"):
        return value
    return (
        f"{summary.FACET_TITLES.get(name, 'Confidence' if name == 'confidence' else name)}: {value}"
    )


def _axis(title: str, palette: Palette, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 6}, **theme.number_axis(palette), **more}


def _colours(groups: Sequence[Group], chosen: Group | None) -> list[str]:
    return [
        theme.PASSAGE if chosen == own or chosen not in groups else theme.MUTED for own in groups
    ]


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
    names = [group_title(group) for group in groups]
    rows = list(range(len(groups)))
    layout = theme.base_layout(
        palette,
        min(WIDTH, palette.width),
        52 + min(34, 260 // max(len(rows), 1)) * max(len(rows), 1),
    )
    left = (
        min(
            max((7 * len(name) for name in names), default=0), 225, round(0.42 * palette.width) + 15
        )
        + 40
    )
    layout["margin"] = {"l": left, "r": 8, "t": 4, "b": 48, "autoexpand": False}
    most = 100 if percentages else max(values, default=1)
    reach = most * (1.12 + 0.05 * max(map(len, labels), default=0))
    ticks: dict[str, Any] = (
        {"tickvals": [0, 50, 100]} if percentages else {"nticks": 5, "tickformat": ",d"}
    )
    ticks |= {"dtick": 1} if most < 5 else {}
    layout["xaxis"] = _axis(titles[0], palette, range=[0, reach], **ticks)
    layout["yaxis"] = _axis(
        titles[1], palette, tickvals=rows, range=[len(rows) - 0.5, -0.5], showgrid=False,
        ticktext=[theme.escape(theme.shortened(name, (left - 32) // 7 + 1)) for name in names],
        zeroline=False, ticklabelstandoff=4,
    )  # fmt: skip
    bar = {"type": "bar", "orientation": "h", "y": rows, "unselected": {"marker": {"opacity": 1}}}
    shown = bar | {
        "x": list(values),
        "text": list(labels),
        "textposition": "outside",
        "constraintext": "none",
        "marker": {"color": _colours(groups, chosen)},
        "hoverinfo": "skip",
    }
    hints = (f"<b>{theme.escape(n[:80])}</b><br>{CAUSES.get(n, '')}" for n in names)
    target = bar | {
        "x": [reach] * len(rows),
        "marker": {"color": "rgba(138,148,160,0.1)"},
        "hovertext": [hint.removesuffix("<br>") for hint in hints],
        "hoverinfo": "text",
    }
    return go.Figure([shown, target], layout | {"barmode": "overlay"})


def _counts_chart(
    grouping: str,
    counts: Mapping[str, int],
    title: str,
    caption: str,
    palette: Palette,
    chosen: Group | None,
) -> Chart:
    groups = tuple((grouping, name) for name in counts)
    values, total = list(counts.values()), sum(counts.values())
    labels = [f"{count:,} ({count / total:.0%})" for count in values]
    figure = _bars(groups, values, labels, ("Rows", grouping.capitalize()), palette, chosen)
    table = ((grouping, "rows"), *counts.items())
    return Chart(Panel(title, caption, figure, (), table=table), groups)


def causes_chart(
    table: pd.DataFrame, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    counts = summary.causes(table)
    caption = f"A fixed rule gives each failure one. Failures: {sum(counts.values()):,}."
    return _counts_chart("cause", counts, "Causes", caption, palette, chosen)


def outcomes_chart(
    comparison: summary.Comparison, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    caption = "Fixed rows were wrong at first and are now right; broken ones the reverse."
    return _counts_chart("outcome", comparison.counts, "Outcomes", caption, palette, chosen)


def slices_chart(
    slices: pd.DataFrame, metric: str, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    """The first rows of `summary.slices`. `metric` is the title of their score."""
    worst = slices.head(MOST_BARS)
    groups = tuple(zip(worst["facet"], worst["value"], strict=True))
    labels = [
        f"{score:.0f} ({count:,})" for score, count in worst[["score", "count"]].itertuples(False)
    ]
    titles = (f"{metric} (rows)", "Slice")
    figure = _bars(
        groups, worst["score"].tolist(), labels, titles, palette, chosen, percentages=True
    )
    caption = "Worst first" + (", and very small ones last." if worst["small"].any() else ".")
    if len(slices) > MOST_BARS:
        caption += f" Shown: {MOST_BARS} of {len(slices):,}."
    table = (list(slices.columns), *slices.to_numpy().tolist())
    return Chart(Panel("Slices", caption, figure, (), table=table), groups)


def calibration_chart(
    bins: pd.DataFrame, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    """From `summary.calibration`."""
    groups = tuple(("confidence", str(name)) for name in bins["bin"])
    middles = [5 + int(name.partition("–")[0]) for _, name in groups]
    layout = theme.base_layout(palette, min(WIDTH, palette.width), 290)
    layout["margin"] = {"l": 62, "r": 20, "t": 8, "b": 48}
    percent = {"ticksuffix": "%", "dtick": 20}
    layout["xaxis"] = _axis("The model's own probability", palette, range=[0, 100], **percent)
    layout["yaxis"] = _axis("Rows that are right", palette, range=[0, 110], **percent)
    line = {"type": "scatter", "x": [0, 100], "y": [0, 100], "mode": "lines", "hoverinfo": "skip"}
    bar = {"type": "bar", "x": middles, "width": 9, "unselected": {"marker": {"opacity": 1}}}
    shown = bar | {
        "y": 100 * bins["right"].to_numpy(),
        "text": [f"{count:,}" for count in bins["count"]],
        "textposition": "outside",
        "textfont": {"size": 12},
        "marker": {"color": _colours(groups, chosen)},
        "hoverinfo": "skip",
    }
    hints = [
        f"{own.bin}: {own.right:.0%} of {n:,} right"
        for own, n in zip(bins.itertuples(), bins["count"], strict=True)
    ]
    target = bar | {"y": [110] * len(bins), "marker": {"color": "rgba(138,148,160,0.1)"}}
    dashed = line | {"line": {"color": palette.ink, "dash": "dash", "width": 1.5}}
    traces = [shown, dashed, target | {"hovertext": hints, "hoverinfo": "text"}]
    gap = np.average((bins["right"] - bins["confidence"]).abs(), weights=bins["count"])
    caption = (
        "Honest probabilities would reach the dashed line; on average they miss it by "
        f"{100 * gap:.0f} points. Numbers count rows."
    )
    figure = go.Figure(traces, layout | {"barmode": "overlay"})
    table = (list(bins.columns), *bins.to_numpy().tolist())
    return Chart(Panel("Calibration", caption, figure, (), table=table), groups)


def confusion_chart(
    table: pd.DataFrame, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    names, cells = tuple(summary.VERDICTS.values()), [(0, 0), (0, 1), (1, 0), (1, 1)]
    counts = [int(((table["label"] == a) & (table["prediction"] == b)).sum()) for a, b in cells]
    groups = tuple(("verdict", f"labelled {names[a]}, called {names[b]}") for a, b in cells)
    layout = theme.base_layout(palette, min(WIDTH - 60, palette.width), 270)
    layout["margin"] = {"l": 110, "r": 20, "t": 8, "b": 52}
    ticks = {"tickvals": [0, 1], "ticktext": names, "showgrid": False, "zeroline": False}
    layout["xaxis"] = _axis("The model's verdict", palette, range=[-0.5, 1.5], **ticks)
    layout["yaxis"] = _axis("The file's label", palette, range=[1.5, -0.5], **ticks)
    shades = {
        "type": "heatmap",
        "z": np.reshape(counts, (2, 2)),
        "colorscale": [[0, palette.sequential[0]], [1, palette.sequential[1]]],
        **{"zmin": 0, "showscale": False, "xgap": 3, "ygap": 3, "hoverinfo": "skip"},
    }
    numbers = {
        "type": "scatter",
        **{"x": [b for _, b in cells], "y": [a for a, _ in cells], "mode": "markers+text"},
        "text": [
            f"<b>[{n:,}]</b>" if own == chosen else f"{n:,}"
            for n, own in zip(counts, groups, strict=True)
        ],
        "textfont": {"size": 22},
        "marker": {"symbol": "square", "size": 96, "color": "rgba(0,0,0,0)"},
        "hovertext": [name for _, name in groups],
        "hoverinfo": "text",
    }
    rows = (("outcome", "rows"), *zip((name for _, name in groups), counts, strict=True))
    caption = "Each cell counts pairs; those off the diagonal are mistakes."
    panel = Panel("Confusion matrix", caption, go.Figure([shades, numbers], layout), (), table=rows)
    return Chart(panel, groups)


def difference_sentence(comparison: summary.Comparison, metric: str) -> str:
    low, high = comparison.interval
    verdict = "could be chance" if low <= 0 <= high else "is unlikely to be chance"
    if len(comparison.outcomes) < FEW_ROWS:
        verdict = "says little on so few rows"
    return (
        f"{metric} goes from {comparison.before:.1f} to {comparison.after:.1f} on "
        f"{len(comparison.outcomes):,} rows: {comparison.difference:+z.1f} (paired 95% interval "
        f"{low:+z.1f} to {high:+z.1f}), which {verdict}."
    )
