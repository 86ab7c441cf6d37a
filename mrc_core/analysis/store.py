"""Analyses in SQLite: files, each model's rows, tags and notes, committed as they are made."""

import hashlib
import os
import sqlite3
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
from platformdirs import user_data_path

from mrc_core.analysis.columns import Row
from mrc_core.data.datasets import Dataset, Pair, Problem, Question
from mrc_core.data.lists import CandidateList
from mrc_core.errors import InputError
from mrc_core.files import FORMAT_VERSIONS, check_stamp
from mrc_core.text import mended
from mrc_core.work import paced

HOME_VARIABLE = "MRC_HOME"
EXAMPLE_TYPES: dict[str, Any] = {"reading": Question, "matching": Pair, "ranking": CandidateList}
_SCHEMA = """
CREATE TABLE IF NOT EXISTS analyses (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, task TEXT, digest TEXT, count INTEGER,
    skipped INTEGER, problems BLOB);
CREATE TABLE IF NOT EXISTS passages (
    analysis INTEGER REFERENCES analyses ON DELETE CASCADE, number INTEGER, text TEXT,
    PRIMARY KEY (analysis, number));
CREATE TABLE IF NOT EXISTS examples (
    analysis INTEGER REFERENCES analyses ON DELETE CASCADE, position INTEGER, passage INTEGER,
    data BLOB, PRIMARY KEY (analysis, position));
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, analysis INTEGER REFERENCES analyses ON DELETE CASCADE,
    source BLOB, weights TEXT, UNIQUE (analysis, source));
CREATE TABLE IF NOT EXISTS results (
    run INTEGER REFERENCES runs ON DELETE CASCADE, position INTEGER, data BLOB,
    PRIMARY KEY (run, position));
CREATE TABLE IF NOT EXISTS notes (
    analysis INTEGER REFERENCES analyses ON DELETE CASCADE, position INTEGER, tags BLOB, note TEXT,
    PRIMARY KEY (analysis, position));
"""
_encode = msgspec.json.encode


@dataclass(frozen=True)
class Analysis:
    id: int
    name: str
    task: str
    digest: str  # of its examples, so that the same file is recognised in any format
    count: int
    skipped: int


@dataclass(frozen=True)
class System:
    """What gave a run's rows: a model, perhaps with selection or changes, or a predictions file."""

    name: str
    select: str | None = None
    changes: tuple[str, ...] = ()
    predictions: bool = False

    def __str__(self) -> str:
        return " + ".join(filter(None, [self.name, self.select, *self.changes]))


@dataclass(frozen=True)
class Run:
    id: int
    system: System
    weights: str
    done: int  # rows


@dataclass(frozen=True)
class Note:
    tags: tuple[str, ...] = ()
    text: str = ""


def data_folder() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("mrc-lens", appauthor=False))


def visitor_file(token: str) -> Path:
    """Each visitor has a database of their own, whose name does not give the token away."""
    return data_folder() / f"{hashlib.sha256(token.encode()).hexdigest()[:32]}.sqlite"


def unused_name(name: str, taken: Sequence[str]) -> str:
    """A file's name, with a number if it is taken."""
    names = (mended(name)[:200] + f" ({n})" * (n > 1) for n in range(1, len(taken) + 2))
    return next(own for own in names if own not in taken)


