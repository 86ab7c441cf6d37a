"""Errors: the user's verdict, tags and note on a row, saved at every change."""

from functools import partial

import streamlit as st

from mrc_app.errors.choices import choice
from mrc_app.errors.files import attempt
from mrc_app.state.session import take_draft
from mrc_app.widgets.display import controls, show_error
from mrc_core import InputError
from mrc_core.analysis import columns
from mrc_core.analysis.columns import PAPER_TAGS, Row
from mrc_core.analysis.cuts.corrections import Correction
from mrc_core.analysis.store.analyses import Analysis, Store
from mrc_core.analysis.store.notes import Note
from mrc_core.language import translate

_SEEN = "seen-notes"  # by row: the saved note that this tab's boxes started from
_UNSAVED = "unsaved-notes"  # by row: what could not be saved, and why
_CAUSES_OF_SPANS = (
    *(columns.WRONG_SENTENCE, columns.WRONG_SPAN, columns.TOO_LONG, columns.TOO_SHORT),
    *(columns.SHOULD_ABSTAIN, columns.SHOULD_ANSWER, columns.LABEL_PROBLEM),
)
_CAUSES_OF_TEXT = (
    *(columns.NOT_RETRIEVED, columns.WRONG_PASSAGE, columns.MISREAD, columns.UNSUPPORTED),
    *(columns.REFUSAL, columns.SHOULD_ABSTAIN, columns.LABEL_PROBLEM),
)
state = st.session_state


def tag_title(tag: str) -> str:
    return translate(tag) if tag in PAPER_TAGS else tag


def correct(store: Store, analysis: Analysis, position: int, row: Row, result: str) -> None:
    """Buttons, each with a key, that set the verdict or the cause of a row's `result`."""
    saved = store.corrections(analysis).get((position, result))

    def button(label: str, shortcut: str, correction: Correction, look: str = "secondary") -> None:
        """The button of the saved correction is lit, and takes it back."""
        is_set = correction == saved
        new = None if is_set else correction
        st.button(
            label,
            key=f"once-correct-{position}-{shortcut}",  # a double click counts once
            shortcut=shortcut,
            type="primary" if is_set else look,  # type: ignore[arg-type]
            on_click=attempt,
            args=[partial(store.save_correction, analysis, position, result, new)],
        )

    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        button(translate("It is right"), "Y", Correction(True))
        button(translate("It is wrong"), "N", Correction(False))
        if saved:
            st.caption(translate("Saved. The same button takes it back."), width="content")
    if "exact_match" in row:
        causes: tuple[str, ...] = _CAUSES_OF_TEXT if "contains" in row else _CAUSES_OF_SPANS
        if "contains" in row and row["answerable"] is None:  # it has no reference
            causes = (columns.UNSUPPORTED_SENTENCE, columns.REFUSAL, columns.NOT_RETRIEVED)
        more = st.expander(translate("Set its cause"))
        with more, controls("causes", horizontal=True, gap="xxsmall"):
            for number, cause in enumerate(causes, 1):
                button(translate(cause), str(number), Correction(False, cause), "tertiary")


def annotate(store: Store, analysis: Analysis, position: int) -> None:
    """Only this tab's change is saved, so another tab's stays. A failed save stays in its box."""
    key = f"{choice('note', analysis).key}-{position}"
    tags_key = f"tags-{key}"
    seen: dict[str, Note] = state.setdefault(_SEEN, {})
    unsaved: dict[str, tuple[Note, InputError]] = state.setdefault(_UNSAVED, {})

    def in_boxes() -> Note:
        return Note(tuple(state[tags_key]), state[key] or "")

    def fill_boxes(note: Note) -> None:
        # Setting a box that already has the value would drop what is being typed in it.
        if state.get(tags_key) != list(note.tags):
            state[tags_key] = list(note.tags)
        if state.get(key) != note.text:
            state[key] = note.text

    def save() -> None:
        edited = in_boxes()
        try:
            store.change_note(analysis, position, seen[key], edited)
        except InputError as error:
            unsaved[key] = (edited, error)
        else:
            seen[key] = edited
            unsaved.pop(key, None)

    notes = store.notes(analysis)
    if key in unsaved:
        fill_boxes(unsaved[key][0])
    else:
        seen[key] = notes.get(position, Note())
        fill_boxes(seen[key])
    before_draft = in_boxes()
    take_draft(key)  # typing that a reload or Back cut short
    if in_boxes() != before_draft:
        save()

    used = [tag for note in (*notes.values(), in_boxes()) for tag in note.tags]
    with st.container(gap="xsmall"):
        st.multiselect(
            translate("Tags"),
            list(dict.fromkeys([*PAPER_TAGS, *used])),
            format_func=tag_title,
            key=tags_key,
            on_change=save,
            placeholder=translate("Tags: the papers' error types, or type your own"),
            accept_new_options=True,
            select_all=False,
            filter_mode="prefix",  # so that Enter adds "span", and not "imprecise span"
            label_visibility="collapsed",
        )
        st.text_input(
            translate("Note"),
            key=key,
            on_change=save,
            placeholder=translate("Note (Enter saves it)"),
            label_visibility="collapsed",
        )
        if key in unsaved:
            show_error(unsaved[key][1])
            st.button(translate("Save the note again"), on_click=save)
