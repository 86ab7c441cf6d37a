"""Errors: HTML that reacts in the browser, as `linked.js` describes, and the page's styles."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

_STYLES = Path(__file__).with_name("errors.css").read_text("utf-8")


@st.cache_resource(show_spinner=False)
def _component() -> Callable[..., Any]:
    script = Path(__file__).with_name("linked.js").read_text("utf-8")
    return st.components.v2.component("linked", html="<div></div>", js=script, isolate_styles=False)


def add_styles() -> None:
    st.html(f"<style>{_STYLES}</style>")


def show_linked(markup: str, key: str, on_click: Callable[[int], None] | None = None) -> None:
    """`markup` is not sanitised, so every text in it must be escaped."""

    def clicked() -> None:
        position = st.session_state[key].get("clicked")
        if on_click and isinstance(position, int):
            on_click(position)

    _component()(data=markup, key=key, on_clicked_change=clicked)
