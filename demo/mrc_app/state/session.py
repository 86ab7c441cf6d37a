"""Which values of a session are the visitor's work, and how widgets hold them.

A kept value outlives the session: `saving` stores it. It must be one that JSON can hold.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Any

import streamlit as st

from mrc_core.language import current_language

_KEPT_KEYS = "kept-keys"
_SHOWN_KEYS = "shown-keys"
_PAGE = "current-page"
_PAGE_OF_WIDGET = "widgets-pages"
_DRAFTS = "drafts"
_SUGGESTED = "--"  # joins a key and a digest in the key of a suggested value's widget
_MOST_ASIDE = 10
_NO_DEFAULT: Any = object()
state = st.session_state


def digest(*values: Any) -> str:
    """A short name for some values that, unlike `hash`, is the same in every process."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def begin_run(page: str) -> None:
    state[_PAGE] = page
    state[_SHOWN_KEYS] = set()


def keep(key: str, default: Any = _NO_DEFAULT) -> Any:
    """Mark a key as work that the page shows, and give its value."""
    state.setdefault(_KEPT_KEYS, set()).add(key)
    state.setdefault(_SHOWN_KEYS, set()).add(key)
    take_draft(key)
    if default is not _NO_DEFAULT:
        state.setdefault(key, default)
    return state.get(key)


def kept(key: str, default: Any = _NO_DEFAULT) -> dict[str, Any]:
    """The arguments for a widget whose value is kept: `st.toggle("Rollout", **kept(key))`."""
    keep(key, default)
    # On another page the same key makes another widget, which takes only a value set in this run.
    pages = state.setdefault(_PAGE_OF_WIDGET, {})
    if key in state and pages.get(key) != state.get(_PAGE):
        state[key] = state[key]
    pages[key] = state.get(_PAGE)
    return {"key": key, "persist_state": "session"}


def put(key: str, value: Any) -> None:
    """Set a kept value, also for a page that is not on screen. None removes it."""
    state.setdefault(_KEPT_KEYS, set()).add(key)
    if value is None:
        state.pop(key, None)
    else:
        state[key] = value


def suggested(key: str, suggestion: Any) -> dict[str, Any]:
    """The arguments for a widget that follows a changing suggestion until the user changes it.

    `key` holds only the user's choice. Each suggestion has a widget of its own: a browser that is
    one run behind would otherwise send the old suggestion back, as if the user had chosen it.
    So has each language, since a browser knows a list's choice by its label.
    """
    widget_key = f"{key}{_SUGGESTED}{digest(suggestion, current_language())}"
    if keep(key) == suggestion:
        del state[key]
    value = state.get(key, suggestion)
    if state.get(widget_key) != value:
        state[widget_key] = value
    return {
        "key": widget_key,
        "on_change": lambda: put(key, state[widget_key]),
        "persist_state": "session",  # sends the value again until the browser has shown it
    }


def _ties(key: str) -> str:
    return f"{key}-ties"


def tie(key: str, *inputs: Any) -> None:
    """Make a value belong to some inputs: it is set aside when they go, and returns with them."""
    about, ties = digest(*inputs), state.get(_ties(key), {})
    keep(key)
    if ties.get("about") == about:
        return
    if ties.get("about"):
        untie(key)
    aside = dict(state.get(_ties(key), {}).get("aside", {}))
    if key not in state and about in aside:
        state[key] = aside.pop(about)
    put(_ties(key), {"about": about, "aside": aside})


def untie(key: str) -> None:
    """Remove a value. One that belongs to some inputs is set aside for them."""
    ties = state.get(_ties(key), {})
    if ties.get("about"):
        aside = dict(ties["aside"])
        if key in state:
            aside[ties["about"]] = state[key]
        put(_ties(key), {"about": None, "aside": dict(list(aside.items())[-_MOST_ASIDE:])})
    state.pop(key, None)


def add_draft(widget_key: str, text: str) -> None:
    """Hold typing that never left its box, until the page that has the box asks for it."""
    key = widget_key.partition(_SUGGESTED)[0]
    put(_DRAFTS, {**state.get(_DRAFTS, {}), key: text})


def take_draft(key: str) -> None:
    if key in state.get(_DRAFTS, {}):
        put(key, state[_DRAFTS][key])
        del state[_DRAFTS][key]


def shown_keys() -> set[str]:
    """The kept keys that this run has drawn."""
    return set(state.get(_SHOWN_KEYS, ()))


def snapshot() -> dict[str, Any]:
    return {key: deepcopy(state[key]) for key in sorted(state.get(_KEPT_KEYS, ())) if key in state}


def snapshot_without(keys: Collection[str]) -> dict[str, Any]:
    left_out = {*keys, *map(_ties, keys)}
    return {key: value for key, value in snapshot().items() if key not in left_out}


def restore(values: Mapping[str, Any]) -> None:
    """Replace all kept values."""
    for key in state.get(_KEPT_KEYS, set()) - values.keys():
        state.pop(key, None)
    state[_KEPT_KEYS] = set(values)
    state.update(deepcopy(dict(values)))
