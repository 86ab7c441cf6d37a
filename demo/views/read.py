"""Read: what does this model answer on my text, and what did it look at?"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from mrc_app.flow import remarks
from mrc_app.flow.page import Outcome, OwnView, Places, show_page
from mrc_app.read import documents, generator, minimal
from mrc_app.read.texts import Texts, checked_texts, show_boxes
from mrc_app.shell.tour import show_introduction
from mrc_app.state import settings
from mrc_app.what_if import Subject
from mrc_app.widgets.display import Stopped
from mrc_app.widgets.inputs import example_of
from mrc_app.widgets.models import choose_model, open_model, read
from mrc_core import InputError
from mrc_core.figures.draw.captions import with_commas
from mrc_core.figures.export.handout import Table
from mrc_core.language import translatable, translate
from mrc_core.predictors.protocols import Ability
from mrc_core.tasks import Task
from mrc_core.text import is_word
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edit
from mrc_core.trace.generation import Generated
from mrc_core.trace.results import Prediction

MOST_ASSEMBLED = 20


def remarks_on(subject: Subject) -> list[str]:
    """What to know before trusting the answer."""
    prediction = subject.trace.prediction
    sentences = []
    if "prompt" in subject.settings:
        sentences.append(translate("It was given your own prompt, which is under Options."))
    if example := example_of(Task.READING, subject.question, subject.others):
        sentences.append(remarks.on_answer(example, subject.name, prediction))
        if prediction.sentences and settings.RULE.value != "tfidf":
            sentences.append(remarks.on_selection(example, prediction))
    return sentences


def windows_note(trace: Trace[Prediction]) -> str:
    if len(trace.windows) <= max(len(trace.prediction.passages), 1):
        return ""
    start, end = trace.windows[trace.answer_window]
    return translate(
        "Read in {count:,} overlapping windows; "
        "window {number:,} answered (characters {start:,} to {end:,}).",
        count=len(trace.windows),
        number=trace.answer_window + 1,
        start=start,
        end=end,
    )


def vocabulary_note(trace: Trace[Prediction]) -> str:
    if "assembled" not in trace:
        return ""
    field = trace["assembled"]
    tokens = [token for token, flag in zip(field.axes[0].tokens, field.values, strict=True) if flag]
    words = list(dict.fromkeys(token.text[:30] for token in tokens if is_word(token.text)))
    if not words:
        return ""
    shown = with_commas(words[:MOST_ASSEMBLED])
    if len(words) > MOST_ASSEMBLED:
        shown = translate("{words} and more", words=shown)
    return translate("Not in the vocabulary, so known only from their parts: {words}.", words=shown)


def full_run(name: str, texts: Texts, options: dict[str, Any]) -> minimal.Run | str:
    """The run without the selector, or why there is none, as when it does not fit a prompt."""
    try:
        return read(name, texts.question, texts.context, **options)
    except Stopped:
        raise
    except InputError as error:
        return translate(error)


def run(places: Places) -> Outcome:
    with places.row:
        show_introduction()
    with places.options:
        rule = minimal.choose_rule()
    question, text = show_boxes(places, "read")
    with places.model:
        name = choose_model(Task.READING, settings.READER, question, text or "")
    texts = checked_texts(question, text)
    model = open_model(name, Task.READING)
    writes = model.can(Ability.GENERATE)
    with places.options:
        options = generator.choose_prompt(model) if writes else {}
    trace, seconds = read(name, question, texts.context, rule, **options)
    if isinstance(trace.prediction, Generated):
        with places.options:
            generator.show_full_prompt(trace.prediction)
    full = full_run(name, texts, options) if rule else None
    subject = Subject(name, Task.READING, question, (texts.context,), trace, rule, options)

    def show_summary(shown: Trace[Prediction], edits: Sequence[Edit]) -> list[Table]:
        texts.show_shares(shown.prediction)
        if full and not edits:
            minimal.show_full_and_minimal(full, (trace, seconds))
        return []

    views = generator.views(subject) if writes else {}
    if texts.stages:
        draw = partial(documents.show_stages, texts.stages, trace)
        views["retrieval"] = OwnView(translatable("From documents to answer"), draw)
    footnotes = [windows_note(trace), vocabulary_note(trace)]
    if model.never_abstains and not writes:
        footnotes.append(translate("It always marks some words as its answer: it cannot abstain."))
    return Outcome(
        subject,
        remarks_on(subject),
        footnotes,
        views,
        show_summary,
        texts.link_values,
        texts.not_in_link,
    )


show_page(Task.READING, run)
