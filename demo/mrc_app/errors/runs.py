"""Errors: running a system over a file in the background, and what it has scored so far."""

import time
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.errors.systems import judge_setting, model_of, present_weights, system_title
from mrc_app.state.visitor import token
from mrc_app.widgets.display import controls, literal, show_error
from mrc_app.widgets.work import (
    Memory,
    attendance,
    computed,
    heavy,
    lane_for,
    progress_text,
    tables,
)
from mrc_core import InputError
from mrc_core.analysis import summary
from mrc_core.analysis.columns import Row
from mrc_core.analysis.judging.judge import WORDS, Judge
from mrc_core.analysis.runs import Results, annotated, fill, judge_answers
from mrc_core.analysis.scoring.rows import Scorer
from mrc_core.analysis.store.analyses import Analysis, Run, Store, System, short_weights
from mrc_core.analysis.store.database import DamagedDatabase
from mrc_core.language import Message, translatable, translate
from mrc_core.predictors.catalog import SHIPPED
from mrc_core.whatif.changes import check_changes
from mrc_core.work import Cancelled, Job

SMALL_FILE = 200  # rows: the page waits a little for these, to open scored
# While a run goes on, the page is redrawn once it has grown by a tenth, but no sooner than this.
_GROWTH, _REDRAW_SECONDS = 1.1, 2.0
_scored = Memory(400, 100)  # the last steps of any run, for a class that opens the same file
_revised = Memory(60, 60)  # tables with corrections or notes, which share most of their columns
state = st.session_state


@dataclass(frozen=True)
class Scored:
    """A system's results as the page shows them."""

    system: System
    results: Results  # with the user's corrections and slices
    uncorrected: Results
    table: pd.DataFrame  # that of `results`, with the user's tags and notes
    identity: Hashable  # changes whenever `table` does
    weights: str
    wanted: int  # the rows that it was asked to score
    done: int  # those of them that `results` has
    outdated: bool  # the model has other weights now

    @property
    def title(self) -> str:
        return system_title(self.system)

    @property
    def uncorrected_metrics(self) -> dict[str, float] | None:
        """None if the user has corrected no row."""
        if "corrected" not in self.table:
            return None
        return {name: value for name, (value, _) in self.uncorrected.scores.items()}

    @property
    def remarks(self) -> list[str]:
        """What an export must say."""
        remarks: list[str] = []
        model = self.title
        if self.done < self.wanted:
            template = translatable("The run of {model} is unfinished: {done:,} of {total:,} rows.")
            remarks.append(Message(template, model=model, done=self.done, total=self.wanted))
        if self.outdated:
            template = translatable("{model} was scored with earlier weights ({weights}).")
            remarks.append(Message(template, model=model, weights=short_weights(self.weights)))
        return remarks


def stop_runs(analysis: Analysis) -> None:
    """Cancel this visitor's runs on one file. A run's job has the key `(token, analysis, run)`."""
    heavy.withdraw(
        token(), lambda key: isinstance(key, tuple) and key[:2] == (token(), analysis.id)
    )


def _judge_button(label: str, analysis: Analysis, system: System, judge: str) -> None:
    put = judge_setting(analysis, system).put
    st.button(label, key=f"judge-{system}", on_click=put, args=[judge])


def _prepare_judge(store: Store, analysis: Analysis, system: System) -> None:
    """Download and open the judge. Until that is done, the words judge is one click away."""
    place = st.empty()
    with place:
        _judge_button(translate("Judge by words, with no download"), analysis, system, WORDS)
    computed(
        ("judge", system.judge, analysis.digest),
        lambda: Judge(system.judge).prepare(store.examples(analysis)),
        heavy,
        translatable("Getting the judge, which is downloaded once"),
    )
    place.empty()


def _start(
    store: Store, analysis: Analysis, system: System, positions: Sequence[int] | None
) -> None:
    """Begin or resume a run. Rows that other weights gave are kept as a run of their own."""
    if system.judge not in ("", WORDS):
        _prepare_judge(store, analysis, system)

    def shared(scorer: Scorer, examples: Sequence[Any]) -> Iterable[Row]:
        key = (analysis.digest, system, run.weights, hash(tuple(map(repr, examples))))
        return _scored.through(key, lambda: list(scorer.rows(examples)))

    if system.predictions:
        run = store.run_for(analysis, system, "")
        work = partial(judge_answers, store, analysis, run)
    else:
        model = model_of(analysis, system)
        check_changes(model, system.changes)
        run = store.run_for(analysis, system, present_weights(store, analysis, system))
        work = partial(fill, store, analysis, run, model, positions, shared)
    job = state[f"job-{run.id}"] = heavy.submit((token(), analysis.id, run.id), token(), work)
    count = analysis.count if positions is None else len(positions)
    if count <= SMALL_FILE:
        with attendance.resting(), st.spinner(translate("Scoring…")):
            wait([job.future], 8 if system.name in SHIPPED or system.judge == WORDS else 1)


