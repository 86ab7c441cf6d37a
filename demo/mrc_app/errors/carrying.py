"""Errors: taking a row to the page that shows one example."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from mrc_app.state import keys
from mrc_app.what_if import EDIT
from mrc_app.what_if.stack import set_edits
from mrc_app.widgets.inputs import INPUT_KEYS, RULES, THRESHOLDS, carry
from mrc_app.widgets.models import offered
from mrc_core.analysis.store.analyses import System
from mrc_core.language import translatable, translate
from mrc_core.tasks import Task
from mrc_core.text.selection import Rule
from mrc_core.trace.edits import Edit

OPEN_IN = {
    "read": translatable("Open in Read"),
    "match": translatable("Open in Match"),
    "rank": translatable("Open in Rank"),
    "compare": translatable("Open in Compare"),
}
_MODEL_KEYS = {Task.READING: keys.READER, Task.MATCHING: keys.MATCHER, Task.RANKING: keys.RANKER}
_MOST_SENTENCES = 10
state = st.session_state


def _selection_settings(select: str | None) -> dict[str, Any]:
    """Read's controls, set as near to a selection rule as they go."""
    if not select:
        return {keys.MINIMAL: False}
    rule = Rule.parse(select)
    title = next(title for title, kind in RULES.items() if kind == rule.kind)
    settings: dict[str, Any] = {keys.MINIMAL: True, keys.RULE: title}
    if rule.kind == "dyn":
        settings[keys.THRESHOLD] = min(THRESHOLDS, key=lambda step: abs(step - rule.value))
    else:
        settings[keys.SENTENCES_KEPT] = min(int(rule.value), _MOST_SENTENCES)
    return settings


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
    values[keys.mode(page)] = EDIT if edits else None
    if task is Task.READING:
        values |= _selection_settings(system.select)
    if task is Task.RANKING:
        values[keys.CANDIDATE] = candidate
    if not system.predictions:  # which have no model to look into, so the page keeps its own
        values[_MODEL_KEYS[task]] = system.name
        if page == "compare":
            names = [system.name, *state.get(keys.COMPARED, ()), *offered(task)]
            values[keys.COMPARED] = list(dict.fromkeys(names))[:2]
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
        if st.button(translate(OPEN_IN[page]), key=f"open-in-{page}"):
            _open(page, task, item, system, edits, candidate)
