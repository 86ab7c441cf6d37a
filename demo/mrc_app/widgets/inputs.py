"""The inputs that pages share: the list of examples, text boxes, and files that fill them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

from mrc_app.state import history, keys, settings
from mrc_app.state.examples import Example, examples, listed_for, opening_example
from mrc_app.state.session import keep, put, untie
from mrc_app.state.settings import Setting
from mrc_app.widgets.uploads import parse_upload
from mrc_core.files import Upload, read_decoded
from mrc_core.language import Message, current_language, translatable, translate
from mrc_core.notices import sentences
from mrc_core.predictors.limits import check_candidates
from mrc_core.tasks import Task
from mrc_core.text import MAX_CANDIDATE_LENGTH, MAX_PASSAGE_CHARACTERS, check_text
from mrc_core.text.passages import SEPARATOR

if TYPE_CHECKING:
    from mrc_core.data.examples import Dataset

INPUT_KEYS: dict[str, tuple[str, ...]] = {task: group.keys for task, group in history.TEXTS.items()}
_CHOSEN_EXAMPLE = {task: Setting(f"chosen-example-{task}") for task in history.TEXTS}
BORDER = "\n---\n"  # between two passages in one text box
_EARLIER_LISTED = 3
_MOST_PROBLEMS = 5
state = st.session_state


def as_typed(joined: str) -> str:
    """What a model was given, as the text box shows it."""
    return joined.replace(SEPARATOR, BORDER)


def _id_of_example(task: Task, texts: Mapping[str, str]) -> str | None:
    for name, example in examples(task).items():
        if all(example[key] == text for key, text in texts.items()):
            return name
    return None


def example_of(task: Task, question: str, others: Sequence[str]) -> Example | None:
    """The example whose texts a model was given, if any."""
    texts = dict(zip(INPUT_KEYS[task], (question, as_typed("\n".join(others))), strict=True))
    name = _id_of_example(task, texts)
    return examples(task)[name] if name else None


def _open_on_example(task: Task, page: str) -> None:
    """Until the visitor has chosen a text, each page and language shows its own example."""
    group = history.TEXTS[task]
    opening = opening_example(task, page, current_language())
    for key in group.keys:
        keep(key, opening[key])
    place = (page, current_language())
    has_moved = state.get(f"example-place-{task}") != place
    state[f"example-place-{task}"] = place
    name = _id_of_example(task, group.current())
    if name is None or name == _CHOSEN_EXAMPLE[task].value or keys.FOLLOWED_LINK in state:
        return
    shown = examples(task)[name]
    if shown is opening or "opens" not in shown:
        return
    if has_moved:
        history.fill(group, opening, remember=False)
    else:  # the visitor has typed another page's example
        _CHOSEN_EXAMPLE[task].put(name)


def example_picker(task: Task, page: str) -> None:
    """The list that fills the text boxes, which come after it. The user's own texts stay in it."""
    _open_on_example(task, page)
    group = history.TEXTS[task]
    history.note_typing(group)
    texts = group.current()
    shown = _id_of_example(task, texts) or "typed"

    choices: dict[str, tuple[str, Mapping[str, Any]]] = {}  # a title and its texts, by id
    own_text = translatable("Your own text")
    if shown == "typed":
        title = own_text if group.has_own_text(texts) else translatable("An example, changed")
        choices[shown] = (title, texts)
    earlier = [entry for entry in history.earlier(group) if group.has_own_text(entry)]
    for number, entry in enumerate(earlier[:_EARLIER_LISTED]):
        title = Message("Earlier: {texts}", texts=group.preview(entry))
        if number == 0 and not group.has_own_text(texts):
            title = own_text
        choices[f"earlier-{number}"] = (title, entry)
    for name, example in listed_for(task, current_language()).items():
        choices[name] = (example["title"], example)

    key = f"example-{task}"

    def fill() -> None:
        if state[key] in choices:
            _CHOSEN_EXAMPLE[task].put(state[key])
            history.fill(group, choices[state[key]][1])

    state[key] = shown
    st.selectbox(
        translate("Example"),
        list(choices),
        format_func=lambda name: translate(choices[name][0]),
        label_visibility="collapsed",
        key=key,
        on_change=fill,
    )


def line_box(label: str, setting: Setting, **look: Any) -> str:
    """A box for one line, with its label at its left."""
    with st.container(key=f"box-line-{setting.key}"):
        return st.text_input(label, **look, **setting.widget()) or ""


def text_box(label: str, setting: Setting) -> str:
    """A box for a longer text, with its label at its left. It grows while it is being typed in."""
    with st.container(key=f"box-text-{setting.key}"):
        return st.text_area(label, **setting.widget()) or ""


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


def _replace_text(group: history.Group, key: str, text: str) -> None:
    history.fill(group, {**group.current(), key: text})


def _passage_of(upload: Upload) -> tuple[str, tuple[str, ...]]:
    decoded = read_decoded(upload)
    check_text(decoded.text, Message("file {name}", name=upload.name), MAX_PASSAGE_CHARACTERS)
    return decoded.text, decoded.notices


def use_passage_file() -> None:
    """Fill the passage's box from a file that waits for it. This comes before the box."""
    group, key = history.TEXTS[Task.READING], settings.PASSAGE.key
    parse_upload(key, _passage_of, lambda _, text: _replace_text(group, key, text))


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
    """Fill the box `key` with the lines of a file that waits for it. This comes before the box."""
    parse_upload(key, _lines_of_file, lambda _, text: _replace_text(group, key, text))


def focus() -> int | None:
    """The character the user has moved a long passage to; None leaves it at the answer."""
    settings.FOCUS.tie(state.get(settings.QUESTION.key), state.get(settings.PASSAGE.key))
    return settings.FOCUS.value


def set_focus(offset: int | None) -> None:
    settings.FOCUS.put(offset)
