"""Errors: a second system, or the first under a change or a rewrite, against the first."""

import html
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from mrc_app.errors.choices import HIDDEN_LABEL, choice, picked
from mrc_app.errors.runs import Scored, results_of, start_soon
from mrc_app.errors.systems import model_of
from mrc_app.widgets.display import show_error
from mrc_app.widgets.work import computed, lane_for
from mrc_core import InputError
from mrc_core.analysis import summary
from mrc_core.analysis.cuts.groups import group_title
from mrc_core.analysis.store.analyses import Analysis, Store, System
from mrc_core.language import Message, current_language, translatable, translate
from mrc_core.reports import errors
from mrc_core.trace.edits import NOT_AN_ABLATION
from mrc_core.whatif.changes import EXAMPLE_REWRITES, REWRITE, SCOPES, Rewrite, offered_changes

_SCOPE_TITLES = {
    "all": translatable("Both texts"),
    "question": translatable("The question, or first text"),
    "passage": translatable("The passage, or other text"),
}
_TEXTS = ["question", "context", "text_a", "text_b"]
state = st.session_state


@dataclass(frozen=True)
class Second:
    scored: Scored
    comparison: summary.Comparison
    remarks: list[str]  # on the rows that the comparison covers

    def added_to(self, table: pd.DataFrame) -> pd.DataFrame:
        """The first system's rows with the second's result and the outcome, where compared."""
        outcomes = self.comparison.outcomes
        results = summary.said(self.scored.table).reindex(outcomes.index)
        return table.assign(
            other=results.reindex(table.index), outcome=outcomes.reindex(table.index)
        )


def _change_title(change: str, titles: Mapping[str, str]) -> str:
    """A change that was typed, and is no rewrite, stands as it was typed."""
    if change.startswith(REWRITE):
        with suppress(InputError):
            rewrite = Rewrite.parse(change.removeprefix(REWRITE))
            scope = translate(_SCOPE_TITLES[rewrite.scope])
            return f"{rewrite.pattern} → {rewrite.replacement} · {scope}"
    return translate(titles[change]) if change in titles else change


def choose_changes(store: Store, analysis: Analysis, first: Scored) -> System | None:
    """Earlier weights cannot be run again, so they have only the changes that were saved."""
    setting = choice("changes", analysis, list, [])
    saved = [change for system in store.runs(analysis) for change in system.changes]
    titles = {} if first.outdated else offered_changes(model_of(analysis, first.system))
    changes = st.multiselect(
        translate("Changes"),
        list(dict.fromkeys([*titles, *saved, *setting.value])),
        format_func=lambda change: _change_title(change, titles),
        placeholder=translate("Choose a change, or write a rewrite below"),
        accept_new_options=True,
        select_all=False,
        width=480,
        **HIDDEN_LABEL,
        **setting.widget(),
    )
    return replace(first.system, changes=tuple(changes)) if changes else None


def show_rewriting(analysis: Analysis, is_open: bool) -> None:
    """Boxes for a rewrite of the user's own, which an example fills in."""
    pattern = choice("rewrite-pattern", analysis, str, "")
    replacement = choice("rewrite-replacement", analysis, str, "")
    scope = choice("rewrite-scope", analysis)

    def take_example() -> None:
        if state["rewrite-example"]:
            _, by_language = EXAMPLE_REWRITES[state["rewrite-example"]]
            example = by_language[current_language()]
            pattern.put(example.pattern)
            replacement.put(example.replacement)
            scope.put(example.scope)

    def run() -> None:
        try:
            rewrite = Rewrite(pattern.value, replacement.value, scope.value)
        except InputError as error:
            state["rewrite-refusal"] = error
        else:
            choice("changes", analysis, list).put([f"{REWRITE}{rewrite}"])
            start_soon("second")

    with st.expander(translate("Write a rewrite"), expanded=is_open), st.container(gap="xsmall"):
        st.selectbox(
            translate("Example of a rewrite"),
            list(EXAMPLE_REWRITES),
            index=None,
            format_func=lambda name: translate(EXAMPLE_REWRITES[name][0]),
            placeholder=translate("Start from an example"),
            key="rewrite-example",
            on_change=take_example,
            **HIDDEN_LABEL,
        )
        with st.container(horizontal=True, gap="xsmall"):
            hint = translate(
                "A regular expression. `$` is the end of the text, and `\\1` in the replacement is "
                "the first group. Gold answers are rewritten with their passage."
            )
            st.text_input(translate("Find"), help=hint, **pattern.widget())
            st.text_input(translate("Replace with"), **replacement.widget())
        with st.container(horizontal=True, gap="xsmall"):
            st.selectbox(
                translate("Texts to rewrite"),
                SCOPES,
                format_func=lambda name: translate(_SCOPE_TITLES[name]),
                **HIDDEN_LABEL,
                **scope.among(SCOPES),
            )
            st.button(translate("Run the rewrite"), type="primary", on_click=run)
        if refusal := state.pop("rewrite-refusal", None):
            show_error(refusal)


def _rewritten_count(first: pd.DataFrame, second: pd.DataFrame, positions: pd.Index) -> int:
    before, after = (
        table.loc[positions].filter(_TEXTS).astype(object) for table in (first, second)
    )
    return int(before.ne(after).any(axis=1).sum())


def show_second(
    store: Store, analysis: Analysis, first: Scored, other: System, table: pd.DataFrame
) -> Second | None:
    """Run the second system, and say how it differs on `table`, which may be a slice."""
    group = picked(analysis, "slice")
    is_sliced = len(table) < len(first.table)
    if table.empty:
        st.info(translate("The slice that you clicked has no rows for this model."))
        return None
    run = store.runs(analysis).get(other)
    if other.changes and first.outdated and not (run and run.weights == first.weights):
        st.info(
            translate(
                "The earlier weights are gone, so this change cannot be run on them. Score again."
            )
        )
        return None
    positions = table.index.tolist() if is_sliced and other.changes else None
    second = results_of(store, analysis, other, "second", positions, at_once=not other.changes)
    if second is None:
        return None
    comparison = computed(
        ("compared", first.identity, second.identity, group),
        lambda: summary.compare(table, second.table),
        lane_for(len(table)),
    )
    if comparison is None:
        return None

    remarks: list[str] = []
    if group and is_sliced:
        template = translatable("The comparison covers only this slice: {slice}.")
        remarks.append(Message(template, slice=group_title(group)))
    if any(change.startswith(REWRITE) for change in other.changes) and "best" not in table:
        count = _rewritten_count(table, second.table, comparison.outcomes.index)
        remarks.append(Message("Rows whose text was changed: {count:,}.", count=count))
    if any(change.startswith("off:") for change in other.changes):
        remarks.append(Message(NOT_AN_ABLATION))
    metric = translate(summary.metric_title(comparison.metric, table))
    sentence = errors.difference_sentence(comparison, metric)
    st.html(f'<div class="mrc-finding">{html.escape(sentence)}</div>')
    return Second(second, comparison, remarks)
