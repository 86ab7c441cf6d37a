"""A lesson's text boxes, which hold its English or Chinese examples until the student types."""

from collections.abc import Sequence

import streamlit as st

from mrc_app.state import settings
from mrc_app.state.session import put
from mrc_core.language import current_language, translate
from mrc_core.lessons.parts import Input, Lesson

_SWITCH = "english-examples"
state = st.session_state


def example_language(lesson: Lesson) -> str:
    """The student's choice or a link's, else the language of the page."""
    if not lesson.reads_chinese:
        return "en"
    return settings.LESSON_EXAMPLES.value or current_language()


def show_example_switch(lesson: Lesson) -> None:
    """Shown only if the page or the examples are in Chinese."""
    if "zh" not in (current_language(), example_language(lesson)):
        return
    if not lesson.reads_chinese:
        st.caption(translate("This lesson's model reads only English."))
        return
    state[_SWITCH] = example_language(lesson) == "en"
    st.toggle(
        translate("English examples"),
        key=_SWITCH,
        on_change=lambda: settings.LESSON_EXAMPLES.put("en" if state[_SWITCH] else "zh"),
    )


def _last_language_key(boxes: Sequence[Input]) -> str:
    return f"examples-of-{boxes[0].key}"


def _texts_of(boxes: Sequence[Input], language: str) -> dict[str, str]:
    """Boxes that stand together follow a change of examples, unless one has been typed in."""
    held = {box.key: settings.LESSON_TEXTS[box.key].value for box in boxes}
    last = state.get(_last_language_key(boxes), language)
    if all(held[box.key] in (None, box.example(last)) for box in boxes):
        return {box.key: box.example(language) for box in boxes}
    # A link leaves out the boxes that held their English example.
    return {box.key: box.default if (text := held[box.key]) is None else text for box in boxes}


def lesson_texts(lesson: Lesson) -> dict[str, str]:
    """The text of every box, also of those that another step shows."""
    texts: dict[str, str] = {}
    for boxes in (lesson.inputs, *(step.inputs for step in lesson.steps if step.inputs)):
        texts |= _texts_of(boxes, example_language(lesson))
    return texts


def show_boxes(boxes: Sequence[Input], lesson: Lesson) -> None:
    texts = _texts_of(boxes, example_language(lesson))
    put(_last_language_key(boxes), example_language(lesson))
    for box in boxes:
        setting = settings.LESSON_TEXTS[box.key]
        if setting.value != texts[box.key]:
            setting.put(texts[box.key])
        st.text_input(translate(box.label), **setting.widget())
