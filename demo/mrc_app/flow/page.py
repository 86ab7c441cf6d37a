"""The one flow of Read, Match and Rank: inputs, a run of the model, then a view or a trial of it.

A page is one function. It is given the `Places`, draws its inputs there, runs its model, and
returns an `Outcome`. `show_page` does everything else.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mrc_app.flow.picture import show_result, show_view, view_titles
from mrc_app.shell.share import offer
from mrc_app.state import keys, settings
from mrc_app.what_if import (
    BREAK,
    EDIT,
    MATTER,
    MODE_TITLES,
    Subject,
    choose_mode,
    show_refusal,
    show_way_out,
)
from mrc_app.what_if.edits import show_edit_notes, show_edits, show_part_editor
from mrc_app.what_if.stack import EditStack
from mrc_app.what_if.trials import show_trial
from mrc_app.widgets.display import choose_view, controls, literal, said, show_error, show_notices
from mrc_app.widgets.inputs import focus
from mrc_app.widgets.redrawing import show_separately
from mrc_core import InputError
from mrc_core.figures.export.handout import HandoutOptions, Table
from mrc_core.language import translatable, translate
from mrc_core.predictors.protocols import Ability
from mrc_core.tasks import Task
from mrc_core.trace import Trace
from mrc_core.trace.attention import Heads
from mrc_core.trace.edits import Edit

_OPTIONS = "options"


@dataclass(frozen=True)
class Places:
    """The parts of a page from the top down. Each may be filled at any time.

    Attributes:
        row: The one row of controls, which holds the next five.
        options: The menu behind the Options button, for every control that is seldom needed.
        inputs: The text boxes.
        beside: Stands beside the text boxes, as Rank's ranking does.
        notes: Progress, errors, notices and remarks, which are to be read before the result.
        result: The answer and its picture.
    """

    row: DeltaGenerator
    example: DeltaGenerator
    model: DeltaGenerator
    view: DeltaGenerator
    what_if: DeltaGenerator
    options: DeltaGenerator
    inputs: DeltaGenerator
    beside: DeltaGenerator
    notes: DeltaGenerator
    result: DeltaGenerator


def lay_out() -> Places:
    row = controls("bar", horizontal=True, vertical_alignment="center", gap="xsmall")
    names = ("example", "model", "view", "what-if")
    example, model, view, what_if = (row.container(key=f"bar-{name}") for name in names)
    menu = row.popover(
        translate("Options"), key=_OPTIONS, icon=":material/tune:", on_change="rerun"
    )
    with st.container(key="top", horizontal=True):
        inputs = controls("inputs", horizontal=True, gap="xsmall")
        beside = st.container(key="standings", gap=None)
    notes, result = st.container(key="notes", gap="xsmall"), st.container(key="result")
    options = menu.container(width=420, key="options-menu")
    return Places(row, example, model, view, what_if, options, inputs, beside, notes, result)


def close_options() -> None:
    """For the callback of a button in the menu whose effect is to be seen under it."""
    st.session_state[_OPTIONS] = False


@dataclass(frozen=True)
class OwnView:
    """An entry of the list of views that is no figure of the trace.

    Attributes:
        title: Its English title.
        draw: Draws it.
        with_result: Whether the answer and its texts stand above it.
    """

    title: str
    draw: Callable[[], None]
    with_result: bool = True


@dataclass(frozen=True)
class Outcome:
    """What a page's model made of its inputs.

    Attributes:
        remarks: Sentences that stand above the result. An edit makes them untrue, and hides them.
        footnotes: Sentences about the run that stand under the picture.
        views: The page's own views, by id. They follow those of the trace.
        show_summary: Draws what belongs to the result beyond its trace, such as a ranking. It is
            given the trace on screen and its edits, and returns any tables for the handout.
        link_values: Values for the link that no widget holds. None removes one.
        not_in_link: What the link cannot hold, such as "your files".
    """

    subject: Subject
    remarks: Sequence[str] = ()
    footnotes: Sequence[str] = ()
    views: Mapping[str, OwnView] = field(default_factory=dict)
    show_summary: Callable[[Trace[Any], Sequence[Edit]], Sequence[Table]] = lambda trace, edits: ()
    link_values: Mapping[str, Any] = field(default_factory=dict)
    not_in_link: Sequence[str] = ()


def show_page(task: Task, run: Callable[[Places], Outcome]) -> None:
    places = lay_out()
    with places.what_if:
        mode = choose_mode(task)
    with places.notes:
        try:
            outcome = run(places)
        except InputError as error:
            show_error(error)
            return
    page = task.page
    if mode not in (None, EDIT):
        with places.view:
            show_way_out(page)
        left_out = translate(
            "The results of “{mode}” are not included.", mode=translate(MODE_TITLES[mode])
        )
        _show_in_place_of_picture(outcome, places, left_out, with_result=mode != BREAK)
        with places.result:
            show_trial(outcome.subject, mode)
    elif mode or outcome.views or len(EditStack(outcome.subject)):  # these may wait for a model
        _show_chosen_view(outcome, places, mode)
    else:
        own = (settings.VIEW, settings.LAYER, settings.HEAD, settings.ROLLOUT)
        own_keys = [*(by_page[page].key for by_page in own), settings.FOCUS.key]
        show_separately(partial(_show_chosen_view, outcome, places, mode), own_keys)


def _show_sentences(sentences: Sequence[str]) -> None:
    if any(sentences):
        st.caption(literal(said(sentences)))


def _show_notes(outcome: Outcome, trace: Trace[Any], edits: Sequence[Edit]) -> Sequence[Table]:
    tables = outcome.show_summary(trace, edits)
    if not edits:
        _show_sentences(outcome.remarks)
    show_notices(trace.prediction.notices)
    return tables


def _show_in_place_of_picture(
    outcome: Outcome, places: Places, left_out: str, with_result: bool = True
) -> None:
    """What stands above a trial or a page's own view. Both show the model without edits."""
    trace = outcome.subject.trace
    with places.notes:
        tables = _show_notes(outcome, trace, ())
    if with_result:
        with places.result:
            show_result(outcome.subject, None)
    handout = HandoutOptions(tables=tables, left_out=[left_out])
    offer(trace, None, outcome.link_values, outcome.not_in_link, handout)


