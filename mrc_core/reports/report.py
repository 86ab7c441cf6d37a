"""The summary of an analysis as one HTML page that works offline."""

import html
from collections.abc import Sequence
from typing import Any

import pandas as pd
from plotly.offline import get_plotlyjs

from mrc_core.analysis import summary
from mrc_core.analysis.columns import CAUSES
from mrc_core.analysis.wording import translate_stored
from mrc_core.figures.draw.theme import FONT
from mrc_core.figures.prose import html_table, page_language
from mrc_core.language import translatable, translate
from mrc_core.reports import errors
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
_NOTED_COLUMNS = {
    "row": translatable("row"),
    "question": translatable("question"),
    "text_a": translatable("text_a"),
    "text_b": translatable("text_b"),
    "gold": translatable("gold"),
    "prediction": translatable("prediction"),
    "best": translatable("best"),
    "cause": translatable("cause"),
    "tags": translatable("tags"),
    "note": translatable("note"),
}


def _listing(title: str, rows: pd.DataFrame) -> str:
    if rows.empty:
        return ""
    heading = f"<h2>{title}</h2>"
    if len(rows) > MOST_LISTED:
        note = translate("The first {shown} of {count:,}.", shown=MOST_LISTED, count=len(rows))
        heading += f"<p>{note}</p>"
    return heading + html_table(rows.columns, rows.head(MOST_LISTED).to_numpy())


def _scores(table: pd.DataFrame) -> str:
    intervals = summary.intervals(table)
    rows = []
    for name, value in summary.metrics(table).items():
        low, high = intervals[name]
        interval = translate("{low:.1f} to {high:.1f}", low=low, high=high)
        rows.append((translate(summary.metric_title(name, table)), f"{value:.1f}", interval))
    header = (translate("Metric"), translate("Score"), translate("95% bootstrap interval"))
    return html_table(header, rows) if rows else ""


def _charts(table: pd.DataFrame, comparison: summary.Comparison | None) -> list[errors.Chart]:
    if summary.correctness(table).isna().all():
        return []
    groups = summary.groupings(table)
    metric = translate(summary.metric_title(summary.main_metric(table), table))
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
        (translate(cause), count, translate(CAUSES.get(cause, "")))
        for cause, count in summary.causes(table).items()
    ]
    header = [translate("cause"), translate("rows"), translate("rule")]
    text = _listing(translate("How causes were given"), pd.DataFrame(rules, columns=header))
    if "tags" in table:
        noted = table[table["tags"].ne("") | table["note"].ne("")].filter(list(_NOTED_COLUMNS))
        if "cause" in noted:
            noted = noted.assign(cause=noted["cause"].map(translate, na_action="ignore"))
        noted = noted.rename(columns=lambda name: translate(_NOTED_COLUMNS[name]))
        text += _listing(translate("Tags and notes"), noted)
    faults = [(problem.row, translate_stored(problem.message)) for problem in problems]
    header = [translate("row"), translate("problem")]
    return text + _listing(translate("Problems in the data"), pd.DataFrame(faults, columns=header))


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
    lines = [
        translate("Rows: {count:,}.", count=len(table)),
        *map(translate, summary.notices(table)),
    ]
    comparison = None
    if against:
        other, comparison = against
        metric = translate(summary.metric_title(comparison.metric, table))
        change = errors.difference_sentence(comparison, metric)
        lines.append(translate("With {system}: {change}", system=other, change=change))
    parts = [
        f'<!doctype html><html lang="{page_language()}"><head><meta charset="utf-8">',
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
