"""A page's edits. Each belongs to the texts whose words it names, and waits while they are away."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.state import keys
from mrc_app.state.session import digest, keep, put
from mrc_app.what_if import Subject
from mrc_core import InputError
from mrc_core.language import translate
from mrc_core.tasks import Task
from mrc_core.trace.edits import Edit, Place, checked_edits, for_line, parse_edits

# As it is kept: "edit" is its spelling, and "texts" a digest, or None until it has met a page's.
Entry = dict[str, Any]
_REFUSAL = "edit-refusal"
state = st.session_state


def set_edits(page: str, edits: Iterable[Edit | str]) -> None:
    """Replace a page's edits by some that are for the texts which it will show next."""
    replaced = state.get(keys.edits(page), [])
    put(keys.edits(page), [{"edit": str(Edit.parse(edit)), "texts": None} for edit in edits])
    if replaced:
        state[_removed_key(page)] = replaced


def _removed_key(page: str) -> str:
    return f"edits-removed-{page}"


def take_refusal() -> InputError | None:
    """Why the last edit was not added, if it was not. It is given once."""
    return state.pop(_REFUSAL, None)


class EditStack:
    """The edits of the subject's page, oldest first."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._controls = subject.model.controls
        self._key = keys.edits(subject.page)
        self._removed_key = _removed_key(subject.page)

    @property
    def _entries(self) -> list[Entry]:
        return keep(self._key, [])

    def __len__(self) -> int:
        return len(self._entries)

    def _line(self, edit: Edit) -> int:
        """The number of the candidate that an edit of a ranking is for."""
        for place in edit.places:
            is_line = place.name == "line" and place.value.isdecimal() and len(place.value) < 9
            if is_line and 1 <= int(place.value) <= len(self._subject.others):
                return int(place.value)
        return self._subject.chosen + 1

    def _texts(self, edit: Edit) -> dict[str, str]:
        """The page's texts that an edit names words of."""
        texts = dict(self._subject.trace.texts)
        if self._subject.task == Task.RANKING:
            texts["candidate"] = self._subject.others[self._line(edit) - 1]
        return {place.part: texts[place.part] for place in edit.places if place.part in texts}

    def _check(self, edit: Edit) -> None:
        edits: tuple[Edit, ...] = (edit,)
        if self._subject.task == Task.RANKING:
            line = self._line(edit)
            edits = for_line(edit, line, self._subject.others[line - 1]) or edits
        checked_edits(edits, self._controls, self._texts(edit), self._subject.name)

    def _applies(self, entry: Entry) -> bool:
        try:
            edit = Edit.parse(entry["edit"])
            about = digest(self._texts(edit))
            if entry["texts"] is None:
                entry["texts"] = about
            self._check(edit)
        except InputError:
            return False
        return bool(entry["texts"] == about)

    def active(self) -> tuple[Edit, ...]:
        """The edits that fit the model and the texts on screen."""
        return tuple(Edit.parse(entry["edit"]) for entry in self._entries if self._applies(entry))

    def describe(self, edit: Edit) -> str:
        return translate(edit.describe(self._texts(edit), self._controls))

    def would_repeat(self, edit: Edit) -> bool:
        """True if the edit is there, and a second would do nothing. Boosts do add up."""
        return not edit.factor and edit in self.active()

    def add(self, edit: Edit) -> None:
        """Add an edit from a callback. One that names a candidate's word is for the open one."""
        parts = {place.part for place in edit.places}
        if "candidate" in parts and "line" not in parts:
            line = Place("line", str(self._subject.chosen + 1))
            edit = replace(edit, places=(*edit.places, line))
        if self.would_repeat(edit):
            return
        try:
            self._check(edit)
            parse_edits([*self.active(), edit])  # refuses one too many
        except InputError as error:
            state[_REFUSAL] = error
            return
        self._entries.append({"edit": str(edit), "texts": digest(self._texts(edit))})
        state.pop(self._removed_key, None)

    def remove_last(self) -> None:
        positions = [i for i, entry in enumerate(self._entries) if self._applies(entry)]
        if positions:
            removed = self._entries.pop(positions[-1])
            state[self._removed_key] = [removed, *state.get(self._removed_key, [])]

    def clear(self) -> None:
        state[self._removed_key] = [*self._entries, *state.get(self._removed_key, [])]
        put(self._key, [])

    @property
    def can_put_back(self) -> bool:
        return bool(state.get(self._removed_key))

    def put_back(self) -> None:
        """Restore what was removed since an edit was last added."""
        removed = state.pop(self._removed_key, [])
        self._entries.extend([entry for entry in removed if entry not in self._entries])
