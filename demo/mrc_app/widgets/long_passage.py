"""Moving along a passage that is too long to draw whole."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from mrc_app.widgets.display import controls, literal, palette, show_figure
from mrc_app.widgets.inputs import focus, set_focus
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.views.overview import overview_panel
from mrc_core.language import translate
from mrc_core.trace import Trace


def show_overview(
    trace: Trace[Any], drawn: Panel, answers: Mapping[str, int] | None = None
) -> None:
    """Where the answer might start, which stretch is `drawn`, and a way to go elsewhere.

    `answers` gives, for each of several readers, the character at which its answer starts.
    """
    overview = overview_panel(trace, drawn.stretch, palette(), focus())
    if overview is None:
        return
    tokens = overview.fields[0].axes[0].tokens

    def clicked(point: dict[str, Any]) -> None:
        set_focus(tokens[min(int(point["x"]), len(tokens)) - 1].start)

    with controls("stretch", horizontal=True, vertical_alignment="center"):
        st.caption(overview.caption)
        for reader, start in (answers or {}).items():
            label = literal(translate("Answer of {reader}", reader=reader))
            st.button(label, on_click=set_focus, args=[start])
        if not answers:
            st.button(
                translate("Back to the answer"),
                on_click=set_focus,
                args=[None],
                disabled=focus() is None,
            )
    show_figure(overview.figure, "overview", overview.title, clicked)
