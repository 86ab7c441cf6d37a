"""Errors: the Export menu. Each file holds what the page shows, and says what it leaves out."""

import html
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.errors.charts import problems_table
from mrc_app.errors.files import file_title, is_built_in
from mrc_app.errors.runs import Scored
from mrc_app.errors.second import Second
from mrc_app.errors.table import Listing, shown_table
from mrc_app.state.visitor import token
from mrc_app.widgets.display import literal, said, show_error
from mrc_app.widgets.work import Memory, computed, heavy
from mrc_core import InputError
from mrc_core.analysis.exports import labelled, latex_bytes, table_rows
from mrc_core.analysis.store.analyses import Analysis, Store
from mrc_core.analysis.store.archive import SUFFIX, export_analysis
from mrc_core.data.examples import Problem
from mrc_core.figures.draw.panel import Panel
from mrc_core.files.spreadsheet import csv_bytes, xlsx_bytes
from mrc_core.language import Message, current_language, speaking, translatable, translate
from mrc_core.reports import errors
from mrc_core.reports.report import report_html

QUICK_ROWS = 2_000  # the export of a longer file shows its progress, and can be cancelled
_ORDERED = "ordered-export"
_TITLES = {
    "results": translatable("All rows, with every column"),
    "listed": translatable("Only the listed rows"),
    "chart": translatable("The chart's numbers"),
    "scores": translatable("The scores"),
    "compared": translatable("The paired differences"),
    "problems": translatable("The data problems"),
}
_made = Memory(4, 400)
state = st.session_state


@dataclass
class OnScreen:
    """What the page has drawn."""

    problems: list[Problem]
    first: Scored | None = None
    second: Second | None = None
    listing: Listing | None = None
    chart: Panel | None = None
    view: str = ""


def _stem(analysis: Analysis) -> str:
    """The file's name without its format, as "dev-v1.1" for "dev-v1.1.json.gz"."""
    if is_built_in(analysis):
        return "built-in"
    name = PurePath(analysis.name.removesuffix(".gz"))
    return name.stem if name.suffix[1:].isalpha() else name.name


def _remarks(analysis: Analysis, screen: OnScreen) -> list[str]:
    """What the results on screen leave out, and how the user has changed them."""
    remarks: list[str] = []
    if first := screen.first:
        remarks += [*first.remarks, *errors.corrections_remarks(first.table)]
    if first and (refused := first.results.refused):
        template = translatable("Left out, as the model refused them: {refused:,} of the rows.")
        remarks.append(Message(template, refused=refused))
    if screen.second:
        remarks += [*screen.second.remarks, *screen.second.scored.remarks]
    if analysis.skipped:
        template = translatable("Left out for problems in the data: {count:,} of the rows.")
        remarks.append(Message(template, count=analysis.skipped))
    return remarks


def _download(analysis: Analysis, label: str, ending: str, content: Callable[[], bytes]) -> None:
    """A button whose file is made after the click, in the queue."""
    file_name = _stem(analysis) + ending
    language, owner = current_language(), f"export-{token()}"

    def made() -> bytes:
        with speaking(language):
            return content()

    def queued() -> bytes:
        return heavy.submit(uuid.uuid4(), owner, made).future.result()

    if analysis.count <= QUICK_ROWS:
        st.download_button(label, queued, file_name, on_click="ignore")
        return
    if st.button(label, key=f"order{ending}"):
        state[_ORDERED] = (ending, uuid.uuid4())
    if state.get(_ORDERED, [None])[0] == ending:
        try:
            data = computed(state[_ORDERED], made, heavy, translatable("Exporting"), memory=_made)
        except InputError as error:
            show_error(error)
            return
        label = literal(translate("Save {file}", file=file_name))
        st.download_button(label, lambda: data, file_name, type="primary", on_click="ignore")


