"""Errors: the user's tags and note on a row, saved at every change."""

import streamlit as st

from mrc_app.errors.choices import key_of
from mrc_app.state.session import take_draft
from mrc_app.widgets.display import controls, show_error
from mrc_core import InputError
from mrc_core.analysis.columns import PAPER_TAGS
from mrc_core.analysis.store.analyses import Analysis, Store
from mrc_core.analysis.store.notes import Note
from mrc_core.analysis.wording import tag_title
from mrc_core.language import translate

_SEEN = "seen-notes"  # by row: the saved note that this tab's boxes started from
_UNSAVED = "unsaved-notes"  # by row: what could not be saved, and why
state = st.session_state


def annotate(store: Store, analysis: Analysis, position: int) -> None:
    """Only this tab's change is saved, so another tab's stays. A failed save stays in its box."""
    key = f"{key_of('note', analysis)}-{position}"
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
    with controls("notes", gap="xsmall"):
        st.multiselect(
            translate("Tags"),
            list(dict.fromkeys([*PAPER_TAGS, *used])),
            format_func=tag_title,
            key=tags_key,
            on_change=save,
            placeholder=translate("Tags: the papers' error types, or type your own"),
            accept_new_options=True,
            select_all=False,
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
