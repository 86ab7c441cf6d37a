"""A part of a page that is drawn again without the rest, which makes its controls quicker."""

from collections.abc import Callable

import streamlit as st

from mrc_app import saving
from mrc_app.display import show_error
from mrc_app.work import attendance
from mrc_core import InputError


@st.fragment
def show_separately(draw: Callable[[], None]) -> None:
    """A change to a widget that `draw` makes runs only `draw`, with what app.py does around a page.

    Nothing else on the page may depend on those widgets, and `draw` may not wait for a model.
    """
    with attendance.drawing():
        try:
            draw()
        except InputError as error:
            show_error(error)
        saving.save()
