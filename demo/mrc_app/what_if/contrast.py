"""Why this, not that: the user chooses two answers, and sees what favours each."""

import html
from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mrc_app.state import settings
from mrc_app.state.settings import Setting
from mrc_app.what_if import Subject
from mrc_app.widgets.display import (
    choose_view,
    controls,
    literal,
    palette,
    said,
    show_error,
    show_panel,
)
from mrc_app.widgets.models import open_model
from mrc_app.widgets.work import computed, heavy
from mrc_core import InputError
from mrc_core.language import translatable, translate
from mrc_core.predictors.protocols import ReadingModel
from mrc_core.reports import contrast as figures
from mrc_core.tasks import Task
from mrc_core.trace import Trace
from mrc_core.trace.edits import NOT_AN_ABLATION
from mrc_core.trace.results import Prediction, Span
from mrc_core.whatif.rivals import Answer, Rivals, find_rivals, models_answer, runners_up

_VIEWS = {
    "words": translatable("Words"),
    "heads": translatable("Heads"),
    "parts": translatable("Parts"),
    "layers": translatable("Layer by layer"),
}

Run = Callable[[Callable[[ReadingModel, Trace[Prediction], Rivals], Any], str], Any]


def show_contrast(subject: Subject) -> None:
    """For Read: both answers are chosen from the model's, or typed."""
    trace = subject.trace
    answers: dict[str, Span] = {}
    for answer in (models_answer(trace.prediction), *runners_up(trace.prediction)):
        answers.setdefault(" ".join(answer.text.split()), answer)  # "" stands for no answer
    best, *others = answers
    with controls("rivals", horizontal=True, vertical_alignment="center", gap="small"):
        target = _choose_answer(translate("Why"), settings.TARGET, answers, best, trace)
        runner_up = next((label for label in (*others, best) if label != target), None)
        against = _choose_answer(translate("and not"), settings.AGAINST, answers, runner_up, trace)
        view_row = st.container(width="content")
    if target is None or against is None:
        st.info(translate("Type a second answer, and press Enter."))
        return
    chosen = (answers.get(target, target), answers.get(against, against))
    _show(subject.name, subject.select, trace, *chosen, settings.CONTRAST_VIEW.key, view_row)


def show_against(
    name: str, select: str | None, trace: Trace[Prediction], against: Answer, key: str = "errors"
) -> None:
    """For Errors: the model's answer against the gold."""
    _show(name, select, trace, None, against, f"{settings.CONTRAST_VIEW.key}-{key}", st.container())


def _choose_answer(
    label: str,
    setting: Setting,
    answers: dict[str, Span],
    suggestion: str | None,
    trace: Trace[Any],
) -> str | None:
    setting.tie(trace.text("question"), trace.text("context"))
    options = list(answers)
    if (typed := setting.value) and typed not in answers:
        options.append(typed)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, width=330):
        st.markdown(label, width="content")
        return st.selectbox(
            label,
            options,
            index=None,
            format_func=lambda text: text or translate("(no answer)"),
            accept_new_options=True,
            placeholder=translate("Choose, or type any words"),
            label_visibility="collapsed",
            **setting.suggested(suggestion),
        )


def _views(model: ReadingModel, trace: Trace[Prediction]) -> dict[str, str]:
    views = ["words"]
    switches = {control.name for control in model.controls if control.off}
    if "head" in switches:
        views.append("heads")
    if switches - {"head"}:
        views.append("parts")
    if "head" in switches or any("layer" in field.point.axes for field in trace.fields):
        views.append("layers")
    return {view: _VIEWS[view] for view in views}


def _show(
    name: str,
    select: str | None,
    trace: Trace[Prediction],
    target: Answer | None,
    against: Answer,
    view_key: str,
    view_row: DeltaGenerator,
) -> None:
    try:
        # The reader may have been allowed to abstain for this trace alone.
        abstain = True if trace.prediction.no_answer_score is not None else None
        model = open_model(name, Task.READING, select, abstain)
        with view_row:
            views = _views(model, trace)
            view = choose_view(views, view_key) if len(views) > 1 else "words"
        rivals = find_rivals(model, trace, target, against)

        def run(
            measure: Callable[[ReadingModel, Trace[Prediction], Rivals], Any], doing: str
        ) -> Any:
            asked = (trace.model, trace.weights, select, trace.texts, trace.prediction, rivals)
            key = ("contrast", measure.__name__, *asked)
            return computed(key, lambda: measure(model, trace, rivals), heavy, doing)

        if view == "words":
            _show_words(run, trace)
        elif view == "layers":
            _show_layers(run, rivals)
        else:
            _show_switched_off(run, rivals, view)
    except InputError as error:
        show_error(error)


def show_finding(text: str) -> None:
    st.html(f'<div class="mrc-finding"><p>{html.escape(translate(text))}</p></div>')


def _show_words(run: Run, trace: Trace[Prediction]) -> None:
    from mrc_core.whatif.contrast import favouring_words

    test = run(favouring_words, translatable("Removing each word"))
    text, bars = st.columns([7, 5], gap="medium")
    with text:
        show_finding(test.verdict)
        st.html(figures.words_html(test, trace))
        st.caption(literal(figures.words_note(test, trace)))
    with bars:
        show_panel(figures.words_panel(test, palette(500)), "contrast")


def _show_switched_off(run: Run, rivals: Rivals, view: str) -> None:
    from mrc_core.whatif.contrast import switched_off

    off = run(switched_off, translatable("Switching each off"))
    show_finding(rivals.preference(off.margin))
    draw = figures.heads_panel if view == "heads" else figures.parts_panel
    show_panel(draw(off, rivals, palette()), "contrast")
    st.caption(said([*off.notices, NOT_AN_ABLATION]))


def _show_layers(run: Run, rivals: Rivals) -> None:
    from mrc_core.whatif.contrast import by_layer

    if layers := run(by_layer, translatable("Reading each layer")):
        show_panel(figures.layers_panel(layers, rivals, palette()), "contrast")
    else:
        st.info(
            translate(
                "This model's answer head fits only its last layer, so the others cannot be read."
            )
        )
