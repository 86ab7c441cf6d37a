"""One view of a pass on a page: its result, its texts, and the whole model or one figure."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mrc_app.state import settings
from mrc_app.what_if import Subject
from mrc_app.what_if.stack import EditStack
from mrc_app.widgets.display import (
    HALF_WIDTH,
    controls,
    hidden_csv,
    palette,
    presenting,
    show_before_and_after,
    show_panel,
    show_prose,
    show_whole,
)
from mrc_app.widgets.heads import choose_heads, show_head_map
from mrc_app.widgets.long_passage import show_overview
from mrc_core.figures.draw.captions import with_edits
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.export.handout import whole_data
from mrc_core.figures.export.naming import view_titles as view_titles
from mrc_core.figures.prose import before_and_after, prose
from mrc_core.figures.views import before_after_panels, views_of
from mrc_core.figures.whole.description import WHOLE_MODEL, WholeModel
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.language import translate
from mrc_core.trace import Trace
from mrc_core.trace.attention import Heads
from mrc_core.trace.edits import Edit
from mrc_core.trace.results import Prediction


def _show_texts(trace: Trace[Any], edited: Trace[Any] | None, *panels: Panel, **look: Any) -> None:
    """The result and the texts, tinted by the last panel. With edits, the first is without them."""
    if edited is None:
        show_prose(prose(trace, panels[-1]) | look)
    else:
        show_prose(before_and_after(trace, edited, panels[-1], panels[0]) | look)


def show_result(subject: Subject, edited: Trace[Any] | None) -> None:
    """The result and the texts, without a figure."""
    untinted = Panel("", "", go.Figure(), ())
    _show_texts(subject.trace, edited, untinted, linked=False, hint="", compact=True)


def show_view(
    subject: Subject, code: str, edited: Trace[Any] | None, focus: int | None = None
) -> Heads:
    """The result, the texts and the view with this id. Gives the layer and head on screen.

    Args:
        edited: The subject's pass with the page's edits, if it has any.
        focus: The character that a long passage is shown around. None is the answer.
    """

    def on_request(request: dict[str, Any]) -> None:
        if "open" in request:
            settings.VIEW[subject.page].put(str(request["open"]))
        elif "focus" in request:
            settings.FOCUS.put(request["focus"])
        elif "edit" in request:
            EditStack(subject).add(Edit.parse(str(request["edit"])))

    trace = subject.trace.joined()
    picture = WholeModel(trace, None, focus, subject.model.controls)
    if edited:
        picture = replace(picture, trace=edited.joined(), before=trace)
    return show_trace(subject.page, picture, code, on_request)


def _show_whole_model(picture: WholeModel, on_request: Callable[[dict[str, Any]], None]) -> None:
    data = whole_data(picture, csv=True)
    data["canMove"] = isinstance(picture.trace.prediction, Prediction)
    # Outside Present the question stands in its box, and over the picture's columns too.
    has_question = "question across" in data["axes"] and not presenting()
    passes = (picture.before, picture.trace) if picture.before else (picture.trace, None)
    _show_texts(*passes, picture.panel(), compact=True, hidesQuestion=has_question)
    with st.container(key="panel-whole", gap=None):
        show_whole(data, "whole", on_request)
        hidden_csv("whole", WHOLE_MODEL, lambda: csv_bytes(picture.table()))


def show_trace(
    page: str, picture: WholeModel, code: str, on_request: Callable[[dict[str, Any]], None]
) -> Heads:
    """As `show_view`, for a pass that may have no model behind it."""
    trace, edited = (picture.before, picture.trace) if picture.before else (picture.trace, None)
    view = views_of(trace).get(code)
    if view is None:
        _show_whole_model(picture, on_request)
        return Heads()

    texts_place = st.container()
    with controls("stages", gap="xsmall"):
        show_whole(picture.outline() | {"opened": code}, "outline", on_request)
        heads = choose_heads(page, view.by_head) if view.by_head else Heads()
    if edited is None:
        panel, after = views_of(trace, palette(), heads, picture.focus)[code](), None
    else:
        half = palette(HALF_WIDTH)
        panel, after = before_after_panels(trace, edited, code, half, heads, picture.focus)
    with texts_place:
        untinted = replace(panel, tints=(), pointing=None, notes={}, marks={})
        panels = [panel, after or untinted] if edited else [panel]
        _show_texts(trace, edited, *panels, compact=presenting() or edited is not None)
    if edited and after:
        show_before_and_after(panel, after, edited)
    elif edited:
        st.info(translate("With these edits that part does not run, so there is nothing to draw."))
    elif panel.clicks_open:
        show_head_map(page, panel, lambda: on_request({"open": panel.clicks_open}))
    else:
        show_panel(panel, saved_title=with_edits(panel.title, trace))
    show_overview(picture.trace, panel)
    return heads
