"""The trials of What if that leave the model as it is: did attention matter, and break it."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from mrc_app.state import settings
from mrc_app.what_if import CONTRAST, MATTER, Subject, show_refusal
from mrc_app.what_if.contrast import show_contrast, show_finding
from mrc_app.widgets.display import (
    Stopped,
    controls,
    literal,
    palette,
    said,
    show_notices,
    show_panel,
)
from mrc_app.widgets.inputs import INPUT_KEYS, carry
from mrc_app.widgets.models import rank, rule_title, traced
from mrc_app.widgets.undo import offer_undo, show_undo
from mrc_app.widgets.work import computed, heavy, quick
from mrc_core import InputError
from mrc_core.figures.changes import changed_html
from mrc_core.figures.headlines import result_line
from mrc_core.figures.prose import html_table
from mrc_core.language import translatable, translate
from mrc_core.predictors.limits import is_quick
from mrc_core.predictors.protocols import Ability
from mrc_core.reports.importance import method_note, removal_panel, strongest_words_html
from mrc_core.tasks import Task
from mrc_core.text.selection import DEFAULT_THRESHOLD
from mrc_core.trace.results import Prediction, Span
from mrc_core.whatif import breaking, perturb
from mrc_core.whatif.attribution import Importance
from mrc_core.whatif.breaking import Broken

Result = TypeVar("Result")

_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}
_NEEDS = {MATTER: Ability.GRADIENTS, CONTRAST: Ability.SCORE_ANSWERS}


def show_trial(subject: Subject, mode: str) -> None:
    if mode in _NEEDS and not subject.model.can(_NEEDS[mode]):
        show_refusal(subject, _NEEDS[mode])
    elif mode == MATTER:
        _show_importance(subject)
    elif mode == CONTRAST:
        show_contrast(subject)
    else:
        _show_breaking(subject)


def _show_importance(subject: Subject) -> None:
    model, trace = subject.model, subject.trace

    def tested() -> Importance:
        from mrc_core.whatif.importance import importance

        return importance(model, trace)

    test = computed(
        ("importance", *subject.key, subject.chosen), tested, heavy, translatable("Removing words")
    )
    show_finding(test.verdict)
    curves, words = st.columns(2, gap="large")
    with curves:
        show_panel(removal_panel(test, palette(600)), "removal")
    words.html(strongest_words_html(test))
    notes = [method_note(test)]
    if len(trace.windows) > 1:
        notes.append(translate("Only the window that answered was tested."))
    controls("method").expander(translate("How this was measured")).caption(said(notes))


def _prepared(subject: Subject, work: Callable[[], Result], *key: Hashable) -> Result:
    """A change to the subject's texts, made in the queue that fits their length."""
    lane = quick if is_quick(subject.question, subject.others) else heavy
    return computed((*key, *subject.key), work, lane, translatable("Changing the text"))


def _best_answer(subject: Subject) -> tuple[Span, ...]:
    result = subject.trace.prediction
    return result.answers[:1] if isinstance(result, Prediction) else ()


def _spared(subject: Subject) -> list[tuple[int, int]]:
    return [(span.start, span.end) for span in _best_answer(subject) if span.in_passage]


def _with_distractor(subject: Subject) -> tuple[Broken, str]:
    question, others = subject.question, subject.others
    answer = "".join(span.text for span in _best_answer(subject))
    suggestion = _prepared(
        subject, partial(perturb.distractor, question, " ".join(others), answer), "distractor"
    )
    setting = settings.DISTRACTOR[subject.page]
    setting.tie(question, others)
    label = translate("Distractor")
    sentence = st.text_input(label, **setting.suggested(suggestion), **_HIDDEN) or ""

    def suggest() -> None:
        setting.put(None)
        done = translatable("Your distractor was replaced.")
        offer_undo("distractor", done, lambda: setting.put(sentence))

    st.button(translate("Suggest"), on_click=suggest, disabled=sentence == suggestion)
    if not sentence.strip():
        return Broken(question, others), translate("Write a sentence to add.")
    return breaking.with_distractor(subject.task, question, others, sentence, _spared(subject)), ""


