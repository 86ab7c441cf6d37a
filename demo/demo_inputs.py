"""The inputs that pages share. Their values are kept across page changes and errors."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import streamlit as st

from demo_display import palette, show_error, show_figure
from mrc_core import InputError
from mrc_core.figures.grids import overview
from mrc_core.figures.panel import stretch_around
from mrc_core.files import decode_text
from mrc_core.paths import bundled
from mrc_core.results import Prediction
from mrc_core.text import MAX_PASSAGE_CHARACTERS, check_text
from mrc_core.trace import Trace

KEPT: dict[str, Any] = {"persist_state": "session"}
_OWN_TEXT = "Your own text"


@cache
def examples(kind: str) -> dict[str, dict[str, str]]:
    """The built-in examples by title. Each maps widget keys to their texts."""
    return json.loads((bundled("assets") / "examples.json").read_text("utf-8"))[kind]


def current_example(kind: str, keys: tuple[str, str]) -> Mapping[str, str] | None:
    title = _title_of(kind, keys)
    return examples(kind)[title] if title else None


def _title_of(kind: str, keys: tuple[str, str]) -> str | None:
    matching = (
        t for t, e in examples(kind).items() if all(e[k] == st.session_state[k] for k in keys)
    )
    return next(matching, None)


def example_picker(kind: str, keys: tuple[str, str]) -> None:
    """Fills the inputs with an example. What the user had typed stays in the list."""
    state, choices = st.session_state, dict(examples(kind))
    for key in keys:
        state.setdefault(key, next(iter(choices.values()))[key])
    title = _title_of(kind, keys)
    if title is None:
        state[f"own-{kind}"] = {key: state[key] for key in keys}
    if f"own-{kind}" in state:
        choices = {_OWN_TEXT: state[f"own-{kind}"], **choices}
    state[f"example-{kind}"] = title or _OWN_TEXT

    def fill() -> None:
        state.update({key: choices[state[f"example-{kind}"]][key] for key in keys})

    st.selectbox("Example", list(choices), key=f"example-{kind}", on_change=fill)


def _take_upload() -> None:
    state = st.session_state
    if upload := state["upload"]:
        try:
            text = decode_text(upload.getvalue(), upload.name)
            check_text(text, f"file {upload.name}", MAX_PASSAGE_CHARACTERS)
            state["passage"] = text
        except InputError as error:
            state["upload-error"] = error


def passage_and_question() -> tuple[str, str]:
    passage = st.text_area("Passage", key="passage", height=126, **KEPT)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        question = st.text_input("Question", key="question", **KEPT)
        with st.popover("File", help="Take the passage from a text file"):
            st.file_uploader(
                "A text file with the passage",
                key="upload",
                max_upload_size=1,
                on_change=_take_upload,
            )
    if error := st.session_state.pop("upload-error", None):
        show_error(error)
    return question or "", passage or ""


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
    with st.container(horizontal=True, vertical_alignment="center"):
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
