"""Carrying a tab's kept values from one session to the next.

A reload, a long loss of connection and a restart of the server each begin a new session. It starts
from the visitor's latest values, and takes its own tab's once the browser has said which that is.
If the visitor has several tabs, the page waits for that word: a browser that had been shown another
tab's values could send them back, as if the user had typed them here.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from mrc_app.shell import language
from mrc_app.state import keys, session
from mrc_app.state.visitor import COOKIE, adopt_token, refuses_cookies, token
from mrc_app.state.workspace import Workspace, is_name
from mrc_app.widgets.display import component, literal
from mrc_core import InputError
from mrc_core.language import Message, translate

LONGEST_TEXT = 5_000_000  # characters; no page takes a longer one
_TAB = "kept-tab"
_AWAITS_TAB = "awaits-tab"
_SAVED = "kept-values"
_WARNED = "cannot-keep"
state = st.session_state


def workspace() -> Workspace:
    return Workspace(token())


def tab_name() -> str:
    return str(state.get(_TAB, ""))


def awaits_tab() -> bool:
    """True while the values may be another tab's. No widget may be drawn with them."""
    return bool(state.get(_AWAITS_TAB))


def is_unsaved() -> bool:
    """True once something could not be kept."""
    return _WARNED in state


def _warn(cause: str) -> None:
    if not is_unsaved():
        state[_WARNED] = True
        warning = translate("Your texts will not survive a reload. {cause}", cause=cause)
        st.toast(literal(warning), duration="long")


@contextmanager
def writing() -> Iterator[Workspace]:
    """If the workspace cannot be written, the visitor is told once and the page goes on."""
    try:
        yield workspace()
    except InputError:
        _warn(Message("The server cannot write to its data folder."))


@st.fragment(run_every=24 * 60 * 60)
def _rerun_on_reconnecting() -> None:
    """A browser that has a timer running asks for a run as soon as it reconnects.

    Without that run, the first click after a restart would reach a session that has no widgets.
    """


def _continue_from(values: dict[str, object], tab: str) -> None:
    session.restore(values)
    state[_SAVED] = values
    state[_TAB] = tab  # last, so that a run that is interrupted here starts over


def resume(page: str) -> None:
    """Bring back the visitor's work. This comes before any widget."""
    session.begin_run(page)
    if _TAB not in state:
        state[_AWAITS_TAB] = workspace().count_tabs() > 1
        values = workspace().latest_tab()
        values.pop(keys.FOLLOWED_LINK, None)  # a new tab follows its link afresh
        _continue_from(session.snapshot() | values, secrets.token_hex(8))
    browser = component("visitor")(
        data={
            "cookie": COOKIE,
            "token": token(),
            "tab": tab_name(),
            "awaitsTab": awaits_tab(),
            "language": language.for_browser(),
        },
        key="visitor",
        on_token_change=lambda: None,
        on_tab_change=lambda: None,
        on_draft_change=lambda: None,
    )
    _rerun_on_reconnecting()
    if browser.get("token"):
        adopt_token(browser["token"])
    if refuses_cookies():
        _warn(Message("This browser refuses cookies."))
    tab = browser.get("tab")
    if is_name(tab) and tab != tab_name():
        workspace().remove_tab(tab_name())
        _continue_from(workspace().tab(tab) or session.snapshot(), tab)
    if is_name(tab):
        state[_AWAITS_TAB] = False
    match browser.get("draft"):
        case {"key": str(key), "text": str(text)}:
            session.add_draft(key, text)


def save() -> None:
    values = {
        key: value
        for key, value in session.snapshot().items()
        if not isinstance(value, str) or len(value) <= LONGEST_TEXT
    }
    if values != state.get(_SAVED):
        with writing() as disk:
            disk.save_tab(tab_name(), values)
            state[_SAVED] = values
