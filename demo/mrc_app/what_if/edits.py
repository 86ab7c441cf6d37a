"""The edits in force, and the row that edits a whole part. Words are edited on the picture."""

import html
from collections.abc import Sequence

import streamlit as st

from mrc_app.state.settings import Setting
from mrc_app.what_if import Subject, show_refusal
from mrc_app.what_if.stack import EditStack, take_refusal
from mrc_app.widgets.display import controls, literal, said, show_error
from mrc_app.widgets.undo import destructive_button
from mrc_core.language import Message, translatable, translate
from mrc_core.predictors.protocols import Ability
from mrc_core.trace.edits import BOOST, FACTORS, NOT_AN_ABLATION, Control, Edit, Place

_BUTTONS = {
    "silence": translatable("Silence"),
    "boost": Message("Boost ×{factor:g}", factor=BOOST),
    "off": translatable("Switch off"),
}
_COUNTED = {  # a list's label, one of its members, and all of them
    "layer": (
        translatable("Edit layer"),
        translatable("Layer {number}"),
        translatable("All layers"),
    ),
    "head": (translatable("Edit head"), translatable("Head {number}"), translatable("All heads")),
    "slice": (
        translatable("Edit slice"),
        translatable("Slice {number}"),
        translatable("All slices"),
    ),
}


def _choose_number(page: str, name: str, count: int) -> int:
    """One of a part's layers, heads or slices, counted from 1. 0 stands for all of them."""
    plain_english = (f"Edit {name}", f"{name.capitalize()} {{number}}", f"All {name}s")
    label, one, every = _COUNTED.get(name, plain_english)
    numbers = range(count + 1)
    return st.selectbox(
        translate(label),
        numbers,
        format_func=lambda number: translate(one, number=number) if number else translate(every),
        label_visibility="collapsed",
        width=130,
        **Setting(f"edit-{name}-{page}").among(numbers),
    )


def _show_buttons(stack: EditStack, control: Control, page: str) -> None:
    places = tuple(
        Place(name, str(number))
        for name, count in control.counts.items()
        if count > 1 and (number := _choose_number(page, name, count))
    )
    for action in control.actions:
        if places or action == "off":
            edit = Edit(control.name, FACTORS[action], places)
            label = translate(_BUTTONS[action])
            st.button(label, on_click=stack.add, args=[edit], disabled=stack.would_repeat(edit))


def show_part_editor(subject: Subject) -> None:
    """A list of the parts that can be edited as a whole, with a button for each action."""
    declared = subject.model.controls
    if not subject.model.can(Ability.EDIT):
        show_refusal(subject, Ability.EDIT)
        return
    parts = {control.name: control for control in declared if control.off or control.counts}
    notes = []
    if parts:
        chosen = st.selectbox(
            translate("Part to edit"),
            list(parts),
            format_func=lambda name: translate(parts[name].title),
            label_visibility="collapsed",
            width=200,
            **Setting(f"control-{subject.page}").among(parts),
        )
        _show_buttons(EditStack(subject), parts[chosen], subject.page)
        notes.append(parts[chosen].meaning)
    if any(control.texts for control in declared):
        notes.append(translatable("To silence or boost a word, choose it in the picture."))
    st.caption(literal(said(notes)))


def show_edits(stack: EditStack, edits: Sequence[Edit], page: str) -> None:
    """The edits that apply, in words, with the buttons that take them back."""
    if refusal := take_refusal():
        show_error(refusal)
    if not edits:
        return
    chips = (f'<span class="mrc-edit">{html.escape(stack.describe(edit))}</span>' for edit in edits)
    with st.container(key="edits", horizontal=True, vertical_alignment="center", gap="small"):
        st.html(f'<div class="mrc-edits">{"".join(chips)}</div>', width="content")
        with controls("undo-edits", horizontal=True, width="content"):
            key = f"undo-edit-{page}-{len(edits)}"
            destructive_button(translate("Undo"), key, stack.remove_last, type="tertiary")
            label = translate("Reset edits")
            destructive_button(label, f"reset-edits-{page}", stack.clear, type="tertiary")


def show_edit_notes(stack: EditStack, edits: Sequence[Edit]) -> None:
    """What an edit does not show, and the edits that do not apply at present."""
    if any(edit.factor is None for edit in edits):
        st.caption(translate(NOT_AN_ABLATION))
    if waiting := len(stack) - len(edits):
        st.caption(
            translate(
                "Set aside until their text or model is back: {count} of your edits.", count=waiting
            )
        )
    if stack.can_put_back:
        label = translate("Put back the edits that were removed")
        controls("put-back").button(label, on_click=stack.put_back, type="tertiary")
