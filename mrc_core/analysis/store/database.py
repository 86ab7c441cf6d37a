"""One SQLite database that threads share, whose every failure is an error that says what to do.

Its file is open only during a query or a transaction, so a server with many visitors holds no file
open for those who are idle.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mrc_core.errors import InputError
from mrc_core.files import FORMAT_VERSIONS, check_stamp
from mrc_core.language import Message, translatable

Value = TypeVar("Value")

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
        self._most_pages = most_bytes and most_bytes // _PAGE_BYTES
        self._lock = threading.RLock()
        self._connection = None if path else self._connect()
        if path:
            with self._explained():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._connected() as connection:
            [[version]] = connection.execute("PRAGMA user_version")
            stamp = {"format": "mrc-lens-notes", "format_version": version or 1}
            check_stamp(stamp, "notes", Message("The database {path}", path=path))
            connection.executescript(
                f"PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE; {schema}"
                f"PRAGMA user_version = {FORMAT_VERSIONS['notes']}; COMMIT;"
            )

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path or ":memory:", timeout=30, check_same_thread=False)

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """The connection of the transaction that this thread is in, or else a new one."""
        with self._lock, self._explained():
            if self._connection:
                yield self._connection
                return
            with closing(self._connect()) as connection:
                self._connection = connection
                try:
                    yield connection
                finally:
                    self._connection = None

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
        """All or nothing. No other thread or process writes between its reads and its writes.

        One that begins inside another is part of that one.
        """
        with self._connected() as connection:
            if connection.in_transaction:
                yield connection
                return
            connection.execute("PRAGMA foreign_keys = ON")
            if self._most_pages:
                connection.execute(f"PRAGMA max_page_count = {self._most_pages}")
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    def execute(self, statement: str, *values: Any) -> None:
        with self.transaction() as connection:
            connection.execute(statement, values)

    def select(self, query: str, *values: Any) -> list[Any]:
        with self._connected() as connection:
            return connection.execute(query, values).fetchall()

    def decode(self, data: bytes, kind: Any = Any) -> Any:
        """A stored JSON value, as the type that it must have."""
        return self.unpack(data, lambda value: msgspec.convert(value, kind))

    def unpack(self, data: bytes, unpacked: Callable[[Any], Value]) -> Value:
        """What `unpacked` makes of a stored JSON value. If it cannot, the database is damaged."""
        try:
            return unpacked(msgspec.json.decode(data))
        except (ValueError, TypeError, LookupError) as error:
            raise self._damaged(str(error)) from error

    def check(self) -> None:
        """Read every page, so that damage shows now and not in the middle of the user's work."""
        [[verdict]] = self.select("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise self._damaged("some of its pages cannot be read")
