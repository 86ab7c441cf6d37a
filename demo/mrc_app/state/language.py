"""Each visitor's language: their own choice, else the host's default, else their browser's."""

import os
from collections.abc import Callable
from typing import TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from mrc_app.state import keys, session
from mrc_core.language import LANGUAGES, current_language, speaking

Result = TypeVar("Result")

COOKIE = "mrc_language"
DEFAULT_VARIABLE = "MRC_LANGUAGE"  # set by `mrc demo --language`
TAGS = {"en": "en", "zh": "zh-CN"}  # for the document's lang attribute
_SWITCHED = "switched-language"
state = st.session_state


def language_on_arrival() -> str:
    browsers = (st.context.locale or "").partition("-")[0].lower()
    wishes = (st.context.cookies.get(COOKIE), os.environ.get(DEFAULT_VARIABLE), browsers)
    return next((wish for wish in wishes if wish in LANGUAGES), "en")


def visitors_language() -> str:
    """English in a thread that serves no visitor."""
    if get_script_run_ctx(suppress_warning=True) is None:
        return "en"
    if keys.LANGUAGE not in state:
        state[keys.LANGUAGE] = language_on_arrival()
    return str(state[keys.LANGUAGE])


def in_this_language(work: Callable[[], Result]) -> Callable[[], Result]:
    """For work that another thread does later, such as the content of a download button."""
    language = current_language()

    def spoken_work() -> Result:
        with speaking(language):
            return work()

    return spoken_work


def switch_to(language: str) -> None:
    # The browser knows a list's choice by its label, so it has to be told each choice again.
    session.restore(session.snapshot())
    state[keys.LANGUAGE] = language
    state[_SWITCHED] = True


def for_browser() -> dict[str, str | None]:
    """What browser/visitor.js needs to mark the document and to remember a choice."""
    language = current_language()
    choice = language if state.get(_SWITCHED) else None
    return {"tag": TAGS[language], "cookie": COOKIE, "choice": choice}
