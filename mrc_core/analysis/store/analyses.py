"""Analyses in SQLite: files, each system's rows and the user's work, committed as they are made.

Many questions share a passage, so each passage is stored once, apart from its examples and rows.
What goes in and comes out has its passage in place; only `bare_rows` leaves it out.
"""

import hashlib
import os
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from mrc_core.analysis.columns import Row
from mrc_core.analysis.cuts.corrections import Correction
from mrc_core.analysis.store import packing
from mrc_core.analysis.store.database import HOME_VARIABLE, Database
from mrc_core.analysis.store.notes import Note, merged
from mrc_core.analysis.store.packing import encoded
from mrc_core.data.examples import Dataset, Pair, Problem, Question
from mrc_core.data.headers import Taken
from mrc_core.data.lists import CandidateList
from mrc_core.files import Upload
from mrc_core.tasks import Task
from mrc_core.text import mended
from mrc_core.work import paced

EXAMPLE_TYPES: dict[str, Any] = {
    Task.READING: Question,
    Task.MATCHING: Pair,
    Task.RANKING: CandidateList,
}
DISCARDED_DAYS = 30  # how long a deleted analysis can be brought back
_LONGEST_NAME = 200
# Tables are only ever added, so a database of any earlier release opens as it is.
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
CREATE TABLE IF NOT EXISTS notices (
    analysis INTEGER REFERENCES analyses ON DELETE CASCADE, text TEXT);
CREATE TABLE IF NOT EXISTS discarded (
    analysis INTEGER PRIMARY KEY REFERENCES analyses ON DELETE CASCADE, time REAL);
CREATE TABLE IF NOT EXISTS columns (
    analysis INTEGER REFERENCES analyses ON DELETE CASCADE, file TEXT, data BLOB,
    PRIMARY KEY (analysis, file));
CREATE TABLE IF NOT EXISTS sources (
    analysis INTEGER REFERENCES analyses ON DELETE CASCADE, file TEXT, name TEXT, encoding TEXT,
    data BLOB, PRIMARY KEY (analysis, file));
CREATE TABLE IF NOT EXISTS corrections (
    analysis INTEGER REFERENCES analyses ON DELETE CASCADE, position INTEGER, result TEXT,
    data BLOB, PRIMARY KEY (analysis, position, result));
CREATE TABLE IF NOT EXISTS slices (
    analysis INTEGER REFERENCES analyses ON DELETE CASCADE, name TEXT, filter TEXT,
    PRIMARY KEY (analysis, name));
"""
PackedRows = list[tuple[int, bytes]]  # position, and the row as JSON


@dataclass(frozen=True)
class Analysis:
    id: int
    name: str
    task: Task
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
    abstain: bool | None = None  # None leaves it to the model and the file
    earlier: str = ""  # the weights of a run that was kept when the model was scored again
    judge: str = ""  # the name of the judge of its written answers, if one has seen them

    def __str__(self) -> str:
        abstaining = {True: "abstain", False: "no-abstain", None: None}[self.abstain]
        parts = [self.name, self.select, abstaining, *self.changes]
        title = " + ".join(part for part in parts if part)
        if self.judge not in ("", "default"):
            title = f"{title} (judge: {self.judge})"
        if self.earlier:
            return f"{title} (earlier weights {short_weights(self.earlier)})"
        return title

    def as_stored(self) -> dict[str, Any]:
        """Without the later fields that are unset, so that a system has one spelling."""
        fields = asdict(self)
        for name in ("abstain", "earlier", "judge"):
            if fields[name] in (None, ""):
                del fields[name]
        return fields


@dataclass(frozen=True)
class Run:
    id: int
    system: System
    weights: str
    done: int  # rows


@dataclass
class Work:
    """All that was made of a file: its runs, each a system with weights and rows, and the rest."""

    runs: list[tuple[System, str, dict[int, Row]]] = field(default_factory=list)
    notes: dict[int, Note] = field(default_factory=dict)
    corrections: dict[tuple[int, str], Correction] = field(default_factory=dict)
    slices: dict[str, str] = field(default_factory=dict)


def short_weights(weights: str) -> str:
    """Enough to tell weights apart. A reader's and its selector's are joined by a plus sign."""
    return "+".join(part[:7] for part in weights.split("+"))


def data_folder() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("mrc-lens", appauthor=False))


def visitor_file(token: str) -> Path:
    """Each visitor has a database of their own, whose name does not give the token away."""
    return data_folder() / f"{hashlib.sha256(token.encode()).hexdigest()[:32]}.sqlite"


def unused_name(name: str, taken: Sequence[str]) -> str:
    """A file's name, with a number if it is taken."""
    stem = mended(name)[:_LONGEST_NAME]
    candidate, number = stem, 1
    while candidate in taken:
        number += 1
        candidate = f"{stem} ({number})"
    return candidate


