"""Errors: taking a data file, predictions or an exported analysis, and naming the columns."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from html import escape

import streamlit as st

from mrc_app.errors.choices import ANALYSIS
from mrc_app.errors.files import file_title
from mrc_app.errors.systems import put_first
from mrc_app.widgets.display import Stopped, controls, literal, show_error
from mrc_app.widgets.uploads import take_upload
from mrc_app.widgets.work import computed, parsing
from mrc_core import InputError
from mrc_core.analysis.runs import add_file, add_predictions
from mrc_core.analysis.store.analyses import Analysis, Store, System
from mrc_core.analysis.store.archive import import_analysis, is_archive
from mrc_core.data.formats.tables import open_table
from mrc_core.data.headers import Taken, UnclearColumns
from mrc_core.data.records import sample_of
from mrc_core.data.tasks import LAYOUTS, likeliest_task, load_any, load_for
from mrc_core.figures.draw.theme import shortened
from mrc_core.files import Upload
from mrc_core.language import translatable, translate
from mrc_core.notices import code_of
from mrc_core.tasks import Task

_MOST_COLUMNS = 200
#: The roles that the page names and asks about.
_ROLES = {
    "question": translatable("Question"),
    "context": translatable("Passage"),
    "answer": translatable("Gold"),
    "response": translatable("The response"),
    "prediction": translatable("Prediction"),
    "text_a": translatable("First"),
    "text_b": translatable("Second"),
    "candidate": translatable("Candidate"),
    "label": translatable("Label"),
    "answer_start": translatable("The gold's offset"),
    "id": translatable("Id"),
    "question_id": translatable("Id"),
}
_UNSAID = ("answer_start", "id", "question_id")  # left out of the line above the scores
_PENDING, _LAST_ADDED, _POPOVER = "pending", "last-added", "adding"
state = st.session_state


@dataclass(frozen=True)
class Pending:
    """A file that waits to be read, or to have its columns chosen.

    Attributes:
        beside: The analysis on screen, which predictions are for and which a rereading replaces.
        columns: The user's choice of a column for each role.
        is_asking: True if the user wants to change these `columns` before the file is read.
        unclear: The question that the page is asking.
    """

    upload: Upload
    beside: Analysis
    is_predictions: bool = False
    task: Task | None = None
    columns: dict[str, str] = field(default_factory=dict)
    is_asking: bool = False
    unclear: UnclearColumns | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


def _wait(pending: Pending) -> None:
    state[_PENDING] = pending
    state[_POPOVER] = False


def _column_box(role: str, unclear: UnclearColumns, key: str, guess: str | None) -> str:
    """A role that is in doubt starts empty, with its likely columns at the top of the list."""
    names = list(dict.fromkeys([*unclear.choices.get(role, ()), *unclear.header]))[:_MOST_COLUMNS]
    first = None if role in unclear.choices else unclear.taken.get(role, guess)
    if first in names:
        state.setdefault(key, first)
    chosen = st.selectbox(
        translate(_ROLES[role]),
        names,
        index=None,
        format_func=lambda name: f"{name}: {shortened(unclear.samples.get(name, ''), 40)}",
        key=key,
        placeholder=translate("Choose") if role in unclear.choices else translate("None"),
        width=260,
    )
    return chosen or ""


def _ask_for_columns(pending: Pending, unclear: UnclearColumns) -> None:
    with controls("columns", border=True):
        question = translate("Which column is which?")
        st.markdown(f"**{question}** {literal(translate(unclear))}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            task, columns = Task.READING, {}
            if pending.is_predictions:
                columns["prediction"] = _column_box("prediction", unclear, pending.id, None)
            else:
                tasks = [Task.of(task) for task in LAYOUTS]
                named = {*unclear.choices, *unclear.taken}
                fitting = [task for task in tasks if named and named <= set(LAYOUTS[task].names)]
                likeliest = pending.task or next(iter(fitting), likeliest_task(unclear.header))
                task = st.selectbox(
                    translate("The file holds"),
                    tasks,
                    tasks.index(likeliest),
                    format_func=lambda task: translate(task.data_title),
                    key=f"task-{pending.id}",
                    width=260,
                )
                for role in (role for role in _ROLES if role in LAYOUTS[task].names):
                    guess = None if task is likeliest else LAYOUTS[task].guess(role, unclear.header)
                    columns[role] = _column_box(role, unclear, f"{pending.id}-{task}-{role}", guess)
        chosen = {role: name for role, name in columns.items() if name}
        is_complete = bool(chosen) and (pending.is_predictions or not LAYOUTS[task].missing(chosen))
        with st.container(horizontal=True):
            st.button(
                translate("Use these columns"),
                type="primary",
                disabled=not is_complete,
                on_click=_wait,
                args=[
                    Pending(pending.upload, pending.beside, pending.is_predictions, task, columns)
                ],
            )
            st.button(translate("Cancel"), "leave-file", on_click=state.pop, args=[_PENDING, None])


def _has_work(store: Store, analysis: Analysis) -> bool:
    marks = (store.notes(analysis), store.corrections(analysis), store.slices(analysis))
    return any(marks) or len(store.source_names(analysis)) > 1


def _add_data(store: Store, pending: Pending) -> Analysis:
    """The file on screen, read in another way, takes its place unless the user has worked on it."""
    upload, old = pending.upload, pending.beside
    if is_archive(upload.data):
        return import_analysis(store, upload)
    if pending.task is None:
        task, data = load_any(upload)
    else:
        task, data = pending.task, load_for(pending.task, upload, pending.columns)
    analysis = add_file(store, upload.name, task, data)
    store.save_source(analysis, upload)
    earlier = store.source(old)
    is_reread = old.id < analysis.id and earlier and earlier.data == upload.data
    if is_reread and not _has_work(store, old):
        store.supersede(old, analysis)
    return analysis


def _added(store: Store, pending: Pending) -> Analysis | System:
    if pending.is_asking:
        sample = sample_of(open_table(pending.upload), LAYOUTS[pending.task or Task.READING])
        raise UnclearColumns("", sample, taken=pending.columns)
    if not pending.is_predictions:
        return _add_data(store, pending)
    column = pending.columns.get("prediction")
    system = add_predictions(store, pending.beside, pending.upload, column)
    store.save_source(pending.beside, pending.upload, system.name)
    return system


def _offer_encoding(reason: str) -> None:
    """The list of encodings is under the file picker."""
    label = translate("Choose the encoding")
    st.button(label, f"encoding-{reason}", on_click=state.update, args=[{_POPOVER: True}])


def add_pending(store: Store) -> None:
    """Read the file that was just dropped, in the queue, and make it the one on screen."""
    pending: Pending | None = state.get(_PENDING)
    if pending is None:
        return
    if pending.unclear:
        _ask_for_columns(pending, pending.unclear)
        return
    try:
        doing = translatable("Reading the file")
        added = computed(("add", pending.id), lambda: _added(store, pending), parsing, doing)
    except Stopped as stopped:
        show_error(stopped)
        return
    except UnclearColumns as error:
        state[_PENDING] = replace(pending, unclear=error)
        _ask_for_columns(pending, error)
        return
    except InputError as error:
        show_error(error)
        if isinstance(error.__cause__, UnicodeDecodeError):
            _offer_encoding("refused")
    else:
        if isinstance(added, System):
            put_first(pending.beside, added)
        else:
            ANALYSIS.put(added.id)
            state[_LAST_ADDED] = added.id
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
            lambda upload: _wait(Pending(upload, analysis)),
            megabytes=200,
        )
        if analysis.task is Task.READING:
            label = translate("Another system's predictions for {file}", file=file_title(analysis))
            take_upload(
                "predictions",
                literal(label),
                lambda upload: _wait(Pending(upload, analysis, is_predictions=True)),
                megabytes=200,
            )


def _columns_html(columns: Mapping[str, Taken]) -> str:
    parts = [
        f"<span><b>{translate(title)}</b> <code>{escape(shortened(taken.name, 40))}</code> "
        f"<i>{escape(shortened(taken.first, 28))}</i></span> "
        for role, title in _ROLES.items()
        if role not in _UNSAID and (taken := columns.get(role))
    ]
    return f'<div class="mrc-columns">{"".join(parts)}</div>'


def _ask_again(store: Store, analysis: Analysis, file: str) -> None:
    """Reopen the question of the columns: the data file's, or those of a predictions `file`."""
    if upload := store.source(analysis, file):
        columns = {role: taken.name for role, taken in store.columns(analysis, file).items()}
        _wait(Pending(upload, analysis, bool(file), analysis.task, columns, is_asking=True))


def show_columns(store: Store, analysis: Analysis, system: System) -> None:
    """One line that says which column was taken as what, with its first value."""
    columns = store.columns(analysis)
    labels = {"": translate("Change the columns")}
    if system.predictions and (of_predictions := store.columns(analysis, system.name)):
        columns.pop("response", None)
        columns |= of_predictions
        labels[system.name] = translate("Change the predictions' column")
    if not columns:
        return
    with controls("columns-line", horizontal=True, vertical_alignment="center", gap="xxsmall"):
        st.html(_columns_html(columns), width="content")
        for file in sorted(labels.keys() & store.source_names(analysis)):
            st.button(
                labels[file], type="tertiary", on_click=_ask_again, args=[store, analysis, file]
            )
        is_guessed = "encoding-guessed" in map(code_of, store.notices(analysis))
        if is_guessed and state.get(_LAST_ADDED) == analysis.id:
            _offer_encoding("guessed")
