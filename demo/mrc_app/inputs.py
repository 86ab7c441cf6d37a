"""The inputs that pages share: examples, the passage and its question, and lists of texts."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from mrc_app import history, keys
from mrc_app.display import controls, palette, show_figure
from mrc_app.examples import Example, examples
from mrc_app.session import keep, kept, put, tie
from mrc_app.uploads import parse_upload, take_for_parsing
from mrc_app.uploads import take_upload as take_upload
from mrc_core.figures.grids import overview
from mrc_core.figures.panel import stretch_around
from mrc_core.files import Upload, read_decoded
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.tasks import Task
from mrc_core.text import MAX_PASSAGE_CHARACTERS, check_text
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

KEPT: dict[str, Any] = {"persist_state": "session"}  # for a widget that need not outlive a reload
INPUT_KEYS: dict[str, tuple[str, ...]] = {task: group.keys for task, group in history.TEXTS.items()}
RULES = {"Threshold (Dyn)": "dyn", "Top k": "top", "Top k by TF-IDF": "tfidf"}
THRESHOLDS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 1.0)
BY_SCRIPT = "Choose by script"
_OWN_TEXT, _CHANGED_EXAMPLE = "Your own text", "An example, changed"
_EARLIER_LISTED = 3
state = st.session_state


def _example_title(task: Task) -> str | None:
    texts = history.TEXTS[task].current()
    for title, example in examples(task).items():
        if all(example[key] == text for key, text in texts.items()):
            return title
    return None


def current_example(task: Task) -> Example | None:
    title = _example_title(task)
    return examples(task)[title] if title else None


def example_picker(task: Task) -> None:
    """Fills the text boxes, which come after it. The user's own texts stay in the list."""
    group = history.TEXTS[task]
    opening = next(iter(examples(task).values()))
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
        label = f"Earlier: {group.preview(entry)}" if _OWN_TEXT in choices else _OWN_TEXT
        choices.setdefault(label, entry)
    choices |= examples(task)

    key = f"example-{task}"
    state[key] = title
    st.selectbox(
        "Example",
        list(choices),
        key=key,
        on_change=lambda: history.fill(group, choices.get(state[key], texts)),
    )


def carry(task: str, values: Mapping[str, Any]) -> None:
    """Set a page's texts and settings. What the user had typed there goes into the history."""
    group = history.TEXTS[Task.of(task)]
    history.fill(group, values, remember=False)
    for key, value in values.items():
        if key not in group.keys:
            put(key, value)
            state[key] = value  # also None, which empties a list that has no default


def _passage_of(upload: Upload) -> tuple[str, tuple[str, ...]]:
    decoded = read_decoded(upload)
    check_text(decoded.text, f"file {upload.name}", MAX_PASSAGE_CHARACTERS)
    return decoded.text, decoded.notices


def _replace_text(group: history.Group, key: str, text: str) -> None:
    history.fill(group, {**group.current(), key: text})


def use_passage_file() -> None:
    """Before the example picker."""
    group = history.TEXTS[Task.READING]
    parse_upload(
        keys.PASSAGE, _passage_of, lambda _, text: _replace_text(group, keys.PASSAGE, text)
    )


def passage_and_question() -> tuple[str, str]:
    passage = st.text_area("Passage", height=126, **kept(keys.PASSAGE))
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        question = st.text_input("Question", **kept(keys.QUESTION))
        with st.popover("File", help="Take the passage from a text file"):
            take_for_parsing(keys.PASSAGE, "A text file with the passage", megabytes=1)
    return question or "", passage or ""


def _lines_of_file(upload: Upload) -> tuple[str, list[str]]:
    from mrc_core.data.datasets import load_texts

    texts = load_texts(upload)
    notices = list(texts.notices)
    if texts.problems:
        first = texts.problems[0]
        notices.append(f"{texts.skipped:,} rows were left out. Row {first.row}: {first.message}")
    return "\n".join(" ".join(text.split()) for text in texts.examples), notices


def use_list_file(group: history.Group, key: str) -> None:
    """Fill the text area `key` from the file that `list_upload` took. Before that text area."""
    parse_upload(key, _lines_of_file, lambda _, text: _replace_text(group, key, text))


def list_upload(key: str, what: str) -> None:
    with st.popover("File", help=f"Take the {what} from a file"):
        take_for_parsing(key, f"A text file of {what}, one on each line, or a table of them")


def use_dictionary(name: str, dictionary: Dictionary) -> None:
    """Make Match find keywords with this dictionary."""
    state["dictionary"] = (name, dictionary)


def choose_number(name: str, count: int, key: str, disabled: bool = False) -> int | None:
    """One layer or head, counted from 0, or None for the mean of all."""
    if keep(key, 0) not in range(count + 1):
        state[key] = 0
    number = st.selectbox(
        name.capitalize(),
        range(count + 1),
        format_func=lambda n: f"{name.capitalize()} {n}" if n else f"Mean of {name}s",
        width=165,
        disabled=disabled,
        label_visibility="collapsed",
        **kept(key),
    )
    return number - 1 if number else None


def focus() -> int | None:
    """The character the user has moved a long passage to; None leaves it at the answer."""
    tie(keys.FOCUS, state.get(keys.QUESTION), state.get(keys.PASSAGE))
    return state.get(keys.FOCUS)


def set_focus(offset: int | None) -> None:
    put(keys.FOCUS, offset)


def long_passage_overview(trace: Trace[Prediction]) -> None:
    """For a passage too long to draw whole: where the answer might start, and a way to go there."""
    start, offset = trace["start"], focus()
    stretch = stretch_around(start, trace.prediction.answers[0].start if offset is None else offset)
    if stretch is None:
        return
    tokens = start.axes[0].tokens
    with controls("stretch", horizontal=True, vertical_alignment="center"):
        st.caption(
            f"All {len(tokens):,} words were read; the figure above shows the green stretch. "
            "Click a bar to open another."
        )
        st.button("Back to the answer", on_click=set_focus, args=(None,), disabled=offset is None)
    show_figure(
        overview(start, stretch, palette()),
        "overview",
        "Start probability along the whole passage",
        lambda point: set_focus(tokens[min(int(point["x"]), len(tokens)) - 1].start),
    )
