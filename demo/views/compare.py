"""Compare: where do two or three readers part ways on one input?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.read.parts import part_for
from mrc_app.state import keys
from mrc_app.state.links import MOST_COMPARED
from mrc_app.state.session import suggested
from mrc_app.state.visitor import is_private
from mrc_app.widgets import remarks
from mrc_app.widgets.display import (
    choose_view,
    controls,
    inputs_and_result,
    literal,
    palette,
    said,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.widgets.inputs import (
    example_of,
    example_picker,
    focus,
    passage_box,
    question_box,
    use_passage_file,
)
from mrc_app.widgets.long_passage import show_overview
from mrc_app.widgets.models import (
    BY_SCRIPT,
    WITH_SELECTOR,
    comparable_readers,
    model_for,
    model_title,
    open_model,
    read,
)
from mrc_app.widgets.passages import context_of, show_shares, typed_passages
from mrc_core import InputError
from mrc_core.figures.prose import prose
from mrc_core.figures.views.comparing import ComparingViews, distinct_names
from mrc_core.language import translate
from mrc_core.predictors.catalog import language_of_model
from mrc_core.tasks import Task
from mrc_core.text import check_reading_input
from mrc_core.text.selection import DEFAULT_THRESHOLD
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

PAGE = "compare"


def choose_readers(question: str, context: str) -> list[str]:
    """Until the user chooses, the first two in the list that read the texts' script."""
    options = comparable_readers()
    language = language_of_model(model_for(BY_SCRIPT, Task.READING, question, context))
    fitting = [
        name for name in options if language_of_model(name.removesuffix(WITH_SELECTOR)) == language
    ]
    return controls("readers").multiselect(
        translate("Readers (two or three)"),
        options,
        format_func=model_title,
        max_selections=MOST_COMPARED,
        accept_new_options=is_private(),
        select_all=False,
        placeholder=translate("Choose"),
        **suggested(keys.COMPARED, fitting[:2]),
    )


def run_readers(
    names: list[str], question: str, context: str, input_box: Any
) -> dict[str, Trace[Prediction]]:
    """The traces of those that ran. Each failure is shown once."""
    traces, failures = {}, {}
    settings = {}  # readers of one kind share their controls
    for name in names:
        reader = name.removesuffix(WITH_SELECTOR)
        rule = None if reader == name else f"dyn:{DEFAULT_THRESHOLD}"
        try:
            model = open_model(reader, Task.READING)
            choose_settings = part_for(model).settings
            if choose_settings not in settings:
                with input_box:
                    settings[choose_settings] = choose_settings(PAGE, model)
            trace = read(reader, question, context, rule, **settings[choose_settings])[0]
        except InputError as error:
            failures[str(error)] = error
        else:
            traces[name] = replace(trace, model=model_title(name))
    for failure in failures.values():
        show_error(failure)
    return traces


def show_remarks(traces: dict[str, Trace[Prediction]]) -> None:
    first = next(iter(traces.values()))
    example = example_of(Task.READING, first.text("question"), [first.text("context")])
    if example is None:
        return
    sentences = [
        remarks.on_answer(example, name, trace.prediction, trace.model)
        for name, trace in traces.items()
    ]
    if any(sentences):
        st.caption(literal(said(sentences)))


def show_results(by_name: dict[str, Trace[Prediction]], passages: list[str], place: Any) -> None:
    traces = list(by_name.values())
    views = ComparingViews(traces, palette(), focus()).all()
    with controls("views"):
        panel = views[choose_view(views, keys.view(PAGE))]()
    with place:
        show_prose(prose(traces[0], panel, traces[1:]))
        show_shares(passages, traces[0].prediction)
        if len(passages) > 1:
            note = translate("The passages' shares are those of {model}.", model=traces[0].model)
            st.caption(literal(note))
        show_remarks(by_name)
        show_notices(
            dict.fromkeys(notice for trace in traces for notice in trace.prediction.notices)
        )
    show_panel(panel)
    answers = zip(distinct_names(traces), (trace.anchor for trace in traces), strict=True)
    show_overview(traces[0], panel, dict(answers))


def main() -> None:
    input_box, result_box = inputs_and_result()
    with input_box:
        use_passage_file()
        example_picker(Task.READING)
        text = passage_box()
        question = question_box(keys.QUESTION)
    with result_box:
        names = choose_readers(question, text)
        try:
            passages = typed_passages(text)
            context = context_of(passages)
            check_reading_input(question, context)
        except InputError as error:
            show_error(error)
            return
        traces = run_readers(names, question, context, input_box)
        if len(names) < 2:
            st.info(translate("Choose at least two readers to compare."))
    if len(traces) >= 2:
        show_results(traces, passages, result_box)


main()
