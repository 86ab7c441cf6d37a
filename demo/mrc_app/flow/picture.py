"""What Read, Match and Rank share: the bar of views, and one view of a pass with its edits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mrc_app.shell.share import offer
from mrc_app.state import keys, settings
from mrc_app.what_if import EDIT, Subject, choose_mode, prose_settings
from mrc_app.what_if.edits import word_picker
from mrc_app.what_if.stack import EditStack
from mrc_app.widgets.display import (
    HALF_WIDTH,
    choose_view,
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
from mrc_core import InputError
from mrc_core.figures.draw.captions import with_edits
from mrc_core.figures.draw.panel import Panel, View
from mrc_core.figures.draw.theme import PAGE_WIDTH
from mrc_core.figures.export.handout import HandoutOptions, Table, whole_data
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


@dataclass(frozen=True)
class Bar:
    """The row under the result: a place for the views, What if's mode, and the page's options."""

    views: Any
    mode: str | None
    options: Any

    @property
    def shows_views(self) -> bool:
        """False in a mode that draws something else in place of the figure."""
        return self.mode in (None, EDIT)


def show_bar(page: str) -> Bar:
    with controls("bar", horizontal=True, vertical_alignment="center"):
        views = st.container(horizontal=True, vertical_alignment="center", key="views")
        mode = choose_mode(page)
        options = st.container(horizontal=True, vertical_alignment="center", width="content")
    return Bar(views, mode, options)


@dataclass(frozen=True)
class Choice:
    """`view_id` may be one of the page's own views. `view` then only tints the texts."""

    view_id: str
    title: str
    view: View
    heads: Heads

    @property
    def is_figure(self) -> bool:
        return self.view_id == self.view.code


OwnViews = Mapping[str, str] | Sequence[str]


def choose(subject: Subject, bar: Bar, first: OwnViews = (), last: OwnViews = ()) -> Choice:
    """`first` and `last` are the page's own views, as titles by id, around those of the trace."""
    views = views_of(subject.trace)
    if not views:
        raise InputError("{name} records nothing that can be drawn.", name=subject.name)
    opening = next(iter(views.values()))
    if not bar.shows_views:
        return Choice(opening.code, opening.title, opening, Heads())
    first, last = (
        own if isinstance(own, Mapping) else {t: t for t in own} for own in (first, last)
    )
    titles = views.titles() if bar.mode else {**first, **views.titles(), **last}
    with bar.views:
        view_id = choose_view(titles, keys.view(subject.page))
        view, heads = views.get(view_id, opening), Heads()
        if view.by_head and view_id in views:
            heads = choose_heads(subject.page, view.by_head)
    return Choice(view_id, titles[view_id], view, heads)


@dataclass(frozen=True)
class Picture:
    """The chosen view of the subject's pass and, if there are edits, of the edited pass.

    `edited_panel` is None also if the edits kept that part of the model from running.
    """

    subject: Subject
    choice: Choice
    focus: int | None
    panel: Panel
    edited: Trace[Any] | None = None
    edited_panel: Panel | None = None

    @classmethod
    def of(
        cls,
        subject: Subject,
        choice: Choice,
        edited: Trace[Any] | None,
        focus: int | None = None,
        width: int = PAGE_WIDTH,
    ) -> "Picture":
        code, heads = choice.view.code, choice.heads
        if edited is None:
            panel = views_of(subject.trace, palette(width), heads, focus)[code]()
            return cls(subject, choice, focus, panel)
        half = palette(HALF_WIDTH)
        panel, edited_panel = before_after_panels(subject.trace, edited, code, half, heads, focus)
        return cls(subject, choice, focus, panel, edited, edited_panel)

    @property
    def trace(self) -> Trace[Any]:
        """The pass whose result is on screen."""
        return self.edited or self.subject.trace

    def show_texts(self, mode: str | None) -> None:
        """The result, and the texts tinted by the figure."""
        if self.edited is None:
            data = prose(self.trace, self.panel)
        else:
            untinted = replace(self.panel, tints=(), pointing=None, notes={}, marks={})
            data = before_and_after(self.subject.trace, self.edited, self.edited_panel or untinted)
        if not self.choice.is_figure:
            data["linked"] = False
        on_pick = None
        if mode == EDIT:
            on_pick = word_picker(self.subject, self.choice.view)
        show_prose(data | prose_settings(mode), on_pick)

    def show_figures(self) -> None:
        if self.edited_panel:
            show_before_and_after(self.panel, self.edited_panel, self.trace)
        elif self.edited:
            st.info(
                translate("With these edits that part does not run, so there is nothing to draw.")
            )
        elif self.panel.clicks_open:
            view = settings.VIEW[self.subject.page]
            show_head_map(self.subject.page, self.panel, lambda: view.put(self.panel.clicks_open))
        else:
            show_panel(self.panel)

    def share(
        self,
        mode: str | None,
        linked: dict[str, Any] | None = None,
        not_in_link: Sequence[str] = (),
        tables: Sequence[Table] = (),
    ) -> None:
        """Tell Share what is on screen. See `share.offer`."""
        left_out: list[str] = []
        if mode is not None and mode != EDIT:
            left_out.append(
                translate("The results of “{mode}” are not included.", mode=translate(mode))
            )
        elif not self.choice.is_figure:
            left_out.append(
                translate("The view “{view}” is not included.", view=translate(self.choice.title))
            )
        options = HandoutOptions(self.choice.heads, self.focus, tables, left_out)
        before = self.subject.trace if self.edited else None
        offer(self.trace, before, linked, not_in_link, options)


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


def show_trace(
    page: str, picture: WholeModel, code: str, on_request: Callable[[dict[str, Any]], None]
) -> Heads:
    """As `show_view`, for a pass that may have no model behind it."""
    trace, edited = (picture.before, picture.trace) if picture.before else (picture.trace, None)
    view = views_of(trace).get(code)
    if view is None:
        _show_texts(trace, edited, picture.panel(), compact=True)
        with st.container(key="panel-whole", gap=None):
            can_move = isinstance(trace.prediction, Prediction)
            show_whole(whole_data(picture, csv=True) | {"canMove": can_move}, "whole", on_request)
            hidden_csv("whole", WHOLE_MODEL, lambda: csv_bytes(picture.table()))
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
        _show_texts(trace, edited, *panels, compact=presenting())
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
