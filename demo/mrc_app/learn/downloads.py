"""A lesson's exports: one offline page, a worksheet, and its key."""

from dataclasses import replace
from functools import cache

import streamlit as st

from mrc_app.state.language import in_this_language
from mrc_app.widgets.display import show_error
from mrc_app.widgets.models import open_model
from mrc_app.widgets.work import computed, heavy
from mrc_core import InputError
from mrc_core.language import current_language, translatable, translate
from mrc_core.lessons import transformer, writing
from mrc_core.lessons.parts import Desk, Lesson, run_directly
from mrc_core.predictors.catalog import task_of
from mrc_core.tasks import Task

_LABELS = {
    "lesson": translatable("The whole lesson, offline"),
    "worksheet": translatable("Worksheet to print"),
    "key": translatable("Its answer key"),
}
_BYTES = 7_000_000  # about the size of the three, most of it Plotly's script


def _files(lesson: Lesson, desk: Desk) -> list[bytes]:
    from mrc_core.course.exports import lesson_html, worksheet_and_key_html

    desk = replace(desk, run=cache(run_directly))  # this is one job of a queue already
    pages = (lesson_html(lesson, desk), *worksheet_and_key_html(lesson, desk))
    return [page.encode(errors="backslashreplace") for page in pages]


def _show_downloads(lesson: Lesson, desk: Desk) -> None:
    """Work the whole lesson out on the desk's texts, and offer its three files."""
    try:
        # Opening them here refuses a model that this visitor may not use.
        if lesson.id == writing.LESSON.id:
            open_model(writing.GENERATOR, Task.READING)
        if lesson.id == transformer.LESSON.id:
            open_model(desk.transformer, task_of(desk.transformer) or Task.READING)
        key = ("lesson", current_language(), lesson.id, desk.transformer, *desk.texts.values())
        write = in_this_language(lambda: _files(lesson, desk))
        files = computed(key, write, heavy, translatable("Working it out"), _BYTES)
    except InputError as error:
        show_error(error)
        return
    st.caption(translate("Every step, computed from the texts in the boxes."))
    for (kind, label), file in zip(_LABELS.items(), files, strict=True):
        name = f"{lesson.id}-{kind}.html"
        st.download_button(translate(label), file, name, on_click="ignore", width="stretch")


def offer_downloads(lesson: Lesson, desk: Desk, has_figure: bool) -> None:
    """One more entry in the figure's Export menu, or a button of its own if the step failed."""
    with st.container(key="exports-lesson" if has_figure else "controls-export"):
        label = translate("Worksheet, key and lesson…") if has_figure else translate("Export")
        is_pressed = st.button(label, "lesson-files")
    if is_pressed:
        st.dialog(translate("Export"))(_show_downloads)(lesson, desk)
