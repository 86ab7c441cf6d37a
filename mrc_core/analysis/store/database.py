"""One SQLite database that threads share, whose every failure is an error that says what to do."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from mrc_core.errors import InputError
from mrc_core.files import FORMAT_VERSIONS, check_stamp
from mrc_core.language import Message, translatable

HOME_VARIABLE = "MRC_HOME"
_PAGE_BYTES = 4096


class DamagedDatabase(InputError):
    """The file's content is broken. `recovery.recover` sets it aside."""


def _is_damage(error: Exception) -> bool:
    if isinstance(error, msgspec.DecodeError | UnicodeDecodeError):
        return True
    code = getattr(error, "sqlite_errorname", None)
    if code is None:  # Python itself could not decode a stored text
        return isinstance(error, sqlite3.OperationalError)
    # A plain error from our own fixed statements means that the tables are not ours.
    return bool(code == "SQLITE_ERROR" or code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")))


class Database:
    """With no path, it is in memory. The tables of `schema` that it lacks are added."""

    def __init__(self, path: Path | None, schema: str, most_bytes: int | None = None) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            if path:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=30, check_same_thread=False
            )
            try:
                self._prepare(schema, most_bytes)
            except BaseException:
                self.close()  # or Windows could not move the file
                raise

    def _prepare(self, schema: str, most_bytes: int | None) -> None:
        [[version]] = self._connection.execute("PRAGMA user_version")
        stamp = {"format": "mrc-lens-notes", "format_version": version or 1}
        check_stamp(stamp, "notes", Message("The database {path}", path=self.path))
        self._connection.executescript(
            f"PRAGMA auto_vacuum = FULL; PRAGMA foreign_keys = ON; BEGIN IMMEDIATE; {schema}"
            f"PRAGMA user_version = {FORMAT_VERSIONS['notes']}; COMMIT;"
        )
        if most_bytes:
            self._connection.execute(f"PRAGMA max_page_count = {most_bytes // _PAGE_BYTES}")

    def _damaged(self, cause: str) -> DamagedDatabase:
        return DamagedDatabase(
            Message("The database {path} is damaged ({cause}).", path=self.path, cause=cause[:100])
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise InputError("This analysis was deleted while work on it went on.") from error
        except (sqlite3.Error, OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            if _is_damage(error):
                raise self._damaged(cause) from error
            if "full" in cause or "space" in cause or "I/O" in cause:
                template = translatable(
                    "Cannot save to the data folder ({cause}). "
                    "Erase an analysis for good or free some space, and try again."
                )
            else:
                template = translatable(
                    "Cannot save to the data folder ({cause}). "
                    "Make it writable, or start MRC Lens with {variable} set to another."
                )
            raise InputError(template, cause=cause, variable=HOME_VARIABLE) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. No other thread or process writes between its reads and its writes."""
        with self._lock, self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def select(self, query: str, *values: Any) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(query, values).fetchall()

    def decode(self, data: bytes, kind: Any = Any) -> Any:
        """A stored JSON value, as the type that it must have."""
        try:
            return msgspec.json.decode(data, type=kind)
        except (ValueError, TypeError) as error:
            raise self._damaged(str(error)) from error

    def check(self) -> None:
        """Read every page, so that damage shows now and not in the middle of the user's work."""
        [[verdict]] = self.select("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise self._damaged("some of its pages cannot be read")

    def close(self) -> None:
        with self._lock:
            self._connection.close()
