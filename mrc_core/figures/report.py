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

MOST_LISTED = 200
_STYLE = f"""
body {{ max-width: 1100px; margin: 24px auto; padding: 0 16px; color: #1f2933; }}
body {{ font-family: {FONT}; }}
table {{ border-collapse: collapse; }}
th, td {{ padding: 4px 14px 4px 0; border-bottom: 1px solid #d9dee5; text-align: left;
  vertical-align: top; overflow-wrap: anywhere; }}
.figures {{ display: flex; flex-wrap: wrap; gap: 8px 40px; }}
.figures section {{ width: {errors.WIDTH}px; }}
"""
_TEXTS = (
    "row",
    "question",
    "text_a",
    "text_b",
    "gold",
    "prediction",
    "best",
    "cause",
    "tags",
    "note",
)


def _listing(title: str, rows: pd.DataFrame) -> str:
    if rows.empty:
        return ""
    cut = f"<p>The first {MOST_LISTED} of {len(rows):,}.</p>" * (len(rows) > MOST_LISTED)
    return f"<h2>{title}</h2>{cut}{html_table(rows.columns, rows.head(MOST_LISTED).to_numpy())}"


def _charts(table: pd.DataFrame, comparison: summary.Comparison | None) -> list[errors.Chart]:
    if summary.correctness(table).isna().all():
        return []
    groups, metric = summary.groupings(table), summary.main_metric(table)
    charts = [
        errors.confusion_chart(table) if metric == "accuracy" else errors.causes_chart(table),
        errors.slices_chart(summary.slices(table, groups), summary.metric_title(metric, table)),
    ]
    if "confidence" in groups:
        charts.append(errors.calibration_chart(summary.calibration(table, groups)))
    charts += [errors.outcomes_chart(comparison)] if comparison else []
    return [chart for chart in charts if chart.groups]


def report_html(
    title: str,
    table: pd.DataFrame,
    problems: Sequence[Any] = (),
    against: tuple[str, summary.Comparison] | None = None,
) -> bytes:
    """`problems` have a `row` and a `message`. `against` names a second system, compared."""
    intervals = summary.intervals(table)
    scores = [
        (
            summary.metric_title(name, table),
            f"{value:.1f}",
            "{:.1f} to {:.1f}".format(*intervals[name]),
        )
        for name, value in summary.metrics(table).items()
    ]
    lines = [f"{len(table):,} rows.", *summary.notices(table)]
    if against:
        metric = summary.metric_title(against[1].metric, table)
        lines.append(f"With {against[0]}: {errors.difference_sentence(against[1], metric)}")
    figures = "".join(
        f"<section><h2>{chart.panel.title}</h2><p>{html.escape(chart.panel.caption)}</p>"
        + chart.panel.figure.to_html(
            full_html=False, include_plotlyjs=False, config={"displayModeBar": False}
        )
        + "</section>"
        for chart in _charts(table, against and against[1])
    )
    rules = pd.DataFrame(
        [(cause, count, CAUSES.get(cause, "")) for cause, count in summary.causes(table).items()],
        columns=["cause", "rows", "rule"],
    )
    noted = table[(table["tags"] != "") | (table["note"] != "")] if "tags" in table else table[:0]
    faults = pd.DataFrame([(own.row, own.message) for own in problems], columns=["row", "problem"])
    page = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<title>{html.escape(title)}</title><link rel="icon" href="data:,">'
        f"<style>{_STYLE}</style><script>{get_plotlyjs()}</script></head><body>"
        f"<h1>{html.escape(title)}</h1>"
        + "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        + (html_table(("Metric", "Score", "95% bootstrap interval"), scores) if scores else "")
        + f'<div class="figures">{figures}</div>'
        + _listing("How causes were given", rules)
        + _listing("Tags and notes", noted[[name for name in _TEXTS if name in noted]])
        + _listing("Problems in the data", faults)
        + "</body></html>"
    )
    return page.encode(errors="backslashreplace")
