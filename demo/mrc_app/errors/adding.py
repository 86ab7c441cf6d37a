"""Errors: taking a data file, a predictions file or an exported analysis."""

import uuid
from dataclasses import dataclass, field, replace

import streamlit as st

from mrc_app.errors.built_in import file_title
from mrc_app.errors.choices import ANALYSIS, key_of
from mrc_app.state.session import put
from mrc_app.widgets.display import Stopped, controls, literal, show_error
from mrc_app.widgets.uploads import take_upload
from mrc_app.widgets.work import computed, parsing
from mrc_core import InputError
from mrc_core.analysis.runs import RESPONSES, add_file, add_predictions
from mrc_core.analysis.store.analyses import Analysis, Store
from mrc_core.analysis.store.archive import import_analysis, is_archive
from mrc_core.data.headers import UnclearColumns
from mrc_core.data.tasks import LAYOUTS, header_of, likeliest_task, load_any, load_for
from mrc_core.files import Upload
from mrc_core.language import translate
from mrc_core.notices import code_of
from mrc_core.tasks import Task

_MOST_COLUMNS = 200
_HELD_BYTES = 50_000_000  # a file up to this size stays at hand, for choosing its columns anew
_NOT_ASKED = ("title", "is_impossible")
_PENDING, _LAST_ADDED, _POPOVER = "pending", "last-added", "adding"
state = st.session_state


@dataclass(frozen=True)
class Pending:
    """A file that waits to be read, or to have its columns chosen."""

    upload: Upload
    predictions_for: Analysis | None = None
    task: Task | None = None
    columns: dict[str, str] | None = None
    unclear: UnclearColumns | None = None
    choosing_columns: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Added:
    """The data file that this tab added last, which can still be read in another way."""

    analysis: Analysis
    upload: Upload
    guessed_encoding: bool


def _wait(pending: Pending) -> None:
    state[_PENDING] = pending
    state[_POPOVER] = False


def _column_box(pending: Pending, task: Task, name: str, header: list[str]) -> str:
    layout = LAYOUTS[task]
    guess = layout.guess(name, header)
    chosen = st.selectbox(
        name,
        header,
        header.index(guess) if guess else None,
        key=f"column-{pending.id}-{task}-{name}",
        placeholder=translate("Choose") if name in layout.required else translate("None"),
        width=160,
    )
    return chosen or ""


def _ask_for_columns(pending: Pending, unclear: UnclearColumns) -> None:
    header = unclear.header[:_MOST_COLUMNS]
    tasks = [Task.of(task) for task in LAYOUTS]
    with controls("columns", border=True):
        question = translate("Which column is which?")
        st.markdown(f"**{question}** {literal(translate(unclear))}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            task = st.selectbox(
                translate("The file holds"),
                tasks,
                tasks.index(Task.of(pending.task or likeliest_task(header))),
                format_func=lambda task: translate(task.data_title),
                key=f"task-{pending.id}",
                width=220,
            )
            names = [name for name in LAYOUTS[task].names if name not in _NOT_ASKED]
            columns = {name: _column_box(pending, task, name, header) for name in names}
        with st.container(horizontal=True):
            st.button(
                translate("Use these columns"),
                type="primary",
                disabled=not all(columns[name] for name in LAYOUTS[task].required),
                on_click=_wait,
                args=[Pending(pending.upload, task=task, columns=columns)],
            )
            st.button(translate("Leave this file"), on_click=state.pop, args=[_PENDING, None])


def _read_data(store: Store, pending: Pending) -> tuple[Analysis, bool]:
    """The file's analysis, and whether its encoding was a guess."""
    upload = pending.upload
    if is_archive(upload.data):
        return import_analysis(store, upload), False
    if pending.task is None:
        task, data = load_any(upload)
    elif pending.choosing_columns:
        raise UnclearColumns("", header_of(pending.task, upload))
    else:
        task, data = pending.task, load_for(pending.task, upload, pending.columns)
    guessed = "encoding-guessed" in map(code_of, data.notices)
    return add_file(store, upload.name, task, data), guessed


def _add_data(store: Store, pending: Pending) -> None:
    upload = pending.upload
    analysis, guessed = computed(
        ("add", pending.id),
        lambda: _read_data(store, pending),
        parsing,
        translate("Reading the file"),
    )
    last: Added | None = state.pop(_LAST_ADDED, None)
    if last and last.upload.data == upload.data and last.analysis.id < analysis.id:
        has_work = store.notes(last.analysis) or any(
            system.predictions for system in store.runs(last.analysis).keys() - {RESPONSES}
        )
        if not has_work:
            store.supersede(last.analysis, analysis)
            analysis = replace(analysis, name=last.analysis.name)
    if len(upload.data) <= _HELD_BYTES and not is_archive(upload.data):
        state[_LAST_ADDED] = Added(analysis, upload, guessed)
    put(ANALYSIS, analysis.id)


def _add_predictions(store: Store, pending: Pending, analysis: Analysis) -> None:
    system = computed(
        ("add", pending.id),
        lambda: add_predictions(store, analysis, pending.upload),
        parsing,
        translate("Reading the file"),
    )
    put(key_of("system", analysis), str(system))


def _offer_encoding() -> None:
    """The list of encodings is under the file picker."""
    st.button(translate("Choose the encoding"), on_click=state.update, args=[{_POPOVER: True}])


def add_pending(store: Store) -> None:
    """Read the file that was just dropped, in the queue, and make it the one on screen."""
    pending: Pending | None = state.get(_PENDING)
    if pending is None:
        return
    if pending.unclear:
        _ask_for_columns(pending, pending.unclear)
        return
    try:
        if pending.predictions_for:
            _add_predictions(store, pending, pending.predictions_for)
        else:
            _add_data(store, pending)
    except Stopped as stopped:
        show_error(stopped)
        return
    except InputError as error:
        if isinstance(error, UnclearColumns) and not pending.predictions_for:
            state[_PENDING] = replace(pending, unclear=error)
            _ask_for_columns(pending, error)
            return
        show_error(error)
        if isinstance(error.__cause__, UnicodeDecodeError):
            _offer_encoding()
    del state[_PENDING]
    # Again, because a run that begins during a long read is told that the menu is still open.
    state[_POPOVER] = False


def show_pickers(analysis: Analysis) -> None:
    with st.popover(translate("Add a file"), key=_POPOVER, on_change="rerun", type="primary"):
        take_upload(
            "data",
            translate(
                "Questions, pairs, candidates or a pipeline's log (JSON, JSON Lines, CSV, TSV, "
                "xlsx or Parquet, gzipped or not), or an exported analysis"
            ),
            lambda upload: _wait(Pending(upload)),
            megabytes=200,
        )
        if analysis.task is Task.READING:
            label = translate("Another system's predictions for {file}", file=file_title(analysis))
            take_upload(
                "predictions",
                literal(label),
                lambda upload: _wait(Pending(upload, predictions_for=analysis)),
                megabytes=200,
            )


def offer_rereading(analysis: Analysis, has_scores: bool) -> None:
    """For the file just added, in case its encoding or its gold column was not recognised."""
    last: Added | None = state.get(_LAST_ADDED)
    if last is None or last.analysis.id != analysis.id or _PENDING in state:
        return
    if last.guessed_encoding:
        _offer_encoding()
    if not has_scores:
        again = Pending(last.upload, task=analysis.task, choosing_columns=True)
        st.button(translate("Choose the columns"), on_click=_wait, args=[again])
