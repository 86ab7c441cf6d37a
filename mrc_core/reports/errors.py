"""Figures of a table of results. Each mark stands for a group of rows that a click can pick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mrc_core.analysis import summary
from mrc_core.analysis.columns import UNDECIDED
from mrc_core.analysis.cuts.corrections import RULES, agreement, is_failure
from mrc_core.analysis.cuts.groups import OWN_SLICE, Group, group_title
from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.language import Message, translatable, translate

WIDTH = 490
MOST_BARS = 10
FEW_ROWS = 30  # below this, a bootstrap interval is too narrow to trust
Table = list[Sequence[Any]]  # a header in the current language, and rows

_LENGTHS = ("answer_length", "passage_length", "pair_length")
_CALIBRATION_COLUMNS = (
    translatable("Confidence"),
    translatable("Mean confidence (%)"),
    translatable("Right (%)"),
    translatable("Rows"),
)
_FAINT = "rgba(138,148,160,0.1)"
_BAR = {"type": "bar", "unselected": {"marker": {"opacity": 1}}}
_LETTER_WIDTH = 6.6  # pixels; a Chinese character takes two


@dataclass(frozen=True)
class Chart:
    """`groups` has one entry for each point of the figure's last trace."""

    panel: Panel
    groups: tuple[Group, ...]


def _title(group: Group) -> str:
    return translate(group_title(group))


def _axis(title: str, palette: Palette, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 6}, **theme.number_axis(palette), **more}


