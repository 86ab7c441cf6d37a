"""Learn: how does each model work, step by step?"""

import html
from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.learn import lesson_files
from mrc_app.learn.lesson_texts import (
    example_language,
    lesson_texts,
    show_example_switch,
    text_boxes,
)
from mrc_app.shell.share import offer, step
from mrc_app.state import keys
from mrc_app.state.session import digest, keep, kept, put, tie
from mrc_app.widgets.display import (
    columns_are_stacked,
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
from mrc_app.widgets.models import offered, open_model, traced
from mrc_app.widgets.work import computed
from mrc_core import InputError
from mrc_core.course import COURSE, markup
from mrc_core.figures.draw.theme import Palette
from mrc_core.language import translate
from mrc_core.lessons import glossary, transformer, writing
from mrc_core.lessons.parts import Desk, Exercise, Lesson, Shown, Step
from mrc_core.lessons.snapshots import open_snapshot
from mrc_core.predictors.catalog import task_of
from mrc_core.tasks import Task

SHIPPED_TRANSFORMER = "keyword-bert"
state = st.session_state


def run(model: str, request: str, *inputs: Any, **settings: Any) -> Any:
    """What `Desk.run` asks of a model."""
    if request == "snapshot":
        return computed((model, request, *inputs), lambda: open_snapshot(model).trace(*inputs))
    task = task_of(model) or Task.READING
    if request == "trace":
        return traced(model, task, *inputs, **settings)
    reader = open_model(model, task)
    look_up = reader.neighbours if request == "neighbours" else reader.pieces
    return computed((model, reader.weights, request, *inputs), lambda: look_up(*inputs))


def figure_palette() -> Palette:
    """Figures get two thirds of the page, or on a phone or tablet all of it."""
    page = palette()
    if columns_are_stacked():
        return page
    return replace(page, width=page.width * 65 // 100)


def choose_lesson() -> tuple[Lesson, str]:
    """The lesson, and the transformer that it is to show."""
    titles = list(COURSE)
    if writing.GENERATOR not in offered(Task.READING):
        titles.remove(writing.LESSON.title)
    if keep(keys.LESSON) not in titles:
        state[keys.LESSON] = titles[0]
    title = st.segmented_control(
        translate("Lesson"),
        titles,
        required=True,
        format_func=translate,
        wrap=True,
        label_visibility="collapsed",
        **kept(keys.LESSON),
    )
    lesson = COURSE[str(title)]
    if lesson is not transformer.LESSON:
        return lesson, SHIPPED_TRANSFORMER
    names = {SHIPPED_TRANSFORMER: translate("The BERT inside keyword-bert")}
    names |= {name: name for name in offered(Task.READING) if name.startswith("hf:")}
    if keep(keys.TRANSFORMER) not in names:
        state[keys.TRANSFORMER] = SHIPPED_TRANSFORMER
    return lesson, st.selectbox(
        translate("Transformer"),
        list(names),
        format_func=names.__getitem__,
        width=280,
        label_visibility="collapsed",
        **kept(keys.TRANSFORMER),
    )


def show_diagram(lesson: Lesson) -> None:
    boxes = [
        {
            "name": stage.name,
            "label": lesson.label(stage),
            "column": stage.place[0],
            "row": stage.place[1],
            "after": lesson.arrows(stage),
        }
        for stage in lesson.steps
    ]
    component("diagram")(
        data={"steps": boxes, "current": state[keys.STEP]},
        key="diagram",
        on_step_change=lambda: put(keys.STEP, state["diagram"].get("step") or state[keys.STEP]),
    )


def show_slider(label: str, names: list[str]) -> None:
    state["stage"] = state[keys.STEP]
    st.select_slider(
        translate(label), names, key="stage", on_change=lambda: put(keys.STEP, state["stage"])
    )


def choose_step(lesson: Lesson) -> Step:
    """Each lesson remembers where the student was."""
    names = [stage.name for stage in lesson.steps]
    tie(keys.STEP, lesson.title)
    if state.get(keys.STEP) not in names:
        put(keys.STEP, names[0])
    state[keys.STEPPABLE] = (keys.STEP, names)
    if lesson.slider:
        show_slider(lesson.slider, names)
    else:
        show_diagram(lesson)
    return lesson.steps[names.index(state[keys.STEP])]


def show_exercise(exercise: Exercise) -> None:
    key = f"guess-{digest(exercise.question, exercise.options, exercise.reveal)}"
    with st.container(border=True, gap="xsmall", key="exercise"):
        st.html(markup.prediction_html(exercise))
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
            st.html(markup.verdict_html(exercise, state[key]))


def show_figures(shown: Shown) -> None:
    if shown.trace:
        on_pick = (lambda picked: put(keys.LESSON_PICK, picked)) if shown.hint else None
        show_prose(markup.texts_of(shown.trace, shown), on_pick)
        show_notices(markup.notices_of(shown.trace))
    st.html(markup.finding_html(shown))
    if shown.working and not presenting():
        st.html(markup.working_html(shown.working))
    show_panel(shown.panel)
    if shown.also and not presenting():
        show_panel(shown.also, "also")


def show_text(lesson: Lesson, current: Step, shapes: str) -> None:
    title = html.escape(translate(current.title))
    text = glossary.with_hints(current.text)
    st.html(f'<div class="mrc-lesson"><h2>{title}</h2><p>{text}</p></div>')
    if current.formula:
        st.container(key="formula").latex(current.translated_formula)
    if terms := markup.terms_html(lesson, current, shapes):
        (controls("terms") if presenting() else st).html(terms)


def desk_for(lesson: Lesson, current: Step, model: str) -> Desk:
    texts = lesson_texts(lesson)
    tie(keys.LESSON_PICK, lesson.title, current.name, texts)
    return Desk(run, texts, figure_palette(), state.get(keys.LESSON_PICK, ()), model)


def main() -> None:
    with controls("lesson", horizontal=True, vertical_alignment="center"):
        lesson, model = choose_lesson()
        show_example_switch(lesson)
        st.space("stretch")
        buttons = st.container(horizontal=True, width="content", gap="xsmall")
    with controls("texts"):
        text_boxes(lesson.inputs, lesson)
    current = choose_step(lesson)
    first, last = lesson.steps[0], lesson.steps[-1]
    files = buttons.popover(
        translate("Export"), key="lesson-files", on_change="rerun", type="tertiary"
    )
    buttons.button(translate("← Back"), on_click=step, args=[-1], disabled=current is first)
    buttons.button(
        translate("Next →"), on_click=step, args=[1], disabled=current is last, type="primary"
    )

    text_column, figure_column = st.columns([4, 8], gap="medium")
    shown = None
    with figure_column.container(gap="xsmall"):
        if current.inputs:
            with controls("step-texts"):
                text_boxes(current.inputs, lesson)
        desk = desk_for(lesson, current, model)
        try:
            shown = current.show(desk)
            show_figures(shown)
        except InputError as error:
            show_error(error)
    # A link holds the texts that were changed, also those that another step has the boxes for.
    changed = {
        keys.lesson_text(box.key): desk.texts[box.key]
        if desk.texts[box.key] != box.default
        else None
        for box in lesson.all_inputs
    }
    changed[keys.LESSON_EXAMPLES] = example_language(lesson)
    offer(shown.trace if shown else None, None, changed)
    with text_column.container(gap="xsmall"):
        show_text(lesson, current, shown.shapes if shown else "")
        if shown and shown.working and presenting():  # beside the figure, so that both fit
            st.html(markup.working_html(shown.working))
        try:
            if shown and current.exercise and (exercise := current.exercise(desk)):
                show_exercise(exercise)
        except InputError as error:
            excuse = translate("This step's exercise looks ahead to the next. {error}", error=error)
            st.caption(literal(excuse))
    if files.open:
        with files.container(width=300):
            lesson_files.show_downloads(lesson, desk)


main()
