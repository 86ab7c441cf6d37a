"""The inputs that pages share: examples, the passage and its question, and lists of texts."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

from mrc_app.state import history, keys
from mrc_app.state.examples import (
    Example,
    examples,
    listed_for,
    opening_corpus,
    opening_example,
    title_of,
)
from mrc_app.state.session import keep, kept, put, take_draft, tie, untie
from mrc_app.widgets.passages import BORDER, as_typed
from mrc_app.widgets.uploads import parse_upload, take_for_parsing
from mrc_core.files import Upload, read_decoded
from mrc_core.language import Message, current_language, translatable, translate
from mrc_core.notices import sentences
from mrc_core.predictors.limits import check_candidates
from mrc_core.tasks import Task
from mrc_core.text import MAX_CANDIDATE_LENGTH, MAX_PASSAGE_CHARACTERS, check_text, has_text

if TYPE_CHECKING:
    from mrc_core.data.examples import Dataset

INPUT_KEYS: dict[str, tuple[str, ...]] = {task: group.keys for task, group in history.TEXTS.items()}
RULES = {
    translatable("Threshold (Dyn)"): "dyn",
    translatable("Top k"): "top",
    translatable("Top k by TF-IDF"): "tfidf",
}
THRESHOLDS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 1.0)
_OWN_TEXT, _CHANGED_EXAMPLE = translatable("Your own text"), translatable("An example, changed")
_EARLIER_LISTED = 3
_MOST_PROBLEMS = 5
_NEW_PASSAGE = "new-passage"
state = st.session_state


def _example_title(task: Task) -> str | None:
    texts = history.TEXTS[task].current()
    for title, example in examples(task).items():
        if all(example[key] == text for key, text in texts.items()):
            return title
    return None


def example_of(task: Task, question: str, others: Sequence[str]) -> Example | None:
    """The example whose texts a model was given, if any."""
    texts = [question, as_typed("\n".join(others))]
    for example in examples(task).values():
        if [example[key] for key in INPUT_KEYS[task]] == texts:
            return example
    return None


def example_picker(task: Task) -> None:
    """Fills the text boxes, which come after it. The user's own texts stay in the list."""
    group = history.TEXTS[task]
    opening = opening_example(task, current_language())
    for key in group.keys:
        keep(key, opening[key])
    history.note_typing(group)
    texts, title = group.current(), _example_title(task)

    choices: dict[str, Mapping[str, Any]] = {}
    if title is None:
        title = _OWN_TEXT if group.has_own_text(texts) else _CHANGED_EXAMPLE
        choices[title] = texts
    earlier = [entry for entry in history.earlier(group) if group.has_own_text(entry)]
    for entry in earlier[:_EARLIER_LISTED]:
        label = Message("Earlier: {texts}", texts=group.preview(entry))
        choices.setdefault(label if _OWN_TEXT in choices else _OWN_TEXT, entry)
    choices |= listed_for(task, current_language())

    key = f"example-{task}"
    state[key] = title
    st.selectbox(
        translate("Example"),
        list(choices),
        format_func=lambda name: translate(title_of(name)),
        key=key,
        on_change=lambda: history.fill(group, choices.get(state[key], texts)),
    )


def change_opening_examples(old_language: str, language: str) -> None:
    """A page that still shows what it opened with follows a switch of language."""
    for task, group in history.TEXTS.items():
        old, new = (opening_example(task, each) for each in (old_language, language))
        if group.current() == {key: old[key] for key in group.keys}:
            for key in group.keys:
                put(key, new[key])
    if state.get(keys.CORPUS) == opening_corpus(old_language):
        put(keys.CORPUS, opening_corpus(language))


def carry(task: str, values: Mapping[str, Any]) -> None:
    """Set a page's texts and settings. What the user had typed there goes into the history."""
    group = history.TEXTS[Task.of(task)]
    texts = {key: as_typed(values[key]) for key in group.keys}
    history.fill(group, texts, remember=False)
    for key, value in values.items():
        if key not in texts:
            untie(key)
            put(key, value)
            state[key] = value  # also None, which empties a list that has no default


