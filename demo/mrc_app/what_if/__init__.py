"""What if: the modes that Read, Match and Rank share, and the subject that they act on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from mrc_app.state import settings
from mrc_app.widgets.display import literal
from mrc_app.widgets.models import cache_key, model_title, open_model, traced
from mrc_core.language import translatable, translate
from mrc_core.predictors.protocols import Ability, Model
from mrc_core.tasks import Task
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edit, for_line

EDIT, MATTER, BREAK, CONTRAST = "edit", "matter", "break", "contrast"
MODE_TITLES = {
    EDIT: translatable("Edit the model"),
    MATTER: translatable("Did attention matter?"),
    BREAK: translatable("Break it"),
    CONTRAST: translatable("Why this, not that?"),
}


@dataclass(frozen=True)
class Subject:
    """A page's model and inputs, with their unedited trace.

    Attributes:
        name: The model's name.
        others: The passage, the second text, or the candidates.
        select: The rule that selects sentences for a reader, as `mrc_core.load` takes it.
        settings: The keyword arguments for each call of the model.
        chosen: The index in `others` of the text that was traced.
    """

    name: str
    task: Task
    question: str
    others: tuple[str, ...]
    trace: Trace[Any]
    select: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    chosen: int = 0

    @property
    def page(self) -> str:
        return self.task.page

    @property
    def model(self) -> Model:
        return open_model(self.name, self.task, self.select)

    @property
    def key(self) -> tuple[Any, ...]:
        """What the results of trials are kept under."""
        inputs = (self.select, self.question, self.others, *self.settings.values())
        return (self.name, self.trace.weights, *map(cache_key, inputs))

    def traced_with(self, edits: Sequence[Edit]) -> Trace[Any]:
        """The same pass again, with edits."""
        text = self.others[self.chosen]
        if self.task == Task.RANKING:
            edits = for_line(edits, self.chosen + 1, text)
        options = {"select": self.select, "edits": tuple(edits), **self.settings}
        return traced(self.name, self.task, self.question, text, **options)


def choose_mode(task: Task) -> str | None:
    """The list of modes. Two answers can be set against each other only in a passage."""
    modes = [mode for mode in MODE_TITLES if mode != CONTRAST or task.has_passage]
    setting = settings.MODE[task.page]
    if setting.value not in modes:
        setting.put(None)
    return st.selectbox(
        translate("What if"),
        modes,
        index=None,
        format_func=lambda mode: translate(MODE_TITLES[mode]),
        placeholder=translate("What if…"),
        label_visibility="collapsed",
        **setting.widget(),
    )


def show_way_out(page: str) -> None:
    """The button that ends a mode."""
    st.button(
        translate("Back to the model"),
        key="leave-what-if",
        icon=":material/arrow_back:",
        type="primary",
        on_click=st.session_state.update,
        args=[{settings.MODE[page].key: None}],
    )


def show_refusal(subject: Subject, ability: Ability) -> None:
    """The sentence that stands in place of something that the model cannot do."""
    st.info(literal(translate(ability.refusal, model=model_title(subject.name))))
