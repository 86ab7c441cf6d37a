"""Learn: how does each model work, step by step?"""

import html
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from mrc_app.learn.boxes import example_language, lesson_texts, show_boxes, show_example_switch
from mrc_app.learn.downloads import offer_downloads
from mrc_app.shell.share import offer, step
from mrc_app.state import keys, settings
from mrc_app.state.session import digest
from mrc_app.widgets.display import (
    columns_are_stacked,
    controls,
    literal,
    palette,
    presenting,
    show_error,
    show_notices,
    show_panel,
    show_prose,
    show_whole,
)
from mrc_app.widgets.models import offered, traced
from mrc_core import InputError
from mrc_core.course import markup
from mrc_core.language import translate
from mrc_core.lessons import LESSONS, glossary, transformer, writing
from mrc_core.lessons.parts import Desk, Lesson, Shown, Step
from mrc_core.predictors.catalog import task_of
from mrc_core.tasks import Task
from mrc_core.trace import Trace

FIGURE_SHARE = 0.64  # of the page's width, where the step's text stands beside the figure
MODEL_HEIGHT = 390  # pixels, which leave room for the step's text under the whole model
PROJECTED_ROOM = (765, 410)  # pixels for a figure in Present, between its texts and the bottom
state = st.session_state


def run(model: str, *texts: str, **options: Any) -> Trace[Any]:
    """`Desk.run`, through the app's queue and cache."""
    return traced(model, task_of(model) or Task.READING, *texts, **options)


def choose_lesson() -> Lesson:
    ids = list(LESSONS)
    if writing.GENERATOR not in offered(Task.READING):
        ids.remove(writing.LESSON.id)
    chosen = st.selectbox(
        translate("Lesson"),
        ids,
        format_func=lambda lesson_id: translate(LESSONS[lesson_id].title),
        filter_mode=None,
        label_visibility="collapsed",
        **settings.LESSON.among(ids),
    )
    return LESSONS[chosen]


def choose_transformer() -> str:
    names = {Desk.transformer: translate("The BERT inside Keyword-BERT")}
    names |= {name: name for name in offered(Task.READING) if name.startswith("hf:")}
    return st.selectbox(
        translate("Transformer"),
        list(names),
        format_func=names.__getitem__,
        **settings.TRANSFORMER.among(names),
    )


def choose_step(lesson: Lesson) -> str:
    """The list of steps between Back and Next. Each lesson remembers where the student was."""
    labels = {each.id: lesson.label(each) for each in lesson.steps}
    ids = list(labels)
    settings.STEP.tie(lesson.id)
    look: dict[str, Any] = {"format_func": labels.__getitem__, **settings.STEP.among(ids)}
    current: str = settings.STEP.value
    state[keys.STEPPABLE] = (settings.STEP.key, ids)
    st.button(translate("← Back"), "back", on_click=step, args=[-1], disabled=current == ids[0])
    if lesson.slider:
        st.select_slider(translate(lesson.slider), ids, label_visibility="collapsed", **look)
    else:
        st.selectbox(translate("Step"), ids, filter_mode=None, label_visibility="collapsed", **look)
    is_last = current == ids[-1]
    st.button(
        translate("Next →"), "next", on_click=step, args=[1], disabled=is_last, type="primary"
    )
    return current


