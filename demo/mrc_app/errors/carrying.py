"""Errors: taking a row to the page that shows one example."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from mrc_app.state import settings
from mrc_app.what_if.stack import set_edits
from mrc_app.widgets.inputs import INPUT_KEYS, carry
from mrc_app.widgets.models import offered
from mrc_core.analysis.store.analyses import System
from mrc_core.language import translatable, translate
from mrc_core.tasks import Task
from mrc_core.text.selection import Rule
from mrc_core.trace.edits import Edit

_OPEN_IN = {
    "read": translatable("Open in Read"),
    "match": translatable("Open in Match"),
    "rank": translatable("Open in Rank"),
    "compare": translatable("Open in Compare"),
}
_MODELS = {
    Task.READING: settings.READER,
    Task.MATCHING: settings.MATCHER,
    Task.RANKING: settings.RANKER,
}


def _selection_settings(select: str | None) -> dict[str, Any]:
    """Read's controls, set as near to a selection rule as they go."""
    if not select:
        return {settings.MINIMAL.key: False}
    rule = Rule.parse(select)
    slider = settings.THRESHOLD if rule.kind == "dyn" else settings.SENTENCES_KEPT
    assert isinstance(slider.allowed, Sequence)
    nearest = min(slider.allowed, key=lambda step: abs(step - rule.value))
    return {settings.MINIMAL.key: True, settings.RULE.key: rule.kind, slider.key: nearest}


def _texts(task: Task, item: Any) -> tuple[str, str]:
    if task is Task.MATCHING:
        return item.text_a, item.text_b
    if task is Task.RANKING:
        return item.question, "\n".join(" ".join(text.split()) for text in item.candidates)
    return item.question, item.context


def _open(
    page: str, task: Task, item: Any, system: System, edits: Sequence[Edit], candidate: int
) -> None:
    values: dict[str, Any] = dict(zip(INPUT_KEYS[task], _texts(task, item), strict=True))
    values[settings.MODE[task.page].key] = None
    if task is Task.READING:
        values |= _selection_settings(system.select)
    if task is Task.RANKING:
        values[settings.CANDIDATE.key] = candidate
    if not system.predictions:  # which have no model to look into, so the page keeps its own
        values[_MODELS[task].key] = system.name
        if page == "compare":
            names = [system.name, *(settings.COMPARED.value or ()), *offered(task)]
            values[settings.COMPARED.key] = list(dict.fromkeys(names))[:2]
    carry(task, values)
    if edits:
        set_edits(page, edits)
    st.switch_page(f"views/{page}.py")


def carry_buttons(
    task: Task, item: Any, system: System, edits: Sequence[Edit], candidate: int
) -> None:
    pages = [task.page]
    if task is Task.READING and not edits:  # Compare runs models as they were trained
        pages.append("compare")
    for page in pages:
        if st.button(translate(_OPEN_IN[page]), key=f"open-in-{page}"):
            _open(page, task, item, system, edits, candidate)
