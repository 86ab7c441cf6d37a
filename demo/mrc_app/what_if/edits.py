"""The controls that edit a running model, built from what the model declares."""

import html
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from mrc_app.display import controls, literal, show_error
from mrc_app.inputs import KEPT, focus
from mrc_app.what_if import Subject
from mrc_core import InputError
from mrc_core.figures.panel import MOST_WORDS
from mrc_core.figures.theme import shortened, token_key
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
    checked_edits,
    for_line,
    parse_edits,
)

_BUTTONS = {"silence": "Silence", "boost": f"Boost ×{BOOST:g}", "off": "Switch off"}
state = st.session_state


@dataclass(frozen=True)
class Stacked:
    """An edit with the texts whose words it names; None until it has met a page's texts."""

    edit: Edit
    texts: dict[str, str] | None = None


def stack(page: str) -> list[Stacked]:
    return state.setdefault(f"edits-{page}", [])


def _line(edit: Edit, subject: Subject) -> int:
    lines = [int(p.value) for p in edit.places if p.name == "line" and p.value in _lines(subject)]
    return lines[0] if lines else subject.chosen + 1


def _lines(subject: Subject) -> set[str]:
    return {str(i + 1) for i in range(len(subject.others))}


def _texts(edit: Edit, subject: Subject) -> dict[str, str]:
    """The page's texts that an edit names words of."""
    texts = dict(subject.trace.texts)
    if subject.task == "ranking":
        texts["candidate"] = subject.others[_line(edit, subject) - 1]
    return {place.part: texts[place.part] for place in edit.places if place.part in texts}


def _checked(edit: Edit, subject: Subject, offered: Sequence[Control]) -> None:
    texts = _texts(edit, subject)
    own: tuple[Edit, ...] = (edit,)
    if subject.task == "ranking":
        line = _line(edit, subject)
        own = for_line(edit, line, subject.others[line - 1]) or own
    checked_edits(own, offered, texts, subject.name)


def _active(subject: Subject, offered: Sequence[Control]) -> list[Stacked]:
    """The edits that fit the model and the texts on screen. The others wait for theirs."""
    stacked, active = stack(subject.page), []
    for i, own in enumerate(stacked):
        texts = _texts(own.edit, subject)
        own = stacked[i] = replace(own, texts=texts) if own.texts is None else own
        try:
            _checked(own.edit, subject, offered)
        except InputError:
            continue
        active += [own] if own.texts == texts else []
    return active


