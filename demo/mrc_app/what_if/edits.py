"""The controls that edit a running model, built from what the model declares."""

import html
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from mrc_app.state import keys
from mrc_app.state.session import keep, kept, put, tie
from mrc_app.what_if import Subject
from mrc_app.what_if.stack import EditStack
from mrc_app.widgets.display import controls, literal, said, show_error
from mrc_app.widgets.inputs import focus
from mrc_app.widgets.undo import destructive_button
from mrc_core import InputError
from mrc_core.figures.draw.panel import MOST_WORDS, View
from mrc_core.figures.draw.theme import shortened, token_key
from mrc_core.language import Message, translatable, translate
from mrc_core.text import Token, tokenize
from mrc_core.trace.edits import (
    BOOST,
    FACTORS,
    FROM,
    NOT_AN_ABLATION,
    TEXT_NAMES,
    Control,
    Edit,
    Place,
)

_BUTTONS = {
    "silence": translatable("Silence"),
    "boost": Message("Boost ×{factor:g}", factor=BOOST),
    "off": translatable("Switch off"),
}
_ATTENDING, _ATTENDED = translatable("Attending word"), translatable("Attended word")
_WORD_OF = {
    "context": translatable("Passage word"),
    "question": translatable("Question word"),
    "a": translatable("First text word"),
    "b": translatable("Second text word"),
    "candidate": translatable("Candidate word"),
}
_COUNTED = {  # a list's label, one of its members, and all of them
    "layer": (
        translatable("Edit layer"),
        translatable("Layer {number}"),
        translatable("All layers"),
    ),
    "head": (translatable("Edit head"), translatable("Head {number}"), translatable("All heads")),
}
_REFUSAL = "edit-refusal"
state = st.session_state


def _control_key(page: str) -> str:
    return f"control-{page}"


def _place_key(page: str, label: str) -> str:
    return f"{label}-{page}"


def _words(subject: Subject) -> dict[str, Token]:
    """The words that can be chosen, by key: of a long passage, those around the figure's."""
    words: list[Token] = []
    for part, text in subject.trace.texts:
        tokens = tokenize(text, part) if part in TEXT_NAMES else ()
        if part == "context" and len(tokens) > 2 * MOST_WORDS:
            centre = focus()
            if centre is None:
                centre = subject.trace.anchor
            first = max(sum(token.start < centre for token in tokens) - MOST_WORDS, 0)
            tokens = tokens[first : first + 2 * MOST_WORDS]
        words += tokens
    return {token_key(token): token for token in words}


def _slots(control: Control) -> dict[str, tuple[str, ...]]:
    """One list of words for each axis: its label, and the places that it chooses among."""
    if control.name == "word":
        return {translatable("Word"): control.texts}
    attending = tuple(name for name in control.texts if name.startswith(FROM))
    if attending:
        attended = tuple(name for name in control.texts if name not in attending)
        return {_ATTENDING: attending, _ATTENDED: attended}
    return {_WORD_OF[name]: (name,) for name in control.texts}


def word_picker(subject: Subject, view: View | None = None) -> Callable[[list[str]], None]:
    """Fills the edit controls from a clicked word, or from a clicked cell's column and row."""
    page = subject.page
    by_words = {control.name: control for control in subject.model.controls if control.texts}

    def pick(picked: list[str]) -> None:
        picked = [key for key in picked if key.partition(":")[0] in TEXT_NAMES]
        if not picked or not by_words:
            return
        control = by_words.get(state.get(_control_key(page), ""))
        if control is None or len(_slots(control)) < len(picked):
            fitting = (other for other in by_words.values() if len(_slots(other)) == len(picked))
            control = next(fitting, next(iter(by_words.values())))
        put(_control_key(page), control.name)
        if view is not None and view.attending == "columns":
            picked.reverse()
        for label, places in _slots(control).items():
            candidates = {_ATTENDED: picked[:1], _ATTENDING: picked[1:]}.get(label, picked)
            parts = [place.removeprefix(FROM) for place in places]
            fitting_keys = (key for key in candidates if key.partition(":")[0] in parts)
            state[_place_key(page, label)] = next(fitting_keys, None)

    return pick


def _word_names(words: dict[str, Token]) -> dict[str, str]:
    """How the lists call each word. Repeated words are counted."""
    twins = defaultdict(list)
    for key, word in words.items():
        twins[word.part, word.text].append(key)
    names = {}
    for (part, text), alike in twins.items():
        for number, key in enumerate(alike, 1):
            names[key] = f"{shortened(text)} · {translate(TEXT_NAMES[part])}"
            if len(alike) > 1:
                names[key] = translate(
                    "{word}, {number} of {count}", word=names[key], number=number, count=len(alike)
                )
    return names


