"""Scoring a model, or another system's predictions, on a data file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd
from tqdm import tqdm

from mrc_core.analysis import summary
from mrc_core.analysis.columns import NO_PREDICTION, Row
from mrc_core.analysis.rows import Scorer, prediction_rows
from mrc_core.data.datasets import (
    Dataset,
    Pair,
    Problem,
    Question,
    load_predictions,
    seeded_sample,
)
from mrc_core.data.lists import CandidateList, load_lists
from mrc_core.data.records import MissingColumns
from mrc_core.data.tasks import load_for
from mrc_core.errors import InputError
from mrc_core.files import FileOrUpload, Source, as_source
from mrc_core.predictors.catalog import load
from mrc_core.whatif.changes import check_changes

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Evaluation:
    """`metrics` are percentages. `rows` has one entry for each example that was run."""

    rows: list[Row]
    metrics: dict[str, float]
    problems: list[Problem] = field(default_factory=list)
    skipped: int = 0
    notices: list[str] = field(default_factory=list)
    sentences_kept: float | None = None  # the mean for a question, where sentences are selected

    @classmethod
    def of(cls, results: Iterable[Row]) -> "Evaluation":
        results = list(results)
        rows = [row for row in results if "refused" not in row]
        table = pd.DataFrame(rows)
        kept = float(table["sentences_kept"].mean()) if "sentences_kept" in table else None
        skipped = len(results) - len(rows)
        notices = summary.notices(table)
        return cls(rows, summary.metrics(table), run_problems(results), skipped, notices, kept)

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Each metric's 95% bootstrap interval."""
        return summary.intervals(self.table)


def run_problems(results: Iterable[Row]) -> list[Problem]:
    """The rows that the model refused, or that a predictions file leaves out."""
    return [
        Problem(row["row"], row.get("refused") or f"No prediction for id {row['id']!r}; scored 0.")
        for row in results
        if row.get("refused") or row.get("cause") == NO_PREDICTION
    ]


def _scored(scorer: Scorer, examples: Sequence[Any], progress: bool) -> Evaluation:
    shown = {"disable": not progress, "mininterval": 1, "leave": False}
    return Evaluation.of(tqdm(scorer.rows(examples), total=len(examples), unit="row", **shown))


def score_predictions(answers: Mapping[str, str], questions: Sequence[Question]) -> Evaluation:
    return Evaluation.of(prediction_rows(answers, questions))


def score_reader(
    reader: Any, questions: Sequence[Question], oracle: bool = False, progress: bool = False
) -> Evaluation:
    """With `oracle`, the reader is given only the sentence that holds the first gold answer."""
    return _scored(Scorer.for_file(reader, questions, oracle), questions, progress)


def score_selector(
    selector: Any, questions: Sequence[Question], progress: bool = False
) -> Evaluation:
    return _scored(Scorer(selector), questions, progress)


def score_matcher(matcher: Any, pairs: Sequence[Pair], progress: bool = False) -> Evaluation:
    return _scored(Scorer(matcher), pairs, progress)


def score_ranker(ranker: Any, lists: Sequence[CandidateList], progress: bool = False) -> Evaluation:
    """Over the questions that have a right candidate."""
    return _scored(Scorer(ranker), lists, progress)


def _sample(
    task: str, file: Source, columns: Mapping[str, str] | None, limit: int | None
) -> Dataset[Any]:
    try:
        data = load_for(task, file, columns)
    except MissingColumns:
        if task != "ranking" or columns:
            raise
        return load_lists(file, limit)  # a ranker can also be given a reading file
    return replace(data, examples=seeded_sample(data.examples, limit))


def evaluate(
    file: FileOrUpload,
    model: FilePath | None = None,
    *,
    predictions: FileOrUpload | None = None,
    select: str | None = None,
    selector: FilePath = "selector",
    limit: int | None = None,
    progress: bool = False,
    columns: Mapping[str, str] | None = None,
    changes: Sequence[str] = (),
) -> Evaluation:
    """What `mrc evaluate` does. `limit` takes a seeded sample; the model decides the task.

    `columns` maps our column names to the file's. `changes` are applied to every row: edits such
    as "off:c2q", or "break:typos", or "remove:most".
    """
    if (model is None) == (predictions is None):
        raise InputError("Give either a model or a predictions file.")
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    changes = [changes] if isinstance(changes, str) else [str(change) for change in changes]
    if predictions is not None:
        if select or changes:
            raise InputError("Selection and changes need a model, not a predictions file.")
        data = _sample("reading", as_source(file), columns, limit)
        scored = score_predictions(load_predictions(as_source(predictions)), data.examples)
    else:
        oracle = select == "oracle"
        task, rule = ("reading", None) if oracle else (None, select)
        loaded = load(model or "", task=task, select=rule, selector=selector)
        check_changes(loaded, changes)
        data = _sample(loaded.task, as_source(file), columns, limit)
        scorer = Scorer.for_file(loaded, data.examples, oracle, changes)
        scored = _scored(scorer, data.examples, progress)
    problems = sorted([*data.problems, *scored.problems], key=lambda problem: problem.row)
    return replace(scored, problems=problems, skipped=data.skipped + scored.skipped)


def analyse(file: FileOrUpload, model: FilePath | None = None, **settings: Any) -> pd.DataFrame:
    """`evaluate` as a table: one row for each example, with its scores, cause and slices.

    `.attrs` holds `metrics`, `intervals`, `problems`, `skipped` and `notices`.
    """
    result = evaluate(file, model, **settings)
    names = ("metrics", "intervals", "problems", "skipped", "notices")
    table = result.table.copy()
    table.attrs = {name: getattr(result, name) for name in names}
    return table
