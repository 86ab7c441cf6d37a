"""Errors: the scores, the charts of the results, and the problems in the data."""

import html
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.errors.choices import HIDDEN_LABEL, choice, pick, picked
from mrc_app.errors.runs import Scored
from mrc_app.errors.second import Second
from mrc_app.widgets.display import palette, said, show_figure
from mrc_core.analysis import summary
from mrc_core.analysis.cuts.groups import FACET_TITLES, facets_of
from mrc_core.analysis.store.analyses import Analysis
from mrc_core.data.examples import Problem
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.prose import html_table
from mrc_core.language import Message, translatable, translate
from mrc_core.reports import errors
from mrc_core.tasks import Task

MOST_PROBLEMS = 2_000


def _numbers_html(table: errors.Table) -> str:
    header, *rows = errors.rounded(table)
    return html_table(header, rows)


def _about(analysis: Analysis, scored: Scored) -> list[str]:
    """The sentences beside the score, on the rows that it covers."""
    results, table = scored.results, scored.table
    rows = translatable("{done:,} of {total:,} rows.")
    if scored.done < scored.wanted:
        rows = translatable("{done:,} of {total:,} rows so far.")
    about: list[str] = [Message(rows, done=len(table), total=analysis.count)]
    if results.scores and (unscored := int(results.right.isna().sum())):
        about.append(Message("Not scored: {count:,}.", count=unscored))
    if "undecided" in table and (undecided := int(table["undecided"].eq(True).sum())):
        template = translatable("Undecided, and counted by the judge's best guess: {count:,}.")
        about.append(Message(template, count=undecided))
    return about + errors.corrections_remarks(table)


def scores_html(analysis: Analysis, scored: Scored) -> str:
    """One score with its interval. The others unfold under it."""
    results, metric = scored.results, scored.results.metric
    parts = []
    if metric in results.scores:
        value, (low, high) = results.scores[metric]
        title = translate(summary.metric_title(metric, scored.table))
        interval = translate("95% interval {low:.1f} to {high:.1f}", low=low, high=high)
        parts.append(f"<span>{title} <b>{value:.1f}</b> <small>{interval}</small></span>")
    if metric in (before := scored.uncorrected_metrics or {}):
        text = translate("{score:.1f} before your corrections", score=before[metric])
        parts.append(f"<span>{text}</span>")
    parts.append(f"<small>{html.escape(said(_about(analysis, scored)))}</small>")
    if results.scores:
        table = errors.scores_table(scored.table, results.scores, scored.uncorrected_metrics)
        label = translate("All scores")
        rules = [] if summary.is_free_text(scored.table) else summary.rule_notices(scored.table)
        parts.append(
            f"<details><summary>{label}</summary>{_numbers_html(table)}"
            f"<small>{html.escape(said(rules))}</small></details>"
        )
    return f'<div class="mrc-scores">{"".join(parts)}</div>'


def _show_chart(
    chart: errors.Chart, analysis: Analysis, kind: str, title: str, remarks: Sequence[str]
) -> Panel:
    """A click picks a group of this `kind`. Gives the panel as it is titled on screen."""

    def clicked(point: dict[str, Any]) -> None:
        pick(analysis, kind, chart.groups[point["point_index"]])

    caption = said([chart.panel.caption, *remarks, translatable("Choose one to list its rows.")])
    heading = html.escape(translate("{title}.", title=title))
    st.html(f'<div class="mrc-heading"><p><b>{heading}</b> {html.escape(caption)}</p></div>')
    show_figure(chart.panel.figure, "chart", title, clicked)
    return replace(chart.panel, title=title)


def choose_facet(analysis: Analysis, scored: Scored) -> str | None:
    facets = facets_of(scored.table)
    setting = choice("facet", analysis)
    if setting.value not in facets:
        setting.put(None)

    def title(name: str) -> str:
        return translate(FACET_TITLES[name]) if name in FACET_TITLES else name

    return st.selectbox(
        translate("Slice by"),
        facets,
        index=None,
        format_func=title,
        placeholder=translate("Slice by anything"),
        width=200,
        **HIDDEN_LABEL,
        **setting.widget(),
    )


def show_summary(view: str, analysis: Analysis, scored: Scored, facet: str | None) -> Panel | None:
    """The chart of the view "causes", "slices" or "calibration"."""
    results = scored.results
    look = (palette(errors.WIDTH), picked(analysis, "slice"))
    if view == "causes" and analysis.task is Task.MATCHING:
        chart = errors.confusion_chart(results.table, *look)
    elif view == "causes":
        chart = errors.causes_chart(results.table, *look)
    elif view == "calibration":
        chart = errors.calibration_chart(summary.calibration(results.table, results.groups), *look)
    else:
        slices = results.slices[results.slices["facet"].eq(facet)] if facet else results.slices
        metric = summary.metric_title(results.metric, results.table)
        chart = errors.slices_chart(slices, translate(metric), *look)
    if chart.groups:
        title = translate("{title}: {model}", title=chart.panel.title, model=scored.title)
        return _show_chart(chart, analysis, "slice", title, scored.remarks)
    if view == "causes":
        st.success(translate("No scored row fails."))
    else:
        st.info(translate("All scored rows fall into one slice, so there is nothing to compare."))
    return None


def show_comparison(analysis: Analysis, first: Scored, second: Second) -> Panel:
    """The outcomes and, if the user has slices of their own, the difference on each."""
    comparison = second.comparison
    chart = errors.outcomes_chart(comparison, palette(errors.WIDTH), picked(analysis, "outcome"))
    titles = {"title": chart.panel.title, "model": first.title, "other": second.scored.title}
    title = translate("{title}: {model} against {other}", **titles)
    remarks = [*second.remarks, *first.remarks, *second.scored.remarks]
    panel = _show_chart(chart, analysis, "outcome", title, remarks)
    if comparison.slices:
        st.html(
            f'<div class="mrc-compared">{_numbers_html(errors.compared_table(comparison))}</div>'
        )
    return panel


def problems_table(problems: Sequence[Problem]) -> errors.Table:
    in_order = sorted(problems, key=lambda problem: problem.row)
    rows = [(problem.row, translate(problem.message)) for problem in in_order]
    return [(translate("Row"), translate("Problem")), *rows]


def show_problems(analysis: Analysis, problems: Sequence[Problem]) -> None:
    template = translatable(
        "Found in the data, before any model is blamed. Rows left out: {count:,}."
    )
    lines: list[str] = [Message(template, count=analysis.skipped)]
    if len(problems) > MOST_PROBLEMS:
        lines.append(
            Message("The first {count:,} are listed; Export has all.", count=MOST_PROBLEMS)
        )
    st.markdown(said(lines))
    first = sorted(problems, key=lambda problem: problem.row)[:MOST_PROBLEMS]
    with st.container(height=480 if len(problems) > 12 else "content", border=False):
        st.html(_numbers_html(problems_table(first)))
