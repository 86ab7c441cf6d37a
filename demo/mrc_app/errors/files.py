"""Errors: choosing, adding, exporting and deleting the files under analysis."""

import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st

from mrc_app.display import Stopped, controls, literal, show_error
from mrc_app.errors.runs import stop_runs
from mrc_app.inputs import KEPT, take_upload
from mrc_app.visitor import token
from mrc_app.work import computed, heavy, parsing
from mrc_core import InputError
from mrc_core.analysis.archive import SUFFIX, export_analysis, import_analysis, is_archive
from mrc_core.analysis.runs import Results, add_predictions, annotated
from mrc_core.analysis.store import Analysis, Store
from mrc_core.data.headers import UnclearColumns
from mrc_core.data.tasks import LAYOUTS, header_of, likeliest_task, load_any, load_for
from mrc_core.figures.report import report_html
from mrc_core.files import Upload
from mrc_core.files.paths import bundled
from mrc_core.files.spreadsheet import csv_bytes, table_rows, xlsx_bytes

BUILT_IN = "Built-in questions (model-labelled)"
_TASKS = {"reading": "Passages and questions", "matching": "Pairs", "ranking": "Candidates to rank"}
_MOST_COLUMNS = 200
_KEPT_BYTES = 50_000_000  # a file up to this size stays at hand, for choosing its columns anew
state = st.session_state


def _take(kind: str) -> Callable[[Upload], None]:
    def keep(upload: Upload) -> None:
        state["pending"] = {"kind": kind, "upload": upload, "id": uuid.uuid4().hex}
        state["uploads"] = state.get("uploads", 0) + 1  # a new picker, which frees the old file
        state["adding"] = False

    return keep


def _ask_for_columns(pending: dict[str, Any]) -> None:
    error: UnclearColumns = pending["unclear"]
    header = error.header[:_MOST_COLUMNS]
    with controls("columns", border=True):
        st.markdown(f"**Which column is which?** {literal(str(error))}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            task = st.selectbox(
                "The file holds",
                list(_TASKS),
                list(_TASKS).index(pending.get("task") or likeliest_task(header)),
                format_func=_TASKS.__getitem__,
                width=220,
            )
            layout, chosen = LAYOUTS[task], {}
            for name in (n for n in layout.names if n not in ("title", "is_impossible")):
                guess = layout.guess(name, header)
                blank = "Choose" if name in layout.required else "None"
                index = header.index(guess) if guess else None
                key = f"column-{pending['id']}-{task}-{name}"
                chosen[name] = (
                    st.selectbox(name, header, index, key=key, placeholder=blank, width=160) or ""
                )
        with st.container(horizontal=True):
            ready = all(chosen[name] for name in layout.required)
            answered = {
                "kind": "data",
                "unclear": None,
                "task": task,
                "columns": chosen,
                "id": uuid.uuid4().hex,
            }
            st.button(
                "Use these columns",
                type="primary",
                disabled=not ready,
                on_click=pending.update,
                args=[answered],
            )
            st.button("Leave this file", on_click=state.pop, args=["pending"])


def _add_pending(store: Store, current: Analysis | None) -> None:
    """Reads the file that was just dropped, in the queue, and makes it the one on screen."""
    pending = state["pending"]
    upload = pending["upload"]

    def added() -> Any:
        if pending["kind"] == "predictions" and current:
            return add_predictions(store, current, upload)
        if pending["kind"] == "columns":
            raise UnclearColumns("", header_of(pending["task"], upload))
        if is_archive(upload.data):
            return import_analysis(store, upload)
        if task := pending.get("task"):
            return store.add(upload.name, task, load_for(task, upload, pending["columns"]))
        return store.add(upload.name, *load_any(upload))

    try:
        if not pending.get("unclear"):
            result = computed(("add", pending["id"]), added, parsing, "Reading the file")
            if isinstance(result, Analysis):
                state["analysis"] = result.id
                small = len(upload.data) <= _KEPT_BYTES and not is_archive(upload.data)
                state["last-upload"] = (result.id if small else None, upload if small else None)
            elif current:
                state[f"system-{current.id}"] = str(result)
            del state["pending"]
    except UnclearColumns as error:
        pending["unclear"] = error
    except InputError as error:
        show_error(error)
        if not isinstance(error, Stopped):
            del state["pending"]
    if pending.get("unclear"):
        _ask_for_columns(pending)


