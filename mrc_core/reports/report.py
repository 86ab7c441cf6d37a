"""The summary of an analysis as one HTML page that works offline."""

import html
from collections.abc import Mapping, Sequence

import pandas as pd
from plotly.offline import get_plotlyjs

from mrc_core.analysis import summary
from mrc_core.analysis.cuts.corrections import RULES
from mrc_core.analysis.cuts.groups import groupings
from mrc_core.data.examples import Problem
from mrc_core.figures.draw.theme import FONT
from mrc_core.figures.prose import html_table, page_language
from mrc_core.language import translatable, translate
from mrc_core.notices import listed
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
    "row": translatable("Row"),
    "question": translatable("Question"),
    "text_a": translatable("First"),
    "text_b": translatable("Second"),
    "gold": translatable("Gold"),
    "prediction": translatable("Prediction"),
    "best": translatable("Ranked first"),
    "cause": translatable("Cause"),
    "tags": translatable("Tags"),
    "note": translatable("Note"),
}


def _listing(title: str, rows: pd.DataFrame) -> str:
    if rows.empty:
        return ""
    heading = f"<h2>{title}</h2>"
    if len(rows) > MOST_LISTED:
        note = translate("The first {shown} of {count:,}.", shown=MOST_LISTED, count=len(rows))
        heading += f"<p>{note}</p>"
    return heading + html_table(rows.columns, rows.head(MOST_LISTED).to_numpy())


def _numbers(table: errors.Table) -> str:
    header, *rows = errors.rounded(table)
    return html_table(header, rows) if rows else ""


def _charts(table: pd.DataFrame, comparison: summary.Comparison | None) -> list[errors.Chart]:
    if summary.correctness(table).isna().all():
        return []
    groups = groupings(table)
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


def _listings(table: pd.DataFrame, problems: Sequence[Problem]) -> str:
    rules = [
        (translate(cause), count, translate(RULES.get(cause, "")))
        for cause, count in summary.causes(table).items()
    ]
    header = [translate("Cause"), translate("Rows"), translate("The rule that gives it")]
    text = _listing(translate("How causes were given"), pd.DataFrame(rules, columns=header))
    if "tags" in table:
        noted = table[table["tags"].map(bool) | table["note"].ne("")].filter(list(_NOTED_COLUMNS))
        if "cause" in noted:
            noted = noted.assign(cause=noted["cause"].map(translate, na_action="ignore"))
        noted = noted.map(lambda cell: translate(listed(cell)) if isinstance(cell, list) else cell)
        noted = noted.rename(columns=lambda name: translate(_NOTED_COLUMNS[name]))
        text += _listing(translate("Tags and notes"), noted)
    faults = [(problem.row, translate(problem.message)) for problem in problems]
    header = [translate("Row"), translate("Problem")]
    return text + _listing(translate("Problems in the data"), pd.DataFrame(faults, columns=header))


def report_html(
    title: str,
    table: pd.DataFrame,
    problems: Sequence[Problem] = (),
    against: tuple[str, summary.Comparison] | None = None,
    remarks: Sequence[str] = (),
    uncorrected: Mapping[str, float] | None = None,
) -> bytes:
    """The page for a table of results.

    Args:
        problems: Those of the data and of the run.
        against: The name of a second system, and its comparison with the table's.
        remarks: They stand at the top, and say what the table leaves out or how its file was read.
        uncorrected: The metrics before the user's corrections, if the table holds any.
    """
    notices = summary.cautions(table) if summary.is_free_text(table) else summary.notices(table)
    lines = [translate("Rows: {count:,}.", count=len(table)), *map(translate, notices)]
    intervals = summary.intervals(table)
    scores = {name: (value, intervals[name]) for name, value in summary.metrics(table).items()}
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
        _numbers(errors.scores_table(table, scores, uncorrected)),
        _numbers(errors.compared_table(comparison)) if comparison and comparison.slices else "",
        '<div class="figures">',
        *(_section(chart) for chart in _charts(table, comparison)),
        "</div>",
        _listings(table, problems),
        "</body></html>",
    ]
    return "".join(parts).encode(errors="backslashreplace")
