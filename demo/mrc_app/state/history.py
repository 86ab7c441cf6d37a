"""The texts and files that the user brought, so that nothing can overwrite one for good."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from mrc_app.state import settings
from mrc_app.state.examples import built_in_bank, examples
from mrc_app.state.saving import LONGEST_TEXT, is_unsaved, tab_name, workspace, write
from mrc_app.state.session import put, snapshot, take_draft
from mrc_app.state.workspace import Values, files_named_in
from mrc_core.language import LANGUAGES, translatable
from mrc_core.lessons import LESSONS
from mrc_core.tasks import Task
from mrc_core.text import has_text, mended

MOST_ENTRIES = 10
_PREVIEW_CHARACTERS = 44
state = st.session_state


@dataclass(frozen=True)
class Group:
    """Inputs that are remembered together. Typing a new `question` makes no new entry.

    A value is a text, or for an uploaded file a list that starts with its name and its digest.
    """

    name: str
    title: str
    pages: tuple[str, ...]
    keys: tuple[str, ...]
    examples: Callable[[], Iterable[Mapping[str, Any]]] = tuple
    question: str | None = None
    hidden_by: str | None = None  # a key whose value puts something else in the boxes' place

    def current(self) -> Values:
        for key in self.keys:
            take_draft(key)
        return {key: state[key] for key in self.keys if key in state}

    def is_example(self, values: Values) -> bool:
        return any(
            all(example.get(key) == value for key, value in values.items())
            for example in self.examples()
        )

    def brought(self, values: Values) -> Values:
        """The values that are neither blank nor an example's."""
        return {
            key: value
            for key, value in values.items()
            if not self.is_example({key: value}) and (isinstance(value, list) or has_text(value))
        }

    def has_own_text(self, values: Values) -> bool:
        """True if more than the question was brought."""
        return any(key != self.question for key in self.brought(values))

    def preview(self, values: Values) -> str:
        parts = []
        for value in (self.brought(values) or values).values():
            text = value[0] if isinstance(value, list) else value
            text = " ".join(text[: 10 * _PREVIEW_CHARACTERS].split())
            if len(text) > _PREVIEW_CHARACTERS:
                text = f"{text[:_PREVIEW_CHARACTERS]}…"
            parts.append(text)
        return mended(" · ".join(parts[:2]))


def _lesson_examples(language: str) -> dict[str, str]:
    boxes = (box for lesson in LESSONS.values() for box in lesson.all_inputs)
    return {settings.LESSON_TEXTS[box.key].key: box.example(language) for box in boxes}


TEXTS = {
    Task.READING: Group(
        "reading",
        translatable("Passages"),
        ("read", "compare"),
        (settings.QUESTION.key, settings.PASSAGE.key),
        lambda: examples(Task.READING).values(),
        settings.QUESTION.key,
        settings.SOURCE.key,
    ),
    Task.MATCHING: Group(
        "matching",
        translatable("Pairs"),
        ("match",),
        (settings.TEXT_A.key, settings.TEXT_B.key),
        lambda: examples(Task.MATCHING).values(),
    ),
    Task.RANKING: Group(
        "ranking",
        translatable("Candidates"),
        ("rank",),
        (settings.RANK_QUESTION.key, settings.CANDIDATES.key),
        lambda: examples(Task.RANKING).values(),
        settings.RANK_QUESTION.key,
    ),
}
BANKS = Group(
    "bank",
    translatable("Banks"),
    ("match",),
    (settings.BANK.key,),
    lambda: [{settings.BANK.key: built_in_bank()}],
)
DICTIONARIES = Group(
    "dictionary", translatable("Dictionaries"), ("match",), (settings.DICTIONARY.key,)
)
CORPORA = Group("corpus", translatable("Corpora"), ("match",), (settings.CORPUS_FILE.key,))
LESSON_TEXTS = Group(
    "lesson",
    translatable("Lessons' texts"),
    ("learn",),
    tuple(_lesson_examples("en")),
    lambda: map(_lesson_examples, LANGUAGES),
)
GROUPS = (*TEXTS.values(), BANKS, DICTIONARIES, CORPORA, LESSON_TEXTS)


def _entries_key(group: Group) -> str:
    return f"history-{group.name}"


def _noted_key(group: Group) -> str:
    """The values that were last seen in this tab. Another tab's would look like typing."""
    return f"noted-{group.name}-{tab_name()}"


def entries(group: Group) -> list[Values]:
    """Newest first, with what is in the boxes now."""
    if _entries_key(group) not in state:
        state[_entries_key(group)] = workspace().history(group.name)
    return list(state[_entries_key(group)])


def earlier(group: Group) -> list[Values]:
    current = group.current()
    return [entry for entry in entries(group) if entry != current]


def _latest_entries(group: Group) -> list[Values]:
    """With what other tabs have added or cleared."""
    return entries(group) if is_unsaved() else workspace().history(group.name)


def _store(group: Group, newest_first: list[Values]) -> None:
    within_limits, characters = [], 0
    for entry in newest_first[:MOST_ENTRIES]:
        size = sum(len(value) for value in entry.values())
        if characters + size <= 2 * LONGEST_TEXT:
            within_limits.append(entry)
            characters += size
    state[_entries_key(group)] = within_limits
    write(_entries_key(group), lambda disk: disk.save_history(group.name, within_limits))


def _add(group: Group, values: Values, replacing: Values | None = None) -> None:
    if group.brought(values):
        others = [entry for entry in _latest_entries(group) if entry not in (values, replacing)]
        _store(group, [values, *others])


def _is_revision(old: str, new: str) -> bool:
    """True if at least half of the old text still begins or ends the new one."""
    start = len(os.path.commonprefix([old, new]))
    end = len(os.path.commonprefix([old[::-1], new[::-1]]))
    return 2 * (start + end) >= len(old)


def note_typing(group: Group) -> None:
    """Remember what the user has typed. A revision replaces its entry; a new text adds one."""
    current = group.current()
    before = state.setdefault(_noted_key(group), current)
    if current == before:
        return
    revised = all(
        key == group.question or _is_revision(old, current.get(key, ""))
        for key, old in group.brought(before).items()
    )
    _add(group, current, replacing=before if revised else None)
    state[_noted_key(group)] = current


def fill(group: Group, values: Mapping[str, Any], remember: bool = True) -> None:
    """The one way in which the app writes into the user's boxes. A key left out is emptied.

    `remember` is False for a text that the app can make again, so that it pushes out none of
    the user's.
    """
    note_typing(group)
    outgoing = group.current()
    if state.get(f"made-{group.name}") != outgoing and outgoing not in entries(group):
        _add(group, outgoing)
    for key in group.keys:
        put(key, values.get(key))
    if group.hidden_by:
        put(group.hidden_by, None)
    state[_noted_key(group)] = incoming = group.current()
    if remember:
        _add(group, incoming)
    else:
        state[f"made-{group.name}"] = incoming


def clear() -> Callable[[], None]:
    """Forget all but what is in this tab's boxes, on every page. Gives the way to undo that."""
    before = {group.name: _latest_entries(group) for group in GROUPS}
    for group in GROUPS:
        _store(group, [entry for entry in before[group.name] if entry == group.current()])
    removed = workspace().remove_all_but([tab_name(), *files_named_in(snapshot())])

    def put_back() -> None:
        for group in GROUPS:
            now = _latest_entries(group)
            _store(group, [*now, *(entry for entry in before[group.name] if entry not in now)])
        workspace().put_back(removed)

    return put_back