def _words(subject: Subject) -> dict[str, Token]:
    """The words that can be chosen, by key: of a long passage, those around the figure's."""
    words: list[Token] = []
    for part, text in subject.trace.texts:
        if part == "context" and len(text) > 10 * MOST_WORDS:
            centre = focus() or subject.trace.prediction.answers[0].start
            read = subject.trace["start"].axes[0].tokens
            first = max(sum(token.start < centre for token in read) - MOST_WORDS // 2, 0)
            words += read[first : first + MOST_WORDS]
        else:
            words += tokenize(text, part)
    return {token_key(token): token for token in words}


def _slots(control: Control) -> dict[str, tuple[str, ...]]:
    """One list of words for each axis: its label, and the places that it chooses among."""
    if control.name == "word":
        return {"Word": control.texts}
    if any(name.startswith(FROM) for name in control.texts):
        paying = tuple(name for name in control.texts if name.startswith(FROM))
        return {"Paid by": paying, "Paid to": tuple(n for n in control.texts if n not in paying)}
    return {f"{TEXT_NAMES[name].capitalize()} word": (name,) for name in control.texts}


def word_picker(subject: Subject, rows_pay: bool = True) -> Callable[[list[str]], None]:
    """Fills the edit controls from a clicked word, or from a clicked cell's column and row."""
    page, offered = subject.page, {own.name: own for own in subject.model.controls}

    def pick(keys: list[str]) -> None:
        control = offered.get(state.get(f"control-{page}", ""), offered["word"])
        if not control.texts or len(_slots(control)) < len(keys):
            fitting = [own for own in offered.values() if len(_slots(own)) == len(keys)]
            control = next(iter(fitting), offered["word"])
        state[f"control-{page}"] = control.name
        ordered = keys if rows_pay else keys[::-1]
        for label, places in _slots(control).items():
            own = {"Paid to": ordered[:1], "Paid by": ordered[1:]}.get(label, keys)
            parts = [place.removeprefix(FROM) for place in places]
            state[f"{label}-{page}"] = next((k for k in own if k.partition(":")[0] in parts), None)

    return pick


def _choose_places(control: Control, subject: Subject) -> tuple[Place, ...]:
    words, places, hidden = _words(subject), [], {"label_visibility": "collapsed", **KEPT}

    twins = defaultdict(list)
    for key, word in words.items():
        twins[word.part, word.text].append(key)

    def named(key: str) -> str:
        word = words[key]
        alike = twins[word.part, word.text]
        again = f", {alike.index(key) + 1} of {len(alike)}" * (len(alike) > 1)
        return f"{shortened(word.text)} · {TEXT_NAMES[word.part]}{again}"

    def select(label: str, options: Sequence[Any], blank: str, width: int, **more: Any) -> Any:
        key = f"{label}-{subject.page}"
        if state.get(key) not in options:
            state[key] = None
        return st.selectbox(
            label, options, None, key=key, placeholder=blank, width=width, **more, **hidden
        )

    for name, count in control.counts.items():
        if count > 1:
            titled = {"format_func": lambda n, name=name: f"{name.capitalize()} {n}"}
            number = select(f"Edit {name}", range(1, count + 1), f"All {name}s", 125, **titled)
            places += [Place(name, str(number))] if number else []
    for label, names in _slots(control).items():
        by_part = {name.removeprefix(FROM): name for name in names}
        options = [key for key, word in words.items() if word.part in by_part]
        blank = "Choose a word" if control.name == "word" else f"{label}: all"
        if chosen := select(
            label, options, blank, 190 if len(control.counts) > 1 else 240, format_func=named
        ):
            word = words[chosen]
            places.append(Place(by_part[word.part], f"{word.start}-{word.end}"))
            places += [Place("line", str(subject.chosen + 1))] * (word.part == "candidate")
    return tuple(places)


def edit_controls(subject: Subject) -> tuple[Edit, ...]:
    """The row of controls. Gives the edits that apply."""
    page, offered = subject.page, {own.name: own for own in subject.model.controls}
    declared = list(offered.values())
    active = _active(subject, declared)

    def add(edit: Edit) -> None:
        try:
            _checked(edit, subject, declared)
            parse_edits([*(own.edit for own in active), edit])
            stack(page).append(Stacked(edit, _texts(edit, subject)))
        except InputError as error:
            state["edit-refusal"] = error

    def undo() -> None:
        stacked = stack(page)
        del stacked[max(i for i, own in enumerate(stacked) if own is active[-1])]

    if state.get(f"control-{page}") not in offered:
        state[f"control-{page}"] = "word"
    with controls("edit", horizontal=True, vertical_alignment="center", gap="xsmall"):
        chosen = st.selectbox(
            "Part to edit", list(offered), format_func=lambda name: offered[name].title,
            key=f"control-{page}", label_visibility="collapsed", width=170, **KEPT,
        )  # fmt: skip
        control = offered[chosen]
        places = _choose_places(control, subject)
        for action in control.actions:
            label, factor = _BUTTONS[action], FACTORS[action]
            idle = not places and action != "off"
            st.button(label, on_click=add, args=[Edit(control.name, factor, places)], disabled=idle)
        st.space("stretch")
        st.button("Undo", on_click=undo, disabled=not active, type="tertiary")
        st.button(
            "Reset edits", on_click=stack(page).clear, disabled=not stack(page), type="tertiary"
        )
    if error := state.pop("edit-refusal", None):
        show_error(error)

    edits = state["edits-shown"] = tuple(own.edit for own in active)
    return edits


def show_edits(subject: Subject) -> None:
    """The edits that apply, in words, and what the chosen control does."""
    page, declared = subject.page, subject.model.controls
    active = _active(subject, declared)
    [control] = (own for own in declared if own.name == state[f"control-{page}"])
    notes = [f"{control.title}: {control.meaning}"]
    notes += [NOT_AN_ABLATION] * any(own.edit.factor is None for own in active)
    if waiting := len(stack(page)) - len(active):
        notes.append(f"Set aside until their text or model is back: {waiting} of your edits.")
    if active:
        chips = (html.escape(own.edit.describe(own.texts or {}, declared)) for own in active)
        listed = "".join(f'<span class="mrc-chip">{chip}</span>' for chip in chips)
        st.html(f'<div class="mrc-edits">{listed}</div>')
    st.caption(literal(" ".join(notes)))
