"""Learn: how does each model work, step by step?"""

import html
import re
from collections.abc import Sequence
from typing import Any

import streamlit as st

from mrc_app.display import (
    component,
    controls,
    literal,
    palette,
    presenting,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.inputs import KEPT
from mrc_app.models import offered, run_model
from mrc_app.share import offer, step
from mrc_core import InputError
from mrc_core.figures.prose import prose
from mrc_core.figures.theme import token_key
from mrc_core.lessons import LESSONS, glossary, transformer
from mrc_core.lessons.parts import Desk, Exercise, Input, Lesson, Shown, Step
from mrc_core.predictors.catalog import task_of

FIGURE_WIDTH = 830
state = st.session_state


def run(model: str, method: str, *inputs: Any, **settings: Any) -> Any:
    return run_model(model, task_of(model) or "reading", method, *inputs, **settings)[0]


def text_boxes(inputs: Sequence[Input]) -> None:
    columns = st.columns([own.width for own in inputs], gap="small")
    for column, own in zip(columns, inputs, strict=True):
        state.setdefault(f"learn-{own.key}", own.default)
        with column.container(key=f"inline-{own.key}"):
            st.text_input(own.label, key=f"learn-{own.key}", **KEPT)


def choose_step(lesson: Lesson) -> Step:
    """The diagram. Each lesson remembers where the student was."""
    names = [own.name for own in lesson.steps]
    if state.get("step-lesson", lesson.title) != lesson.title:
        state["step"] = state.get(f"step-in-{lesson.title}")
    if state.get("step") not in names:
        state["step"] = names[0]
    state.update({"step-lesson": lesson.title, f"step-in-{lesson.title}": state["step"]})
    state["steppable"] = ("step", names)
    boxes = [
        {
            "name": own.name,
            "label": lesson.label(own),
            "column": own.place[0],
            "row": own.place[1],
            "after": lesson.arrows(own),
        }
        for own in lesson.steps
    ]
    component("diagram")(
        data={"steps": boxes, "current": state["step"]},
        key="diagram",
        on_step_change=lambda: state.update(step=state["diagram"].get("step") or state["step"]),
    )
    return lesson.steps[names.index(state["step"])]


def show_exercise(exercise: Exercise) -> None:
    key = f"guess-{hash(exercise)}"
    with st.container(border=True, gap="xsmall", key="exercise"):
        st.html(f'<div class="mrc-lesson"><b>Predict.</b> {html.escape(exercise.question)}</div>')
        with st.container(horizontal=True, gap="xsmall"):
            for i, option in enumerate(exercise.options):
                look: Any = {
                    "type": "primary" if state.get(key) == option else "secondary",
                    "size": "small",
                }
                st.button(
                    literal(option),
                    key=f"option-{i}",
                    on_click=state.update,
                    args=[{key: option}],
                    **look,
                )
        if key in state:
            verdict = "Right." if state[key] in exercise.right else "The model did otherwise."
            st.html(
                f'<div class="mrc-finding"><b>{verdict}</b> {html.escape(exercise.reveal)}</div>'
            )


def show_figures(shown: Shown, about: Any) -> None:
    def picked(keys: list[str]) -> None:
        state["lesson-picked"] = (about, keys)

    if shown.trace:
        data: dict[str, Any] = prose(shown.trace, shown.panel) | {"hint": shown.hint}
        data |= {"answers": None, "verdict": None}  # the step's own sentence gives the result
        data["focus"] = shown.focus and token_key(shown.focus)
        for segment in (
            own for text in data["texts"] for own in text["segments"] if not shown.marked
        ):
            segment[2] = segment[2].replace("answer", "")
        show_prose(data, picked if shown.hint else None)
        # Without the advice to choose another model, which a lesson does not offer.
        notices = shown.trace.prediction.notices
        show_notices({re.sub(r"(its language\.).*", r"\1", notice): None for notice in notices})
    lines = "".join(f"<p>{html.escape(line)}</p>" for line in shown.finding.split("\n"))
    st.html(f'<div class="mrc-finding">{lines}</div>')
    if working := shown.working:
        lines = "<br>".join(map(html.escape, working.lines))
        st.html(f'<div class="mrc-working"><b>{html.escape(working.title)}.</b> {lines}</div>')
    show_panel(shown.panel)
    if shown.also:
        show_panel(shown.also, "also")


def show_text(lesson: Lesson, current: Step, shapes: str) -> None:
    text = glossary.with_hints(current.text)
    st.html(f'<div class="mrc-lesson"><h2>{html.escape(current.title)}</h2><p>{text}</p></div>')
    if current.formula:
        st.container(key="formula").latex(current.formula)
    notes = {"Symbols": current.symbols, "Size here": shapes} | glossary.new_terms(lesson, current)
    lines = (
        f"<div><b>{html.escape(name)}</b> {html.escape(own)}</div>"
        for name, own in notes.items()
        if own
    )
    if terms := "".join(lines):
        (controls("terms") if presenting() else st).html(f'<div class="mrc-terms">{terms}</div>')


with controls("lesson", horizontal=True, vertical_alignment="center"):
    if state.get("lesson") not in LESSONS:
        state["lesson"] = next(iter(LESSONS))
    chosen = st.segmented_control(
        "Lesson", list(LESSONS), key="lesson", required=True, label_visibility="collapsed", **KEPT
    )
    lesson, model = LESSONS[str(chosen)], "keyword-bert"
    if lesson is transformer.LESSON:
        model = st.selectbox(
            "Transformer",
            [model, *(name for name in offered("reading") if name.startswith("hf:"))],
            format_func=lambda name: (
                name if name != "keyword-bert" else "The BERT inside keyword-bert"
            ),
            key="transformer",
            width=280,
            label_visibility="collapsed",
            **KEPT,
        )
    st.space("stretch")
    buttons = st.container(horizontal=True, width="content", gap="xsmall")
with controls("texts"):
    text_boxes(lesson.inputs)
current = choose_step(lesson)
with buttons:
    st.button("← Back", on_click=step, args=[-1], disabled=current is lesson.steps[0])
    st.button(
        "Next →", on_click=step, args=[1], disabled=current is lesson.steps[-1], type="primary"
    )

text_column, figure_column = st.columns([4, 8], gap="medium")
text_box, figure_box = text_column.container(gap="xsmall"), figure_column.container(gap="xsmall")
if current.inputs:
    with figure_box, controls("step-texts"):
        text_boxes(current.inputs)
texts = {own.key: state.get(f"learn-{own.key}", own.default) or "" for own in lesson.all_inputs}
about = (lesson.title, current.name, *texts.values())
was, keys = state.get("lesson-picked", (None, ()))
desk = Desk(
    run, texts, palette(FIGURE_WIDTH - 40 * presenting()), keys if was == about else (), model
)
shown = None
with figure_box:
    try:
        shown = current.show(desk)
        show_figures(shown, about)
    except InputError as error:
        show_error(error)
changed = {
    f"learn-{own.key}": texts[own.key] for own in lesson.all_inputs if texts[own.key] != own.default
}
offer(shown.trace if shown else None, None, changed)
with text_box:
    show_text(lesson, current, shown.shapes if shown else "")
    try:
        if shown and current.exercise and (exercise := current.exercise(desk)):
            show_exercise(exercise)
    except InputError as error:
        st.caption(literal(f"This step's exercise looks ahead to the next. {error}"))