def _show_chosen_view(outcome: Outcome, places: Places, mode: str | None) -> None:
    subject = outcome.subject
    own_views = {} if mode else outcome.views
    titles = {"result": translatable("Result")}
    if subject.model.can(Ability.TRACE):
        titles = view_titles(subject.trace)
    titles |= {name: view.title for name, view in own_views.items()}
    with places.view:
        chosen = choose_view(titles, settings.VIEW[subject.page].key, as_list=True)
    if view := own_views.get(chosen):
        left_out = translate("The view “{view}” is not included.", view=translate(view.title))
        _show_in_place_of_picture(outcome, places, left_out, view.with_result)
        with places.result:
            view.draw()
    else:
        _show_picture(outcome, places, mode, chosen)


def _show_picture(outcome: Outcome, places: Places, mode: str | None, view: str) -> None:
    subject = outcome.subject
    stack = EditStack(subject)
    edits = st.session_state[keys.EDITS_SHOWN] = stack.active()
    with places.notes:
        if mode == EDIT:
            with controls("edit", horizontal=True, vertical_alignment="center", gap="xsmall"):
                show_way_out(subject.page)
                show_part_editor(subject)
        show_edits(stack, edits, subject.page)
        edited = subject.traced_with(edits) if edits else None
        trace = edited or subject.trace
        tables = _show_notes(outcome, trace, edits)
    centre = focus() if subject.task.has_passage else None
    heads = Heads()
    with places.result:
        if subject.model.can(Ability.TRACE):
            heads = show_view(subject, view, edited, centre)
            _show_caveat(subject)
        else:
            show_result(subject, edited)
            show_refusal(subject, Ability.TRACE)
        show_edit_notes(stack, edits)
        _show_sentences(outcome.footnotes)
    before = subject.trace if edited else None
    handout = HandoutOptions(heads, centre, tables)
    offer(trace, before, outcome.link_values, outcome.not_in_link, handout)


def _show_caveat(subject: Subject) -> None:
    with controls("caveat", horizontal=True, vertical_alignment="center", gap="xsmall"):
        caveat = translate(
            "Attention shows where a model looked, which is not by itself why it answered."
        )
        st.caption(caveat, width="content")
        if subject.model.can(Ability.GRADIENTS):
            label, mode = translate("Test whether it mattered"), settings.MODE[subject.page]
            st.button(label, type="tertiary", on_click=mode.put, args=[MATTER])
