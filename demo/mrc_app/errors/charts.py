"""Errors: the scores, the charts of one system's results, and the problems in the data."""

import html
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.display import palette, show_panel
from mrc_app.errors.choices import key_of, pick, picked
from mrc_app.errors.runs import Scored
from mrc_app.session import keep, kept
from mrc_core.analysis import summary
from mrc_core.analysis.exports import labelled
from mrc_core.analysis.store import Analysis
from mrc_core.data.datasets import Problem
from mrc_core.figures import errors
from mrc_core.figures.prose import html_table
from mrc_core.files.spreadsheet import csv_bytes, table_rows

CAUSES, CONFUSION, SLICES, CALIBRATION = "Causes", "Confusion", "Slices", "Calibration"
MOST_PROBLEMS = 2_000
state = st.session_state


def scores_html(analysis: Analysis, scored: Scored) -> str:
    results = scored.results
    scores = [
        f"<span>{summary.metric_title(name, results.table)} <b>{value:.1f}</b> "
        f"<small title='95% bootstrap interval'>{low:.1f} to {high:.1f}</small></span>"
        for name, (value, (low, high)) in results.scores.items()
    ]
    about = [f"{len(results.table):,} of {analysis.count:,} rows"]
    if scored.done < scored.wanted:
        about[0] += " so far"
    if scored.outdated:
        about.append("earlier weights")
    if scores:
        about.append("95% intervals")
        if unscored := int(summary.correctness(results.table).isna().sum()):
            about.append(f"{unscored:,} without gold not scored")
    small = f'<small class="mrc-about">{html.escape("; ".join(about))}</small>'
    return f'<div class="mrc-scores">{"".join(scores)}{small}</div>'


def show_chart(
    chart: errors.Chart,
    analysis: Analysis,
    kind: str,
    systems: Sequence[Scored],
    remarks: Sequence[str] = (),
) -> None:
    """A click picks a group of this `kind`. What is saved of the chart names its `systems`."""

    def clicked(point: dict[str, Any]) -> None:
        pick(analysis, kind, chart.groups[point["point_index"]])

    panel = chart.panel
    remarks = [*remarks, *(remark for scored in systems for remark in scored.remarks)]
    numbers = pd.DataFrame(panel.table[1:], columns=panel.table[0])
    names = [str(scored.system) for scored in systems]
    numbers = labelled(numbers, names[0], names[1] if len(names) > 1 else None, remarks)
    panel = replace(
        panel,
        title=f"{panel.title}, {' against '.join(scored.title for scored in systems)}",
        caption=" ".join([panel.caption, *remarks, "Click to filter the table."]),
        table=tuple(table_rows(numbers)),
    )
    show_panel(panel, "chart", clicked)


def choose_facet(analysis: Analysis, scored: Scored) -> str | None:
    key = key_of("facet", analysis)
    facets = summary.facets_of(scored.results.groups)
    if keep(key) not in facets:
        state[key] = None
    return st.selectbox(
        "Slice by",
        facets,
        index=None,
        format_func=lambda name: summary.FACET_TITLES.get(name, name),
        placeholder="Slice by anything",
        label_visibility="collapsed",
        width=220,
        **kept(key),
    )


def show_summary(view: str, analysis: Analysis, scored: Scored, facet: str | None) -> None:
    results = scored.results
    look = (palette(errors.WIDTH), picked(analysis, "slice"))
    if view == CAUSES:
        chart = errors.causes_chart(results.table, *look)
    elif view == CONFUSION:
        chart = errors.confusion_chart(results.table, *look)
    elif view == CALIBRATION:
        chart = errors.calibration_chart(summary.calibration(results.table, results.groups), *look)
    else:
        slices = results.slices[results.slices["facet"].eq(facet)] if facet else results.slices
        metric = summary.metric_title(summary.main_metric(results.table), results.table)
        chart = errors.slices_chart(slices, metric, *look)
    if chart.groups:
        show_chart(chart, analysis, "slice", [scored])
    elif view == CAUSES:
        st.success("No scored row fails.")
    else:
        st.info("All scored rows fall into one slice, so there is nothing to compare.")


def show_problems(analysis: Analysis, problems: Sequence[Problem]) -> None:
    if not problems:
        st.success("No problem was found: offsets, gold answers, ids and fields are in order.")
        return
    header = ("Row", "Problem")
    rows = sorted((problem.row, problem.message) for problem in problems)
    text = f"Found in the data, before any model is blamed. Rows left out: {analysis.skipped:,}."
    if len(rows) > MOST_PROBLEMS:
        text += f" The first {MOST_PROBLEMS:,} are listed; the CSV file has all."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(text)
        st.download_button(
            "CSV", lambda: csv_bytes([header, *rows]), "problems.csv", on_click="ignore"
        )
    with st.container(height=480 if len(rows) > 12 else "content", border=False):
        st.html(html_table(header, rows[:MOST_PROBLEMS]))