def _tables(screen: OnScreen) -> dict[str, Callable[[], pd.DataFrame]]:
    """The tables that can be exported, by their id in `_TITLES`."""
    first, second, listing, chart = screen.first, screen.second, screen.listing, screen.chart

    def frame(table: Sequence[Sequence[Any]]) -> pd.DataFrame:
        return pd.DataFrame(table[1:], columns=table[0])

    tables: dict[str, Callable[[], pd.DataFrame]] = {}
    if first:
        tables["results"] = lambda: second.added_to(first.table) if second else first.table
    if first and listing and 0 < len(listing.positions) < len(first.table):
        tables["listed"] = lambda: listing.table.loc[listing.positions]
    if chart:
        tables["chart"] = lambda: frame(chart.table)
    if first and first.results.scores:
        scores = (first.table, first.results.scores, first.uncorrected_metrics)
        tables["scores"] = lambda: frame(errors.scores_table(*scores))
    if second:
        tables["compared"] = lambda: frame(errors.compared_table(second.comparison))
    if screen.problems:
        tables["problems"] = lambda: frame(problems_table(screen.problems))
    return tables


def _title(analysis: Analysis, screen: OnScreen) -> str:
    if screen.first is None:
        return file_title(analysis)
    return translate("{model} on {file}", model=str(screen.first.system), file=file_title(analysis))


def _caption(what: str, analysis: Analysis, screen: OnScreen, remarks: Sequence[str]) -> str:
    """Names a table or a chart, its systems and its file, and says what it leaves out."""
    lines = [Message("{title}.", title=title) for title in (what, _title(analysis, screen))]
    if screen.second:
        system = str(screen.second.scored.system)
        lines.append(Message("The second system is {system}.", system=system))
    return said([*lines, *remarks])


def _show_tables(analysis: Analysis, screen: OnScreen, remarks: Sequence[str]) -> None:
    tables = _tables(screen)
    if not tables:
        return
    name = st.selectbox(
        translate("Table"), list(tables), format_func=lambda name: translate(_TITLES[name])
    )
    if name == "listed" and screen.listing:
        remarks = [*remarks, screen.listing.description]
    other = str(screen.second.scored.system) if screen.second else None
    what = screen.chart.title if name == "chart" and screen.chart else translate(_TITLES[name])

    def rows() -> Iterable[Sequence[Any]]:
        table = tables[name]()
        if screen.first and name != "problems":
            table = labelled(table, str(screen.first.system), other, remarks)
        return table_rows(table)

    def latex() -> bytes:
        """A paper has no room for every column, so rows have those that the page shows."""
        table = shown_table(tables[name]()) if name in ("results", "listed") else tables[name]()
        return latex_bytes(table_rows(table), _caption(what, analysis, screen, remarks))

    ending = f"-{screen.view if name == 'chart' else name}"
    with st.container(horizontal=True, gap="xsmall"):
        _download(analysis, "CSV", f"{ending}.csv", lambda: csv_bytes(rows()))
        _download(analysis, "Excel", f"{ending}.xlsx", lambda: xlsx_bytes(rows()))
        _download(analysis, "LaTeX", f"{ending}.tex", latex)


def _report(store: Store, analysis: Analysis, screen: OnScreen, remarks: Sequence[str]) -> bytes:
    assert screen.first is not None
    second = screen.second
    return report_html(
        _title(analysis, screen),
        screen.first.table,
        screen.problems,
        (str(second.scored.system), second.comparison) if second else None,
        [translate(remark) for remark in (*remarks, *store.notices(analysis))],
        screen.first.uncorrected_metrics,
    )


def show_exports(store: Store, analysis: Analysis, screen: OnScreen) -> None:
    remarks = _remarks(analysis, screen)
    _show_tables(analysis, screen, remarks)
    if remarks:
        st.caption(literal(said(remarks)))
    if screen.chart:  # the page's script saves the chart, as it is drawn
        name = html.escape(f"{_stem(analysis)}-{screen.view}")
        title = html.escape(_caption(screen.chart.title, analysis, screen, remarks))
        label = translate("The chart (SVG)")
        attributes = f'data-save="svg" data-name="{name}" data-title="{title}"'
        st.html(f'<button class="mrc-chart-export" {attributes}>{label}</button>')
    if screen.first:
        label = translate("Summary (HTML)")
        _download(
            analysis, label, "-summary.html", lambda: _report(store, analysis, screen, remarks)
        )
    label = translate("The whole analysis")
    _download(analysis, label, SUFFIX, lambda: export_analysis(store, analysis))
    st.caption(
        translate("It holds the file, every run and all your work, and opens under Add a file.")
    )


def forget_order() -> None:
    """When the menu opens or closes. The page may then change, and a made file would be stale."""
    state.pop(_ORDERED, None)
