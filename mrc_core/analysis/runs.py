"""Filling a stored run with rows, in steps that are saved, and reading it back as a table."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from mrc_core.analysis import summary
from mrc_core.analysis.columns import NO_PREDICTION, Row
from mrc_core.analysis.cuts.corrections import Corrections, corrected
from mrc_core.analysis.cuts.filters import Filter, with_slices
from mrc_core.analysis.cuts.groups import groupings
from mrc_core.analysis.evaluate import run_problems
from mrc_core.analysis.judging.judge import WORDS, Judge
from mrc_core.analysis.scoring.rows import (
    CHUNK,
    Scorer,
    prediction_rows,
    response_rows,
)
from mrc_core.analysis.store.analyses import Analysis, Run, Store, System, unused_name
from mrc_core.analysis.store.notes import Note
from mrc_core.data.examples import Dataset, Problem, Question
from mrc_core.data.predictions import predictions_for
from mrc_core.errors import InputError
from mrc_core.files import Source
from mrc_core.language import Message, translatable
from mrc_core.predictors.catalog import SHIPPED
from mrc_core.predictors.protocols import Model, ReadingModel
from mrc_core.tasks import Task
from mrc_core.whatif.changes import check_changes
from mrc_core.work import report

STEP_SECONDS = 2.0  # about how much work a cancellation or a kill can lose
FIRST_STEP = 8
RESPONSES = System(translatable("The log's responses"), predictions=True)
_NOT_SEARCHED = ["f1_counts", "answer_type", "question_word", "judge"]

Score = Callable[[Scorer, Sequence[Any]], Iterable[Row]]


def weights_of(model: Model, *texts: str) -> str:
    """What a run records of its model: its weights, and those of a selector in front of it.

    Where the selector is chosen by script, `texts` say which one that is.
    """
    selection = model.selection if isinstance(model, ReadingModel) else None
    if selection and selection.selector:
        return f"{model.weights}+{selection.selector.chosen_for(*texts).weights}"
    return model.weights


def _in_steps(
    store: Store,
    run: Run,
    examples: Sequence[Any],
    positions: Iterable[int] | None,
    score: Callable[[Sequence[Any]], Iterable[Row]],
) -> None:
    """Score the examples that the run lacks, and save them about every STEP_SECONDS."""
    scored = store.done(run)
    wanted = list(range(len(examples)) if positions is None else positions)
    left = [position for position in wanted if position not in scored]
    size = FIRST_STEP
    while left:
        report(len(wanted) - len(left), len(wanted))
        step, left = left[:size], left[size:]
        began = time.monotonic()
        rows = score([examples[position] for position in step])
        store.save_rows(run, dict(zip(step, rows, strict=True)), examples)
        if time.monotonic() - began < STEP_SECONDS / 2:
            size = min(2 * size, CHUNK)
        else:
            size = max(size * 3 // 4, 1)


def fill(
    store: Store,
    analysis: Analysis,
    run: Run,
    model: Model,
    positions: Iterable[int] | None = None,
    score: Score = Scorer.rows,
) -> None:
    """Run a model on the rows at `positions` (by default all) that the run does not have yet."""
    system = run.system
    check_changes(model, system.changes)
    if system.abstain is not None:
        model = model.abstaining(system.abstain)
    examples = store.examples(analysis)
    judge = Judge(system.judge or None)
    scorer = Scorer.for_file(
        model, examples, changes=system.changes, abstain=system.abstain, judge=judge
    )
    _in_steps(store, run, examples, positions, lambda step: score(scorer, step))


def judge_answers(store: Store, analysis: Analysis, run: Run) -> None:
    """Judge the written answers that the run lacks: the log's own, or a predictions file's."""
    questions = store.examples(analysis)
    if run.system.name != RESPONSES.name:  # the file's first run holds all its answers
        first = next(
            other
            for system, other in store.runs(analysis).items()
            if system.predictions and system.name == run.system.name
        )
        for position, row in store.bare_rows(first).items():
            answer = None if row["cause"] == NO_PREDICTION else row["prediction"]
            questions[position] = replace(questions[position], response=answer)
    judge = Judge(run.system.judge)
    _in_steps(store, run, questions, None, lambda step: response_rows(step, judge))


def add_predictions(
    store: Store, analysis: Analysis, file: Source, column: str | None = None
) -> System:
    """Keep another system's answers as a finished run. Written ones are judged by their words."""
    if analysis.task is not Task.READING:
        raise InputError("A predictions file goes with a file of passages and questions.")
    questions = store.examples(analysis)
    predictions = predictions_for(file, questions, column)
    rows = {}
    for position, row in enumerate(prediction_rows(predictions.answers, questions, Judge(WORDS))):
        rows[position] = row
        report(position, analysis.count)
    taken = [*SHIPPED, *(system.name for system in store.runs(analysis))]
    judge = WORDS if "judge" in rows[0] else ""
    system = System(unused_name(file.name, taken), predictions=True, judge=judge)
    notices = [
        Message("{file}: {sentence}", file=system.name, sentence=notice)
        for notice in predictions.notices
    ]
    store.add_run(analysis, system, rows)
    if predictions.column:
        store.save_columns(analysis, {"prediction": predictions.column}, system.name)
    store.add_notices(analysis, notices)
    return system


