"""A part of a page that is drawn again without the rest, which makes its controls quicker."""

from collections.abc import Callable, Collection
from typing import Any

import streamlit as st

from mrc_app.state import saving
from mrc_app.state.session import snapshot_without
from mrc_app.widgets.display import show_error
from mrc_app.widgets.work import attendance
from mrc_core import InputError


def show_separately(draw: Callable[[], None], own_keys: Collection[str]) -> None:
    """When a widget that `draw` makes changes only `own_keys`, only `draw` runs again.

    `own_keys` name kept values that nothing else on the page depends on. `draw` may not wait for
    a model.
    """
    _show(draw, own_keys, snapshot_without(own_keys))


@st.fragment
def _show(draw: Callable[[], None], own_keys: Collection[str], others: dict[str, Any]) -> None:
    """With what app.py does around a whole page."""
    if snapshot_without(own_keys) != others:
        st.rerun()
    with attendance.drawing():
        try:
            draw()
        except InputError as error:
            show_error(error)
        saving.save()
