"""Compare: where do two or three readers part ways on one input?"""

from dataclasses import replace

import plotly.graph_objects as go
import streamlit as st

from mrc_app.flow import remarks
from mrc_app.flow.page import Places, lay_out
from mrc_app.read import generator
from mrc_app.read.texts import Texts, checked_texts, show_boxes
from mrc_app.shell.share import offer
from mrc_app.state import settings
from mrc_app.state.visitor import is_private
from mrc_app.widgets.display import (
    choose_view,
    literal,
    palette,
    said,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.widgets.inputs import example_of, focus
from mrc_app.widgets.long_passage import show_overview
from mrc_app.widgets.models import (
    WITH_SELECTOR,
    comparable_readers,
    model_for_script,
    model_title,
    open_model,
    read,
)
from mrc_core import InputError
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.prose import prose
from mrc_core.figures.views.comparing import ComparingViews, distinct_names
from mrc_core.language import translate
from mrc_core.predictors.catalog import language_of_model
from mrc_core.predictors.protocols import Ability
from mrc_core.tasks import Task
from mrc_core.text.selection import DEFAULT_THRESHOLD
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction


def choose_readers(question: str, context: str) -> list[str]:
    """Until the user chooses, the first two in the list that read the texts' script."""
    options = comparable_readers()
    language = language_of_model(model_for_script(Task.READING, question, context))
    fitting = [
        name for name in options if language_of_model(name.removesuffix(WITH_SELECTOR)) == language
    ]
    return st.multiselect(
        translate("Readers (two or three)"),
        options,
        format_func=model_title,
        max_selections=settings.MOST_COMPARED,
        accept_new_options=is_private(),
        select_all=False,
        placeholder=translate("Readers (two or three)"),
        label_visibility="collapsed",
        **settings.COMPARED.suggested(fitting[:2]),
    )


def run_readers(names: list[str], texts: Texts, places: Places) -> dict[str, Trace[Prediction]]:
    """The traces of those that ran. Each failure is shown once."""
    traces, failures = {}, {}
    prompt = None  # all generators share the one box
    for name in names:
        reader = name.removesuffix(WITH_SELECTOR)
        rule = None if reader == name else f"dyn:{DEFAULT_THRESHOLD}"
        try:
            model = open_model(reader, Task.READING)
            options = {}
            if model.can(Ability.GENERATE):
                with places.options:
                    options = prompt = generator.choose_prompt(model) if prompt is None else prompt
            trace = read(reader, texts.question, texts.context, rule, **options)[0]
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


def show_results(by_name: dict[str, Trace[Prediction]], texts: Texts, places: Places) -> None:
    traces = sorted(by_name.values(), key=lambda trace: not trace.fields)
    drawn = [trace for trace in traces if trace.fields]
    panel = Panel("", "", go.Figure(), ())  # which tints no word
    if len(drawn) >= 2:
        views = ComparingViews(drawn, palette(), focus()).all()
        with places.view:
            panel = views[choose_view(views, settings.VIEW["compare"].key, as_list=True)]()
    texts.show_shares(traces[0].prediction)
    if len(texts.passages) > 1:
        note = translate("The passages' shares are those of {model}.", model=traces[0].model)
        st.caption(literal(note))
    show_notices(dict.fromkeys(notice for trace in traces for notice in trace.prediction.notices))
    with places.result:
        show_prose(prose(traces[0], panel, traces[1:]))
        show_remarks(by_name)
        if len(drawn) >= 2:
            show_panel(panel)
            answers = zip(distinct_names(drawn), (trace.anchor for trace in drawn), strict=True)
            show_overview(drawn[0], panel, dict(answers))
        for trace in traces[len(drawn) :]:
            st.info(literal(translate(Ability.TRACE.refusal, model=trace.model)))


def main() -> None:
    places = lay_out()
    with places.notes:
        question, text = show_boxes(places, "compare")
        with places.model:
            names = choose_readers(question, text or "")
        try:
            texts = checked_texts(question, text)
        except InputError as error:
            show_error(error)
            return
        offer(None, settings=texts.link_values, not_in_link=texts.not_in_link)
        traces = run_readers(names, texts, places)
        if len(names) < 2:
            st.info(translate("Choose at least two readers to compare."))
        if len(traces) >= 2:
            show_results(traces, texts, places)


main()