def add_file(store: Store, name: str, task: str, data: Dataset[Any]) -> Analysis:
    """Keep a file. A pipeline's log gets the empty run RESPONSES, which says that it has them."""
    analysis = store.add(name, task, data)
    is_log = any(isinstance(item, Question) and item.response is not None for item in data.examples)
    if is_log and RESPONSES not in store.runs(analysis):
        store.add_run(analysis, RESPONSES)
    return analysis


@dataclass(frozen=True, eq=False)
class Results:
    """A run's rows so far, by position in the file, and what they add up to."""

    table: pd.DataFrame
    problems: list[Problem]
    positions: frozenset[int] = frozenset()  # also of refused rows, which are among the problems
    nbytes: int = 0
    unusable_slices: list[str] = field(default_factory=list)  # a message for each

    @classmethod
    def of(cls, store: Store, analysis: Analysis, run: Run) -> "Results":
        stored = store.rows(run)
        rows = {position: row for position, row in stored.items() if "refused" not in row}
        passages = [row.pop("context") for row in rows.values() if "context" in row]
        table = pd.DataFrame(list(rows.values()), index=list(rows))
        if passages:
            # As a column of strings, a passage would be copied for each of its questions.
            codes = {passage: code for code, passage in enumerate(dict.fromkeys(passages))}
            numbers = [codes[passage] for passage in passages]
            table["context"] = pd.Categorical.from_codes(numbers, pd.Index(list(codes)))
        nbytes = int(table.memory_usage(deep=True).sum())
        return cls(table, run_problems(stored.values()), frozenset(stored), nbytes)

    def revised(
        self, corrections: Corrections, slices: Mapping[str, str], notes: Mapping[int, Note]
    ) -> "Results":
        """With the user's corrections and slices. A slice may test the `notes` and their tags."""
        table = annotated(corrected(self.table, corrections), notes)
        unusable: list[str] = []
        for name, text in slices.items():
            try:
                table = with_slices(table, {name: Filter.parse(text)})
            except InputError as error:  # it tests a column that only another system has
                template = translatable("The slice “{name}” is left out. {cause}")
                unusable.append(Message(template, name=name, cause=error))
        return replace(self, table=table, nbytes=0, unusable_slices=unusable)

    @property
    def refused(self) -> int:
        """How many rows the model would not take."""
        return max(len(self.positions) - len(self.table), 0)

    @cached_property
    def metric(self) -> str:
        return summary.main_metric(self.table)

    @cached_property
    def right(self) -> pd.Series:
        return summary.correctness(self.table)

    @cached_property
    def groups(self) -> pd.DataFrame:
        return groupings(self.table)

    @cached_property
    def slices(self) -> pd.DataFrame:
        return summary.slices(self.table, self.groups)

    @cached_property
    def scores(self) -> dict[str, tuple[float, tuple[float, float]]]:
        """Each metric with its interval."""
        intervals = summary.intervals(self.table)
        metrics = summary.metrics(self.table)
        return {name: (value, intervals[name]) for name, value in metrics.items()}

    @cached_property
    def cautions(self) -> list[str]:
        return summary.cautions(self.table) + self.unusable_slices


def annotated(table: pd.DataFrame, notes: Mapping[int, Note]) -> pd.DataFrame:
    """The table with the user's `tags`, as a list, and `note`."""
    nothing = Note()
    of_rows = [notes.get(position, nothing) for position in table.index]
    return table.assign(
        tags=pd.Series([list(note.tags) for note in of_rows], table.index, dtype=object),
        note=pd.Series([note.text for note in of_rows], table.index, dtype="str"),
    )


def search(table: pd.DataFrame, text: str) -> pd.Series:
    """True for each row that holds the text in any of its text columns, in any case."""
    texts = table.select_dtypes(["str", "category"]).drop(columns=_NOT_SEARCHED, errors="ignore")
    for name in table.filter(["gold", "tags"]).select_dtypes(object, exclude="str"):
        texts[name] = table[name].map("\n".join).astype("str")
    matches = pd.Series(False, table.index)
    for name in texts:
        matches |= texts[name].str.contains(text, case=False, regex=False, na=False)
    return matches
