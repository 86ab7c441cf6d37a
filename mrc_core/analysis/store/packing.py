"""How rows, problems and notices are stored: as JSON in which a message keeps its code and values.

The first format stored finished English. Such a sentence is still read, and is shown as written.
"""

from typing import Any

import msgspec

from mrc_core.analysis.columns import Row, upgraded
from mrc_core.data.examples import Problem
from mrc_core.notices import message_data, message_from_data
from mrc_core.text import mended


def encoded(value: Any) -> bytes:
    # msgspec takes no subclass of str, such as a Notice, without being told.
    return msgspec.json.encode(value, enc_hook=str)


def packed_message(message: str) -> Any:
    """One that holds a broken character, as a file's name may, is kept as mended text."""
    return message_data(message) if mended(message) == message else mended(str(message))


def unpacked_message(data: Any) -> str:
    message = message_from_data(data)
    if not isinstance(message, str):
        raise TypeError("a message is not text")
    return message


def packed_problem(problem: Problem) -> dict[str, Any]:
    return {"row": problem.row, "message": packed_message(problem.message)}


def unpacked_problem(data: dict[str, Any]) -> Problem:
    return Problem(msgspec.convert(data["row"], int), unpacked_message(data["message"]))


def packed_row(row: Row) -> Row:
    if "refused" in row:
        return row | {"refused": packed_message(row["refused"])}
    if row.get("notices"):
        return row | {"notices": [packed_message(notice) for notice in row["notices"]]}
    return row


def unpacked_row(data: Any) -> Row:
    """A stored row as today's. The first format held its notices, and its golds, as one text."""
    row = upgraded(msgspec.convert(data, dict))
    if "refused" in row:
        row["refused"] = unpacked_message(row["refused"])
    if isinstance(row.get("notices"), str):
        row["notices"] = row["notices"].splitlines()
    if row.get("notices"):
        row["notices"] = [unpacked_message(notice) for notice in row["notices"]]
    if "exact_match" in row and isinstance(row["gold"], str):
        row["gold"] = [row["gold"]] if row["gold"] else []
    return row
