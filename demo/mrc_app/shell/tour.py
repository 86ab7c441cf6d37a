"""The first screen's one line on what this is, and a short tour that sets the page at each stop."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from mrc_app.state import history, keys, session, settings
from mrc_app.state.examples import examples
from mrc_app.state.settings import Setting
from mrc_app.widgets.display import controls
from mrc_core.language import current_language, translatable, translate
from mrc_core.tasks import Task

_PAGE = Task.READING.page
_TEXTS = history.TEXTS[Task.READING]
_PLAIN = {"en": "singapore", "zh": "pandas"}
# Both are saved, so that a reload in the middle of the tour still ends where the visitor began.
_PLACE = Setting("tour-place", range(10))
_BEFORE = Setting("before-the-tour", dict)


@dataclass(frozen=True)
class Stop:
    """What a stop says, its example in each language, and the settings that are not the default."""

    text: str
    example: dict[str, str]
    values: dict[str, Any] = field(default_factory=dict)


STOPS = (
    Stop(
        translatable(
            "A trained model has marked its answer. The picture is that very run: each passage "
            "word goes through every stage. Choose a word to follow it, or press Play."
        ),
        _PLAIN,
    ),
    Stop(
        translatable(
            "A stage's title opens its full figure. This one shows which question words each "
            "passage word looks at."
        ),
        _PLAIN,
        {settings.VIEW[_PAGE].key: "c2q"},
    ),
    Stop(
        translatable(
            "Models can be fooled. This one answers from a sentence that only looks like the "
            "question. The list of examples has more to see."
        ),
        {"en": "distractor", "zh": "distractor-zh"},
    ),
    Stop(
        translatable(
            "*What if…* lets you interfere. Here words are removed, to test whether attention "
            "mattered. Now type a text of your own, or open *Learn*."
        ),
        _PLAIN,
        {settings.MODE[_PAGE].key: "matter"},
    ),
)


def _setting_keys() -> set[str]:
    """Everything that shapes the page, apart from its two texts."""
    shaping = {*settings.of_page(_PAGE), settings.SOURCE.key, keys.edits(_PAGE)}
    return shaping - set(_TEXTS.keys)


def _set_page(values: dict[str, Any]) -> None:
    """A setting that `values` does not have returns to its default."""
    for key in _setting_keys():
        session.untie(key)
        session.put(key, values.get(key))


def _go_to(place: int) -> None:
    if _BEFORE.value is None:
        kept = {key: value for key, value in session.snapshot().items() if key in _setting_keys()}
        _BEFORE.put(kept | _TEXTS.current())
    stop = STOPS[place]
    history.fill(_TEXTS, examples(Task.READING)[stop.example[current_language()]], remember=False)
    _set_page(stop.values)
    _PLACE.put(place)


def _end() -> None:
    """Put back the page's settings, and its texts unless the visitor has typed new ones."""
    before = _BEFORE.value or {}
    if _TEXTS.is_example(_TEXTS.current()):
        history.fill(_TEXTS, before, remember=False)
    else:  # the new texts stay in view, in place of any documents
        before.pop(settings.SOURCE.key, None)
    _set_page(before)
    _BEFORE.put(None)
    _PLACE.put(None)


def _show_stop(place: int) -> None:
    with controls("tour", horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown(f"**{place + 1}/{len(STOPS)}** &nbsp; {translate(STOPS[place].text)}")
        if place + 1 < len(STOPS):
            label = translate("Go on")
            st.button(label, "tour-on", on_click=_go_to, args=[place + 1], type="primary")
        st.button(translate("End the tour"), "tour-end", on_click=_end)


def show_introduction() -> None:
    """One line and the button that starts the tour, or else the tour's present stop."""
    if _PLACE.value is not None:
        _show_stop(_PLACE.value)
        return
    with controls("introduction", horizontal=True, vertical_alignment="center", gap="small"):
        st.caption(translate("See how a model finds its answer."), width="content")
        st.button(translate("Take the tour"), "tour", on_click=_go_to, args=[0], type="tertiary")
