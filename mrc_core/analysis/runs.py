"""Filling a stored run with rows, in steps that are saved, and reading it back as a table."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from mrc_core.analysis import summary
from mrc_core.analysis.columns import Row
from mrc_core.analysis.evaluate import run_problems
from mrc_core.analysis.rows import CHUNK, Scorer, by_character, prediction_rows
from mrc_core.analysis.store import Analysis, Note, Run, Store, System, unused_name
from mrc_core.data.datasets import Problem, load_predictions
from mrc_core.errors import InputError
from mrc_core.files import Source
from mrc_core.whatif.changes import check_changes
from mrc_core.work import report

STEP_SECONDS = 2.0  # about how much work a cancellation or a kill can lose
FIRST_STEP = 8

Score = Callable[[Scorer, Sequence[Any]], Iterable[Row]]


def fill(
    store: Store,
    analysis: Analysis,
    run: Run,
    model: Any,
    positions: Iterable[int] | None = None,
    score: Score = Scorer.rows,
) -> None:
    """Score the rows at `positions` (by default all) that the run does not have yet."""
    check_changes(model, run.system.changes)
    examples, done = store.examples(analysis), store.done(run)
    wanted = list(range(len(examples)) if positions is None else positions)
    left = [position for position in wanted if position not in done]
    scorer, size = Scorer(model, by_character(examples), changes=run.system.changes), FIRST_STEP
    while left:
        report(len(wanted) - len(left), len(wanted))
        step, left, began = left[:size], left[size:], time.monotonic()
        rows = score(scorer, [examples[position] for position in step])
        store.save_rows(run, dict(zip(step, rows, strict=True)), examples)
        quick = time.monotonic() - began < STEP_SECONDS / 2
        size = min(2 * size, CHUNK) if quick else max(size * 3 // 4, 1)


def add_predictions(store: Store, analysis: Analysis, file: Source) -> System:
    """Keep another system's answers as a finished run."""
    if analysis.task != "reading":
        raise InputError("A predictions file goes with a file of passages and questions.")
    rows = {}
    for position, row in enumerate(
        prediction_rows(load_predictions(file), store.examples(analysis))
    ):
        rows[position] = row
        if position % 100 == 0:
            report(position, analysis.count)
    taken = [system.name for system in store.runs(analysis)]
    system = System(unused_name(file.name, taken), predictions=True)
    return store.add_run(analysis, system, rows=rows).system


@dataclass(frozen=True, eq=False)
class Results:
    """A run's rows so far, by position in the file, and what they add up to."""

    table: pd.DataFrame
    problems: list[Problem]

    @classmethod
    def of(cls, store: Store, analysis: Analysis, run: Run) -> "Results":
        stored = store.rows(run)
        rows = {position: row for position, row in stored.items() if "refused" not in row}
        table = pd.DataFrame(list(rows.values()), index=list(rows))
        if analysis.task == "reading" and rows:
            numbers, passages = store.contexts(analysis)
            own = [row.get("context") or passages[numbers[i]] for i, row in rows.items()]
            codes = {text: code for code, text in enumerate(dict.fromkeys(own))}
            # Each passage is held once, however many questions it has.
            table["context"] = pd.Categorical.from_codes([codes[text] for text in own], list(codes))
        return cls(table, run_problems(stored.values()))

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
        return {name: (own, intervals[name]) for name, own in summary.metrics(self.table).items()}

    @cached_property
    def notices(self) -> list[str]:
        return summary.notices(self.table)

    @cached_property
    def nbytes(self) -> int:
        return int(self.table.memory_usage(deep=True).sum())


def annotated(table: pd.DataFrame, notes: Mapping[int, Note]) -> pd.DataFrame:
    """The table with the user's `tags` and `note`."""
    tags = pd.Series({i: ", ".join(note.tags) for i, note in notes.items()}, dtype="str")
    texts = pd.Series({i: note.text for i, note in notes.items()}, dtype="str")
    spread = (own.reindex(table.index, fill_value="") for own in (tags, texts))
    return table.assign(**dict(zip(("tags", "note"), spread, strict=True)))


def search(table: pd.DataFrame, text: str) -> pd.Series:
    """True for each row that holds the text in any of its text columns, in any case."""
    found = pd.Series(False, table.index)
    for name in table.select_dtypes(["str", "category"]):
        if name not in ("f1_counts", "notices", "answer_type", "question_word"):
            found |= table[name].str.contains(text, case=False, regex=False, na=False)
    return found
