"""Errors: the scores, the charts of one system's results, and the problems in the data."""

import html
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.errors.choices import key_of, pick, picked
from mrc_app.errors.runs import Scored
from mrc_app.state.session import keep, kept
from mrc_app.widgets.display import palette, show_panel
from mrc_core.analysis import summary
from mrc_core.analysis.exports import labelled, table_rows
from mrc_core.analysis.store.analyses import Analysis
from mrc_core.analysis.wording import facet_title, listed, translate_stored
from mrc_core.data.examples import Problem
from mrc_core.figures.prose import html_table
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.language import Message, translatable, translate
from mrc_core.reports import errors

CAUSES = translatable("Causes")
CONFUSION = translatable("Confusion")
SLICES = translatable("Slices")
CALIBRATION = translatable("Calibration")
MOST_PROBLEMS = 2_000
state = st.session_state


def _score_html(title: str, value: float, low: float, high: float) -> str:
    hint = translate("95% bootstrap interval")
    interval = translate("{low:.1f} to {high:.1f}", low=low, high=high)
    small = f"<small title='{hint}'>{interval}</small>"
    return f"<span>{translate(title)} <b>{value:.1f}</b> {small}</span>"


def scores_html(analysis: Analysis, scored: Scored) -> str:
    results = scored.results
    scores = [
        _score_html(summary.metric_title(name, results.table), value, *interval)
        for name, (value, interval) in results.scores.items()
    ]
    rows = translatable("{done:,} of {total:,} rows")
    if scored.done < scored.wanted:
        rows = translatable("{done:,} of {total:,} rows so far")
    about = [Message(rows, done=len(results.table), total=analysis.count)]
    if scored.outdated:
        about.append(Message("earlier weights"))
    if scores:
        about.append(Message("95% intervals"))
        if unscored := int(summary.correctness(results.table).isna().sum()):
            about.append(Message("{count:,} without gold not scored", count=unscored))
    small = f'<small class="mrc-about">{html.escape(translate(listed(about)))}</small>'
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
    titles = {"title": panel.title, "model": systems[0].title, "other": systems[-1].title}
    template = translatable("{title}, {model}")
    if len(systems) > 1:
        template = translatable("{title}, {model} against {other}")
    hint = translate("Click to filter the table.")
    panel = replace(
        panel,
        title=translate(template, **titles),
        caption=" ".join([panel.caption, *map(translate, remarks), hint]),
        table=tuple(table_rows(numbers)),
    )
    show_panel(panel, "chart", clicked)


def choose_facet(analysis: Analysis, scored: Scored) -> str | None:
    key = key_of("facet", analysis)
    facets = summary.facets_of(scored.results.groups)
    if keep(key) not in facets:
        state[key] = None
    return st.selectbox(
        translate("Slice by"),
        facets,
        index=None,
        format_func=facet_title,
        placeholder=translate("Slice by anything"),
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
        chart = errors.slices_chart(slices, translate(metric), *look)
    if chart.groups:
        show_chart(chart, analysis, "slice", [scored])
    elif view == CAUSES:
        st.success(translate("No scored row fails."))
    else:
        st.info(translate("All scored rows fall into one slice, so there is nothing to compare."))


def show_problems(analysis: Analysis, problems: Sequence[Problem]) -> None:
    if not problems:
        st.success(
            translate("No problem was found: offsets, gold answers, ids and fields are in order.")
        )
        return
    header = (translatable("Row"), translatable("Problem"))
    rows = sorted((problem.row, problem.message) for problem in problems)
    text = translate(
        "Found in the data, before any model is blamed. Rows left out: {count:,}.",
        count=analysis.skipped,
    )
    if len(rows) > MOST_PROBLEMS:
        text += " " + translate(
            "The first {count:,} are listed; the CSV file has all.", count=MOST_PROBLEMS
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(text)
        st.download_button(
            "CSV", lambda: csv_bytes([header, *rows]), "problems.csv", on_click="ignore"
        )
    with st.container(height=480 if len(rows) > 12 else "content", border=False):
        shown = [(row, translate_stored(message)) for row, message in rows[:MOST_PROBLEMS]]
        st.html(html_table([translate(title) for title in header], shown))
