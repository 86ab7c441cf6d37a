"""Errors: why does this model fail on my file?"""

import html
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.display import (
    choose_view,
    controls,
    palette,
    presenting,
    show_error,
    show_notices,
    show_panel,
)
from mrc_app.errors.files import choose_analysis, offer_columns, show_export
from mrc_app.errors.row import show_row
from mrc_app.errors.runs import choose_system, results_of
from mrc_app.errors.table import filtered, pick, picked, show_table, step_buttons
from mrc_app.inputs import KEPT
from mrc_app.models import open_model
from mrc_app.visitor import visitor_store
from mrc_core import InputError
from mrc_core.analysis import summary
from mrc_core.analysis.runs import Results, annotated
from mrc_core.analysis.store import System
from mrc_core.figures import errors
from mrc_core.figures.errors import Chart
from mrc_core.trace.edits import NOT_AN_ABLATION
from mrc_core.whatif.changes import offered_changes

TWO, WHAT_IF, MOST_PROBLEMS = "Two models", "What if", 2_000
Second = tuple[System, Results, summary.Comparison]
state = st.session_state


def show_scores(results: Results) -> None:
    scores = "".join(
        f"<span>{summary.metric_title(name, results.table)} <b>{value:.1f}</b> "
        f"<small title='95% bootstrap interval'>{low:.1f} to {high:.1f}</small></span>"
        for name, (value, (low, high)) in results.scores.items()
    )
    about = f"{len(results.table):,} of {analysis.count:,} rows" + "; 95% intervals" * bool(scores)
    if scores and (unscored := int(summary.correctness(results.table).isna().sum())):
        about += f"; {unscored:,} without gold not scored"
    # A few scores fit beside the file's name, which leaves more of the screen to the rows.
    place = bar.container(width=400) if len(results.scores) <= 2 and not presenting() else st
    place.html(f'<div class="mrc-scores">{scores}<small class="mrc-about">{about}</small></div>')


def show_chart(chart: Chart, kind: str = "slice") -> None:
    if not chart.groups:
        st.info("There is nothing to show here: no row fails, or none differs from the others.")
        return

    def clicked(point: dict[str, Any]) -> None:
        pick(analysis.id, kind, chart.groups[point["point_index"]])

    caption = f"{chart.panel.caption} Click to filter the table."
    show_panel(replace(chart.panel, caption=caption), "chart", clicked)


def show_summary(view: str, results: Results) -> None:
    table, chosen = results.table, picked(analysis.id, "slice")
    if view == "Causes":
        show_chart(errors.causes_chart(table, palette(errors.WIDTH), chosen))
    elif view == "Confusion":
        show_chart(errors.confusion_chart(table, palette(errors.WIDTH), chosen))
    elif view == "Calibration":
        bins = summary.calibration(table, results.groups)
        show_chart(errors.calibration_chart(bins, palette(errors.WIDTH), chosen))
    else:
        with view_row:
            facet = st.selectbox(
                "Slice by", summary.facets_of(results.groups), None, key=f"facet-{analysis.id}",
                format_func=lambda name: summary.FACET_TITLES.get(name, name), width=220,
                placeholder="Slice by anything", label_visibility="collapsed", **KEPT,
            )  # fmt: skip
        slices = results.slices[results.slices["facet"].eq(facet)] if facet else results.slices
        metric = summary.metric_title(summary.main_metric(table), table)
        show_chart(errors.slices_chart(slices, metric, palette(errors.WIDTH), chosen))


def choose_changes(system: System) -> System | None:
    if system.predictions:
        st.info("What if reruns a model, and a predictions file has none. Choose a model above.")
        return None
    stored = (change for own in store.runs(analysis) for change in own.changes)
    titles = {change: change for change in stored}
    titles |= offered_changes(open_model(system.name, analysis.task, system.select))
    with view_row:
        changes = st.multiselect(
            "Changes", list(titles), format_func=lambda own: titles.get(own, own), width=480,
            key=f"changes-{analysis.id}", accept_new_options=True, select_all=False,
            placeholder="Choose a change, or type an edit such as silence:word:question=not",
            label_visibility="collapsed", **KEPT,
        )  # fmt: skip
    if not changes:
        st.info("Choose a change to run over the file, or over the slice that you clicked.")
    return replace(system, changes=tuple(changes)) if changes else None


