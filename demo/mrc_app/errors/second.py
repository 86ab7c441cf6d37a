"""Errors: a second model, or the first under a change, against the first."""

import html
from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from mrc_app.errors.charts import show_chart
from mrc_app.errors.choices import key_of, picked
from mrc_app.errors.runs import Scored, results_of
from mrc_app.errors.systems import model_of
from mrc_app.state.session import keep, kept
from mrc_app.widgets.display import palette
from mrc_core.analysis import summary
from mrc_core.analysis.store.analyses import Analysis, Store, System
from mrc_core.analysis.wording import slice_name
from mrc_core.language import Message, translatable, translate
from mrc_core.reports import errors
from mrc_core.trace.edits import NOT_AN_ABLATION
from mrc_core.whatif.changes import offered_changes

TWO = translatable("Two models")
WHAT_IF = translatable("What if")
state = st.session_state


@dataclass(frozen=True)
class Second:
    scored: Scored
    comparison: summary.Comparison
    remarks: list[str]  # on the rows that the comparison covers

    def added_to(self, table: pd.DataFrame) -> pd.DataFrame:
        """The first system's rows with the second's result and the outcome, where compared."""
        outcomes = self.comparison.outcomes
        results = summary.said(self.scored.results.table).reindex(outcomes.index)
        return table.assign(
            other=results.reindex(table.index), outcome=outcomes.reindex(table.index)
        )


def choose_changes(store: Store, analysis: Analysis, first: Scored) -> System | None:
    """Earlier weights cannot be run again, so they have only the changes that were saved."""
    key = key_of("changes", analysis)
    titles = {change: change for system in store.runs(analysis) for change in system.changes}
    if not first.outdated:
        titles |= offered_changes(model_of(analysis, first.system))
    changes = st.multiselect(
        translate("Changes"),
        list(dict.fromkeys([*titles, *keep(key, [])])),
        format_func=lambda change: translate(titles[change]) if change in titles else change,
        placeholder=translate("Choose a change, or type an edit such as silence:word:question=not"),
        accept_new_options=True,
        select_all=False,
        label_visibility="collapsed",
        width=480,
        **kept(key),
    )
    return replace(first.system, changes=tuple(changes)) if changes else None


def _is_saved_alike(store: Store, analysis: Analysis, first: Scored, changed: System) -> bool:
    run = store.runs(analysis).get(changed)
    return run is not None and run.weights == first.weights


def show_second(
    store: Store, analysis: Analysis, first: Scored, other: System, table: pd.DataFrame
) -> Second | None:
    """Against the first system's rows in `table`, which may be a slice."""
    group = picked(analysis, "slice")
    is_sliced = len(table) < len(first.results.table)
    if table.empty:
        st.info(translate("The slice that you clicked has no rows for this model."))
        return None
    if other.changes and first.outdated and not _is_saved_alike(store, analysis, first, other):
        st.info(
            translate(
                "The earlier weights are gone, so this change cannot be run on them. Score again."
            )
        )
        return None
    positions = table.index.tolist() if is_sliced and other.changes else None
    second = results_of(store, analysis, other, "second", positions, at_once=not other.changes)
    comparison = summary.compare(table, second.results.table) if second else None
    if second is None or comparison is None:
        return None

    remarks: list[str] = []
    if group and is_sliced:
        template = translatable("The comparison covers only the slice “{slice}”.")
        remarks.append(Message(template, slice=slice_name(group)))
    metric = translate(summary.metric_title(comparison.metric, table))
    sentence = errors.difference_sentence(comparison, metric)
    st.html(f'<div class="mrc-finding">{html.escape(sentence)}</div>')
    chart = errors.outcomes_chart(comparison, palette(errors.WIDTH), picked(analysis, "outcome"))
    show_chart(chart, analysis, "outcome", [first, second], remarks)
    if any(change.startswith("off:") for change in other.changes):
        st.caption(translate(NOT_AN_ABLATION))
    return Second(second, comparison, remarks)
