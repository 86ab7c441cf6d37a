"""Errors: the database that is one visitor's alone, and what happens when it cannot be used."""

import threading

import streamlit as st
from cachetools import LRUCache

from mrc_app.state.visitor import is_private, token
from mrc_app.widgets.display import literal
from mrc_core import InputError
from mrc_core.analysis.store.analyses import Store, visitor_file
from mrc_core.analysis.store.recovery import open_store, recover
from mrc_core.language import translate

GUEST_BYTES = 10**9
_IN_MEMORY = "unsaved-store"
_RECOVERY_NOTICE = "recovery-notice"
_stores: LRUCache[str, Store] = LRUCache(128)  # by path; a visitor's tabs share one
_opening = threading.Lock()
state = st.session_state


def _most_bytes() -> int | None:
    return None if is_private() else GUEST_BYTES


def _opened() -> Store:
    path = visitor_file(token())
    with _opening:
        if str(path) not in _stores:
            _stores[str(path)], state[_RECOVERY_NOTICE] = open_store(path, _most_bytes())
        return _stores[str(path)]


def visitor_store() -> Store:
    """If the data folder cannot be written, a store in memory, with a message that says so."""
    if _IN_MEMORY not in state:
        try:
            store = _opened()
        except InputError as error:
            state[_IN_MEMORY] = (Store(None, _most_bytes()), error)
    if _IN_MEMORY in state:
        store, cause = state[_IN_MEMORY]
        advice = translate("Until then, your work lasts only as long as this tab: export it.")
        st.warning(literal(f"{translate(cause)} {advice}"))
    if notice := state.get(_RECOVERY_NOTICE):
        st.warning(literal(translate(notice)))
        st.button(translate("Dismiss"), on_click=state.pop, args=[_RECOVERY_NOTICE, None])
    return store


def set_aside(damaged: Store) -> None:
    """For damage that shows only when a row is read. Another tab may have dealt with it."""
    path = visitor_file(token())
    with _opening:
        if _stores.get(str(path)) is damaged:
            del _stores[str(path)]
            _stores[str(path)], state[_RECOVERY_NOTICE] = recover(path, _most_bytes())