def show_second(view: str, system: System, table: pd.DataFrame, sliced: bool) -> Second | None:
    """A second model, or the first under a change, against the first on the rows of `table`."""
    if view == TWO:
        with view_row:
            look = {"placeholder": "Second model", "label_visibility": "collapsed", "width": 300}
            other = choose_system(
                store, analysis, "Second model", f"second-{analysis.id}", system, **look
            )
        if other is None:
            more = ", or add a predictions file," * (analysis.task == "reading")
            st.info(f"Choose a second model{more} to compare with the first.")
    else:
        other = choose_changes(system)
    if other is None:
        return None
    positions = table.index.tolist() if sliced and view == WHAT_IF else None
    results = results_of(store, analysis, other, "second", positions, at_once=view == TWO)
    comparison = summary.compare(table, results.table) if results and len(results.table) else None
    if not results or not comparison:
        return None
    sentence = errors.difference_sentence(
        comparison, summary.metric_title(comparison.metric, table)
    )
    st.html(f'<div class="mrc-finding">{html.escape(sentence)}</div>')
    show_chart(
        errors.outcomes_chart(comparison, palette(errors.WIDTH), picked(analysis.id, "outcome")),
        "outcome",
    )
    if any(change.startswith("off:") for change in other.changes):
        st.caption(NOT_AN_ABLATION)
    return other, results, comparison


def show_problems(problems: list[Any]) -> None:
    if not problems:
        st.success("No problem was found: offsets, gold answers, ids and fields are in order.")
        return
    listed = sorted(problems, key=lambda problem: problem.row)[:MOST_PROBLEMS]
    cut = f" The first {MOST_PROBLEMS:,} are listed." * (len(problems) > MOST_PROBLEMS)
    st.markdown(
        f"Found in the data, before any model is blamed. Rows left out: {analysis.skipped:,}.{cut}"
    )
    frame = pd.DataFrame([(own.row, own.message) for own in listed], columns=["Row", "Problem"])
    widths = {"Row": 70, "Problem": 1100}
    config = {name: st.column_config.Column(width=width) for name, width in widths.items()}
    st.dataframe(frame, hide_index=True, column_config=config)


def show_analysis(view: str, system: System, results: Results) -> None:
    notes, table = store.notes(analysis), results.table
    group = picked(analysis.id, "slice")
    if group and group[0] in results.groups:
        table = table[results.groups[group[0]].eq(group[1])]
    chart_column, table_column = (
        (None, st.container()) if view == "Rows" else st.columns([5, 7], gap="medium")
    )
    second = None
    if chart_column:
        with chart_column.container(gap="xsmall"):
            try:
                if view in (TWO, WHAT_IF):
                    second = show_second(view, system, table, bool(group))
                else:
                    show_summary(view, results)
            except InputError as error:
                show_error(error)
    table = annotated(table, notes)
    if second:
        other, theirs, comparison = second
        columns = {"other": summary.said(theirs.table), "outcome": comparison.outcomes}
        table = table.assign(**{name: own.reindex(table.index) for name, own in columns.items()})
        exported.update(columns=columns, against=(str(other), comparison))
    with table_column.container(gap="xsmall"):
        shown = filtered(table, analysis.id)
        position = show_table(shown, analysis.id)
    if position is None:
        return
    with st.container(border=True, gap="xsmall"):
        buttons = controls("row", horizontal=True, vertical_alignment="center", gap="xsmall")
        with buttons:
            st.markdown(f"**Row {table.at[position, 'row']:,}**", width="content")
            step_buttons(shown, analysis.id, position)
            if second and position in theirs.table.index:
                names = [str(system), str(other)]
                whose = st.selectbox(
                    "Whose result", names, 1, width=280, label_visibility="collapsed"
                )
                system, results = (other, theirs) if whose == names[1] else (system, results)
            st.space("stretch")
        show_row(store, analysis, system, results.table.loc[position], notes, buttons)


store = visitor_store()
bar = controls("file", horizontal=True, vertical_alignment="bottom", gap="small")
if refusal := state.pop("errors-refusal", None):
    show_error(refusal)
analysis = choose_analysis(store, bar)
with bar:
    first = choose_system(
        store, analysis, "Model or predictions", f"system-{analysis.id}", width=230
    )
assert first is not None
found: Results | None = None
exported: dict[str, Any] = {}
with st.container(gap="xsmall"):
    try:
        found = results_of(store, analysis, first, "first")
    except InputError as error:
        show_error(error)
    ready = found is not None and len(found.table) > 0
with bar:
    show_export(store, analysis, f"{first} on {analysis.name}", found, exported)
if found and ready:
    show_scores(found)
    show_notices(found.notices)
    if not found.scores:
        offer_columns(analysis)

problems = [*store.problems(analysis), *(found.problems if found else ())]
views = ["Rows"] * ready
if found and ready and found.scores:
    views = ["Confusion" if analysis.task == "matching" else "Causes", "Slices"]
    views += ["Calibration"] * ("confidence" in found.groups) + [TWO, WHAT_IF]
if ready or problems:
    view_row = controls("bar", horizontal=True, vertical_alignment="center")
    with view_row:
        data_view = f"Data problems ({len(problems):,})"
        view = choose_view([*views, data_view], "errors-view" if ready else "errors-waiting")
    if view == data_view:
        show_problems(problems)
    elif found:
        show_analysis(view, first, found)
