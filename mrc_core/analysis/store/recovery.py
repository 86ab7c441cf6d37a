"""Setting a damaged database aside, and copying what can still be read into a new one."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mrc_core.analysis.store.analyses import Analysis, Store, Work
from mrc_core.analysis.store.database import DamagedDatabase
from mrc_core.data.examples import Dataset
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice, listed

Part = TypeVar("Part")

DAMAGED_SUFFIX = ".damaged"
# A broken page can give any wrong value, so reading it may also fail in our own code.
_UNREADABLE = (InputError, LookupError, TypeError)
_moving = threading.Lock()


def _set_aside(path: Path) -> Path:
    aside = path.with_name(path.name + DAMAGED_SUFFIX)
    number = 1
    while aside.exists():
        number += 1
        aside = path.with_name(f"{path.name}-{number}{DAMAGED_SUFFIX}")
    try:
        path.rename(aside)
        with suppress(FileNotFoundError):  # SQLite would replay it into the new database
            Path(f"{path}-journal").rename(f"{aside}-journal")
    except OSError as error:
        raise InputError(
            "The database {path} is damaged, and cannot be moved aside: {cause}.",
            path=str(path),
            cause=error.strerror,
        ) from error
    return aside


def _copy_analysis(analysis: Analysis, damaged: Store, fresh: Store) -> list[str]:
    """Copy an analysis whose examples can be read. Gives the names of the parts that cannot."""
    lost: list[str] = []

    def part(name: str, read: Callable[[], Part], nothing: Any) -> Part:
        try:
            return read()
        except _UNREADABLE:
            lost.append(Message("the {what} of {file}", what=name, file=analysis.name))
            return nothing

    examples = damaged.examples(analysis)
    if len(examples) != analysis.count:
        raise LookupError("examples are missing")
    problems = part(Message("list of data problems"), lambda: damaged.problems(analysis), [])
    notices = part(Message("notices"), lambda: damaged.notices(analysis), [])
    columns = part(Message("list of columns"), lambda: damaged.columns(analysis), {})
    work = Work(
        notes=part(Message("notes"), lambda: damaged.notes(analysis), {}),
        corrections=part(Message("corrections"), lambda: damaged.corrections(analysis), {}),
        slices=part(Message("slices"), lambda: damaged.slices(analysis), {}),
    )
    for system, run in part(Message("runs"), lambda: damaged.runs(analysis), {}).items():
        name = Message("{model} results", model=str(system))
        if (rows := part(name, partial(damaged.bare_rows, run), None)) is not None:
            work.runs.append((system, run.weights, rows))
    data = Dataset(examples, problems, analysis.skipped, notices, columns=columns)
    fresh.add(analysis.name, analysis.task, data, work)
    return lost


def _salvage(aside: Path, fresh: Store) -> list[str] | None:
    """What could not be copied; None if not even the list of analyses can be read."""
    lost: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        try:  # opening a database writes to it, and the original is to stay as it is
            damaged = Store(Path(shutil.copy(aside, folder)))
            analyses = damaged.analyses()
        except (*_UNREADABLE, OSError):
            return None
        for analysis in analyses:
            try:
                lost += _copy_analysis(analysis, damaged, fresh)
            except _UNREADABLE:
                lost.append(analysis.name)
    return lost


def recover(path: Path, most_bytes: int | None = None) -> tuple[Store, Notice]:
    """A new store in place of a damaged one, and what the user should know. Nothing is deleted."""
    aside = _set_aside(path)
    fresh = Store(path, most_bytes)
    lost = _salvage(aside, fresh)
    code, outcome = "database-recovered", Message("All its analyses were recovered.")
    if lost is None:
        code, outcome = "database-lost", Message("Nothing in it can be read.")
    elif lost:
        code = "database-part-lost"
        outcome = Message("Its analyses were recovered, except for: {lost}.", lost=listed(lost))
    template = translatable(
        "A database of saved analyses was damaged, and is set aside as {file}. {outcome}"
    )
    return fresh, Notice(code, template, file=aside.name, outcome=outcome)


def open_store(path: Path, most_bytes: int | None = None) -> tuple[Store, Notice | None]:
    """The store at `path`. If it is damaged, it is recovered, and the notice says so."""
    with _moving:
        try:
            store = Store(path, most_bytes)
            store.database.check()
            store.delete_expired()
        except DamagedDatabase:
            return recover(path, most_bytes)
        return store, None
