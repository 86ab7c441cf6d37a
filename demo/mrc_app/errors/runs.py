"""Errors: choosing a system, and running it over a file in the background."""

from collections.abc import Iterable, Sequence
from concurrent.futures import wait
from typing import Any

import streamlit as st

from mrc_app.display import controls, show_error
from mrc_app.inputs import KEPT
from mrc_app.models import is_private, offered, open_model
from mrc_app.visitor import token
from mrc_app.work import Memory, attendance, computed, heavy, lane_for, progress_text, tables
from mrc_core import InputError
from mrc_core.analysis.columns import Row
from mrc_core.analysis.rows import Scorer
from mrc_core.analysis.runs import Results, fill
from mrc_core.analysis.store import Analysis, Run, Store, System
from mrc_core.predictors.catalog import SHIPPED
from mrc_core.text.selection import DEFAULT_THRESHOLD
from mrc_core.whatif.changes import check_changes
from mrc_core.work import Cancelled, Job

SMALL_FILE = 200  # rows: the page waits a little for these, to open scored
_scored = Memory(400, 100)  # the last steps of any run, for a class that opens the same file
state = st.session_state


def choose_system(
    store: Store, analysis: Analysis, label: str, key: str, but: System | None = None, **look: Any
) -> System | None:
    """A model, with or without the selector, or a stored predictions file.

    The first system is by default the one used last. A second (`but` the first) has no default.
    """
    stored = [system for system in store.runs(analysis) if not system.changes]
    rules = [None, f"dyn:{DEFAULT_THRESHOLD}"] if analysis.task == "reading" else [None]
    models = [System(name, rule) for rule in rules for name in offered(analysis.task)]
    known = {str(system): system for system in (*models, *stored) if system != but}
    if not but:
        state.setdefault(key, str((stored or models)[-1 if stored else 0]))
    chosen = st.selectbox(
        label,
        list(known),
        None if but else 0,
        key=key,
        accept_new_options=is_private(),
        **look,
        **KEPT,
    )
    if not chosen:
        return None if but else models[0]
    name, _, rule = chosen.partition(" + ")
    return known.get(chosen) or System(name, rule or None)


def _runs_key(analysis: Analysis) -> tuple[Any, ...]:
    return ("run", token(), analysis.id)


def _job_key(analysis: Analysis, run: Run) -> tuple[Any, ...]:
    return (*_runs_key(analysis), run.id)


def stop_runs(analysis: Analysis) -> None:
    """Cancel this visitor's runs on one file."""
    heavy.withdraw(token(), lambda key: isinstance(key, tuple) and key[:3] == _runs_key(analysis))


def start(
    store: Store, analysis: Analysis, system: System, positions: Sequence[int] | None = None
) -> None:
    """Begin or resume a run. Rows that other weights gave are not mixed with new ones."""
    model = open_model(system.name, analysis.task, system.select)
    check_changes(model, system.changes)
    run = store.runs(analysis).get(system)
    if run is None or run.weights != model.weights:
        run = store.add_run(analysis, system, model.weights)

    def shared(scorer: Scorer, examples: Sequence[Any]) -> Iterable[Row]:
        which = hash(tuple(map(repr, examples)))
        key = (analysis.digest, system, model.weights, which)
        return _scored.through(key, lambda: list(scorer.rows(examples)))

    key = _job_key(analysis, run)
    job = state[f"job-{run.id}"] = heavy.submit(
        key, token(), lambda: fill(store, analysis, run, model, positions, shared)
    )
    if len(positions or range(analysis.count)) <= SMALL_FILE and model.name in SHIPPED:
        with attendance.resting(), st.spinner("Scoring…"):
            wait([job.future], 8)


@st.fragment(run_every=1)
def _show_progress(job: Job, name: str, shown: int) -> None:
    """Redraws the page when the run ends, and when it has its first rows."""
    if job.future.done() or (job.done and not shown):
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if job.wanted:
            st.progress(*progress_text(job, "Scoring", "rows"))
        else:
            st.progress(0.0, "Stopping…")
        st.button(
            "Cancel",
            key=f"stop-{name}",
            on_click=heavy.withdraw,
            args=[token(), lambda key: key == job.key],
        )


def _results(store: Store, analysis: Analysis, run: Run, running: bool) -> Results:
    """While a run goes on, its table is read again only once it has grown by half."""
    seen = state.get(f"seen-{run.id}", 0)
    if not running or run.done >= 1.5 * seen:
        seen = state[f"seen-{run.id}"] = run.done

    def loaded() -> Results:
        results = Results.of(store, analysis, run)
        if len(results.table):
            _ = results.slices, results.scores, results.notices  # here, and not while drawing
        return results

    key = ("table", store.identity, run.id, seen)
    return computed(key, loaded, lane_for(run.done), "Opening the table", memory=tables)


def results_of(
    store: Store,
    analysis: Analysis,
    system: System,
    name: str,
    positions: Sequence[int] | None = None,
    at_once: bool = True,
) -> Results | None:
    """A system's rows so far, under its progress or a button that runs the rest.

    With `at_once`, a system that has never run on this file starts by itself.
    """
    if state.pop(f"start-{name}", False) or (at_once and system not in store.runs(analysis)):
        start(store, analysis, system, positions)
    run = store.runs(analysis).get(system)
    job = heavy.find(_job_key(analysis, run)) if run else None
    if run and not job:
        run = store.runs(analysis).get(system, run)  # it may have ended a moment ago
        ended: Job | None = state.pop(f"job-{run.id}", None)
        failure = ended.future.exception() if ended else None
        if isinstance(failure, InputError):
            show_error(failure)
        elif failure and not isinstance(failure, Cancelled):
            raise failure
    wanted = analysis.count if positions is None else len(positions)
    done = (
        0 if not run else run.done if positions is None else len(store.done(run) & set(positions))
    )
    results = _results(store, analysis, run, job is not None) if run and run.done else None
    if job:
        _show_progress(job, name, run.done if run else 0)
    elif done < wanted and not system.predictions:
        with controls(f"resume-{name}", horizontal=True, vertical_alignment="center"):
            label = "Resume" if done else f"Run on {wanted:,} rows"
            st.button(
                label,
                key=f"run-{name}",
                type="primary",
                on_click=state.update,
                args=[{f"start-{name}": True}],
            )
            if done:
                st.markdown(f"Stopped at {done:,} of {wanted:,} rows.")
    return results