@st.fragment(run_every=1)
def _show_progress(job: Job, name: str, shown: int, drawn_at: float) -> None:
    """`shown` rows of the job were on the page when it was drawn."""
    has_grown = job.done > shown * _GROWTH and time.monotonic() - drawn_at > _REDRAW_SECONDS
    if job.future.done() or has_grown:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if job.wanted:
            st.progress(*progress_text(job, translate("Scoring"), translate("rows")))
        else:
            st.progress(0.0, translate("Stopping…"))
        st.button(
            translate("Cancel"),
            key=f"stop-{name}",
            on_click=heavy.withdraw,
            args=[token(), lambda key: key == job.key],
        )


def _opened(results: Results) -> Results:
    if len(results.table):  # these are computed here, in the queue, and not while drawing
        _ = results.slices, results.scores, results.cautions, results.right
    return results


def _results(
    store: Store, analysis: Analysis, run: Run, running: bool
) -> tuple[Results, Results, pd.DataFrame, Hashable]:
    """The fields of `Scored` from `results` to `identity`.

    While a run goes on, its table is read again only once it has grown enough.
    """
    read_key = f"rows-read-{store.identity}-{run.id}"
    if not running or run.done > _GROWTH * state.setdefault(read_key, 0):
        state[read_key] = run.done
    opening = partial(computed, lane=lane_for(run.done), doing=translatable("Opening the table"))
    key: Hashable = ("table", store.identity, run.id, state[read_key])
    saved = opening(key, lambda: _opened(Results.of(store, analysis, run)), memory=tables)

    results = saved
    corrections, slices = store.corrections(analysis), store.slices(analysis)
    notes = store.notes(analysis)
    if corrections or slices:
        tested = notes if slices else {}  # a slice may go by tags
        key = (key, *corrections.items(), *slices.items(), *tested.items())
        revise = partial(saved.revised, corrections, slices, tested)
        results = opening(key, lambda: _opened(revise()), memory=_revised)
    key = (key, *notes.items())
    table = opening(key, lambda: annotated(results.table, notes), memory=_revised)
    return results, saved, table, key


def _show_failure(run: Run) -> None:
    """Of this tab's job for the run, which has ended."""
    job: Job | None = state.pop(f"job-{run.id}", None)
    failure = job.future.exception() if job else None
    if isinstance(failure, InputError) and not isinstance(failure, DamagedDatabase):
        show_error(failure)
    elif failure and not isinstance(failure, Cancelled):
        raise failure


def _is_outdated(store: Store, analysis: Analysis, run: Run) -> bool:
    if run.system.predictions or not run.done:
        return False
    if run.system.earlier:
        return True
    try:
        return run.weights != present_weights(store, analysis, run.system)
    except InputError:  # saved rows open without their model; an opened row says what is wrong
        return False


def start_soon(name: str) -> None:
    """From a callback: make `results_of` begin or resume the run with this `name`."""
    state[f"start-{name}"] = True


def _start_button(label: str, name: str, **look: Any) -> None:
    st.button(label, key=f"run-{name}", on_click=start_soon, args=[name], **look)


def _show_outdated(system: System, name: str) -> None:
    text = translate(
        "These are the saved results of {model}, which has other weights or code now. "
        "They have no figures.",
        model=system_title(system),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(literal(text))
        if not system.earlier:
            hint = translate("The earlier results stay in the list, and so do your tags and notes.")
            _start_button(translate("Score again"), name, help=hint)


def _show_stopped(name: str, done: int, wanted: int) -> None:
    with controls(f"resume-{name}", horizontal=True, vertical_alignment="center"):
        if done:
            _start_button(translate("Resume"), name, type="primary")
            st.markdown(
                translate("Stopped at {done:,} of {wanted:,} rows.", done=done, wanted=wanted)
            )
        else:
            _start_button(translate("Run on {wanted:,} rows", wanted=wanted), name, type="primary")


def results_of(
    store: Store,
    analysis: Analysis,
    system: System,
    name: str,
    positions: Sequence[int] | None = None,
    at_once: bool = True,
) -> Scored | None:
    """A system's rows so far, under its progress or a button that runs the rest.

    `name` tells the page's two systems apart. With `at_once`, a system that has never run on this
    file starts by itself.
    """
    if state.pop(f"start-{name}", False) or (at_once and system not in store.runs(analysis)):
        _start(store, analysis, system, positions)
    wanted = analysis.count if positions is None else len(positions)
    run = store.runs(analysis).get(system)
    if run is None:
        _show_stopped(name, 0, wanted)
        return None
    job = heavy.find((token(), analysis.id, run.id))
    if job is None:
        run = store.runs(analysis).get(system, run)  # it may have ended a moment ago
        _show_failure(run)

    results, saved, table, identity = _results(store, analysis, run, running=job is not None)
    done = len(results.positions if positions is None else results.positions & set(positions))
    outdated = _is_outdated(store, analysis, run)
    if job:
        _show_progress(job, name, done, time.monotonic())
    elif outdated:
        _show_outdated(system, name)
    elif done < wanted:
        _show_stopped(name, done, wanted)
    elif summary.is_free_text(table) and not system.judge:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(translate("These answers were saved with a literal match as their verdict."))
            _judge_button(translate("Judge them"), analysis, system, Judge().name)
    if not run.done:
        return None
    return Scored(system, results, saved, table, identity, run.weights, wanted, done, outdated)
