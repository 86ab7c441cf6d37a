"""Writing a tab's work to the visitor's workspace, and trying again when the disk refuses."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from mrc_app.state import session
from mrc_app.state.visitor import token
from mrc_app.state.workspace import Values, Workspace
from mrc_core import InputError

LONGEST_TEXT = 5_000_000  # characters; no page takes a longer one
Write = Callable[[Workspace], object]
_TAB = "kept-tab"
_SAVED = "kept-values"
_UNWRITTEN = "unwritten"
state = st.session_state


def workspace() -> Workspace:
    return Workspace(token())


def tab_name() -> str:
    """The name under which this tab's values are saved. It is empty before `continue_from`."""
    return str(state.get(_TAB, ""))


def continue_from(values: Values, tab: str) -> None:
    """Make this session the tab with this name and these saved values."""
    session.restore(values)
    state[_SAVED] = values
    state[_TAB] = tab  # last, so that a run that is interrupted here starts over


def is_unsaved() -> bool:
    """True while something that the visitor brought is not on disk."""
    return bool(state.get(_UNWRITTEN))


def write(what: str, action: Write) -> None:
    """Write to the workspace. If that fails the page goes on, and each `save` tries it again.

    `what` names the thing that is written. A later write of it replaces one that still waits.
    """
    unwritten: dict[str, Write] = state.setdefault(_UNWRITTEN, {})
    unwritten[what] = action
    with suppress(InputError):
        action(workspace())
        del unwritten[what]


def save() -> None:
    """Write the tab's values if they have changed, and whatever could not be written before."""
    for what, action in list(state.get(_UNWRITTEN, {}).items()):
        write(what, action)
    values = {
        key: value
        for key, value in session.snapshot().items()
        if not isinstance(value, str) or len(value) <= LONGEST_TEXT
    }
    if values != state.get(_SAVED):
        write("tab", lambda disk: disk.save_tab(tab_name(), values))
        state[_SAVED] = values
