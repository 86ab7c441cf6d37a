"""The summary of an analysis as one HTML page that works offline."""

import html
from collections.abc import Sequence
from typing import Any

import pandas as pd
from plotly.offline import get_plotlyjs

from mrc_core.analysis import summary
from mrc_core.analysis.columns import CAUSES
from mrc_core.figures import errors
from mrc_core.figures.prose import html_table
from mrc_core.figures.theme import FONT
from mrc_core.tasks import Task

MOST_LISTED = 200
_STYLE = f"""
body {{ max-width: 1100px; margin: 24px auto; padding: 0 16px; color: #1f2933; }}
body {{ font-family: {FONT}; overflow-wrap: anywhere; }}
table {{ border-collapse: collapse; }}
th, td {{ padding: 4px 14px 4px 0; border-bottom: 1px solid #d9dee5; text-align: left;
  vertical-align: top; }}
.remark {{ padding: 6px 10px; border-left: 3px solid #e69f00; background: #e69f0018; }}
.figures {{ display: flex; flex-wrap: wrap; gap: 8px 40px; }}
.figures section {{ width: {errors.WIDTH}px; max-width: 100%; overflow-x: auto; }}
"""
_NOTED_COLUMNS = (
    *("row", "question", "text_a", "text_b", "gold", "prediction", "best"),
    *("cause", "tags", "note"),
)


def _listing(title: str, rows: pd.DataFrame) -> str:
    if rows.empty:
        return ""
    heading = f"<h2>{title}</h2>"
    if len(rows) > MOST_LISTED:
        heading += f"<p>The first {MOST_LISTED} of {len(rows):,}.</p>"
    return heading + html_table(rows.columns, rows.head(MOST_LISTED).to_numpy())


def _scores(table: pd.DataFrame) -> str:
    intervals = summary.intervals(table)
    rows = []
    for name, value in summary.metrics(table).items():
        low, high = intervals[name]
        rows.append((summary.metric_title(name, table), f"{value:.1f}", f"{low:.1f} to {high:.1f}"))
    return html_table(("Metric", "Score", "95% bootstrap interval"), rows) if rows else ""


def _charts(table: pd.DataFrame, comparison: summary.Comparison | None) -> list[errors.Chart]:
    if summary.correctness(table).isna().all():
        return []
    groups = summary.groupings(table)
    metric = summary.metric_title(summary.main_metric(table), table)
    is_matching = summary.task_of(table) is Task.MATCHING
    charts = [
        errors.confusion_chart(table) if is_matching else errors.causes_chart(table),
        errors.slices_chart(summary.slices(table, groups), metric),
    ]
    if "confidence" in groups:
        charts.append(errors.calibration_chart(summary.calibration(table, groups)))
    if comparison:
        charts.append(errors.outcomes_chart(comparison))
    return [chart for chart in charts if chart.groups]


def _section(chart: errors.Chart) -> str:
    panel = chart.panel
    figure = panel.figure.to_html(
        full_html=False, include_plotlyjs=False, config={"displayModeBar": False}
    )
    return f"<section><h2>{panel.title}</h2><p>{html.escape(panel.caption)}</p>{figure}</section>"


def _listings(table: pd.DataFrame, problems: Sequence[Any]) -> str:
    rules = [
        (cause, count, CAUSES.get(cause, "")) for cause, count in summary.causes(table).items()
    ]
    text = _listing("How causes were given", pd.DataFrame(rules, columns=["cause", "rows", "rule"]))
    if "tags" in table:
        noted = table[table["tags"].ne("") | table["note"].ne("")]
        text += _listing("Tags and notes", noted.filter(_NOTED_COLUMNS))
    faults = [(problem.row, problem.message) for problem in problems]
    return text + _listing("Problems in the data", pd.DataFrame(faults, columns=["row", "problem"]))


def report_html(
    title: str,
    table: pd.DataFrame,
    problems: Sequence[Any] = (),
    against: tuple[str, summary.Comparison] | None = None,
    remarks: Sequence[str] = (),
) -> bytes:
    """`problems` have a `row` and a `message`. `against` names a second system, compared.

    `remarks` stand at the top, and say what the table leaves out or how its file was read.
    """
    lines = [f"Rows: {len(table):,}.", *summary.notices(table)]
    comparison = None
    if against:
        other, comparison = against
        metric = summary.metric_title(comparison.metric, table)
        lines.append(f"With {other}: {errors.difference_sentence(comparison, metric)}")
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<title>{html.escape(title)}</title><link rel="icon" href="data:,">',
        f"<style>{_STYLE}</style><script>{get_plotlyjs()}</script></head><body>",
        f"<h1>{html.escape(title)}</h1>",
        *(f'<p class="remark">{html.escape(remark)}</p>' for remark in remarks),
        *(f"<p>{html.escape(line)}</p>" for line in lines),
        _scores(table),
        '<div class="figures">',
        *(_section(chart) for chart in _charts(table, comparison)),
        "</div>",
        _listings(table, problems),
        "</body></html>",
    ]
    return "".join(parts).encode(errors="backslashreplace")