def _passage_of(upload: Upload) -> tuple[str, tuple[str, ...]]:
    decoded = read_decoded(upload)
    check_text(decoded.text, Message("file {name}", name=upload.name), MAX_PASSAGE_CHARACTERS)
    return decoded.text, decoded.notices


def _replace_text(group: history.Group, key: str, text: str) -> None:
    history.fill(group, {**group.current(), key: text})


def use_passage_file() -> None:
    """Before the example picker."""
    group = history.TEXTS[Task.READING]
    parse_upload(
        keys.PASSAGE, _passage_of, lambda _, text: _replace_text(group, keys.PASSAGE, text)
    )


def label_row(label: str) -> Any:
    """The label of the box that follows, with room for small buttons at its right."""
    row = st.container(horizontal=True, vertical_alignment="center", wrap=False, key="label-row")
    row.html(f'<span class="mrc-box-label">{label}</span>')
    return row


def _add_passage() -> None:
    take_draft(_NEW_PASSAGE)
    if has_text(state[_NEW_PASSAGE]):
        take_draft(keys.PASSAGE)
        put(keys.PASSAGE, state[keys.PASSAGE].rstrip() + BORDER + state[_NEW_PASSAGE].strip())
        state[_NEW_PASSAGE] = ""
        state["add-passage"] = False


def passage_box(more_buttons: Callable[[], object] = lambda: None) -> str:
    with label_row(translate("Passage")):
        with st.popover(
            translate("Add another"), key="add-passage", on_change="rerun", type="tertiary"
        ):
            st.text_area(
                translate("Another passage"), height=160, width=420, **kept(_NEW_PASSAGE, "")
            )
            st.button(translate("Add it"), on_click=_add_passage, type="primary")
            st.caption(
                translate(
                    "Passages compete for the answer. In the box, a line of `---` parts them."
                )
            )
        with st.popover(translate("File"), type="tertiary"):
            take_for_parsing(
                keys.PASSAGE, translatable("A text file with the passage"), megabytes=1
            )
        more_buttons()
    text = st.text_area(
        translate("Passage"), height=126, label_visibility="collapsed", **kept(keys.PASSAGE)
    )
    return text or ""


def question_box(key: str) -> str:
    with st.container(key="inline-question"):
        return st.text_input(translate("Question"), **kept(key)) or ""


def skipped_rows(dataset: "Dataset[Any]") -> list[str]:
    """A notice of the rows that could not be read, if there are any."""
    if not dataset.skipped:
        return []
    causes = [
        Message("Row {row}: {cause}", row=row.row, cause=row.message)
        for row in dataset.problems[:_MOST_PROBLEMS]
    ]
    return [sentences(Message("{count:,} rows were left out.", count=dataset.skipped), *causes)]


def _lines_of_file(upload: Upload) -> tuple[str, list[str]]:
    from mrc_core.data.datasets import load_texts

    texts = load_texts(upload, MAX_CANDIDATE_LENGTH)
    check_candidates(texts.examples)
    lines = "\n".join(" ".join(text.split()) for text in texts.examples)
    return lines, [*texts.notices, *skipped_rows(texts)]


def use_list_file(group: history.Group, key: str) -> None:
    """Fill the text area `key` from the file that `list_upload` took. Before that text area."""
    parse_upload(key, _lines_of_file, lambda _, text: _replace_text(group, key, text))


def list_upload(key: str, what: str, **look: Any) -> None:
    with st.popover(translate("File"), **look):
        label = Message(
            "A text file of {what}, one on each line, or a table of them", what=Message(what)
        )
        take_for_parsing(key, label)


def focus() -> int | None:
    """The character the user has moved a long passage to; None leaves it at the answer."""
    tie(keys.FOCUS, state.get(keys.QUESTION), state.get(keys.PASSAGE))
    return state.get(keys.FOCUS)


def set_focus(offset: int | None) -> None:
    put(keys.FOCUS, offset)
