"""Errors: downloads. Each holds what the page shows, and says what it leaves out."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from mrc_app.errors.built_in import file_title
from mrc_app.errors.runs import Scored
from mrc_app.errors.second import Second
from mrc_app.errors.table import Listing
from mrc_app.state.visitor import token
from mrc_app.widgets.display import literal
from mrc_app.widgets.work import heavy
from mrc_core.analysis.exports import labelled, table_rows
from mrc_core.analysis.runs import annotated
from mrc_core.analysis.store.analyses import Analysis, Store
from mrc_core.analysis.store.archive import SUFFIX, export_analysis
from mrc_core.analysis.wording import translate_stored
from mrc_core.files.spreadsheet import csv_bytes, xlsx_bytes
from mrc_core.language import Message, current_language, speaking, translate
from mrc_core.reports.report import report_html


@dataclass(frozen=True)
class OnScreen:
    first: Scored
    second: Second | None = None
    listing: Listing | None = None

    @property
    def remarks(self) -> list[str]:
        remarks = list(self.first.remarks)
        if refused := self.first.results.refused:
            remarks.append(
                Message(
                    "Left out, as the model refused them: {refused:,} of the rows.", refused=refused
                )
            )
        if self.second:
            remarks += [*self.second.remarks, *self.second.scored.remarks]
        return remarks


def _download(label: str, file_name: str, content: Callable[[], bytes]) -> None:
    """The file is made on a click, in the queue."""
    owner = f"export-{token()}"
    st.download_button(
        label,
        lambda: heavy.submit(uuid.uuid4(), owner, content).future.result(),
        file_name,
        on_click="ignore",
        width="stretch",
    )


def _show_results(store: Store, analysis: Analysis, screen: OnScreen, stem: str) -> None:
    first, second, listing = screen.first, screen.second, screen.listing
    other = str(second.scored.system) if second else None
    remarks = screen.remarks
    if analysis.skipped:
        remarks.append(
            Message(
                "Left out for problems in the data: {count:,} of the rows.", count=analysis.skipped
            )
        )

    def table() -> pd.DataFrame:
        rows = annotated(first.results.table, store.notes(analysis))
        return second.added_to(rows) if second else rows

    def all_rows() -> pd.DataFrame:
        return labelled(table(), str(first.system), other, remarks)

    def listed_rows(listing: Listing) -> pd.DataFrame:
        rows = table().loc[listing.table.index]
        return labelled(rows, str(first.system), other, [*remarks, listing.description])

    language = current_language()

    def report() -> bytes:
        with speaking(language):
            return report_html(
                translate("{model} on {file}", model=str(first.system), file=file_title(analysis)),
                table(),
                [*store.problems(analysis), *first.results.problems],
                (str(other), second.comparison) if second else None,
                [*map(translate, remarks), *map(translate_stored, store.notices(analysis))],
            )

    count = len(first.results.table)
    scope = translate("All {count:,} rows that {model} has scored.", count=count, model=first.title)
    st.caption(literal(" ".join([scope, *map(translate, remarks)])))
    _download(translate("Rows (CSV)"), f"{stem}.csv", lambda: csv_bytes(table_rows(all_rows())))
    _download(translate("Rows (xlsx)"), f"{stem}.xlsx", lambda: xlsx_bytes(table_rows(all_rows())))
    _download(translate("Summary (HTML)"), f"{stem}.html", report)
    if listing and 0 < len(listing.table) < count:
        _download(
            translate("Only the {count:,} listed (CSV)", count=len(listing.table)),
            f"{stem}-listed.csv",
            lambda: csv_bytes(table_rows(listed_rows(listing))),
        )


def show_exports(store: Store, analysis: Analysis, screen: OnScreen | None) -> None:
    stem = f"{analysis.name.partition('.')[0]}-results"
    if screen:
        _show_results(store, analysis, screen, stem)
    _download(
        translate("The whole analysis"), stem + SUFFIX, lambda: export_analysis(store, analysis)
    )
    st.caption(
        translate("The whole analysis, with every run, tag and note, imports under Add a file.")
    )
