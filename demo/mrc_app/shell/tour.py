"""The first screen's one line on what this is, and a short tour that sets the page at each stop."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from mrc_app.state import history, keys
from mrc_app.state.examples import examples
from mrc_app.what_if import MATTER
from mrc_app.widgets.display import controls
from mrc_app.widgets.inputs import carry
from mrc_app.widgets.models import BY_SCRIPT
from mrc_core.language import current_language, translatable, translate
from mrc_core.tasks import Task

_PLACE, _BEFORE = "tour-place", "before-the-tour"
_PAGE = Task.READING.page
_TEXTS = history.TEXTS[Task.READING]
_PLAIN = {"en": "Singapore", "zh": "Chinese: pandas (where)"}
state = st.session_state


@dataclass(frozen=True)
class Stop:
    """`example` names one for each language."""

    text: str
    example: dict[str, str]
    view: str = "Similarity"
    mode: str | None = None


STOPS = (
    Stop(
        translatable(
            "A trained model has read the passage and marked its answer. The figure is from that "
            "very run: how well each passage word goes with each question word."
        ),
        _PLAIN,
    ),
    Stop(
        translatable(
            "Point at a word of the passage, or tap it. The question is tinted where that word "
            "looks. Each button above the figure opens another part of the model."
        ),
        _PLAIN,
        "C2Q attention",
    ),
    Stop(
        translatable(
            "Models can be fooled. This one answers from a sentence that only looks like the "
            "question. The list of examples has more to see."
        ),
        {"en": "Hard: a distractor", "zh": "Hard: Chinese, a distractor"},
        "Start and end",
    ),
    Stop(
        translatable(
            "*What if…* lets you interfere. Here words are removed, to test whether attention "
            "mattered. Now type a text of your own, or open *Learn*."
        ),
        _PLAIN,
        mode=MATTER,
    ),
)


def _settings(stop: Stop) -> dict[str, Any]:
    return {
        keys.READER: BY_SCRIPT,
        keys.MINIMAL: False,
        keys.SOURCE: None,
        keys.view(_PAGE): stop.view,
        keys.mode(_PAGE): stop.mode,
    }


def _go_to(place: int) -> None:
    stop = STOPS[place]
    if _BEFORE not in state:
        state[_BEFORE] = {key: state.get(key) for key in _settings(stop)} | _TEXTS.current()
    example = examples(Task.READING)[stop.example[current_language()]]
    carry(Task.READING, {key: example[key] for key in _TEXTS.keys} | _settings(stop))
    state[_PLACE] = place


def _end() -> None:
    """Put back what was on the page, unless the visitor has typed something meanwhile."""
    before = state.pop(_BEFORE, None)
    state.pop(_PLACE, None)
    if before and _TEXTS.is_example(_TEXTS.current()):
        carry(Task.READING, before)


def _show_stop(place: int) -> None:
    with controls("tour", horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown(f"**{place + 1}/{len(STOPS)}** &nbsp; {translate(STOPS[place].text)}")
        if place + 1 < len(STOPS):
            label = translate("Go on")
            st.button(label, "tour-on", on_click=_go_to, args=[place + 1], type="primary")
        st.button(translate("End the tour"), "tour-end", on_click=_end)


def show_introduction() -> None:
    if _PLACE in state:
        _show_stop(state[_PLACE])
        return
    with controls("introduction", horizontal=True, vertical_alignment="center", gap="small"):
        line = translate(
            "See how a trained model finds an answer. Point at a word, or type your own text."
        )
        st.caption(line, width="content")
        st.button(translate("One-minute tour"), "tour", on_click=_go_to, args=[0], type="tertiary")
        st.page_link("views/learn.py", label=translate("Lessons, step by step"))
