"""Filling a stored run with rows, in steps that are saved, and reading it back as a table."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from mrc_core.analysis import summary
from mrc_core.analysis.columns import Row
from mrc_core.analysis.evaluate import id_notices, run_problems
from mrc_core.analysis.scoring.rows import CHUNK, Scorer, prediction_rows, response_rows
from mrc_core.analysis.store.analyses import Analysis, Run, Store, System, unused_name
from mrc_core.analysis.store.notes import Note
from mrc_core.data.examples import Dataset, Pair, Problem, Question
from mrc_core.data.formats.tables import open_table
from mrc_core.data.predictions import load_predictions
from mrc_core.errors import InputError
from mrc_core.files import Source
from mrc_core.language import Message, translatable
from mrc_core.predictors.by_script import SelectorByScript
from mrc_core.predictors.catalog import SHIPPED, default_model, load
from mrc_core.tasks import Task
from mrc_core.whatif.changes import check_changes
from mrc_core.work import report

STEP_SECONDS = 2.0  # about how much work a cancellation or a kill can lose
FIRST_STEP = 8
RESPONSES = System(translatable("The log's responses"), predictions=True)
_SAMPLED_ROWS = 50
_NOT_SEARCHED = ("f1_counts", "notices", "answer_type", "question_word")

Score = Callable[[Scorer, Sequence[Any]], Iterable[Row]]


def sample_texts(store: Store, analysis: Analysis) -> list[str]:
    """Enough of a file's texts to tell its script."""
    texts = []
    for item in store.examples(analysis, 0, _SAMPLED_ROWS):
        if isinstance(item, Pair):
            texts += [item.text_a, item.text_b]
        elif isinstance(item, Question):
            texts += [item.question, item.context[:200]]
        else:
            texts += [item.question, item.candidates[0][:200]]
    return texts


def weights_of(model: Any, *texts: str) -> str:
    """What a run records of its model: its weights, and those of a selector in front of it.

    Where the selector is chosen by script, `texts` say which one that is.
    """
    selector = getattr(model, "selector", None)
    if selector is None:
        return str(model.weights)
    if isinstance(selector, SelectorByScript):
        selector = load(default_model(Task.SELECTION, *texts))
    return f"{model.weights}+{selector.weights}"


def fill(
    store: Store,
    analysis: Analysis,
    run: Run,
    model: Any,
    positions: Iterable[int] | None = None,
    score: Score = Scorer.rows,
) -> None:
    """Score the rows at `positions` (by default all) that the run does not have yet."""
    system = run.system
    check_changes(model, system.changes)
    if system.abstain is not None:
        model = model.abstaining(system.abstain)
    examples = store.examples(analysis)
    scored = store.done(run)
    wanted = list(range(len(examples)) if positions is None else positions)
    left = [position for position in wanted if position not in scored]
    scorer = Scorer.for_file(model, examples, changes=system.changes, abstain=system.abstain)
    size = FIRST_STEP
    while left:
        report(len(wanted) - len(left), len(wanted))
        step, left = left[:size], left[size:]
        began = time.monotonic()
        rows = score(scorer, [examples[position] for position in step])
        store.save_rows(run, dict(zip(step, rows, strict=True)), examples)
        if time.monotonic() - began < STEP_SECONDS / 2:
            size = min(2 * size, CHUNK)
        else:
            size = max(size * 3 // 4, 1)


def _add_rows(store: Store, analysis: Analysis, name: str, rows: Iterable[Row]) -> System:
    by_position = {}
    for position, row in enumerate(rows):
        by_position[position] = row
        if position % 100 == 0:
            report(position, analysis.count)
    taken = [*SHIPPED, *(system.name for system in store.runs(analysis))]
    system = System(unused_name(name, taken), predictions=True)
    return store.add_run(analysis, system, rows=by_position).system


def add_predictions(store: Store, analysis: Analysis, file: Source) -> System:
    """Keep another system's answers as a finished run."""
    if analysis.task is not Task.READING:
        raise InputError("A predictions file goes with a file of passages and questions.")
    table = open_table(file)
    answers = load_predictions(table)
    questions = store.examples(analysis)
    notices = [
        Message("{file}: {sentence}", file=file.name, sentence=notice)
        for notice in id_notices(answers, questions)
    ]
    system = _add_rows(store, analysis, file.name, prediction_rows(answers, questions))
    store.add_notices(analysis, [*table.notices, *notices])
    return system


def add_file(store: Store, name: str, task: str, data: Dataset[Any]) -> Analysis:
    """Keep a file. The responses in a pipeline's log become a finished run."""
    analysis = store.add(name, task, data)
    is_log = any(isinstance(item, Question) and item.response is not None for item in data.examples)
    if is_log and RESPONSES not in store.runs(analysis):
        _add_rows(store, analysis, RESPONSES.name, response_rows(data.examples))
    return analysis


@dataclass(frozen=True, eq=False)
class Results:
    """A run's rows so far, by position in the file, and what they add up to."""

    table: pd.DataFrame
    problems: list[Problem]
    positions: frozenset[int] = frozenset()  # also of refused rows, which are among the problems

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
        return cls(table, run_problems(stored.values()), frozenset(stored))

    @property
    def refused(self) -> int:
        """How many rows the model would not take."""
        return max(len(self.positions) - len(self.table), 0)

    @cached_property
    def groups(self) -> pd.DataFrame:
        return summary.groupings(self.table)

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
    def notices(self) -> list[str]:
        return summary.notices(self.table)

    @cached_property
    def cautions(self) -> list[str]:
        return summary.cautions(self.table)

    @cached_property
    def nbytes(self) -> int:
        return int(self.table.memory_usage(deep=True).sum())


def annotated(table: pd.DataFrame, notes: Mapping[int, Note]) -> pd.DataFrame:
    """The table with the user's `tags` and `note`."""
    tags = pd.Series({i: ", ".join(note.tags) for i, note in notes.items()}, dtype="str")
    texts = pd.Series({i: note.text for i, note in notes.items()}, dtype="str")
    return table.assign(
        tags=tags.reindex(table.index, fill_value=""),
        note=texts.reindex(table.index, fill_value=""),
    )


def search(table: pd.DataFrame, text: str) -> pd.Series:
    """True for each row that holds the text in any of its text columns, in any case."""
    matches = pd.Series(False, table.index)
    for name in table.select_dtypes(["str", "category"]):
        if name not in _NOT_SEARCHED:
            matches |= table[name].str.contains(text, case=False, regex=False, na=False)
    return matches
