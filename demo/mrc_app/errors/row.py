"""Errors: one row opened, with its spans, its figures, and the user's tags and note."""

from typing import Any

import streamlit as st

from mrc_app.errors.carrying import carry_buttons
from mrc_app.errors.choices import HIDDEN_LABEL
from mrc_app.errors.facts import facts_html, result_html
from mrc_app.errors.notes import annotate, correct
from mrc_app.errors.runs import Scored
from mrc_app.errors.support import show_attention, show_judged
from mrc_app.errors.systems import model_of
from mrc_app.shell.share import offer
from mrc_app.state.settings import Setting
from mrc_app.what_if.contrast import show_against
from mrc_app.widgets.display import (
    choose_view,
    controls,
    palette,
    show_error,
    show_panel,
    show_prose,
    show_whole,
)
from mrc_app.widgets.heads import choose_heads
from mrc_app.widgets.models import read, traced
from mrc_app.widgets.work import computed, heavy
from mrc_core import InputError
from mrc_core.analysis import summary
from mrc_core.analysis.columns import Row
from mrc_core.analysis.store.analyses import Analysis, Store, System
from mrc_core.figures.export.handout import HandoutOptions, whole_data
from mrc_core.figures.prose import marked_texts, prose
from mrc_core.figures.views import views_of
from mrc_core.figures.whole.description import TITLE, WHOLE_MODEL, WholeModel
from mrc_core.language import translatable, translate
from mrc_core.predictors.protocols import Ability
from mrc_core.tasks import Task
from mrc_core.trace import Trace
from mrc_core.trace.attention import Heads
from mrc_core.trace.edits import Edit, for_line
from mrc_core.whatif.changes import changed

Against = tuple[int, int] | str | None

_VIEW = Setting("row-view")
_FOCUS = Setting("row-focus", int)
_WHY_NOT_GOLD = "why-not-gold"
_NOT_IN_HANDOUT = translatable(
    "The handout and the trace hold the opened row alone, without its gold or note."
)


def _range(row: Row, start: str, end: str) -> tuple[int, int] | None:
    if row.get(start) is None or row.get(end) is None:
        return None
    return int(row[start]), int(row[end])


def _as_run(
    analysis: Analysis, system: System, item: Any, position: int
) -> tuple[Any, tuple[Edit, ...]]:
    """The example and edits that a changed system was given."""
    if not system.changes:
        return item, ()
    model = model_of(analysis, system)
    key = ("changed", analysis.digest, position, system, model.weights)
    new, edits = computed(
        key, lambda: changed(model, item, system.changes), heavy, translate("Changing")
    )
    return new, tuple(edits)


def _choose_candidate(item: Any, row: Row) -> int:
    """The position of the candidate that was ranked first, or of the right one."""
    titles = {row["gold"]: translate("Right"), row["best"]: translate("Ranked first")}
    texts = [text for text in reversed(titles) if text in item.candidates]
    if len(texts) > 1:
        label = translate("Candidate")
        texts = [
            st.selectbox(label, texts, format_func=titles.__getitem__, width=150, **HIDDEN_LABEL)
        ]
    return int(item.candidates.index(texts[0])) if texts else 0


def _trace(
    analysis: Analysis,
    system: System,
    row: Row,
    item: Any,
    edits: tuple[Edit, ...],
    candidate: int,
) -> Trace[Any] | None:
    """None for a model that gives only its results."""
    task, model = analysis.task, model_of(analysis, system)
    if not model.can(Ability.TRACE):
        return None
    if task is Task.MATCHING:
        return traced(system.name, task, item.text_a, item.text_b, edits=edits)
    if task is Task.RANKING:
        text = item.candidates[candidate]
        return traced(
            system.name, task, item.question, text, edits=for_line(edits, candidate + 1, text)
        )
    abstain = system.abstain
    if abstain is None and row["prediction"] and model.can(Ability.ABSTAIN):
        abstain = False  # the file may have made it answer where alone it would not
    texts = (item.question, item.context)
    trace, _ = read(system.name, *texts, system.select, abstain=abstain, edits=edits or None)
    return trace


