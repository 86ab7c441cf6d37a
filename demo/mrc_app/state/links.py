"""Links: which of a page's values one holds, and following one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from mrc_app.state import history, keys
from mrc_app.state.session import put, shown_keys, untie
from mrc_app.what_if import MODES
from mrc_app.what_if.stack import set_edits
from mrc_app.widgets.inputs import RULES, THRESHOLDS
from mrc_app.widgets.models import BY_SCRIPT, comparable_readers, offered
from mrc_core import InputError
from mrc_core.serving.links import Scene
from mrc_core.tasks import Task
from mrc_core.whatif import perturb

PARAMETER = "scene"
MOST_COMPARED = 3
_REFUSAL = "link-refusal"
state = st.session_state


@dataclass(frozen=True)
class Between:
    low: float
    high: float


def _rankers() -> list[str]:
    return offered(Task.RANKING)


def _view_and_what_if(page: str) -> dict[str, Any]:
    return {
        keys.view(page): str,
        keys.layer(page): range(999),
        keys.head(page): range(999),
        keys.rollout(page): bool,
        keys.mode(page): MODES,
        keys.change(page): tuple(perturb.RULES),
        keys.distractor(page): str,
        keys.old_name(page): str,
        keys.new_name(page): str,
        keys.seed(page): range(10**6),
    }


_PASSAGE = {
    keys.QUESTION: str,
    keys.PASSAGE: str,
    keys.FOCUS: range(10**7),
    keys.LEFT_OUT: list,
    keys.PROMPT: str,
}

# What a link may set on each page: a type, the allowed values, or which models it may name.
SETTINGS: dict[str, dict[str, Any]] = {
    "read": {
        **_PASSAGE,
        keys.READER: Task.READING,
        keys.MINIMAL: bool,
        keys.RULE: tuple(RULES),
        keys.THRESHOLD: THRESHOLDS,
        keys.SENTENCES_KEPT: range(1, 11),
        **dict.fromkeys((keys.TARGET, keys.AGAINST, keys.CONTRAST_VIEW), str),
        **_view_and_what_if("read"),
    },
    "match": {
        keys.TEXT_A: str,
        keys.TEXT_B: str,
        keys.MATCHER: Task.MATCHING,
        keys.KEYWORDS: list,
        keys.BANK: str,
        keys.OPENED_RESULT: str,
        keys.ALPHA: Between(0.0, 1.0),
        keys.BETA: Between(0.0, 3.0),
        **_view_and_what_if("match"),
    },
    "rank": {
        keys.RANK_QUESTION: str,
        keys.CANDIDATES: str,
        keys.RANKER: Task.RANKING,
        keys.BESIDE: _rankers,
        keys.CANDIDATE: range(10**6),
        **{keys.pooled_cells(most): range(1, most + 1) for most in range(2, 51)},
        **_view_and_what_if("rank"),
    },
    "compare": {**_PASSAGE, keys.COMPARED: comparable_readers, keys.view("compare"): str},
    "learn": {
        keys.LESSON: str,
        keys.STEP: str,
        keys.TRANSFORMER: Task.READING,
        keys.LESSON_PICK: list,
        keys.LESSON_EXAMPLES: ("en", "zh"),
        **dict.fromkeys(history.LESSON_TEXTS.keys, str),
    },
    "errors": {keys.ERRORS_VIEW: str},
    "keywords": {
        keys.CORPUS: str,
        keys.DIFF_IDF: Between(0.0, 6.0),
        keys.DOMAIN: str,
        keys.LOOK_UP: str,
    },
    "models": {keys.CARD: str},
}


def scene_on_screen(page: str, settings: Mapping[str, Any]) -> Scene:
    """Only what this run has drawn goes in. `settings` adds values, or with None removes them."""
    values: dict[str, Any] = {key: state.get(key) for key in SETTINGS[page] if key in shown_keys()}
    values = {key: value for key, value in {**values, **settings}.items() if value is not None}
    return Scene(page, values, tuple(map(str, state.get(keys.EDITS_SHOWN, ()))))


def _is_allowed(rule: Any, value: Any) -> bool:
    if isinstance(rule, type):
        return type(value) is rule
    if isinstance(rule, Between):
        return type(value) is float and rule.low <= value <= rule.high
    # True equals 1, and 1.0 is in a range, but neither will do for a widget.
    return type(value) is type(next(iter(rule))) and value in rule


def _checked_settings(scene: Scene) -> tuple[dict[str, Any], list[str]]:
    """The values that the page can take, and the models that this visitor is not offered.

    A link never names a folder or starts a download: it gets only the models in the list.
    """
    values: dict[str, Any] = {}
    refused = []
    for key, value in scene.settings.items():
        rule = SETTINGS[scene.page].get(key)
        if isinstance(rule, Task):
            if value == BY_SCRIPT or value in offered(rule):
                values[key] = value
            elif isinstance(value, str) and value != "keyword-bert":  # Learn's own transformer
                refused.append(value)
        elif rule in (comparable_readers, _rankers):
            names = list(dict.fromkeys(value)) if isinstance(value, list) else []
            listed = rule()
            refused += [name for name in names if name not in listed]
            if known := [name for name in names if name in listed]:
                values[key] = known[:MOST_COMPARED]
        elif rule is not None and _is_allowed(rule, value):
            values[key] = value
    return values, refused


def restore(scene: Scene) -> None:
    """Set a page as the link has it. The texts that it replaces go into the history."""
    if scene.page not in SETTINGS:
        raise InputError("This link is for a page that this release does not have.")
    values, refused = _checked_settings(scene)
    groups = [group for group in history.GROUPS if scene.page in group.pages]
    for group in groups:
        history.fill(group, values, remember=False)
    texts = {key for group in groups for key in group.keys}
    for key in SETTINGS[scene.page].keys() - texts:
        untie(key)
        put(key, values.get(key))
    set_edits(scene.page, scene.edits)
    state[keys.GOING_TO] = scene.page
    if refused:
        state[_REFUSAL] = InputError(
            "The link is for the model {name}, which is not in this server's list. "
            "What you see comes from another model.",
            name=refused[0][:100],
        )


def follow_link(page: str) -> None:
    """Restore a link's scene once, and go to the page that it or an opened file asks for."""
    code = st.query_params.get(PARAMETER)
    if code and state.get(keys.FOLLOWED_LINK) != code:
        put(keys.FOLLOWED_LINK, code)
        restore(Scene.of_code(code))
    wanted = state.pop(keys.GOING_TO, page)
    if wanted != page:
        st.switch_page(f"views/{wanted}.py")
    if refusal := state.pop(_REFUSAL, None):
        raise refusal
