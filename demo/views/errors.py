"""Errors: why does this model fail on my file?"""

from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.errors import adding, charts, files
from mrc_app.errors.choices import picked
from mrc_app.errors.exports import OnScreen, show_exports
from mrc_app.errors.row import show_row
from mrc_app.errors.runs import Scored, results_of
from mrc_app.errors.second import TWO, WHAT_IF, Second, choose_changes, show_second
from mrc_app.errors.storage import set_aside, visitor_store
from mrc_app.errors.systems import choose_first, choose_second, show_abstaining
from mrc_app.errors.table import filtered, show_table, step_buttons
from mrc_app.state import keys
from mrc_app.widgets.display import (
    choose_view,
    controls,
    literal,
    presenting,
    show_error,
    show_notices,
)
from mrc_core import InputError
from mrc_core.analysis import summary
from mrc_core.analysis.runs import annotated
from mrc_core.analysis.store.analyses import Analysis, Store
from mrc_core.analysis.store.database import DamagedDatabase
from mrc_core.analysis.wording import translate_stored
from mrc_core.language import Message, translatable, translate
from mrc_core.tasks import Task

ROWS = translatable("Rows")


def views_for(analysis: Analysis, first: Scored | None) -> list[str]:
    if first is None:
        return []
    if not first.results.scores:
        return [ROWS]
    views = [charts.CONFUSION if analysis.task is Task.MATCHING else charts.CAUSES, charts.SLICES]
    if "confidence" in first.results.groups:
        views.append(charts.CALIBRATION)
    views.append(TWO)
    if not first.system.predictions:
        views.append(WHAT_IF)
    return views


def sliced_rows(analysis: Analysis, first: Scored) -> pd.DataFrame:
    """The rows of the bar that was clicked, or all."""
    results = first.results
    group = picked(analysis, "slice")
    if group is None:
        return results.table
    grouping, value = group
    if grouping not in results.groups:
        return results.table.iloc[:0]
    return results.table[results.groups[grouping].eq(value)]


def show_chart_column(
    store: Store, analysis: Analysis, first: Scored, view: str, view_row: Any
) -> Second | None:
    """A view's chart. Its own controls go into `view_row`."""
    if view not in (TWO, WHAT_IF):
        with view_row:
            facet = charts.choose_facet(analysis, first) if view == charts.SLICES else None
        charts.show_summary(view, analysis, first, facet)
        return None
    with view_row:
        if view == TWO:
            other = choose_second(store, analysis, first.system)
        else:
            other = choose_changes(store, analysis, first)
    if other:
        return show_second(store, analysis, first, other, sliced_rows(analysis, first))
    if view == WHAT_IF:
        st.info(
            translate("Choose a change to run over the file, or over the slice that you clicked.")
        )
    elif analysis.task is Task.READING:
        st.info(
            translate(
                "Choose a second model, or add a predictions file, to compare with the first."
            )
        )
    else:
        st.info(translate("Choose a second model to compare with the first."))
    return None


def show_chart_and_table(
    store: Store, analysis: Analysis, first: Scored, view: str, view_row: Any
) -> tuple[OnScreen, int | None]:
    """Gives what they show, and the position of the selected row."""
    second = None
    if view == ROWS:
        table_column = st.container()
    else:
        chart_column, table_column = st.columns([5, 7], gap="medium")
        with chart_column.container(gap="xsmall"):
            try:
                second = show_chart_column(store, analysis, first, view, view_row)
            except InputError as error:
                show_refusal(error)
    table = annotated(sliced_rows(analysis, first), store.notes(analysis))
    if second:
        table = second.added_to(table)
    with table_column.container(gap="xsmall"):
        listing = filtered(table, analysis)
        position = show_table(listing.table, analysis)
    return OnScreen(first, second, listing), position


def show_selected_row(store: Store, analysis: Analysis, screen: OnScreen, position: int) -> None:
    assert screen.listing is not None
    scored = screen.first
    with st.container(border=True, gap="xsmall"):
        buttons = controls("row", horizontal=True, vertical_alignment="center", gap="xsmall")
        with buttons:
            number = scored.results.table.at[position, "row"]
            heading = translate("Row {number:,}", number=number)
            st.markdown(f"**{heading}**", width="content")
            step_buttons(screen.listing.table, analysis, position)
            if screen.second and position in screen.second.scored.results.table.index:
                both = {either.title: either for either in (screen.second.scored, scored)}
                label = translate("Whose result")
                scored = both[st.selectbox(label, both, width=280, label_visibility="collapsed")]
            st.space("stretch")
        show_row(store, analysis, scored, position, buttons)


def show_refusal(error: InputError) -> None:
    """The rest of the page goes on, unless the database itself must be replaced."""
    if isinstance(error, DamagedDatabase):
        raise error
    show_error(error)


def show_scores(store: Store, analysis: Analysis, first: Scored | None, bar: Any) -> None:
    """With the notices on how the file was read and scored."""
    remarks = [translate_stored(notice) for notice in store.notices(analysis)]
    if first:
        # A few scores fit beside the file's name, which leaves more of the screen to the rows.
        beside = len(first.results.scores) <= 2 and not presenting()
        place = bar.container(width=400) if beside else st.container()
        place.html(charts.scores_html(analysis, first))
        remarks += map(translate, summary.rule_notices(first.results.table))
        show_notices(first.results.cautions)
    if remarks:
        st.caption(literal(" ".join(remarks)))
    adding.offer_rereading(analysis, has_scores=first is None or bool(first.results.scores))


def show_page(store: Store) -> None:
    bar = controls("file", horizontal=True, vertical_alignment="bottom", gap="small")
    files.show_outcome()
    adding.add_pending(store)
    with bar:
        analysis = files.choose_analysis(store)
        adding.show_pickers(analysis)
        system = choose_first(store, analysis)
        menu = st.popover(translate("Export"), key=files.MENU, on_change="rerun")
    exports_place = menu.container()
    with menu:
        files.show_deleting(store, analysis)

    problems = store.problems(analysis)
    first = None
    with st.container(gap="xsmall"):
        try:
            first = results_of(store, analysis, system, "first")
        except InputError as error:
            show_refusal(error)
        if first:
            problems += first.results.problems
        if first and first.results.table.empty:
            first = None
        show_scores(store, analysis, first, bar)

    screen = OnScreen(first) if first else None
    position = None
    if first or problems:
        data_view = Message("Data problems ({count:,})", count=len(problems))
        view_row = controls("bar", horizontal=True, vertical_alignment="center")
        with view_row:
            key = keys.ERRORS_VIEW if first else "errors-waiting"
            view = choose_view([*views_for(analysis, first), data_view], key)
        if first and view != data_view:
            screen, position = show_chart_and_table(store, analysis, first, view, view_row)
        else:
            charts.show_problems(analysis, problems)
        if first and not first.outdated and not system.predictions:
            with view_row, suppress(InputError):  # the opened row says why a model does not load
                show_abstaining(store, analysis, system)
    with exports_place:
        show_exports(store, analysis, screen)
    if screen and position is not None:
        show_selected_row(store, analysis, screen, position)


def main() -> None:
    store = visitor_store()
    try:
        show_page(store)
    except DamagedDatabase:
        set_aside(store)
        st.rerun()


main()
