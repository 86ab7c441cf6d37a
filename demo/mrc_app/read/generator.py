"""What a generator adds to its pages: its prompt, and two tests of where its answer came from."""

from functools import partial
from typing import Any

import streamlit as st

from mrc_app.flow.page import OwnView
from mrc_app.state import settings
from mrc_app.what_if import Subject
from mrc_app.what_if.contrast import show_finding
from mrc_app.widgets.display import said
from mrc_app.widgets.models import open_model
from mrc_app.widgets.undo import offer_undo, show_undo
from mrc_app.widgets.work import computed, heavy
from mrc_core.figures.prose import html_table
from mrc_core.language import translatable, translate
from mrc_core.predictors.protocols import ReadingModel
from mrc_core.reports.grounding import alone_note, removal_table
from mrc_core.tasks import Task
from mrc_core.trace.generation import Generated
from mrc_core.whatif.grounding import MOST_CHECKED, check_sources, question_alone

FIRST_SOURCES = 10  # are checked where the heads can be trusted to have put the right one there


def choose_prompt(model: ReadingModel) -> dict[str, Any]:
    """The box for the prompt. Gives the keyword arguments for each call of the model.

    An edited prompt stays for every generator, until the default is asked for again.
    """
    default = model.prompt

    def use_default(edited: str) -> None:
        settings.PROMPT.put(None)
        done = translatable("Your prompt was replaced.")
        offer_undo("prompt", done, lambda: settings.PROMPT.put(edited))

    label = translate("Prompt, in which {passage} and {question} are filled in")
    prompt = st.text_area(label, **settings.PROMPT.suggested(default), height=150) or ""
    label = translate("Use the default")
    st.button(label, on_click=use_default, args=[prompt], disabled=prompt == default)
    show_undo("prompt")
    return {} if prompt == default else {"prompt": prompt}


def show_full_prompt(prediction: Generated) -> None:
    """The prompt as the model got it: filled in, and inside any chat template."""
    with st.expander(translate("What the model was given")):
        st.code(prediction.full_prompt, language=None, wrap_lines=True)


def show_removal(subject: Subject) -> None:
    model, trace = open_model(subject.name, Task.READING, subject.select), subject.trace
    most = FIRST_SOURCES if trace.prediction.trusted_heads else MOST_CHECKED
    check = computed(
        ("sources", *subject.key),
        lambda: check_sources(model, trace, most),
        heavy,
        translatable("Removing each sentence"),
    )
    title, header, rows = removal_table(check)
    show_finding(title)
    st.html(html_table(header, rows))
    st.caption(
        translate("Each sentence was taken out of the prompt, and the same answer scored again.")
    )


def show_question_alone(subject: Subject) -> None:
    model, trace = open_model(subject.name, Task.READING, subject.select), subject.trace
    alone = computed(
        ("question alone", *subject.key),
        lambda: question_alone(model, trace),
        heavy,
        translatable("Asking without the passage"),
    )
    show_finding(said([alone.verdict, alone_note(alone)]))


def views(subject: Subject) -> dict[str, OwnView]:
    removal = translatable("Check the sources by removal")
    alone = translatable("Did it need the passage?")
    return {
        "removal": OwnView(removal, partial(show_removal, subject)),
        "question-alone": OwnView(alone, partial(show_question_alone, subject)),
    }
