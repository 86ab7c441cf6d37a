"""Errors: choosing among the files under analysis, deleting one, and bringing it back."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mrc_app.errors.built_in import add_built_in, file_title, is_built_in, is_spoken
from mrc_app.errors.choices import ANALYSIS
from mrc_app.errors.runs import stop_runs
from mrc_app.state.session import keep, kept, put
from mrc_app.widgets.display import literal, show_error
from mrc_app.widgets.undo import destructive_button, offer_undo, show_undo
from mrc_core import InputError
from mrc_core.analysis.store.analyses import DISCARDED_DAYS, Analysis, Store
from mrc_core.language import Message, translate

MENU = "exporting"  # the popover that holds the buttons to delete and restore
_UNDO_SCOPE = "errors"
_REFUSAL = "errors-refusal"
_ERASING = "erasing"
state = st.session_state


def choose_analysis(store: Store) -> Analysis:
    """The file on screen: the one chosen last, or else the newest."""
    just_added = add_built_in(store)
    by_id = {analysis.id: analysis for analysis in store.analyses()}
    last = by_id.get(keep(ANALYSIS))
    if last is None or (just_added and is_built_in(last)):
        users = [key for key, analysis in by_id.items() if not is_built_in(analysis)]
        spoken = [key for key, analysis in by_id.items() if is_spoken(analysis)]
        put(ANALYSIS, max(users if users and last is None else spoken or by_id))
    titles = {key: file_title(analysis) for key, analysis in by_id.items()}
    chosen = st.selectbox(
        translate("File"), list(by_id), format_func=titles.__getitem__, width=300, **kept(ANALYSIS)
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
        raise InputError(
            "{file} was erased for good, so it cannot be brought back.", file=analysis.name
        )
    store.restore(analysis)
    put(ANALYSIS, analysis.id)


def _delete(store: Store, analysis: Analysis) -> None:
    stop_runs(analysis)
    store.discard(analysis)
    message = Message("Deleted {file}.", file=file_title(analysis))
    offer_undo(_UNDO_SCOPE, message, partial(_restore, store, analysis))


def _erase(store: Store, analysis: Analysis) -> None:
    state.pop(_ERASING, None)
    if analysis in store.discarded():  # another tab may have restored it
        store.delete(analysis)


def show_outcome() -> None:
    show_undo(_UNDO_SCOPE)
    if refusal := state.pop(_REFUSAL, None):
        show_error(refusal)


def _show_discarded(store: Store, analysis: Analysis) -> None:
    name = literal(file_title(analysis))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        destructive_button(
            translate("Restore {file}", file=name),
            f"restore-{analysis.id}",
            partial(_attempt, partial(_restore, store, analysis)),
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
            partial(_attempt, partial(_erase, store, analysis)),
        )


def show_deleting(store: Store, analysis: Analysis) -> None:
    with st.expander(translate("Delete this analysis")):
        destructive_button(
            translate(
                "Delete {file}, with its results and notes", file=literal(file_title(analysis))
            ),
            f"delete-{analysis.id}",
            partial(_attempt, partial(_delete, store, analysis)),
        )
        st.caption(translate("It can be restored here for {days} days.", days=DISCARDED_DAYS))
    if discarded := store.discarded():
        with st.expander(translate("Deleted analyses ({count})", count=len(discarded))):
            for deleted in discarded:
                _show_discarded(store, deleted)
