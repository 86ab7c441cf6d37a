"""Errors: choosing among the files under analysis, deleting one, and bringing it back."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mrc_app.display import literal, show_error
from mrc_app.errors.choices import ANALYSIS
from mrc_app.errors.runs import stop_runs
from mrc_app.session import keep, kept, put
from mrc_app.undo import destructive_button, offer_undo, show_undo
from mrc_core import InputError
from mrc_core.analysis.store import DISCARDED_DAYS, Analysis, Store
from mrc_core.data.tasks import load_for
from mrc_core.files.paths import bundled
from mrc_core.tasks import Task

BUILT_IN = "Built-in questions (model-labelled)"
MENU = "exporting"  # the popover that holds the buttons to delete and restore
_UNDO_SCOPE = "errors"
_REFUSAL = "errors-refusal"
_ERASING = "erasing"
state = st.session_state


def _add_built_in(store: Store) -> None:
    """Once deleted it stays so, unless the page would be empty."""
    present = store.analyses()
    if not present or BUILT_IN not in [other.name for other in (*present, *store.discarded())]:
        data = load_for(Task.READING, bundled("assets") / "questions.json")
        store.add(BUILT_IN, Task.READING, data)


def choose_analysis(store: Store) -> Analysis:
    """The file on screen: the one chosen last, or else the newest."""
    _add_built_in(store)
    by_id = {analysis.id: analysis for analysis in store.analyses()}
    if keep(ANALYSIS) not in by_id:
        added = [key for key, analysis in by_id.items() if analysis.name != BUILT_IN]
        put(ANALYSIS, max(added or by_id))
    chosen = st.selectbox(
        "File", list(by_id), format_func=lambda key: by_id[key].name, width=300, **kept(ANALYSIS)
    )
    return by_id[chosen]


def _attempt(action: Callable[[], None]) -> None:
    """A callback cannot draw, so a refusal waits for `show_outcome`."""
    state[MENU] = False
    try:
        action()
    except InputError as error:
        state[_REFUSAL] = error


def _restore(store: Store, analysis: Analysis) -> None:
    if analysis.id not in [other.id for other in (*store.discarded(), *store.analyses())]:
        raise InputError(f"{analysis.name} was erased for good, so it cannot be brought back.")
    store.restore(analysis)
    put(ANALYSIS, analysis.id)


def _delete(store: Store, analysis: Analysis) -> None:
    stop_runs(analysis)
    store.discard(analysis)
    offer_undo(_UNDO_SCOPE, f"Deleted {analysis.name}.", partial(_restore, store, analysis))


def _erase(store: Store, analysis: Analysis) -> None:
    state.pop(_ERASING, None)
    if analysis in store.discarded():  # another tab may have restored it
        store.delete(analysis)


def show_outcome() -> None:
    show_undo(_UNDO_SCOPE)
    if refusal := state.pop(_REFUSAL, None):
        show_error(refusal)


def _show_discarded(store: Store, analysis: Analysis) -> None:
    name = literal(analysis.name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        destructive_button(
            f"Restore {name}",
            f"restore-{analysis.id}",
            partial(_attempt, partial(_restore, store, analysis)),
        )
        st.button(
            "Erase…",
            key=f"ask-erase-{analysis.id}",
            type="tertiary",
            on_click=state.update,
            args=[{_ERASING: analysis.id}],
        )
    if state.get(_ERASING) == analysis.id:
        destructive_button(
            f"Erase {name} for good, with no undo",
            f"erase-{analysis.id}",
            partial(_attempt, partial(_erase, store, analysis)),
        )


def show_deleting(store: Store, analysis: Analysis) -> None:
    with st.expander("Delete this analysis"):
        destructive_button(
            f"Delete {literal(analysis.name)}, with its results and notes",
            f"delete-{analysis.id}",
            partial(_attempt, partial(_delete, store, analysis)),
        )
        st.caption(f"It can be restored here for {DISCARDED_DAYS} days.")
    if discarded := store.discarded():
        with st.expander(f"Deleted analyses ({len(discarded)})"):
            for deleted in discarded:
                _show_discarded(store, deleted)