def _colours(groups: Sequence[Group], chosen: Group | None) -> list[str]:
    """Once a group is chosen, the others are grey. Until then, the undecided rows are."""
    if chosen not in groups:
        return [theme.MUTED if group == ("cause", UNDECIDED) else theme.PASSAGE for group in groups]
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
    names: Sequence[str], title: str, palette: Palette, **x_axis: Any
) -> dict[str, Any]:
    width = min(WIDTH, palette.width)
    room = min(1 + max(map(_text_width, names), default=0), 0.48 * width)
    two_lines = any(_text_width(name) > room for name in names)
    count = max(len(names), 1)
    bar_height = 36 if two_lines else min(34, 260 // count)
    layout = theme.base_layout(palette, width, 52 + bar_height * count)
    layout["margin"] = {"l": round(room) + 14, "r": 8, "t": 4, "b": 48, "autoexpand": False}
    layout["barmode"] = "overlay"
    layout["xaxis"] = _axis(title, palette, **x_axis)
    layout["yaxis"] = _axis(
        "",  # the heading says what the bars are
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
    title = f"<b>{theme.escape(_title(group)[:80])}</b>"
    if group[0] == "cause" and group[1] in RULES:
        return f"{title}<br>{translate(RULES[group[1]])}"
    return title


def _bars(
    groups: Sequence[Group],
    values: Sequence[float],
    labels: Sequence[str],
    title: str,
    palette: Palette,
    chosen: Group | None,
    intervals: Sequence[tuple[float, float]] = (),
) -> go.Figure:
    """Bars of counts or, with `intervals`, of percentages.

    A full-length faint bar takes the click, since a real one can be too short to hit.
    """
    percentages = bool(intervals)
    largest = 100 if percentages else max(values, default=1)
    ticks: dict[str, Any] = {"nticks": 5, "tickformat": ",d"}
    if percentages:
        ticks = {"tickvals": [0, 50, 100]}
    elif largest < 5:
        ticks["dtick"] = 1
    layout = _bars_layout([_title(group) for group in groups], title, palette, **ticks)

    plot_width = layout["width"] - layout["margin"]["l"] - layout["margin"]["r"]
    label_width = 12 + max(map(_text_width, labels), default=0)
    reach = largest * plot_width / max(plot_width - label_width, 20)
    layout["xaxis"]["range"] = [0, reach]
    rows = _BAR | {"orientation": "h", "y": list(range(len(groups)))}
    shown = rows | {
        "x": list(values),
        "marker": {"color": _colours(groups, chosen)},
        "hoverinfo": "skip",
    }
    ends = list(values)
    if intervals:
        lows, highs = np.array(intervals, dtype=float).T
        whiskers = {"array": highs - values, "arrayminus": values - lows, "color": palette.ink}
        shown["error_x"] = whiskers | {"thickness": 1, "width": 3}
        ends = [100] * len(groups)
    texts = {
        "type": "scatter",
        "mode": "text",
        "x": ends,
        "y": rows["y"],
        "text": [f"\u00a0{label}" for label in labels],
        "textposition": "middle right",
        "hoverinfo": "skip",
    }
    target = rows | {
        "x": [reach] * len(groups),
        "marker": {"color": _FAINT},
        "hovertext": [_hint(group) for group in groups],
        "hoverinfo": "text",
    }
    return go.Figure([shown, texts, target], layout)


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
    figure = _bars(groups, list(counts.values()), labels, translate("Rows"), palette, chosen)
    table = (
        (name, translate("Rows")),
        *((translate(name), count) for name, count in counts.items()),
    )
    return Chart(Panel(title, caption, figure, (), table=table), groups)


def causes_chart(
    table: pd.DataFrame, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    """The undecided rows come last, as they are blamed on nothing."""
    every = summary.causes(table)
    counts = {cause: count for cause, count in every.items() if is_failure(cause)}
    caption = translate("Failures, by their cause: {count:,}.", count=sum(counts.values()))
    if UNDECIDED in every:
        counts[UNDECIDED] = every[UNDECIDED]
        note = translate("Undecided, for you to settle: {count:,}.", count=every[UNDECIDED])
        caption = paragraph(caption, note)
    return _counts_chart("cause", counts, translate("Causes"), caption, palette, chosen)


def outcomes_chart(
    comparison: summary.Comparison, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    caption = translate(
        "Fixed rows were wrong at first and are now right; broken ones the reverse."
    )
    title = translate("Outcomes")
    return _counts_chart("outcome", comparison.counts, title, caption, palette, chosen)


def _interval_titles() -> tuple[str, str]:
    return translate("95% interval from"), translate("95% interval to")


def slices_chart(
    slices: pd.DataFrame, metric: str, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    """The first rows of `summary.slices`. `metric` is the title of their score."""
    slices = slices[slices["count"] > 0]
    own = int(slices["facet"].eq(OWN_SLICE).sum())
    worst = slices.head(max(MOST_BARS, own))
    groups = tuple(zip(worst["facet"], worst["value"], strict=True))
    scores = worst["score"].tolist()
    labels = [
        f"{score:.0f} ({count:,})" for score, count in zip(scores, worst["count"], strict=True)
    ]
    title = translate("{metric} (rows)", metric=metric)
    intervals = list(zip(worst["low"], worst["high"], strict=True))
    figure = _bars(groups, scores, labels, title, palette, chosen, intervals)
    notes = [translate("Your own first, then the worst.") if own else translate("Worst first.")]
    if worst["small"].iloc[own:].any():
        notes.append(translate("Very small ones come last."))
    notes.append(translate("Lines are 95% intervals."))
    if len(slices) > len(worst):
        template = translatable("Shown: {part} of {whole:,}.")
        notes.append(translate(template, part=len(worst), whole=len(slices)))
    if worst["facet"].isin(_LENGTHS).any():
        notes.append(translate("Lengths count words, or Chinese characters."))
    header = (translate("Slice of rows"), translate("Rows"), metric, *_interval_titles())
    numbers = worst[["count", "score", "low", "high"]].itertuples(index=False)
    table = (header, *((_title(group), *row) for group, row in zip(groups, numbers, strict=True)))
    return Chart(Panel(translate("Slices"), paragraph(*notes), figure, (), table=table), groups)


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

    middles = 5 + 10 * bins["bin"].cat.codes.to_numpy(dtype=int)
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
    header = [translate(title) for title in _CALIBRATION_COLUMNS]
    percentages = bins.assign(confidence=100 * bins["confidence"], right=100 * bins["right"])
    table = (header, *percentages.itertuples(index=False))
    return Chart(Panel(translate("Calibration"), caption, figure, (), table=table), groups)


def confusion_chart(
    table: pd.DataFrame, palette: Palette = LIGHT, chosen: Group | None = None
) -> Chart:
    names = tuple(summary.VERDICTS.values())
    cells = [(label, verdict) for label in (0, 1) for verdict in (0, 1)]
    counts: dict[Group, int] = {}
    for label, verdict in cells:
        group = ("verdict", f"{label}{verdict}")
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
        "hovertext": [_title(group) for group in counts],
        "hoverinfo": "text",
    }
    header = (translate("Outcome"), translate("Rows"))
    rows = (header, *((_title(group), count) for group, count in counts.items()))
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


def scores_table(
    table: pd.DataFrame,
    scores: Mapping[str, tuple[float, tuple[float, float]]],
    uncorrected: Mapping[str, float] | None = None,
) -> Table:
    """The `scores` that a page shows, with their intervals, and beside the `uncorrected` ones."""
    rows: list[list[Any]] = [[translate("Metric"), translate("Score"), *_interval_titles()]]
    if uncorrected is not None:
        rows[0].append(translate("Before your corrections"))
    for name, (value, interval) in scores.items():
        if summary.is_shown(name, table):
            rows.append([translate(summary.metric_title(name, table)), value, *interval])
            if uncorrected is not None:
                rows[-1].append(uncorrected.get(name))
    return [*rows]


def compared_table(comparison: summary.Comparison) -> Table:
    """The paired difference on all compared rows, and on each of the user's own slices."""
    titles = (
        translate("Slice of rows"),
        translate("Rows"),
        translate("First system"),
        translate("Second system"),
    )
    parts = [(translate("All rows"), comparison), *comparison.slices.items()]
    return [
        (*titles, translate("Difference"), *_interval_titles()),
        *(
            (name, len(part.outcomes), part.before, part.after, part.difference, *part.interval)
            for name, part in parts
        ),
    ]


def rounded(table: Table) -> list[list[Any]]:
    """A table's cells as a page shows them."""
    return [
        [
            f"{cell:z.1f}" if isinstance(cell, float) else "–" if cell is None else cell
            for cell in row
        ]
        for row in table
    ]


def corrections_remarks(table: pd.DataFrame) -> list[str]:
    """What to say wherever corrected scores are shown or exported."""
    if "corrected" not in table:
        return []
    remarks: list[str] = [
        Message("Rows that you checked: {count:,}.", count=int(table["corrected"].sum()))
    ]
    agreeing, judged = agreement(table)
    template = translatable("The automatic verdict agreed on {agreeing:,} of {judged:,}.")
    if "judge" in table:
        template = translatable("The judge agreed on {agreeing:,} of {judged:,}.")
    if judged:
        remarks.append(Message(template, agreeing=agreeing, judged=judged))
    return remarks
