"""Buttons that remove something: one click at a time, and a way back."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mrc_app.widgets.display import literal, show_error
from mrc_core import InputError
from mrc_core.language import translate

_MOST_STEPS = 20
state = st.session_state


def destructive_button(label: str, key: str, on_click: Callable[[], None], **look: Any) -> None:
    """`label` and `key` name the object. browser/page.js drops the second of a double click."""
    st.button(label, key=f"once-{key}", on_click=on_click, **look)


def offer_undo(scope: str, message: str, restore: Callable[[], None]) -> None:
    """Say what was done, at `show_undo(scope)`. Undo takes back the latest action first."""
    steps = [*state.get(f"undo-{scope}", []), (message, restore)]
    state[f"undo-{scope}"] = steps[-_MOST_STEPS:]


def show_undo(scope: str) -> None:
    steps = state.get(f"undo-{scope}")
    if not steps:
        return
    message, restore = steps[-1]

    def undo() -> None:
        try:
            restore()
        except InputError as error:
            state[f"undo-{scope}-failure"] = error
        else:
            state[f"undo-{scope}"] = steps[:-1]

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(literal(translate(message)), width="content")
        destructive_button(translate("Undo"), f"undo-{scope}-{len(steps)}", undo)
    if error := state.pop(f"undo-{scope}-failure", None):
        show_error(error)
