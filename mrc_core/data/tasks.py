"""Opening a data file for a task, or finding its task from its columns."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mrc_core.data.datasets import load_pairs
from mrc_core.data.examples import Dataset, Pair, Question
from mrc_core.data.formats.tables import Data, open_table
from mrc_core.data.headers import Columns, MissingColumns
from mrc_core.data.layouts import RANKING, READING, UNLABELLED_PAIRS, UNLABELLED_RANKING
from mrc_core.data.lists import load_ranking_file
from mrc_core.data.questions import load_questions
from mrc_core.data.records import sample_of
from mrc_core.language import Message, translatable
from mrc_core.notices import code_of
from mrc_core.tasks import Task

LAYOUTS: dict[str, Columns] = {
    Task.READING: READING,
    Task.MATCHING: UNLABELLED_PAIRS,
    Task.RANKING: UNLABELLED_RANKING,
}


def load_for(task: str, file: Data, columns: Mapping[str, str] | None = None) -> Dataset[Any]:
    """Gold answers and labels may be missing. `columns` maps our names to the file's."""
    task = Task.of(task)
    table = open_table(file)
    if task.has_passage:
        return load_questions(table, columns, trim=True)
    if task is Task.MATCHING:
        return load_pairs(table, columns, labelled=False)
    try:
        return load_ranking_file(table, columns)
    except MissingColumns:
        return load_ranking_file(table, columns, labelled=False)


def likeliest_task(header: list[str]) -> Task:
    """The task of whose required columns the header has most."""

    def columns_present(task: str) -> int:
        layout = LAYOUTS[task]
        return sum(layout.guess(column, header) is not None for column in layout.required)

    return Task(max(LAYOUTS, key=columns_present))


def load_any(file: Data, columns: Mapping[str, str] | None = None) -> tuple[Task, Dataset[Any]]:
    """The first task whose columns the file has, and its examples."""
    table = open_table(file)
    tasks = [Task(task) for task in LAYOUTS if set(columns or ()) <= set(LAYOUTS[task].names)]
    for task in tasks or [Task.READING]:
        try:
            data = load_for(task, table, columns)
        except MissingColumns:
            continue
        if task is Task.READING and not columns and _is_about_labels(data):
            with suppress(MissingColumns):
                return Task.MATCHING, load_pairs(table, labelled=False)
            with suppress(MissingColumns):
                return Task.RANKING, load_ranking_file(table)
        if task is Task.MATCHING and not columns and _is_ranking(data):
            with suppress(MissingColumns):
                return Task.RANKING, load_for(Task.RANKING, table)
        return task, data
    sample = sample_of(table, READING)
    needs = "; ".join(" and ".join(layout.required) for layout in LAYOUTS.values())
    needs += "; response and answer; response and context"
    template = translatable("{file} has none of the usual sets of columns ({needs}).")
    message = Message(template, file=table.name, needs=needs)
    raise MissingColumns(message, sample, taken=READING.match(sample, table.name))


def _is_about_labels(data: Dataset[Question]) -> bool:
    """True for passages with a label and no answers, and for responses that are probabilities."""
    if "response" in data.columns:
        return all(re.fullmatch(r"[01](\.\d+)?", item.response or "") for item in data.examples)
    return "answer" not in data.columns and RANKING.guess("label", data.header) is not None


def _is_ranking(pairs: Dataset[Pair]) -> bool:
    """True for a file with no header whose first texts repeat, as a ranking file's questions do."""
    if "no-header" not in map(code_of, pairs.notices):
        return False
    return 2 * len({pair.text_a for pair in pairs.examples}) <= len(pairs.examples)
