"""Bringing a tab's work back in a new session, and telling the browser what has been saved.

A reload, a long loss of connection and a restart of the server each begin a new session. It starts
from the visitor's latest values, and takes its own tab's once the browser has said which that is.
If the visitor has several tabs, the page waits for that word: a browser that had been shown another
tab's values could send them back, as if the user had typed them here.
"""

import secrets

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mrc_app.state import keys, language, saving, session
from mrc_app.state.visitor import refuses_cookies
from mrc_app.state.workspace import is_name
from mrc_app.widgets.display import component
from mrc_app.widgets.work import tab
from mrc_core.language import translate

_AWAITS_TAB = "awaits-tab"
_FINISHED_RUNS = "finished-runs"
state = st.session_state


def awaits_tab() -> bool:
    """True while the values may be another tab's. No widget may be drawn with them."""
    return bool(state.get(_AWAITS_TAB))


@st.fragment(run_every=24 * 60 * 60)
def _rerun_on_reconnecting() -> None:
    """A browser that has a timer running asks for a run as soon as it reconnects.

    Without that run, the first click after a restart would reach a session that has no widgets.
    """


def resume(page: str) -> None:
    """Bring back the visitor's work. This comes before any widget."""
    session.begin_run(page)
    disk = saving.workspace()
    if not saving.tab_name():
        state[_AWAITS_TAB] = disk.count_tabs() > 1
        values = disk.latest_tab()
        values.pop(keys.FOLLOWED_LINK, None)  # a new tab follows its link afresh
        saving.continue_from(session.snapshot() | values, secrets.token_hex(8))
    browser = component("visitor")(
        data={
            "tab": saving.tab_name(),
            "awaitsTab": awaits_tab(),
            "language": language.for_browser(),
        },
        key="visitor",
        on_tab_change=lambda: None,
        on_drafts_change=lambda: None,
    )
    _rerun_on_reconnecting()
    if is_name(name := browser.get("tab")):
        if name != saving.tab_name():
            disk.remove_tab(saving.tab_name())
            saving.continue_from(disk.tab(name) or session.snapshot(), name)
        state[_AWAITS_TAB] = False
    if isinstance(drafts := browser.get("drafts"), dict):
        for key, text in drafts.items():
            session.add_draft(key, str(text))


def confirm_saving(receipt_place: DeltaGenerator, warning_place: DeltaGenerator) -> None:
    """End a run with a receipt for browser/visitor.js, and a warning while work is not saved.

    The browser keeps what was typed until a receipt says that a later run has saved it.
    """
    state[_FINISHED_RUNS] = state.get(_FINISHED_RUNS, 0) + 1
    is_saved = not saving.is_unsaved() and not refuses_cookies()
    receipt_place.html(
        f'<span class="mrc-receipt" data-session="{tab()}" data-tab="{saving.tab_name()}" '
        f'data-run="{state[_FINISHED_RUNS]}" data-saved="{is_saved:d}"></span>'
    )
    if refuses_cookies():
        warning_place.warning(
            translate("Your work is not being saved, because this browser refuses cookies.")
        )
    elif saving.is_unsaved():
        warning_place.warning(
            translate(
                "Your work is not being saved: the server's disk is full, or its data folder "
                "cannot be written. Keep this tab open, and it is saved as soon as that is mended."
            )
        )
