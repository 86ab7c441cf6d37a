"""Errors: choosing among the files under analysis, deleting one, and bringing it back."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mrc_app.errors.choices import ANALYSIS, HIDDEN_LABEL
from mrc_app.errors.runs import stop_runs
from mrc_app.widgets.display import literal, show_error
from mrc_app.widgets.undo import destructive_button, offer_undo, show_undo
from mrc_core import InputError
from mrc_core.analysis.store.analyses import DISCARDED_DAYS, Analysis, Store
from mrc_core.data.tasks import load_for
from mrc_core.files.paths import bundled
from mrc_core.language import Message, current_language, translatable, translate
from mrc_core.tasks import Task

OPTIONS = "errors-options"  # the popover that holds the buttons to delete and restore
UNDO_SCOPE = "errors"
#: The questions that the page opens on, for each language: the analysis's name, and its file.
_BUILT_IN = {
    "en": (translatable("Built-in questions (model-labelled)"), "questions.json"),
    "zh": (translatable("Built-in Chinese questions (model-labelled)"), "questions-zh.json"),
}
_REFUSAL = "errors-refusal"
_ERASING = "erasing"
state = st.session_state


def is_built_in(analysis: Analysis) -> bool:
    return any(analysis.name == name for name, _ in _BUILT_IN.values())


def file_title(analysis: Analysis) -> str:
    return translate(analysis.name) if is_built_in(analysis) else analysis.name


def _add_built_in(store: Store) -> Analysis | None:
    """Add the English questions and those of the visitor's language. Gives the last one added.

    A file that was deleted stays so, unless the page would be empty.
    """
    present = store.analyses()
    known = [analysis.name for analysis in (*present, *store.discarded())] if present else []
    added = None
    for language in dict.fromkeys(("en", current_language())):
        name, file = _BUILT_IN[language]
        if name not in known:
            added = store.add(name, Task.READING, load_for(Task.READING, bundled("assets") / file))
    return added


def choose_analysis(store: Store) -> Analysis:
    """The file on screen: the one chosen last, or the user's newest, or the built-in questions."""
    added = _add_built_in(store)
    by_id = {analysis.id: analysis for analysis in store.analyses()}
    last = by_id.get(ANALYSIS.value)
    if last is None:
        spoken, _ = _BUILT_IN[current_language()]
        users = [key for key, analysis in by_id.items() if not is_built_in(analysis)]
        built_in = [key for key, analysis in by_id.items() if analysis.name == spoken]
        ANALYSIS.put(max(users or built_in or by_id))
    elif added and is_built_in(last):
        ANALYSIS.put(added.id)
    titles = {key: file_title(analysis) for key, analysis in by_id.items()}
    chosen = st.selectbox(
        translate("File"),
        list(by_id),
        format_func=titles.__getitem__,
        width=300,
        **HIDDEN_LABEL,
        **ANALYSIS.widget(),
    )
    return by_id[chosen]


def attempt(action: Callable[[], None]) -> None:
    """Save something from a callback. That cannot draw, so a refusal waits for `show_outcome`."""
    state[OPTIONS] = False
    try:
        action()
    except InputError as error:
        state[_REFUSAL] = error


def _restore(store: Store, analysis: Analysis) -> None:
    if analysis.id not in [other.id for other in (*store.discarded(), *store.analyses())]:
        raise InputError(
            "{file} was erased for good, so it cannot be brought back.", file=analysis.name
        )
    store.restore(analysis)
    ANALYSIS.put(analysis.id)


def _delete(store: Store, analysis: Analysis) -> None:
    stop_runs(analysis)
    store.discard(analysis)
    message = Message("Deleted {file}.", file=file_title(analysis))
    offer_undo(UNDO_SCOPE, message, partial(_restore, store, analysis))


def _erase(store: Store, analysis: Analysis) -> None:
    state.pop(_ERASING, None)
    if analysis in store.discarded():  # another tab may have restored it
        store.delete(analysis)


def show_outcome() -> None:
    show_undo(UNDO_SCOPE)
    if refusal := state.pop(_REFUSAL, None):
        show_error(refusal)


def _show_discarded(store: Store, analysis: Analysis) -> None:
    name = literal(file_title(analysis))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        destructive_button(
            translate("Restore {file}", file=name),
            f"restore-{analysis.id}",
            partial(attempt, partial(_restore, store, analysis)),
        )
        st.button(
            translate("Erase…"),
            key=f"ask-erase-{analysis.id}",
            type="tertiary",
            on_click=state.update,
            args=[{_ERASING: analysis.id}],
        )
    if state.get(_ERASING) == analysis.id:
        destructive_button(
            translate("Erase {file} for good, with no undo", file=name),
            f"erase-{analysis.id}",
            partial(attempt, partial(_erase, store, analysis)),
        )


def show_deleting(store: Store, analysis: Analysis) -> None:
    with st.expander(translate("Delete this analysis")):
        destructive_button(
            translate(
                "Delete {file}, with its results and notes", file=literal(file_title(analysis))
            ),
            f"delete-{analysis.id}",
            partial(attempt, partial(_delete, store, analysis)),
        )
        st.caption(translate("It can be restored here for {days} days.", days=DISCARDED_DAYS))
    if discarded := store.discarded():
        with st.expander(translate("Deleted analyses ({count})", count=len(discarded))):
            for deleted in discarded:
                _show_discarded(store, deleted)
