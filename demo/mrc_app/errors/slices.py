"""Errors: building, saving and deleting the user's own slices."""

from functools import partial

import pandas as pd
import streamlit as st

from mrc_app.errors.choices import HIDDEN_LABEL, choice, pick, picked
from mrc_app.errors.files import UNDO_SCOPE, attempt
from mrc_app.errors.runs import Scored
from mrc_app.state.session import digest
from mrc_app.widgets.display import literal, show_error
from mrc_app.widgets.undo import destructive_button, offer_undo
from mrc_app.widgets.work import computed, lane_for
from mrc_core import InputError
from mrc_core.analysis.columns import OWN_COLUMNS
from mrc_core.analysis.cuts.filters import OPERATORS, Condition, Filter, column_names
from mrc_core.analysis.cuts.groups import FACET_TITLES, OWN_SLICE
from mrc_core.analysis.store.analyses import Analysis, Store, unused_name
from mrc_core.language import Message, translatable, translate

MOST_CONDITIONS = 5
MOST_SLICES = 20
_BUILDER = "slice-builder"
_DRAFT = "slice-draft"  # counts the slices that were saved, so that each new one starts empty
#: The columns of ours that the builder lists. A filter's text may name any other.
_TITLES = {
    "question": translatable("Question"),
    "context": translatable("Passage"),
    "text_a": translatable("First"),
    "text_b": translatable("Second"),
    "gold": translatable("Gold"),
    "prediction": translatable("Prediction"),
    "tags": translatable("Tags"),
    "note": translatable("Note"),
    "cause": translatable("Cause"),
    "prediction_type": translatable("The prediction's type"),
    "distance": translatable("Its distance from the question's words"),
    "score": translatable("Confidence"),
    "support": translatable("Support by the passages"),
    **FACET_TITLES,
}
_FEW_VALUES = ("cause", "tags", "question_word", "answer_type", "prediction_type")
_TYPES = ["date", "number", "name", "other", "no answer"]
state = st.session_state


def _choose_value(table: pd.DataFrame, column: str, key: str) -> str | None:
    """A value of ours is picked from a list, in the reader's language. Any other is typed."""
    look = {"key": f"{key}-{column}", "placeholder": translate("Value"), **HIDDEN_LABEL}
    if column not in _FEW_VALUES:
        return st.text_input(translate("Value"), **look)
    values = table[column].explode().dropna().unique() if column in table else _TYPES
    options = [value for value in values if value]
    return st.selectbox(translate("Value"), options, index=None, format_func=translate, **look)


def _choose_condition(table: pd.DataFrame, key: str) -> Condition | None:
    """None until it is complete."""
    present = column_names(table)
    names = [name for name in _TITLES if name in present]
    names += [name for name in present if name not in OWN_COLUMNS and name not in names]
    with st.container(horizontal=True, gap="xsmall"):
        column = st.selectbox(
            translate("Column"),
            names,
            index=None,
            format_func=lambda name: translate(_TITLES[name]) if name in _TITLES else name,
            placeholder=translate("Add a condition on…"),
            key=f"{key}-column",
            **HIDDEN_LABEL,
        )
        if column is None:
            return None
        operators = list(OPERATORS)
        if column in _FEW_VALUES:
            operators = ["=", "!="]
        elif column == "distance" or pd.api.types.is_numeric_dtype(table[column]):
            operators = [">", ">=", "<", "<=", "=", "!="]
        operator = st.selectbox(
            translate("Test"),
            operators,
            format_func=lambda sign: translate(OPERATORS[sign]),
            key=f"{key}-{column}-test",
            **HIDDEN_LABEL,
        )
        value = _choose_value(table, column, key)
    return Condition(column, operator, value) if value else None


def _save(store: Store, analysis: Analysis, name_key: str, wanted: Filter) -> None:
    taken = list(store.slices(analysis))
    if len(taken) >= MOST_SLICES:
        raise InputError("A file may have {most} slices. Delete one first.", most=MOST_SLICES)
    name = unused_name(state[name_key].strip() or str(wanted), taken)
    store.save_slice(analysis, name, str(wanted))
    pick(analysis, "slice", (OWN_SLICE, name))
    choice("facet", analysis).put(None)
    state[_DRAFT] = state.get(_DRAFT, 0) + 1
    state[_BUILDER] = False


def _delete(store: Store, analysis: Analysis, name: str, text: str) -> None:
    store.save_slice(analysis, name, None)
    if picked(analysis, "slice") == (OWN_SLICE, name):
        pick(analysis, "slice", None)
    message = Message("Deleted the slice “{name}”.", name=name)
    offer_undo(UNDO_SCOPE, message, partial(store.save_slice, analysis, name, text))


def _show_builder(store: Store, analysis: Analysis, scored: Scored) -> None:
    key = f"slice-{analysis.id}-{state.get(_DRAFT, 0)}"
    conditions: list[Condition] = []
    while len(conditions) < MOST_CONDITIONS:
        condition = _choose_condition(scored.table, f"{key}-{len(conditions)}")
        if condition is None:
            break
        conditions.append(condition)
    built = str(Filter((tuple(conditions),)))
    text = st.text_input(
        translate("The filter as text"),
        built,
        key=f"{key}-{digest(built)}",  # it follows the boxes above, and can then be edited
        placeholder="question has who and passage_length > 100",
        help=translate(
            "It may also use `or` and `not`. The command takes it after `--slice NAME=`."
        ),
    )
    if not text.strip():
        return
    wanted = Filter.parse(text)
    count = computed(
        ("slice", scored.identity, text),
        lambda: int(wanted.rows(scored.table).sum()),
        lane_for(len(scored.table)),
        translatable("Filtering the rows"),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(translate("Name of the slice"), key=f"{key}-name")
        st.button(
            translate("Save the slice (rows: {count:,})", count=count),
            type="primary",
            key="once-save-slice",
            on_click=attempt,
            args=[partial(_save, store, analysis, f"{key}-name", wanted)],
        )


def show_own_slices(store: Store, analysis: Analysis, scored: Scored) -> None:
    """A button that opens the filter builder and the list of saved slices."""
    menu = st.popover(translate("Your own slices"), key=_BUILDER, on_change="rerun")
    with menu, st.container(width=620, gap="xsmall"):
        try:
            _show_builder(store, analysis, scored)
        except InputError as error:
            show_error(error)
        for name, text in store.slices(analysis).items():
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(f"**{literal(name)}** {literal(text)}", width="stretch")
                delete = partial(attempt, partial(_delete, store, analysis, name, text))
                key = f"slice-{digest(name)}"
                destructive_button(translate("Delete it"), key, delete, type="tertiary")
