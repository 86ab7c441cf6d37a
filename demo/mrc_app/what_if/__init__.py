"""What if: the choice of mode that Read, Match and Rank share, and what it acts on."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from mrc_app.state import keys
from mrc_app.state.session import keep, kept, put
from mrc_app.widgets.display import controls
from mrc_app.widgets.models import open_model
from mrc_core.language import translatable, translate
from mrc_core.tasks import Task
from mrc_core.trace import Trace

EDIT, MATTER, BREAK, CONTRAST = "edit", "matter", "break", "contrast"
MODE_TITLES = {
    EDIT: translatable("Edit the model"),
    MATTER: translatable("Did attention matter?"),
    BREAK: translatable("Break it"),
    CONTRAST: translatable("Why this, not that?"),
}
MODES = tuple(MODE_TITLES)


@dataclass(frozen=True)
class Subject:
    """A page's model and inputs, with their unedited trace.

    `others` is the passage, the second text, or the candidates, of which `chosen` was traced.
    """

    page: str
    name: str
    task: str
    question: str
    others: tuple[str, ...]
    trace: Trace[Any]
    select: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # for each call of the model
    chosen: int = 0

    @property
    def model(self) -> Any:
        return open_model(self.name, self.task, self.select)

    @property
    def key(self) -> tuple[Any, ...]:
        """What the results of trials are kept under."""
        settings = (getattr(value, "fingerprint", value) for value in self.settings.values())
        return (self.name, self.trace.weights, self.select, self.question, self.others, *settings)


def choose_mode(page: str) -> str | None:
    """Two answers can be set against each other only where there is a passage."""
    modes = MODES if page == Task.READING.page else MODES[:-1]
    key = keys.mode(page)
    if keep(key) not in modes:
        st.session_state[key] = None
    if keep(key) not in (None, EDIT):
        st.space("stretch")  # in place of the view bar, so that this list stays where it is
    return st.selectbox(
        translate("What if"),
        modes,
        index=None,
        format_func=lambda mode: translate(MODE_TITLES[mode]),
        placeholder=translate("What if…"),
        label_visibility="collapsed",
        width=225,
        **kept(key),
    )


def prose_settings(mode: str | None) -> dict[str, Any]:
    if mode == EDIT:
        return {"hint": translate("Click a word or a cell to choose it for an edit.")}
    return {"linked": False, "hint": ""} if mode else {}


def show_caveat(subject: Subject, mode: str | None) -> None:
    if mode:
        return
    with controls("caveat", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(
            translate(
                "Attention shows where a model looked, which is not by itself why it answered."
            ),
            width="content",
        )
        st.button(
            translate("Test whether it mattered"),
            type="tertiary",
            on_click=put,
            args=[keys.mode(subject.page), MATTER],
        )