def _with_other_name(subject: Subject) -> tuple[Broken, str]:
    question, others = subject.question, subject.others
    boxes = {
        translate("Name"): settings.OLD_NAME[subject.page],
        translate("Becomes"): settings.NEW_NAME[subject.page],
    }
    suggestions = _prepared(
        subject, partial(breaking.suggested_swap, question, others, subject.task), "names"
    )
    names = []
    for (label, setting), suggestion in zip(boxes.items(), suggestions, strict=True):
        setting.tie(question, others)
        st.markdown(label, width="content")
        name = st.text_input(label, width=200, **setting.suggested(suggestion), **_HIDDEN)
        names.append(name or "")
    old, new = names
    return breaking.swapped(question, others, old, new), ""


def _with_shorter_question(subject: Subject) -> tuple[Broken, str]:
    model = subject.model
    short = computed(
        ("shorten", *subject.key),
        lambda: breaking.shortened(model, subject.question, subject.others, **subject.settings),
        heavy,
        translatable("Shortening"),
    )
    remark = translate("This question still gives the result.")
    if short.question == subject.question:
        remark = translate("No word could go.")
    if not short.fewest:
        remark = said([remark, translate("A shorter one may exist.")])
    elif short.question != subject.question:
        remark = said([remark, translate("No shorter choice of its words does.")])
    return Broken(short.question, subject.others), remark


def _changed(subject: Subject, kind: str) -> tuple[Broken, str]:
    """Draws the controls of one kind of change. Gives the changed inputs, and a remark on them."""
    if kind == "distractor":
        return _with_distractor(subject)
    if kind == "name":
        return _with_other_name(subject)
    if kind == "shorten":
        return _with_shorter_question(subject)
    setting = settings.SEED[subject.page]
    seed = setting.value
    st.button(translate("Try another"), on_click=setting.put, args=[seed + 1])
    texts = (subject.question, subject.others)
    change = partial(breaking.broken, subject.model, kind, *texts, _spared(subject), seed)
    return _prepared(subject, change, "broken", kind, seed), ""


def _result(subject: Subject, inputs: Broken, select: str | None) -> str:
    name, question, options = subject.name, inputs.question, subject.settings
    try:
        if subject.task == Task.RANKING:
            return result_line(rank(name, question, tuple(inputs.others), **options))
        trace = traced(name, subject.task, question, inputs.others[0], select=select, **options)
        return result_line(trace.prediction)
    except Stopped:
        raise
    except InputError as error:  # as when only the selected sentences fit a prompt
        return translate(error)


def _show_results(subject: Subject, old: Broken, new: Broken) -> None:
    columns: dict[str, str | None] = {translate("Best candidate"): None}
    if subject.task == Task.MATCHING:
        columns = {translate("Verdict"): None}
    if subject.task == Task.READING:
        rule = subject.select or f"dyn:{DEFAULT_THRESHOLD}"
        columns = {
            translate("Whole passage"): None,
            translate("With the selector ({rule})", rule=rule_title(rule)): rule,
        }
    rows = [
        (name, *(_result(subject, inputs, select) for select in columns.values()))
        for name, inputs in ((translate("Before"), old), (translate("After"), new))
    ]
    st.html(f'<div class="mrc-outcomes">{html_table(("", *columns), rows)}</div>')


def _show_breaking(subject: Subject) -> None:
    kinds = breaking.KINDS[subject.task]
    with controls("break", horizontal=True, vertical_alignment="center"):
        titles = {kind: translate(perturb.TITLES[kind]) for kind in kinds}
        kind = st.selectbox(
            translate("Change"),
            kinds,
            format_func=titles.__getitem__,
            width=220,
            **settings.CHANGE[subject.page].among(kinds),
            **_HIDDEN,
        )
        new, remark = _changed(subject, kind)
    if kind == "distractor":
        show_undo("distractor")
    old = Broken(subject.question, subject.others)
    if (new.question, new.others) == (old.question, old.others):
        remark = remark or translate("This changes nothing in these texts.")
    st.caption(literal(said([perturb.RULES[kind], remark])))
    show_notices(new.notices)

    texts, outcome = st.columns(2, gap="large")
    joined = "\n".join(new.others)
    texts.html(
        changed_html(old.question, new.question) + changed_html("\n".join(old.others), joined)
    )
    with outcome:
        _show_results(subject, old, new)
        values = dict(zip(INPUT_KEYS[subject.task], (new.question, joined), strict=True))
        controls("adopt").button(
            translate("Look inside the model on this text"),
            on_click=carry,
            args=[subject.task, values | {settings.MODE[subject.page].key: None}],
        )