def _show_saved(row: Row) -> None:
    st.html(result_html(row))
    if "context" in row:
        spans = {
            "gold": _range(row, "gold_start", "gold_end"),
            "answer": _range(row, "start", "end"),
        }
        marks = [(*span, name) for name, span in spans.items() if span]
        show_prose(marked_texts(row["question"], row["context"], marks))


def _gold_to_contrast(row: Row, item: Any) -> Against:
    """The second answer of "why this and not that": the gold's place, its text, or no answer."""
    if row.get("correct", row.get("exact_match")) != 0:
        return None
    if not item.golds:
        return ""
    if "contains" in row:  # a generator can be asked about any words
        return str(item.golds[0].text)
    return _range(row, "gold_start", "gold_end")


def _follow_request(request: dict[str, Any]) -> None:
    """The picture of the whole model asks to open a stage, or to move along the passage."""
    if "open" in request:
        _VIEW.put(request["open"])
    elif "focus" in request:
        _FOCUS.put(request["focus"])


def _show_traced(
    trace: Trace[Any], system: System, row: Row, against: Against, text_column: Any
) -> None:
    trace = trace.joined()
    views = views_of(trace)
    titles = {WHOLE_MODEL: TITLE, **views.titles()}
    if against is not None:
        titles[_WHY_NOT_GOLD] = translatable("Why not the gold?")
    with controls("row-views", horizontal=True, vertical_alignment="center"):
        chosen = choose_view(titles, _VIEW.key, as_list=True)
        by_head = views[chosen].by_head if chosen in views else None
        heads = choose_heads("errors", by_head) if by_head else Heads()
    offer(trace, handout=HandoutOptions(heads, left_out=[_NOT_IN_HANDOUT]))
    _FOCUS.tie([text for _, text in trace.texts])
    picture = WholeModel(trace, focus=_FOCUS.value)
    panel = (
        views_of(trace, palette(), heads, picture.focus)[chosen]()
        if chosen in views
        else picture.panel()
    )
    with text_column:
        show_prose(prose(trace, panel, gold=_range(row, "gold_start", "gold_end")))
    if chosen in views:
        show_panel(panel, "row")
    elif against is not None and chosen == _WHY_NOT_GOLD:
        show_against(system.name, system.select, trace, against, key="errors")
    else:
        show_whole(whole_data(picture), "row-whole", _follow_request, height=420)


def show_row(store: Store, analysis: Analysis, scored: Scored, position: int, buttons: Any) -> None:
    """The row at a position of the file. `buttons` is the container for its controls."""
    system = scored.system
    alone = scored.table.loc[[position]]
    [row] = alone.astype(object).where(alone.notna(), None).to_dict("records")
    [item] = store.examples(analysis, position, position + 1)
    text_column, note_column = st.columns([7, 5], gap="medium")
    with note_column.container(gap="xsmall"):
        st.html(facts_html(row))
        with controls("notes", gap="xsmall"):
            correct(store, analysis, position, row, summary.said(alone)[position])
            annotate(store, analysis, position)
    is_judged = row.get("claims") is not None
    if is_judged:
        with text_column:
            show_judged(row)
        if show_attention(row, text_column):  # in place of the model's own figures
            return

    trace = None
    edits: tuple[Edit, ...] = ()
    candidate = 0
    try:
        if not system.predictions and not scored.outdated:
            item, edits = _as_run(analysis, system, item, position)
            if analysis.task is Task.RANKING:
                with buttons:
                    candidate = _choose_candidate(item, row)
            with text_column:
                trace = _trace(analysis, system, row, item, edits, candidate)
    except InputError as error:
        show_error(InputError("The figures need the model. {cause}", cause=error))
    if analysis.task is not Task.READING or (item.question and item.context):
        with buttons:
            carry_buttons(analysis.task, item, system, edits, candidate)
    if trace:
        can_contrast = model_of(analysis, system).can(Ability.SCORE_ANSWERS)
        against = _gold_to_contrast(row, item) if can_contrast else None
        _show_traced(trace, system, row, against, st.container() if is_judged else text_column)
    elif not is_judged:
        with text_column:
            _show_saved(row)
