"""Scoring a model, or another system's predictions, on a data file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd
from tqdm import tqdm

from mrc_core.analysis import summary
from mrc_core.analysis.columns import NO_PREDICTION, Row
from mrc_core.analysis.cuts.filters import Filter, parse_slices, with_slices
from mrc_core.analysis.judging.judge import Judge
from mrc_core.analysis.scoring.rows import Scorer, has_unanswerable, prediction_rows, response_rows
from mrc_core.data.examples import Dataset, Pair, Problem, Question, seeded_sample
from mrc_core.data.formats.tables import Data, Table, open_table
from mrc_core.data.headers import MissingColumns
from mrc_core.data.lists import load_lists
from mrc_core.data.predictions import predictions_for
from mrc_core.data.questions import responses_of
from mrc_core.data.tasks import load_any, load_for
from mrc_core.errors import InputError
from mrc_core.figures.export.notebook import first_rows, summary_html
from mrc_core.figures.prose import html_table
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice, code_of
from mrc_core.predictors.catalog import ModelOptions, ModelSource, default_model, load, tasks_of
from mrc_core.predictors.protocols import Model
from mrc_core.tasks import Task
from mrc_core.whatif.changes import check_changes

RESPONSES = "the file's responses"  # what a log's own system is called
_SCRIPT_SAMPLE = 200  # the questions that decide a file's script


@dataclass(frozen=True)
class Evaluation:
    """`metrics` are percentages. `rows` has one entry for each example that was run."""

    rows: list[Row]
    metrics: dict[str, float]
    problems: list[Problem] = field(default_factory=list)
    skipped: int = 0
    notices: list[str] = field(default_factory=list)
    sentences_kept: float | None = None  # the mean for a question, where sentences are selected
    system: str = ""  # the model or the predictions file that was scored
    columns: dict[str, str] = field(default_factory=dict)  # the file's column for each role

    def __repr__(self) -> str:
        metrics = "".join(f", {name} {value:.1f}" for name, value in self.metrics.items())
        return f"<Evaluation of {len(self.rows):,} rows{metrics}>"

    def _repr_html_(self) -> str:
        rows = []
        for name, value in self.metrics.items():
            low, high = self.intervals[name]
            title = summary.metric_title(name, self.table)
            rows.append((title, f"{value:.1f}", f"{low:.1f} to {high:.1f}"))
        tables = html_table(("Metric", "Score", "95% bootstrap interval"), rows) if rows else ""
        tables += first_rows(("Cause", "Rows"), list(summary.causes(self.table).items()))
        remarks = list(self.notices)
        if self.problems:
            remarks.append(f"Problems in the data: {len(self.problems):,}. See .problems.")
        headline = f"{self.system or 'Scores'} on {len(self.rows):,} rows"
        return summary_html(headline, tables, remarks)

    @classmethod
    def of(cls, results: Iterable[Row]) -> "Evaluation":
        results = list(results)
        rows = [row for row in results if "refused" not in row]
        table = pd.DataFrame(rows)
        kept = float(table["sentences_kept"].mean()) if "sentences_kept" in table else None
        return cls(
            rows,
            summary.metrics(table),
            problems=run_problems(results),
            skipped=len(results) - len(rows),
            notices=summary.notices(table),
            sentences_kept=kept,
        )

    def sliced(self, slices: Mapping[str, Filter]) -> "Evaluation":
        """With a column "slice:NAME" in each row, which says whether the row is in that slice."""
        if not slices or not self.rows:
            return self
        added = with_slices(self.table, slices).drop(columns=self.table.columns)
        marks = added.to_dict("records")
        return replace(self, rows=[row | more for row, more in zip(self.rows, marks, strict=True)])

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Each metric's 95% bootstrap interval."""
        return summary.intervals(self.table)


def run_problems(results: Iterable[Row]) -> list[Problem]:
    """The rows that the model refused, or that a predictions file leaves out."""
    problems = []
    for row in results:
        if row.get("refused"):
            problems.append(Problem(row["row"], row["refused"]))
        elif row.get("cause") == NO_PREDICTION:
            problems.append(
                Problem(row["row"], Message("No prediction for id {id!r}; scored 0.", id=row["id"]))
            )
    return problems


