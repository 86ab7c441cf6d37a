"""Opening a data file for a task, or finding its task from its columns."""

from collections.abc import Mapping
from typing import Any

from mrc_core.data.datasets import (
    READING,
    UNLABELLED_PAIRS,
    Dataset,
    load_pairs,
    load_questions,
)
from mrc_core.data.headers import Columns, MissingColumns, UnclearColumns
from mrc_core.data.lists import UNLABELLED_RANKING, load_ranking_file
from mrc_core.data.records import read_records
from mrc_core.files import Source

LAYOUTS = {"reading": READING, "matching": UNLABELLED_PAIRS, "ranking": UNLABELLED_RANKING}


def load_for(task: str, file: Source, columns: Mapping[str, str] | None = None) -> Dataset[Any]:
    """Gold answers and labels may be missing. `columns` maps our names to the file's."""
    if task == "matching":
        return load_pairs(file, columns, labelled=False)
    if task != "ranking":
        return load_questions(file, columns, trim=True)
    try:
        return load_ranking_file(file, columns)
    except MissingColumns:
        return load_ranking_file(file, columns, labelled=False)


def header_of(task: str, file: Source) -> list[str]:
    """The names of a file's columns, for the user to choose among."""
    layout = LAYOUTS[task]
    try:  # a column that no file has makes the reader say which there are
        read_records(file, Columns({**layout.required, "?": ()}, layout.optional))
    except UnclearColumns as error:
        return error.header
    return []


def likeliest_task(header: list[str]) -> str:
    """The task of whose required columns the header has most."""
    found = {t: sum(bool(own.guess(n, header)) for n in own.required) for t, own in LAYOUTS.items()}
    return max(found, key=found.__getitem__)


def load_any(file: Source) -> tuple[str, Dataset[Any]]:
    """The first task whose columns the file has, and its examples."""
    header: list[str] = []
    for task in LAYOUTS:
        try:
            return task, load_for(task, file)
        except MissingColumns as error:
            header = header or error.header
    needs = "; ".join(" and ".join(layout.required) for layout in LAYOUTS.values())
    raise MissingColumns(f"{file} has none of the usual sets of columns ({needs}).", header)
