"""Links: which of a page's values one holds, and following one."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from mrc_app.state import history, keys, settings
from mrc_app.state.migration import current_scene
from mrc_app.state.session import put, shown_keys, untie
from mrc_app.what_if.stack import set_edits
from mrc_app.widgets.models import comparable_readers, offered
from mrc_core import InputError
from mrc_core.serving.links import Scene

PARAMETER = "scene"
_REFUSAL = "link-refusal"
state = st.session_state


def scene_on_screen(page: str, extra: Mapping[str, Any]) -> Scene:
    """Only what this run has drawn goes in. `extra` adds values, or with None removes them."""
    shown = {key: state.get(key) for key in settings.of_page(page) if key in shown_keys()}
    values: dict[str, Any] = {
        key: value for key, value in {**shown, **extra}.items() if value is not None
    }
    return Scene(page, values, tuple(map(str, state.get(keys.EDITS_SHOWN, ()))))


def _checked_settings(scene: Scene) -> tuple[dict[str, Any], list[str]]:
    """The values that the page can take, and the models that this visitor is not offered.

    A link never names a folder or starts a download: it gets only the models in the list.
    """
    values: dict[str, Any] = {}
    refused = []
    for key, setting in settings.of_page(scene.page).items():
        value: Any = scene.settings.get(key)
        if not setting.allows(value):
            continue
        if not isinstance(models := setting.allowed, settings.Models):
            values[key] = value
            continue
        listed = comparable_readers() if setting is settings.COMPARED else offered(models.task)
        if not models.most:
            listed.append(settings.BY_SCRIPT)
        if setting is settings.TRANSFORMER:
            listed.append("keyword-bert")  # the transformer that Learn has without a download
        names = list(dict.fromkeys(value)) if models.most else [value]
        refused += [name for name in names if name not in listed]
        if known := [name for name in names if name in listed]:
            values[key] = known[: models.most] if models.most else value
    return values, refused


def restore(scene: Scene) -> None:
    """Set a page as the link has it. The texts that it replaces go into the history."""
    scene = current_scene(scene)
    if not settings.of_page(scene.page):
        raise InputError("This link is for a page that this release does not have.")
    values, refused = _checked_settings(scene)
    groups = [group for group in history.GROUPS if scene.page in group.pages]
    for group in groups:
        history.fill(group, values, remember=False)
    texts = {key for group in groups for key in group.keys}
    for key in settings.of_page(scene.page).keys() - texts:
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