def show_controls() -> tuple[Lesson, Step, Desk]:
    """The page's one row of controls. On a phone the lesson is chosen in the menu of its texts."""
    page = palette()
    with controls("lesson", horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        lesson_place = None if page.narrow else st.container(width=210)
        steps = st.container(horizontal=True, gap="xsmall", wrap=False, key="steps")
        label = translate("Lesson") if page.narrow else translate("Change the text")
        menu = st.popover(label, key="lesson-menu").container(width=520)
    with lesson_place or menu:
        lesson = choose_lesson()
    with menu:
        show_boxes(lesson.inputs, lesson)
        model = choose_transformer() if lesson is transformer.LESSON else Desk.transformer
        show_example_switch(lesson)
    with steps:
        step_id = choose_step(lesson)

    texts = lesson_texts(lesson)
    settings.LESSON_PICK.tie(lesson.id, step_id, texts)
    if not columns_are_stacked():
        page = replace(page, width=round(page.width * FIGURE_SHARE))
    desk = Desk(texts, run, page, settings.LESSON_PICK.value, model)
    lesson = lesson.on(desk)
    return lesson, lesson.step(step_id), desk


def go_to_stage(lesson: Lesson, stage: str) -> None:
    """Open the first step about a stage of the picture, if the lesson has one."""
    if about := [each for each in lesson.steps if stage in each.stages]:
        settings.STEP.put(min(about, key=lambda each: each.stages.index(stage)).id)


def show_figures(lesson: Lesson, current: Step, shown: Shown, desk: Desk) -> None:
    """On a phone the figure stands above the texts, so that it is on the first screen."""
    above, figure, below = (st.container(gap="xsmall") for _ in range(3))
    if shown.trace:
        with below if desk.palette.narrow else above:
            on_pick = settings.LESSON_PICK.put if shown.hint else None
            show_prose(markup.texts_of(shown.trace, shown), on_pick)
            show_notices(markup.notices_of(shown.trace))
    with figure:
        if shown.panel:
            show_panel(shown.panel, room=PROJECTED_ROOM)
        elif model := markup.model_of(current, shown):
            show_whole(model, on_stage=partial(go_to_stage, lesson), height=MODEL_HEIGHT)
        if shown.hint:
            st.caption(shown.hint)
        if shown.working:
            st.html(markup.working_html(shown.working))
    if shown.also and not presenting():
        show_panel(shown.also, "also")


def show_exercise(current: Step, desk: Desk) -> None:
    try:
        exercise = current.exercise and current.exercise(desk)
    except InputError as error:
        excuse = translate("This step's exercise looks ahead to the next. {error}", error=error)
        st.caption(literal(excuse))
        return
    if not exercise:
        return
    key = f"guess-{digest(exercise.question, exercise.options, exercise.reveal)}"
    with st.container(border=True, gap="xsmall", key="exercise"):
        st.html(markup.prediction_html(exercise))
        with st.container(horizontal=True, gap="xsmall"):
            for i, option in enumerate(exercise.options):
                st.button(
                    literal(option),
                    f"option-{i}",
                    on_click=state.update,
                    args=[{key: option}],
                    type="primary" if state.get(key) == option else "secondary",
                    size="small",
                )
        if key in state:
            st.html(markup.verdict_html(exercise, state[key]))


def offer_link(lesson: Lesson, desk: Desk, shown: Shown | None) -> None:
    """A link holds the texts that were changed, also those that another step has the boxes for."""
    values: dict[str, str | None] = {settings.LESSON_EXAMPLES.key: example_language(lesson)}
    for box in lesson.all_inputs:
        text = desk.texts[box.key]
        values[settings.LESSON_TEXTS[box.key].key] = None if text == box.default else text
    offer(shown.trace if shown else None, None, values)


def main() -> None:
    st.html(Path(__file__).parents[1] / "mrc_app" / "learn" / "learn.css")
    lesson, current, desk = show_controls()
    title, where = (html.escape(translate(name)) for name in (current.title, lesson.title))
    st.html(f'<div class="mrc-step-title"><h2>{title}</h2><span>{where}</span></div>')
    outline, whole = st.container(key="outline"), st.container(gap="xsmall")
    left, right = st.columns([FIGURE_SHARE, 1 - FIGURE_SHARE], gap="medium")
    figure = left.container(gap="xsmall")
    shown = None
    try:
        shown = current.show(desk)
    except InputError as error:
        with figure:
            show_error(error)
    offer_link(lesson, desk, shown)
    is_opening = bool(shown and not shown.panel and not current.stages)
    with left.container(gap="xsmall"):
        if current.inputs:
            with controls("step-texts", horizontal=True):
                show_boxes(current.inputs, lesson)
        offer_downloads(lesson, desk, shown is not None)
    text = right.container(gap="xsmall")
    with figure if is_opening else text:  # the whole model takes the page's width
        st.html(f'<p class="mrc-lesson">{glossary.with_hints(current.text)}</p>')
        if current.formula:
            st.container(key="formula").latex(glossary.formula_of(current))
    if shown:
        if not desk.palette.narrow and (stages := lesson.outline(current, desk)):
            with outline:
                show_whole(stages, "stages", on_stage=partial(go_to_stage, lesson))
        figure_place = whole if is_opening else figure
        with figure_place if columns_are_stacked() else text:  # on a phone, above the figure
            st.html(markup.finding_html(shown))
        with figure_place:
            show_figures(lesson, current, shown, desk)
        with text:
            show_exercise(current, desk)
    with text, controls("terms"):
        if terms := markup.terms_html(lesson, current, shown.shapes if shown else ""):
            st.html(terms)


main()
