"""Errors: why does this model fail on my file?"""

from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.errors import adding, charts, files
from mrc_app.errors.choices import HIDDEN_LABEL, picked
from mrc_app.errors.exports import OnScreen, forget_order, show_exports
from mrc_app.errors.linked import add_styles
from mrc_app.errors.row import show_row
from mrc_app.errors.runs import Scored, results_of
from mrc_app.errors.second import choose_changes, show_rewriting, show_second
from mrc_app.errors.slices import show_own_slices
from mrc_app.errors.storage import set_aside, visitor_store
from mrc_app.errors.systems import choose_first, choose_options, choose_second
from mrc_app.errors.table import choose_order, filtered, show_table, step_buttons
from mrc_app.state import settings
from mrc_app.widgets.display import choose_view, controls, literal, said, show_error, show_notices
from mrc_app.widgets.work import computed, lane_for
from mrc_core import InputError
from mrc_core.analysis.cuts.groups import rows_in
from mrc_core.analysis.store.analyses import Analysis, Store
from mrc_core.analysis.store.database import DamagedDatabase
from mrc_core.language import Message, translatable, translate
from mrc_core.tasks import Task


def views_for(analysis: Analysis, screen: OnScreen) -> dict[str, str]:
    """The titles of the views that these results have, by id."""
    first = screen.first
    views: dict[str, str] = {}
    if first and not first.results.scores:
        views["causes"] = translatable("All rows")
    elif first:
        is_matching = analysis.task is Task.MATCHING
        views["causes"] = translatable("Confusion") if is_matching else translatable("Causes")
        views["slices"] = translatable("Slices")
        if "confidence" in first.results.groups:
            views["calibration"] = translatable("Calibration")
        views["two"] = translatable("Two models")
        if not first.system.predictions:
            views["what-if"] = translatable("What if")
    if screen.problems:
        views["problems"] = Message("Data problems ({count:,})", count=len(screen.problems))
    return views


def sliced_rows(analysis: Analysis, first: Scored) -> pd.DataFrame:
    """The rows of the bar that was clicked, or all."""
    group = picked(analysis, "slice")
    return first.table[rows_in(group, first.table, first.results.groups)] if group else first.table


def show_chart_column(
    store: Store, analysis: Analysis, screen: OnScreen, first: Scored, view_row: Any
) -> None:
    """A view's chart. Its own controls go into `view_row`."""
    if screen.view not in ("two", "what-if"):
        facet = None
        if screen.view == "slices":
            with view_row:
                facet = charts.choose_facet(analysis, first)
                show_own_slices(store, analysis, first)
        screen.chart = charts.show_summary(screen.view, analysis, first, facet)
        return
    with view_row:
        if screen.view == "two":
            other = choose_second(store, analysis, first.system)
        else:
            other = choose_changes(store, analysis, first)
    if screen.view == "what-if":
        with controls("rewriting"):
            show_rewriting(analysis, is_open=other is None)
    if other:
        screen.second = show_second(store, analysis, first, other, sliced_rows(analysis, first))
    elif screen.view == "two":
        st.info(
            translate("Choose a second model, or add its predictions, to compare with the first.")
        )
    if screen.second:
        screen.chart = charts.show_comparison(analysis, first, screen.second)


def show_results(
    store: Store, analysis: Analysis, screen: OnScreen, first: Scored, view_row: Any
) -> int | None:
    """The chart beside the table of rows. Gives the position of the selected row."""
    table_column = st.container()
    if first.results.scores:
        chart_column, table_column = table_column.columns([5, 7], gap="medium")
        with chart_column.container(gap="xsmall"):
            try:
                show_chart_column(store, analysis, screen, first, view_row)
            except InputError as error:
                show_refusal(error)
    table = sliced_rows(analysis, first)
    if screen.second:
        table = screen.second.added_to(table)
    with table_column.container(gap="xsmall"):
        screen.listing = filtered(table, analysis, first)
        return show_table(screen.listing, analysis)


def show_selected_row(store: Store, analysis: Analysis, screen: OnScreen, position: int) -> None:
    assert screen.first and screen.listing
    scored = screen.first
    with st.container(border=True, gap="xsmall"):
        buttons = controls("row", horizontal=True, vertical_alignment="center", gap="xsmall")
        with buttons:
            heading = translate("Row {number:,}", number=scored.table.at[position, "row"])
            st.markdown(f"**{heading}**", width="content")
            step_buttons(screen.listing, analysis, position)
            if screen.second and position in screen.second.scored.table.index:
                both = [screen.second.scored, scored]
                titles = [either.title for either in both]
                look = {"width": 280, **HIDDEN_LABEL}
                label = translate("Whose result")
                scored = both[st.selectbox(label, [0, 1], format_func=titles.__getitem__, **look)]
            st.space("stretch")
        show_row(store, analysis, scored, position, buttons)


def show_refusal(error: InputError) -> None:
    """The rest of the page goes on, unless the database itself must be replaced."""
    if isinstance(error, DamagedDatabase):
        raise error
    show_error(error)


def show_page(store: Store) -> None:
    bar = controls("file", horizontal=True, vertical_alignment="bottom", gap="small")
    files.show_outcome()
    adding.add_pending(store)
    with bar:
        analysis = files.choose_analysis(store)
        system = choose_first(store, analysis)
        adding.show_pickers(analysis)
        options = st.popover(
            translate("Options"), key=files.OPTIONS, icon=":material/tune:", on_change="rerun"
        )
        export = st.popover(translate("Export"), key="exporting", on_change=forget_order)
    first_options = options.container()
    with options:
        files.show_deleting(store, analysis)

    key = ("problems", store.identity, analysis.id)
    problems = computed(key, lambda: store.problems(analysis), lane_for(analysis.count))
    screen = OnScreen(list(problems))
    with st.container(gap="xsmall"):
        adding.show_columns(store, analysis, system)
        try:
            system = choose_options(store, analysis, system, first_options)
            scored = results_of(store, analysis, system, "first")
        except InputError as error:
            scored = None
            show_refusal(error)
        if scored:
            screen.problems += scored.results.problems
        if scored and len(scored.table):
            screen.first = scored
            st.html(charts.scores_html(analysis, scored))
            show_notices(scored.results.cautions)
            with first_options:
                choose_order(analysis, scored)
        if notices := store.notices(analysis):
            st.caption(literal(said(notices)))

    position = None
    if views := views_for(analysis, screen):
        view_row = controls("bar", horizontal=True, vertical_alignment="center")
        with view_row:  # until there are rows, the choice of view is left as it was
            view_key = settings.ERRORS_VIEW.key if screen.first else "errors-waiting"
            screen.view = choose_view(views, view_key)
        if screen.first and screen.view != "problems":
            position = show_results(store, analysis, screen, screen.first, view_row)
        else:
            charts.show_problems(analysis, screen.problems)
    with export.container(gap="xsmall", width=340):
        show_exports(store, analysis, screen)
    if position is not None:
        show_selected_row(store, analysis, screen, position)


def main() -> None:
    add_styles()
    store = visitor_store()
    try:
        show_page(store)
    except DamagedDatabase:
        set_aside(store)
        st.rerun()


main()
