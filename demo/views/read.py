"""Read: what does this model answer on my text, and what did it look at?"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from mrc_app.flow.picture import Bar, Picture, choose, show_bar
from mrc_app.read import documents, minimal
from mrc_app.read.parts import Part, part_for
from mrc_app.shell.share import offer
from mrc_app.shell.tour import show_introduction
from mrc_app.state import keys
from mrc_app.state.session import keep, put
from mrc_app.what_if import EDIT, Subject, show_caveat
from mrc_app.what_if.edits import edit_controls, show_edits
from mrc_app.what_if.trials import show_test
from mrc_app.widgets import remarks
from mrc_app.widgets.display import (
    Stopped,
    controls,
    inputs_and_result,
    literal,
    said,
    show_error,
    show_notices,
)
from mrc_app.widgets.inputs import (
    example_of,
    example_picker,
    focus,
    label_row,
    passage_box,
    question_box,
    use_passage_file,
)
from mrc_app.widgets.long_passage import show_overview
from mrc_app.widgets.models import choose_model, model_for, model_title, open_model, read
from mrc_app.widgets.passages import BORDER, context_of, show_shares, typed_passages
from mrc_app.widgets.redrawing import show_separately
from mrc_core import InputError
from mrc_core.documents import Stages
from mrc_core.figures.draw.captions import listed
from mrc_core.language import translatable, translate
from mrc_core.tasks import Task
from mrc_core.text import check_reading_input, is_word
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

PAGE = "read"
MOST_ASSEMBLED = 20
VIEW_KEYS = (keys.view(PAGE), keys.layer(PAGE), keys.head(PAGE), keys.rollout(PAGE), keys.FOCUS)


def describe_run(subject: Subject) -> str:
    """What the figures cannot show about it."""
    trace = subject.trace
    prediction = trace.prediction
    sentences = [translate("Model: {model}.", model=model_title(subject.name))]
    if prediction.no_answer_score is None and "answer" not in dict(trace.texts):
        sentences.append(translate("It always marks some words as its answer: it cannot abstain."))
    if example := example_of(Task.READING, subject.question, subject.others):
        sentences.append(remarks.on_answer(example, subject.name, prediction))
        if prediction.sentences and not str(subject.select).startswith("tfidf"):
            sentences.append(remarks.on_selection(example, prediction))
    if len(trace.windows) > max(len(prediction.passages), 1):
        start, end = trace.windows[trace.answer_window]
        sentences.append(
            translate(
                "Read in {count:,} overlapping windows; "
                "window {number:,} answered (characters {start:,} to {end:,}).",
                count=len(trace.windows),
                number=trace.answer_window + 1,
                start=start,
                end=end,
            )
        )
    return said(sentences)


def show_assembled_words(trace: Trace[Prediction]) -> None:
    if "assembled" not in trace:
        return
    field = trace["assembled"]
    tokens = [token for token, flag in zip(field.axes[0].tokens, field.values, strict=True) if flag]
    words = list(dict.fromkeys(token.text[:30] for token in tokens if is_word(token.text)))
    if not words:
        return
    shown = listed(words[:MOST_ASSEMBLED])
    if len(words) > MOST_ASSEMBLED:
        shown = translate("{words} and more", words=shown)
    note = translate("Not in the vocabulary, so known only from their parts: {words}.", words=shown)
    st.caption(literal(note))


def run_reader(
    name: str, question: str, context: str, rule: str | None, settings: dict[str, Any], place: Any
) -> Trace[Prediction]:
    """With a rule, the run without it is put beside it, in `place`."""
    run = read(name, question, context, rule, **settings)
    if rule:
        full: minimal.Run | str
        try:
            full = read(name, question, context, **settings)
        except Stopped:
            raise
        except InputError as error:  # as when only the selected sentences fit a prompt
            full = translate(error)
        with place:
            minimal.show_full_and_minimal(full, run)
    return run[0]


def share(picture: Picture, mode: str | None, stages: Stages | None) -> None:
    if stages is None:
        picture.share(mode)
    else:
        passages = {keys.PASSAGE: BORDER.join(stages.passages)}
        picture.share(
            mode, passages, [translatable("your files, only the passages that were read")]
        )


def show_results(
    subject: Subject,
    part: Part,
    passages: Sequence[str],
    stages: Stages | None,
    bar: Bar,
    result_box: Any,
) -> None:
    """`stages` says how the passages were picked, if they came from documents."""
    choice = choose(subject, bar, [documents.VIEW] if stages else [], list(part.views))
    edited = None
    if bar.mode == EDIT and (edits := edit_controls(subject)):
        inputs = (subject.name, subject.question, subject.others[0], subject.select)
        edited = read(*inputs, edits=edits, **subject.settings)[0]
    picture = Picture.of(subject, choice, edited, focus())
    share(picture, bar.mode, stages)
    with result_box:
        picture.show_texts(bar.mode)
        show_shares(passages, picture.trace.prediction, stages.labels if stages else ())
        if bar.mode == EDIT:
            show_edits(subject)
        else:
            part.below_result(subject)
            st.caption(literal(describe_run(subject)))
        show_notices(picture.trace.prediction.notices)
    if not bar.shows_views:
        show_test(subject, bar.mode)
    elif stages and choice.title == documents.VIEW:
        documents.show_stages(stages, picture.trace)
    elif not choice.is_figure:
        part.views[choice.title](subject)
    else:
        picture.show_figures()
        show_overview(picture.trace, picture.panel)
        show_assembled_words(picture.trace)
        show_caveat(subject, bar.mode)


def use_documents() -> None:
    put(keys.SOURCE, keys.DOCUMENTS)
    put(keys.view(PAGE), documents.VIEW)


def text_inputs() -> tuple[str, str]:
    """The chosen model, and the text of the passage box."""
    use_passage_file()
    with st.container(horizontal=True, wrap=False):
        example_picker(Task.READING)
        chosen_model = choose_model(Task.READING, keys.READER)
    text = passage_box(
        lambda: st.button(translate("Documents"), on_click=use_documents, type="tertiary")
    )
    return chosen_model, text


def document_inputs() -> tuple[str, None]:
    chosen_model = choose_model(Task.READING, keys.READER)
    with label_row(translate("Documents")):
        st.button(
            translate("Back to the passage"),
            on_click=put,
            args=(keys.SOURCE, None),
            type="tertiary",
        )
    documents.choose_documents()
    offer(None, not_in_link=[translatable("your files")])
    return chosen_model, None


def main() -> None:
    show_introduction()
    input_box, result_box = inputs_and_result()
    with input_box:
        chosen_model, text = document_inputs() if keep(keys.SOURCE) else text_inputs()
        question = question_box(keys.QUESTION)
    bar = show_bar(PAGE)
    with bar.options:
        selecting = minimal.switched_on()
    rule = selection_row = None
    if selecting:
        selection_row = st.container(horizontal=True, vertical_alignment="center", gap="medium")
        with selection_row, controls("rule", horizontal=True, width="content", gap="medium"):
            rule = minimal.choose_rule()

    try:
        with result_box:
            stages = documents.retrieve(question) if text is None else None
            passages = stages.passages if stages else typed_passages(text or "")
            context = context_of(passages)
            check_reading_input(question, context)
            name = model_for(chosen_model, Task.READING, question, context)
            model = open_model(name, Task.READING)
            part = part_for(model)
            with input_box:
                settings = part.settings(PAGE, model)
            trace = run_reader(name, question, context, rule, settings, selection_row)
    except InputError as error:
        with result_box:
            show_error(error)
        return
    subject = Subject(PAGE, name, Task.READING, question, (context,), trace, rule, settings)
    draw = partial(show_results, subject, part, passages, stages, bar, result_box)
    if bar.mode or stages or part != Part():  # these may run a model while they draw
        draw()
    else:
        show_separately(draw, VIEW_KEYS)


main()
