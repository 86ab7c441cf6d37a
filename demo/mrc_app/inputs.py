"""The inputs that pages share. Their values are kept across page changes and errors."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import streamlit as st

from mrc_app.display import controls, palette, show_error, show_figure
from mrc_core import InputError
from mrc_core.figures.grids import overview
from mrc_core.figures.panel import stretch_around
from mrc_core.files import Upload, read_text
from mrc_core.files.paths import bundled
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.text import MAX_PASSAGE_CHARACTERS, check_text
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

KEPT: dict[str, Any] = {"persist_state": "session"}
INPUT_KEYS = {
    "reading": ("question", "passage"),
    "matching": ("text_a", "text_b"),
    "ranking": ("rank_question", "candidates"),
}
RULES = {"Threshold (Dyn)": "dyn", "Top k": "top", "Top k by TF-IDF": "tfidf"}
THRESHOLDS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 1.0)
BY_SCRIPT = "Choose by script"
_OWN_TEXT = "Your own text"


@cache
def examples(kind: str) -> Any:
    """A page's examples by title, each mapping widget keys to texts; or the question bank."""
    return json.loads((bundled("assets") / "examples.json").read_text("utf-8"))[kind]


def current_example(kind: str) -> Mapping[str, str] | None:
    title = _title_of(kind)
    return examples(kind)[title] if title else None


def _title_of(kind: str) -> str | None:
    keys = INPUT_KEYS[kind]
    matching = (
        t for t, e in examples(kind).items() if all(e[k] == st.session_state[k] for k in keys)
    )
    return next(matching, None)


def example_picker(kind: str) -> None:
    """Fills the inputs with an example. What the user had typed stays in the list."""
    state, choices, keys = st.session_state, dict(examples(kind)), INPUT_KEYS[kind]
    for key in keys:
        state.setdefault(key, next(iter(choices.values()))[key])
    title = _title_of(kind)
    if title is None:
        state[f"own-{kind}"] = {key: state[key] for key in keys}
    if f"own-{kind}" in state:
        choices = {_OWN_TEXT: state[f"own-{kind}"], **choices}
    if f"earlier-{kind}" in state and state[f"earlier-{kind}"] != state.get(f"own-{kind}"):
        choices = {**choices, "Your earlier text": state[f"earlier-{kind}"]}
    state[f"example-{kind}"] = title or _OWN_TEXT

    def fill() -> None:
        state.update({key: choices[state[f"example-{kind}"]][key] for key in keys})

    st.selectbox("Example", list(choices), key=f"example-{kind}", on_change=fill)


def carry(kind: str, values: Mapping[str, Any]) -> None:
    """Fill another page's inputs. What the user had typed there stays among its examples."""
    state = st.session_state
    own = state.get(f"own-{kind}")
    if own and own != state.get(f"carried-{kind}"):
        state[f"earlier-{kind}"] = own
    state[f"carried-{kind}"] = {key: values.get(key) for key in INPUT_KEYS.get(kind, ())}
    state.update(dict(values))


def take_upload(key: str, label: str, use: Callable[[Upload], None], megabytes: int = 5) -> None:
    """A file picker that hands each new file to `use`, and shows why if `use` refuses it."""
    state = st.session_state

    def changed() -> None:
        if upload := state[f"{key}-upload"]:
            try:
                use(Upload(upload.name, upload.getvalue()))
            except InputError as error:
                state[f"{key}-refusal"] = error

    st.file_uploader(label, key=f"{key}-upload", max_upload_size=megabytes, on_change=changed)
    if error := state.pop(f"{key}-refusal", None):
        show_error(error)


def _use_passage(upload: Upload) -> None:
    text = read_text(upload)
    check_text(text, f"file {upload.name}", MAX_PASSAGE_CHARACTERS)
    st.session_state["passage"] = text


def passage_and_question() -> tuple[str, str]:
    passage = st.text_area("Passage", key="passage", height=126, **KEPT)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        question = st.text_input("Question", key="question", **KEPT)
        with st.popover("File", help="Take the passage from a text file"):
            take_upload("passage", "A text file with the passage", _use_passage, megabytes=1)
    return question or "", passage or ""


def list_upload(key: str, what: str) -> None:
    """Fills the text area `key` from a file, one text on each line."""

    def use(upload: Upload) -> None:
        from mrc_core.data.datasets import load_texts

        texts = load_texts(upload)
        st.session_state[key] = "\n".join(" ".join(text.split()) for text in texts.examples)
        for problem in texts.problems:
            raise InputError(
                f"{texts.skipped:,} rows were left out. Row {problem.row}: {problem.message}"
            )

    with st.popover("File", help=f"Take the {what} from a file"):
        take_upload(key, f"A text file of {what}, one on each line, or a table of them", use)


def use_dictionary(name: str, dictionary: Dictionary) -> None:
    """Make Match find keywords with this dictionary."""
    st.session_state["dictionary"] = (name, dictionary)


def choose_number(name: str, count: int, key: str, disabled: bool = False) -> int | None:
    """One layer or head, counted from 0, or None for the mean of all."""
    if st.session_state.get(key, 0) > count:
        st.session_state[key] = 0
    number = st.selectbox(
        name.capitalize(),
        range(count + 1),
        format_func=lambda n: f"{name.capitalize()} {n}" if n else f"Mean of {name}s",
        key=key,
        width=165,
        disabled=disabled,
        label_visibility="collapsed",
        **KEPT,
    )
    return number - 1 if number else None


def _input_identity() -> int:
    return hash((st.session_state["question"], st.session_state["passage"]))


def focus() -> int | None:
    """The character the user has moved a long passage to; None leaves it at the answer."""
    identity, offset = st.session_state.get("focus", (None, None))
    return offset if identity == _input_identity() else None


def set_focus(offset: int | None) -> None:
    st.session_state["focus"] = (_input_identity(), offset)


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