def _collected(rows: Iterable[Row], examples: Sequence[Any], progress: bool) -> Evaluation:
    shown = tqdm(rows, total=len(examples), unit="row", disable=not progress, leave=False)
    return Evaluation.of(shown)


def _scored(scorer: Scorer, examples: Sequence[Any], progress: bool) -> Evaluation:
    return _collected(scorer.rows(examples), examples, progress)


def score_reader(
    reader: Model, questions: Sequence[Question], oracle: bool = False, progress: bool = False
) -> Evaluation:
    """With `oracle`, the reader is given only the sentence that holds the first gold answer."""
    return _scored(Scorer.for_file(reader, questions, oracle), questions, progress)


def score_model(model: Model, examples: Sequence[Any], progress: bool = False) -> Evaluation:
    """Score a selector on questions, a matcher on pairs, or a ranker on lists of candidates."""
    return _scored(Scorer(model), examples, progress)


def _abstaining_notices(model: Model, examples: Sequence[Any]) -> list[str]:
    """Says so if the file has unanswerable questions that this reader is bound to get wrong."""
    if model.task != Task.READING or not has_unanswerable(examples):
        return []
    if model.must_answer:
        template = translatable(
            "{model} is set never to abstain, so it fails every unanswerable question."
        )
    elif model.never_abstains:
        template = translatable(
            "{model} cannot abstain: it was not trained, or is not set, to say that there is no "
            "answer. So it fails every unanswerable question."
        )
    else:
        return []
    return [Notice("cannot-abstain", template, model=model.name)]


def default_model_for(task: str, examples: Sequence[Any]) -> str:
    """The shipped model for the script of a file's questions."""
    sample = seeded_sample(examples, _SCRIPT_SAMPLE)
    texts = [item.text_a if isinstance(item, Pair) else item.question for item in sample]
    return default_model(task, *texts)