def choose_analysis(store: Store, bar: Any) -> Analysis:
    """The file on screen: at first the built-in one, and on a later visit the newest."""
    known = {own.id: own for own in store.analyses()}
    if BUILT_IN not in (own.name for own in known.values()):
        store.add(BUILT_IN, "reading", load_for("reading", bundled("assets") / "questions.json"))
    if "pending" in state:
        _add_pending(store, known.get(state.get("analysis", 0)))
    known = {own.id: own for own in store.analyses()}
    if state.get("analysis") not in known:
        state["analysis"] = max(known)
    with bar:
        key = st.selectbox(
            "File",
            list(known),
            format_func=lambda own: known[own].name,
            key="analysis",
            width=300,
            **KEPT,
        )
        with st.popover("Add a file", key="adding", on_change="rerun", type="primary"):
            count = state.get("uploads", 0)
            take_upload(
                f"data-{count}",
                "Questions, pairs or candidates (SQuAD JSON, JSON Lines, CSV, TSV or xlsx, "
                "gzipped or not), or an exported analysis",
                _take("data"),
                megabytes=200,
            )
            if known[key].task == "reading":
                label = "Another system's predictions for the file on screen: JSON of {id: answer}"
                take_upload(f"predictions-{count}", label, _take("predictions"), megabytes=200)
    return known[key]


def offer_columns(analysis: Analysis) -> None:
    """For a file that was just added, in case its gold column was not recognised."""
    key, upload = state.get("last-upload", (None, None))
    if key == analysis.id and "pending" not in state:
        again = {"kind": "columns", "upload": upload, "task": analysis.task, "id": uuid.uuid4().hex}
        st.button("Choose the columns", on_click=state.update, args=[{"pending": again}])


def show_export(
    store: Store, analysis: Analysis, title: str, results: Results | None, more: dict[str, Any]
) -> None:
    """`more` gets the second system's `columns` and comparison (`against`), if there is one."""
    owner, stem = token(), analysis.name.partition(".")[0]

    def queued(work: Callable[[], bytes]) -> Callable[[], bytes]:
        return lambda: heavy.submit(uuid.uuid4(), f"export-{owner}", work).future.result()

    def table() -> Any:
        assert results is not None
        return annotated(results.table, store.notes(analysis)).assign(**more.get("columns", {}))

    def report() -> bytes:
        problems = [*store.problems(analysis), *(results.problems if results else ())]
        return report_html(title, table(), problems, more.get("against"))

    files: dict[str, tuple[str, Callable[[], bytes]]] = {
        "Rows (CSV)": (".csv", lambda: csv_bytes(table_rows(table()))),
        "Rows (xlsx)": (".xlsx", lambda: xlsx_bytes(table_rows(table()))),
        "Summary (HTML)": (".html", report),
    }
    files = files if results and len(results.table) else {}
    files["The whole analysis"] = (SUFFIX, lambda: export_analysis(store, analysis))

    def delete() -> None:
        stop_runs(analysis)
        try:
            store.delete(analysis)
        except InputError as error:
            state["errors-refusal"] = error
        state["exporting"] = False

    with st.popover("Export", key="exporting", on_change="rerun"):
        for label, (suffix, work) in files.items():
            st.download_button(
                label, queued(work), f"{stem}-results{suffix}", on_click="ignore", width="stretch"
            )
        st.caption("The whole analysis, with its tags and notes, imports under Add a file.")
        with st.expander("Delete this analysis"):
            st.button("Delete its file, results and notes", on_click=delete)
