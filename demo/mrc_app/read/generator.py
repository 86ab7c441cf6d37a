"""What a generator adds to its pages: its prompt, and two tests of where its answer came from."""

import html
from typing import Any

import streamlit as st

from mrc_app.read.parts import Part
from mrc_app.state import keys
from mrc_app.state.session import put, suggested
from mrc_app.what_if import Subject
from mrc_app.widgets.display import controls, literal, show_error
from mrc_app.widgets.undo import offer_undo, show_undo
from mrc_app.widgets.work import computed, heavy
from mrc_core import InputError
from mrc_core.figures.prose import html_table
from mrc_core.language import translatable, translate
from mrc_core.reports.grounding import alone_note, removal_table
from mrc_core.whatif.grounding import MOST_CHECKED, check_sources, question_alone

REMOVAL, QUESTION_ALONE = translatable("Removal"), translatable("Question alone")
FIRST_SOURCES = 10  # are checked where the heads can be trusted to have put the right one there


def choose_prompt(page: str, model: Any) -> dict[str, Any]:
    """An edited prompt stays for every generator, until the default is asked for again."""
    default = model.prompt

    def use_default(edited: str) -> None:
        put(keys.PROMPT, None)
        offer_undo(
            "prompt", translatable("Your prompt was replaced."), lambda: put(keys.PROMPT, edited)
        )

    with controls("prompt").expander(translate("Prompt")):
        prompt = st.text_area(
            translate("{passage} and {question} are filled in"),
            **suggested(keys.PROMPT, default),
            height=150,
        )
        before, after = model.opened.prompter.around()
        if before or after:
            st.caption(translate("The model's chat template goes around it:"))
            st.code(f"{before}…{after}", language=None, wrap_lines=True)
        st.button(
            translate("Use the default"),
            on_click=use_default,
            args=[prompt],
            disabled=prompt == default,
        )
        show_undo("prompt")
    return {} if prompt == default else {"prompt": prompt}


def offer_tests(subject: Subject) -> None:
    def show(view: str) -> None:
        put(keys.mode(subject.page), None)
        put(keys.view(subject.page), view)

    with controls("generator-tests", horizontal=True, gap="small"):
        st.button(translate("Check the sources by removal"), on_click=show, args=[REMOVAL])
        st.button(translate("Did it need the passage?"), on_click=show, args=[QUESTION_ALONE])


def show_removal(subject: Subject) -> None:
    model, trace = subject.model, subject.trace
    most = FIRST_SOURCES if trace.prediction.trusted_heads else MOST_CHECKED
    try:
        check = computed(
            ("sources", *subject.key),
            lambda: check_sources(model, trace, most),
            heavy,
            translatable("Removing each sentence"),
        )
    except InputError as error:
        show_error(error)
        return
    title, header, rows = removal_table(check)
    table = html_table(header, rows)
    st.html(f"<p>{html.escape(title)}</p>{table}")
    st.caption(
        translate("Each sentence was taken out of the prompt, and the same answer scored again.")
    )


def show_question_alone(subject: Subject) -> None:
    model, trace = subject.model, subject.trace
    try:
        alone = computed(
            ("question alone", *subject.key),
            lambda: question_alone(model, trace),
            heavy,
            translatable("Asking without the passage"),
        )
    except InputError as error:
        show_error(error)
        return
    st.markdown(f"**{literal(translate(alone.verdict))}**")
    st.text(alone_note(alone))


PART = Part(
    settings=choose_prompt,
    below_result=offer_tests,
    views={REMOVAL: show_removal, QUESTION_ALONE: show_question_alone},
)