def evaluate(
    file: Data,
    model: ModelSource | None = None,
    *,
    predictions: "Data | Mapping[str, str] | None" = None,
    limit: int | None = None,
    progress: bool = False,
    columns: Mapping[str, str] | None = None,
    changes: Sequence[str] = (),
    rewrites: Sequence[str] = (),
    slices: Mapping[str, str] | Sequence[str] | None = None,
    judge: str | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> Evaluation:
    """What `mrc evaluate` does.

    Args:
        file: A data file or a DataFrame.
        model: Anything that `load` takes; it decides the task. With no model and no predictions,
            a log's own responses are scored, or else the shipped model for the file's task and
            script.
        predictions: Another system's answers by question id, as a file or a mapping.
        limit: Score a seeded sample of this many examples.
        progress: Show a progress bar.
        columns: The file's name for each of our columns, where its names do not settle that.
        changes: Applied to every row: edits such as "off:c2q", "break:typos" or "remove:most".
        rewrites: Further changes, each "PATTERN=>REPLACEMENT", such as "What=>Which".
        slices: Filters by name, or texts "NAME=FILTER". Each adds a column "slice:NAME".
        judge: For free text: "words", "hf:<id or folder>", or by default an entailment model for
            each row's language.
        encoding: The data file's encoding, which is otherwise guessed.
        **settings: Any field of `ModelOptions`. `select` may also be "oracle". By default a
            shipped reader may `abstain` only if the file has unanswerable questions.
    """
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise InputError("The limit must be 1 or more, not {limit!r}.", limit=limit)
    oracle = settings.get("select") == "oracle"
    options = ModelOptions(**settings | ({"select": None} if oracle else {}))
    changes = [*_listed(changes), *(f"rewrite:{text}" for text in _listed(rewrites))]
    filters = parse_slices(slices)
    needs_a_model = bool(oracle or options.select or changes) or options.abstain is not None
    if predictions is not None and model is not None:
        raise InputError("Give either a model or a predictions file.")
    if predictions is not None and needs_a_model:
        raise InputError("Selection, changes and abstaining need a model, not a predictions file.")
    judging = Judge(judge, options.device, _DownloadBar())
    table = open_table(file, encoding)
    columns = dict(columns or {})
    predictions_column = columns.pop("prediction", None)

    if predictions is not None:
        data = load_for(Task.READING, table, columns)
        source = predictions if isinstance(predictions, Mapping) else open_table(predictions)
        given = predictions_for(source, data.examples, predictions_column)
        examples = seeded_sample(data.examples, limit)
        scored = _collected(prediction_rows(given.answers, examples, judging), examples, progress)
        if given.column:
            data = replace(data, columns=data.columns | {"prediction": given.column})
        name = source.name if isinstance(source, Table) else "the predictions"
        return _with_file_report(scored, data, name, given.notices).sliced(filters)

    task = None
    if model is None:
        task, data = load_any(table, columns)
        if responses_of(data.examples) and not needs_a_model:
            examples = seeded_sample(data.examples, limit)
            scored = _collected(response_rows(examples, judging), examples, progress)
            return _with_file_report(scored, data, RESPONSES).sliced(filters)
        model = default_model_for(task, data.examples)
    needed = Task.READING if oracle else task or _task_in_file(model, table, columns)
    loaded = load(model, task=needed, options=options)
    check_changes(loaded, changes)
    if task is None:
        data = _examples_for(loaded.task, table, columns, limit)
    # Whether to abstain goes by the whole file, not by a sample of it.
    scorer = Scorer.for_file(loaded, data.examples, oracle, changes, options.abstain, judging)
    examples = seeded_sample(data.examples, limit)
    scored = _scored(scorer, examples, progress)
    notices = _abstaining_notices(loaded, examples)
    return _with_file_report(scored, data, loaded.name, notices).sliced(filters)


def _listed(texts: Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else [str(text) for text in texts]


class _DownloadBar:
    """Shows the download of a judge's model, which would otherwise look like a long silence."""

    def __init__(self) -> None:
        self.bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self.bar is None:
            self.bar = tqdm(desc="Downloading the judge", unit="B", unit_scale=True, leave=False)
        self.bar.total = total
        self.bar.update(done - self.bar.n)


def _task_in_file(
    model: ModelSource, table: Table, columns: Mapping[str, str] | None
) -> Task | None:
    """For a model that can do several tasks, the one whose columns the file has."""
    if not isinstance(model, str):
        return None
    load(model)  # a hub model's tasks are known only once it is here
    tasks = tasks_of(model)
    if len(tasks) < 2:
        return None
    task, _ = load_any(table, columns)
    return task if task in tasks else None


def _examples_for(
    task: Task, table: Table, columns: Mapping[str, str] | None, limit: int | None
) -> Dataset[Any]:
    try:
        return load_for(task, table, columns)
    except MissingColumns:
        if task != Task.RANKING or columns:
            raise
        return load_lists(table, limit)  # a ranker can also be given a reading file


def _with_file_report(
    scored: Evaluation, data: Dataset[Any], system: str, notices: Sequence[str] = ()
) -> Evaluation:
    of_scores = scored.notices
    if any(code_of(notice) in ("answers-withheld", "labels-withheld") for notice in data.notices):
        of_scores = [notice for notice in of_scores if code_of(notice) != "no-gold"]
    return replace(
        scored,
        problems=sorted([*data.problems, *scored.problems], key=lambda problem: problem.row),
        skipped=data.skipped + scored.skipped,
        notices=[*data.notices, *notices, *of_scores],
        system=system,
        columns={role: taken.name for role, taken in data.columns.items()},
    )


def analyse(file: Data, model: ModelSource | None = None, **settings: Any) -> pd.DataFrame:
    """`evaluate` as a table: one row for each example, with its scores, cause and slices.

    `.attrs` holds `metrics`, `intervals`, `problems`, `skipped`, `notices`, `system` and `columns`.
    """
    result = evaluate(file, model, **settings)
    table = result.table.copy()
    table.attrs = {
        "metrics": result.metrics,
        "intervals": result.intervals,
        "problems": result.problems,
        "skipped": result.skipped,
        "notices": result.notices,
        "system": result.system,
        "columns": result.columns,
    }
    return table