def unpacked_example(example: Any, passage: str) -> Any:
    return replace(example, context=passage) if isinstance(example, Question) else example


def _passage(example: Any) -> str:
    return example.context if isinstance(example, Question) else ""


def _packed_rows(rows: Mapping[int, Row], examples: Sequence[Any]) -> PackedRows:
    """A row keeps its passage only if a change made it differ from the example's."""
    packed = []
    for position, row in paced(rows.items()):
        if row.get("context") == _passage(examples[position]):
            row = {name: value for name, value in row.items() if name != "context"}
        packed.append((position, encoded(packing.packed_row(row))))
    return packed


class Store:
    """One database; with no path, one in memory. Threads may share it."""

    def __init__(self, path: Path | None = None, most_bytes: int | None = None) -> None:
        self.identity = uuid.uuid4().hex  # for caches: ids are unique only within one database
        self.database = Database(path, _SCHEMA, most_bytes)

    # Files

    def _analyses(self, condition: str) -> list[Analysis]:
        records = self.database.select(
            "SELECT id, name, task, digest, count, skipped FROM analyses "
            f"LEFT JOIN discarded ON analysis = id WHERE {condition}"
        )
        return [Analysis(key, name, Task.of(task), *rest) for key, name, task, *rest in records]

    def analyses(self) -> list[Analysis]:
        return self._analyses("time IS NULL ORDER BY id")

    def add(self, name: str, task: str, data: Dataset[Any], work: Work | None = None) -> Analysis:
        """Keep a file's examples, all or nothing.

        A file that is here already is not added again, unless it comes with `work` of its own.
        """
        task = Task.of(task)
        passages: dict[str, int] = {}
        examples = []
        hasher = hashlib.sha256(task.encode())
        for position, example in enumerate(paced(data.examples)):
            passage = passages.setdefault(_passage(example), len(passages))
            bare = encoded(unpacked_example(example, passage=""))
            examples.append((position, passage, bare))
            hasher.update(b"%d%s" % (passage, bare))
        hasher.update(encoded([list(passages), data.problems]))
        digest = hasher.hexdigest()
        problems = encoded([packing.packed_problem(problem) for problem in paced(data.problems)])
        is_new = work is not None
        work = work or Work()
        results = [_packed_rows(rows, data.examples) for _, _, rows in work.runs]

        with self.database.transaction() as connection:
            present = self.analyses()
            for other in present:
                if other.digest == digest and not is_new:
                    self.save_columns(other, data.columns)
                    return other
            name = unused_name(name, [other.name for other in present])
            head = (name, task, digest, len(examples), data.skipped)
            insert = "INSERT INTO analyses VALUES (NULL, ?, ?, ?, ?, ?, ?)"
            key = connection.execute(insert, (*head, problems)).lastrowid or 0
            connection.executemany(
                f"INSERT INTO passages VALUES ({key}, ?, ?)", enumerate(passages)
            )
            connection.executemany(f"INSERT INTO examples VALUES ({key}, ?, ?, ?)", examples)
            analysis = Analysis(key, *head)
            self.save_columns(analysis, data.columns)
            self.add_notices(analysis, data.notices)
            for (system, weights, _), rows in zip(work.runs, results, strict=True):
                self._insert_run(analysis, system, weights, rows)
            for position, note in work.notes.items():
                self.save_note(analysis, position, note)
            for (position, result), correction in work.corrections.items():
                self.save_correction(analysis, position, result, correction)
            for title, text in work.slices.items():
                self.save_slice(analysis, title, text)
        return analysis

    def problems(self, analysis: Analysis) -> list[Problem]:
        records = self.database.select("SELECT problems FROM analyses WHERE id = ?", analysis.id)
        stored = records[0][0] if records else b"[]"
        return self.database.unpack(stored, lambda data: [*map(packing.unpacked_problem, data)])

    def columns(self, analysis: Analysis, file: str = "") -> dict[str, Taken]:
        """Which column was taken for each role: of the data file, or of a predictions `file`."""
        query = "SELECT data FROM columns WHERE analysis = ? AND file = ?"
        records = self.database.select(query, analysis.id, file)
        return self.database.decode(records[0][0], dict[str, Taken]) if records else {}

    def save_columns(self, analysis: Analysis, taken: Mapping[str, Taken], file: str = "") -> None:
        insert = "INSERT OR REPLACE INTO columns VALUES (?, ?, ?)"
        self.database.execute(insert, analysis.id, file, encoded(taken))

    def save_source(self, analysis: Analysis, upload: Upload, file: str = "") -> None:
        """Keep the data file, or a predictions `file`, so that its columns can be chosen again."""
        values = (analysis.id, file, mended(upload.name), upload.encoding, upload.data)
        self.database.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?)", *values)

    def source(self, analysis: Analysis, file: str = "") -> Upload | None:
        query = "SELECT name, data, encoding FROM sources WHERE analysis = ? AND file = ?"
        records = self.database.select(query, analysis.id, file)
        return Upload(*records[0]) if records else None

    def source_names(self, analysis: Analysis) -> set[str]:
        """Each `file` that `source` has."""
        query = "SELECT file FROM sources WHERE analysis = ?"
        return {file for [file] in self.database.select(query, analysis.id)}

    def notices(self, analysis: Analysis) -> list[str]:
        """How the file as a whole was read. Those of the first format are text, and not JSON."""
        query = "SELECT text FROM notices WHERE analysis = ? ORDER BY rowid"
        return [
            data if isinstance(data, str) else self.database.unpack(data, packing.unpacked_message)
            for [data] in self.database.select(query, analysis.id)
        ]

    def add_notices(self, analysis: Analysis, notices: Sequence[str]) -> None:
        rows = [(analysis.id, encoded(packing.packed_message(notice))) for notice in notices]
        with self.database.transaction() as connection:
            connection.executemany("INSERT INTO notices VALUES (?, ?)", rows)

    def examples(self, analysis: Analysis, first: int = 0, stop: int | None = None) -> list[Any]:
        """The examples at the positions from `first` to before `stop`."""
        among = "FROM examples WHERE analysis = ?1 AND position >= ?2 AND position < ?3"
        limits = (analysis.id, first, analysis.count if stop is None else stop)
        records = self.database.select(f"SELECT passage, data {among} ORDER BY position", *limits)
        query = "SELECT number, text FROM passages WHERE analysis = ?1 AND number IN"
        passages = dict(self.database.select(f"{query} (SELECT passage {among})", *limits))
        kind = EXAMPLE_TYPES[analysis.task]
        return [
            unpacked_example(self.database.decode(data, kind), passages[number])
            for number, data in paced(records)
        ]

    def contexts(self, analysis: Analysis) -> tuple[list[int], list[str]]:
        """Each example's passage number, and the passages."""
        numbers = "SELECT passage FROM examples WHERE analysis = ? ORDER BY position"
        texts = "SELECT text FROM passages WHERE analysis = ? ORDER BY number"
        return (
            [number for [number] in self.database.select(numbers, analysis.id)],
            [text for [text] in self.database.select(texts, analysis.id)],
        )

    # Deleting

    def discard(self, analysis: Analysis) -> None:
        """Take an analysis out of the list. `restore` brings it back whole."""
        insert = "INSERT OR IGNORE INTO discarded VALUES (?, ?)"
        self.database.execute(insert, analysis.id, time.time())

    def discarded(self) -> list[Analysis]:
        """The analyses that can be restored, the last one discarded first."""
        return self._analyses("time IS NOT NULL ORDER BY time DESC")

    def restore(self, analysis: Analysis) -> None:
        with self.database.transaction() as connection:
            taken = [other.name for other in self.analyses() if other.id != analysis.id]
            rename = "UPDATE analyses SET name = ? WHERE id = ?"
            connection.execute(rename, (unused_name(analysis.name, taken), analysis.id))
            connection.execute("DELETE FROM discarded WHERE analysis = ?", (analysis.id,))

    def supersede(self, old: Analysis, new: Analysis) -> None:
        """Discard a misread file, and give its name to the same file read in another way."""
        self.discard(old)
        self.restore(replace(new, name=old.name))

    def delete(self, analysis: Analysis) -> None:
        """Erase an analysis for good."""
        self.database.execute("DELETE FROM analyses WHERE id = ?", analysis.id)

    def delete_expired(self) -> None:
        """Erase what was discarded more than DISCARDED_DAYS ago."""
        oldest = time.time() - DISCARDED_DAYS * 24 * 3600
        for analysis in self._analyses(f"time < {oldest}"):
            self.delete(analysis)

    # Runs

    def runs(self, analysis: Analysis) -> dict[System, Run]:
        records = self.database.select(
            "SELECT id, source, weights, (SELECT count(*) FROM results WHERE run = id) FROM runs "
            "WHERE analysis = ? ORDER BY id",
            analysis.id,
        )
        runs = {}
        for key, source, weights, count in records:
            system = self.database.decode(source, System)
            runs[system] = Run(key, system, weights, count)
        return runs

    def _insert_run(
        self, analysis: Analysis, system: System, weights: str, rows: PackedRows
    ) -> Run:
        values = (analysis.id, encoded(system.as_stored()), weights)
        with self.database.transaction() as connection:
            insert = "INSERT OR REPLACE INTO runs VALUES (NULL, ?, ?, ?)"
            key = connection.execute(insert, values).lastrowid or 0
            connection.executemany(f"INSERT INTO results VALUES ({key}, ?, ?)", rows)
        return Run(key, system, weights, len(rows))

    def add_run(
        self, analysis: Analysis, system: System, rows: Mapping[int, Row] | None = None
    ) -> Run:
        """Start a run, in place of any that this system has. `run_for` keeps that one."""
        packed = _packed_rows(rows, self.examples(analysis)) if rows else []
        return self._insert_run(analysis, system, "", packed)

    def run_for(self, analysis: Analysis, system: System, weights: str) -> Run:
        """The system's run with these weights, begun if need be.

        Its runs with other weights, those under changes too, stay under their `earlier` names.
        """
        unchanged = replace(system, changes=())
        with self.database.transaction() as connection:
            for run in self.runs(analysis).values():
                if replace(run.system, changes=()) != unchanged or run.weights == weights:
                    continue
                if run.done:
                    earlier = replace(run.system, earlier=run.weights or "unknown")
                    rename = "UPDATE OR REPLACE runs SET source = ? WHERE id = ?"
                    connection.execute(rename, (encoded(earlier.as_stored()), run.id))
                else:
                    connection.execute("DELETE FROM runs WHERE id = ?", (run.id,))
            existing = self.runs(analysis).get(system)
            return existing or self._insert_run(analysis, system, weights, [])

    def save_rows(self, run: Run, rows: Mapping[int, Row], examples: Sequence[Any]) -> None:
        packed = _packed_rows(rows, examples)
        with self.database.transaction() as connection:
            connection.executemany(
                f"INSERT OR REPLACE INTO results VALUES ({run.id}, ?, ?)", packed
            )

    def done(self, run: Run) -> set[int]:
        """The positions that the run has rows for."""
        records = self.database.select("SELECT position FROM results WHERE run = ?", run.id)
        return {position for [position] in records}

    def is_free_text(self, run: Run) -> bool:
        """Whether the run's answers were written, and not marked in the passage."""
        query = "SELECT data FROM results WHERE run = ? LIMIT 100"
        records = self.database.select(query, run.id)
        rows = (self.database.unpack(data, packing.unpacked_row) for [data] in records)
        return any("contains" in row for row in rows)

    def bare_rows(self, run: Run) -> dict[int, Row]:
        """The rows without the passages that their examples have. `add` takes these too."""
        query = "SELECT position, data FROM results WHERE run = ? ORDER BY position"
        records = self.database.select(query, run.id)
        return {
            position: self.database.unpack(data, packing.unpacked_row)
            for position, data in paced(records)
        }

    def rows(self, run: Run) -> dict[int, Row]:
        """The rows as they were saved, by position. Those of one passage share its string."""
        rows = self.bare_rows(run)
        for analysis in self._analyses(f"id = (SELECT analysis FROM runs WHERE id = {run.id})"):
            if analysis.task.has_passage:
                numbers, passages = self.contexts(analysis)
                for position, row in rows.items():
                    if "refused" not in row:
                        row.setdefault("context", passages[numbers[position]])
        return rows

    # The user's notes, corrections and slices

    def notes(self, analysis: Analysis) -> dict[int, Note]:
        query = "SELECT position, tags, note FROM notes WHERE analysis = ?"
        return {
            position: Note(self.database.decode(tags, tuple[str, ...]), text)
            for position, tags, text in self.database.select(query, analysis.id)
        }

    def save_note(self, analysis: Analysis, position: int, note: Note) -> None:
        """Replace a row's note, whatever it is."""
        tags = encoded([mended(tag) for tag in note.tags])
        insert = "INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)"
        self.database.execute(insert, analysis.id, position, tags, mended(note.text))

    def change_note(self, analysis: Analysis, position: int, seen: Note, edited: Note) -> Note:
        """Save one tab's change from `seen` to `edited` without undoing another tab's."""
        with self.database.transaction():
            note = merged(seen, edited, self.notes(analysis).get(position, Note()))
            self.save_note(analysis, position, note)
        return note

    def corrections(self, analysis: Analysis) -> dict[tuple[int, str], Correction]:
        query = "SELECT position, result, data FROM corrections WHERE analysis = ?"
        return {
            (position, result): self.database.decode(data, Correction)
            for position, result, data in self.database.select(query, analysis.id)
        }

    def save_correction(
        self, analysis: Analysis, position: int, result: str, correction: Correction | None
    ) -> None:
        """Set the user's verdict on one result of a row. None takes it back."""
        if correction is None:
            delete = "DELETE FROM corrections WHERE analysis = ? AND position = ? AND result = ?"
            self.database.execute(delete, analysis.id, position, result)
        else:
            insert = "INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?)"
            self.database.execute(insert, analysis.id, position, result, encoded(correction))

    def slices(self, analysis: Analysis) -> dict[str, str]:
        """The user's slices by name, each with its filter as text."""
        query = "SELECT name, filter FROM slices WHERE analysis = ? ORDER BY rowid"
        return dict(self.database.select(query, analysis.id))

    def save_slice(self, analysis: Analysis, name: str, text: str | None) -> None:
        """Add or replace a slice. None deletes it."""
        if text is None:
            delete = "DELETE FROM slices WHERE analysis = ? AND name = ?"
            self.database.execute(delete, analysis.id, name)
        else:
            insert = "INSERT OR REPLACE INTO slices VALUES (?, ?, ?)"
            self.database.execute(insert, analysis.id, mended(name), mended(text))