class Store:
    """One database; with no path, one in memory. Threads may share it."""

    def __init__(self, path: Path | None = None, most_bytes: int | None = None) -> None:
        self.path, self._lock = path, threading.RLock()
        self.identity = uuid.uuid4().hex  # for caches: ids are unique only within one database
        with self._explained():
            if path:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(path or ":memory:", timeout=30, check_same_thread=False)
            [[version]] = self._db.execute("PRAGMA user_version")
            stamp = {"format": "mrc-lens-notes", "format_version": version or 1}
            check_stamp(stamp, "notes", "The database of saved analyses")
            self._db.executescript(
                f"PRAGMA auto_vacuum = FULL; PRAGMA foreign_keys = ON; BEGIN; {_SCHEMA}"
                f"PRAGMA user_version = {FORMAT_VERSIONS['notes']}; COMMIT;"
            )
            if most_bytes:
                self._db.execute(f"PRAGMA max_page_count = {most_bytes // 4096}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise InputError("This analysis was deleted while work on it went on.") from error
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            advice = (
                "Delete an analysis or free some space, and try again"
                if "full" in cause or "space" in cause or "I/O" in cause
                else f"Make it writable, or start MRC Lens with {HOME_VARIABLE} set to another"
            )
            raise InputError(f"Cannot save to the data folder ({cause}). {advice}.") from error

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._db:
            yield self._db

    def _all(self, query: str, *values: Any) -> list[Any]:
        with self._transaction() as db:
            return db.execute(query, values).fetchall()

    def analyses(self) -> list[Analysis]:
        found = self._all("SELECT id, name, task, digest, count, skipped FROM analyses ORDER BY id")
        return [Analysis(*own) for own in found]

    def add(
        self,
        name: str,
        task: str,
        data: Dataset[Any],
        runs: Sequence[tuple[System, str, Mapping[int, Row]]] | None = None,
        notes: Mapping[int, Note] | None = None,
    ) -> Analysis:
        """Keep a file's examples, all or nothing. A file that is here already is not added again,
        unless it comes with `runs` (system, weights, rows) and `notes` of its own."""
        passages: dict[str, int] = {}
        examples, digest = [], hashlib.sha256(task.encode())
        for position, item in enumerate(paced(data.examples)):
            passage = passages.setdefault(getattr(item, "context", ""), len(passages))
            encoded = _encode(replace(item, context="") if task == "reading" else item)
            examples.append((position, passage, encoded))
            digest.update(b"%d%s" % (passage, encoded))
        digest.update(_encode([list(passages), data.problems]))
        results = [self._packed(rows, data.examples) for _, _, rows in runs or ()]
        known = self.analyses()
        if runs is None and (same := [a for a in known if a.digest == digest.hexdigest()]):
            return same[0]
        free = unused_name(name, [other.name for other in known])
        head = (free, task, digest.hexdigest(), len(examples), data.skipped)
        with self._transaction() as db:
            insert = "INSERT INTO analyses VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            key = db.execute(insert, (*head, _encode(data.problems))).lastrowid or 0
            db.executemany(f"INSERT INTO passages VALUES ({key}, ?, ?)", enumerate(passages))
            db.executemany(f"INSERT INTO examples VALUES ({key}, ?, ?, ?)", examples)
            for (system, weights, _), packed in zip(runs or (), results, strict=True):
                self._insert_run(key, system, weights, packed)
            for position, note in (notes or {}).items():
                self._insert_note(key, position, note)
        return Analysis(key, *head)

    def delete(self, analysis: Analysis) -> None:
        self._all("DELETE FROM analyses WHERE id = ?", analysis.id)

    def problems(self, analysis: Analysis) -> list[Problem]:
        found = self._all("SELECT problems FROM analyses WHERE id = ?", analysis.id)
        return [p for [own] in found for p in msgspec.json.decode(own, type=list[Problem])]

    def examples(self, analysis: Analysis, first: int = 0, stop: int | None = None) -> list[Any]:
        """The examples at the positions from `first` to before `stop`."""
        among = "FROM examples WHERE analysis = ?1 AND position >= ?2 AND position < ?3"
        limits = (analysis.id, first, analysis.count if stop is None else stop)
        found = self._all(f"SELECT passage, data {among} ORDER BY position", *limits)
        query = "SELECT number, text FROM passages WHERE analysis = ?1 AND number IN"
        passages = dict(self._all(f"{query} (SELECT passage {among})", *limits))
        decode = msgspec.json.Decoder(EXAMPLE_TYPES[analysis.task]).decode
        if analysis.task != "reading":
            return [decode(data) for _, data in paced(found)]
        return [replace(decode(data), context=passages[own]) for own, data in paced(found)]

    def contexts(self, analysis: Analysis) -> tuple[list[int], list[str]]:
        """Each example's passage number, and the passages."""
        numbers = "SELECT passage FROM examples WHERE analysis = ? ORDER BY position"
        texts = "SELECT text FROM passages WHERE analysis = ? ORDER BY number"
        return (
            [own for [own] in self._all(numbers, analysis.id)],
            [own for [own] in self._all(texts, analysis.id)],
        )

    def runs(self, analysis: Analysis) -> dict[System, Run]:
        found = self._all(
            "SELECT id, source, weights, (SELECT count(*) FROM results WHERE run = id) FROM runs "
            "WHERE analysis = ? ORDER BY id",
            analysis.id,
        )
        runs = (Run(key, msgspec.json.decode(own, type=System), *rest) for key, own, *rest in found)
        return {run.system: run for run in runs}

    def add_run(
        self,
        analysis: Analysis,
        system: System,
        weights: str = "",
        rows: Mapping[int, Row] | None = None,
    ) -> Run:
        """Start a run, in place of any earlier one of this system."""
        packed = self._packed(rows, self.examples(analysis)) if rows else []
        with self._transaction():
            return Run(
                self._insert_run(analysis.id, system, weights, packed), system, weights, len(packed)
            )

    def _insert_run(self, analysis: int, system: System, weights: str, packed: list[Any]) -> int:
        source = _encode(system)
        self._db.execute("DELETE FROM runs WHERE analysis = ? AND source = ?", (analysis, source))
        insert = "INSERT INTO runs VALUES (NULL, ?, ?, ?)"
        key = self._db.execute(insert, (analysis, source, weights)).lastrowid or 0
        self._db.executemany(f"INSERT INTO results VALUES ({key}, ?, ?)", packed)
        return key

    @staticmethod
    def _packed(rows: Mapping[int, Row], examples: Sequence[Any]) -> list[tuple[int, bytes]]:
        """A row keeps its passage only if a change made it differ from the example's."""

        def slim(row: Row, item: Any) -> Row:
            unchanged = row.get("context") == getattr(item, "context", None)
            return {k: v for k, v in row.items() if k != "context"} if unchanged else row

        return [(i, _encode(slim(row, examples[i]))) for i, row in paced(rows.items())]

    def save_rows(self, run: Run, rows: Mapping[int, Row], examples: Sequence[Any]) -> None:
        packed = self._packed(rows, examples)
        with self._transaction() as db:
            db.executemany(f"INSERT OR REPLACE INTO results VALUES ({run.id}, ?, ?)", packed)

    def done(self, run: Run) -> set[int]:
        return {own for [own] in self._all("SELECT position FROM results WHERE run = ?", run.id)}

    def rows(self, run: Run) -> dict[int, Row]:
        found = self._all("SELECT position, data FROM results WHERE run = ? ORDER BY 1", run.id)
        return {position: msgspec.json.decode(data) for position, data in paced(found)}

    def notes(self, analysis: Analysis) -> dict[int, Note]:
        found = self._all("SELECT position, tags, note FROM notes WHERE analysis = ?", analysis.id)
        return {i: Note(tuple(msgspec.json.decode(tags)), text) for i, tags, text in found}

    def save_note(self, analysis: Analysis, position: int, note: Note) -> None:
        with self._transaction():
            self._insert_note(analysis.id, position, note)

    def _insert_note(self, analysis: int, position: int, note: Note) -> None:
        values = (analysis, position, _encode([*map(mended, note.tags)]), mended(note.text))
        self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", values)