def _select(key: str, label: str, names: dict[Any, str], blank: str, width: int) -> Any:
    if keep(key) not in names:
        state[key] = None
    return st.selectbox(
        translate(label),
        list(names),
        index=None,
        format_func=names.__getitem__,
        placeholder=translate(blank),
        width=width,
        label_visibility="collapsed",
        **kept(key),
    )


def _counted(name: str) -> tuple[str, str, str]:
    """A plug-in's own kind of part is called by its English name."""
    return _COUNTED.get(name, (f"Edit {name}", f"{name.capitalize()} {{number}}", f"All {name}s"))


def _choose_places(control: Control, subject: Subject) -> tuple[Place, ...]:
    places = []
    for name, count in control.counts.items():
        if count > 1:
            label, one, every = _counted(name)
            numbers = {number: translate(one, number=number) for number in range(1, count + 1)}
            key = _place_key(subject.page, label)
            if number := _select(key, label, numbers, every, 125):
                places.append(Place(name, str(number)))
    words = _words(subject) if control.texts else {}
    word_names = _word_names(words)
    width = 190 if len(control.counts) > 1 else 240
    for label, place_names in _slots(control).items():
        by_part = {name.removeprefix(FROM): name for name in place_names}
        options = {key: word_names[key] for key, word in words.items() if word.part in by_part}
        blank = translate("{label}: all", label=translate(label))
        if control.name == "word":
            blank = translate("Choose a word")
        key = _place_key(subject.page, label)
        tie(key, subject.trace.texts)
        if chosen := _select(key, label, options, blank, width):
            word = words[chosen]
            places.append(Place(by_part[word.part], f"{word.start}-{word.end}"))
            if word.part == "candidate":
                places.append(Place("line", str(subject.chosen + 1)))
    return tuple(places)


def _show_undoing(stack: EditStack, page: str) -> None:
    active = stack.active()
    last = stack.describe(active[-1]) if active else ""
    destructive_button(
        translate("Undo"),
        f"undo-edit-{page}-{len(active)}",
        stack.remove_last,
        help=literal(translate("Take back: {edit}", edit=last)) if active else None,
        disabled=not active,
        type="tertiary",
    )
    destructive_button(
        translate("Reset edits"),
        f"reset-edits-{page}",
        stack.clear,
        disabled=not len(stack),
        type="tertiary",
    )
    if stack.can_put_back:
        st.button(translate("Put back"), on_click=stack.put_back, type="tertiary")


def edit_controls(subject: Subject) -> tuple[Edit, ...]:
    """The row of controls. Gives the edits that apply."""
    offered = {control.name: control for control in subject.model.controls}
    if not offered:
        st.info(
            literal(translate("{name} declares no part that can be edited.", name=subject.name))
        )
        return ()
    stack = EditStack(subject)
    active = stack.active()

    def add(edit: Edit) -> None:
        try:
            stack.add(edit)
        except InputError as error:
            state[_REFUSAL] = error

    key = _control_key(subject.page)
    if keep(key) not in offered:
        state[key] = next(iter(offered))
    with controls("edit", horizontal=True, vertical_alignment="center", gap="xsmall"):
        chosen = st.selectbox(
            translate("Part to edit"),
            list(offered),
            format_func=lambda name: translate(offered[name].title),
            label_visibility="collapsed",
            width=170,
            **kept(key),
        )
        control = offered[chosen]
        places = _choose_places(control, subject)
        for action in control.actions:
            edit = Edit(control.name, FACTORS[action], places)
            lacks_place = not places and action != "off"
            idle = lacks_place or stack.would_repeat(edit)
            st.button(translate(_BUTTONS[action]), on_click=add, args=[edit], disabled=idle)
        st.space("stretch")
        _show_undoing(stack, subject.page)
    if error := state.pop(_REFUSAL, None):
        show_error(error)
    state[keys.EDITS_SHOWN] = active
    return active


def show_edits(subject: Subject) -> None:
    """The edits that apply, in words, and what the chosen control does."""
    stack = EditStack(subject)
    active = stack.active()
    notes = [
        translate(
            "{title}: {meaning}", title=translate(control.title), meaning=translate(control.meaning)
        )
        for control in subject.model.controls
        if control.name == state.get(_control_key(subject.page))
    ]
    if any(edit.factor is None for edit in active):
        notes.append(NOT_AN_ABLATION)
    if waiting := len(stack) - len(active):
        notes.append(
            translate(
                "Set aside until their text or model is back: {count} of your edits.", count=waiting
            )
        )
    if active:
        st.html(f'<div class="mrc-edits">{_chips([stack.describe(edit) for edit in active])}</div>')
    st.caption(literal(said(notes)))


def _chips(texts: Sequence[str]) -> str:
    return "".join(f'<span class="mrc-chip">{html.escape(text)}</span>' for text in texts)
