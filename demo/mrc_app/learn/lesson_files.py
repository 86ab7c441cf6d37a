"""A lesson's exports: one offline page, a worksheet, and its key."""

from dataclasses import replace

import streamlit as st

from mrc_app.shell.language import in_this_language
from mrc_app.widgets.display import show_error
from mrc_app.widgets.models import open_model
from mrc_app.widgets.work import computed, heavy
from mrc_core import InputError
from mrc_core.language import current_language, translatable, translate
from mrc_core.lessons import transformer, writing
from mrc_core.lessons.parts import Desk, Lesson
from mrc_core.predictors.catalog import task_of
from mrc_core.tasks import Task

_LABELS = {
    "lesson.html": translatable("The whole lesson, offline"),
    "worksheet.html": translatable("Worksheet to print"),
    "key.html": translatable("Its answer key"),
}
_BYTES = 7_000_000  # about the size of the three, most of it Plotly's script


def _files(lesson: Lesson, desk: Desk) -> dict[str, bytes]:
    from mrc_core.course.exports import lesson_html, worksheet_and_key_html
    from mrc_core.course.worked import run_directly

    desk = replace(desk, run=run_directly)  # this is one job of a queue already
    pages = (lesson_html(lesson, desk), *worksheet_and_key_html(lesson, desk))
    return {
        name: page.encode(errors="backslashreplace")
        for name, page in zip(_LABELS, pages, strict=True)
    }


def show_downloads(lesson: Lesson, desk: Desk) -> None:
    try:
        # Opening them here refuses a model that this visitor may not use.
        if lesson is writing.LESSON:
            open_model(writing.GENERATOR, Task.READING)
        if lesson is transformer.LESSON:
            open_model(desk.transformer, task_of(desk.transformer) or Task.READING)
        key = (
            "lesson files",
            current_language(),
            lesson.title,
            desk.transformer,
            *desk.texts.values(),
        )
        write = in_this_language(lambda: _files(lesson, desk))
        files = computed(key, write, heavy, translatable("Working it out"), _BYTES)
    except InputError as error:
        show_error(error)
        return
    st.caption(translate("Every step, computed from the texts in the boxes."))
    for name, label in _LABELS.items():
        st.download_button(translate(label), files[name], name, on_click="ignore", width="stretch")
