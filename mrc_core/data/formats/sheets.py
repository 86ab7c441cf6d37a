"""A grid of text cells, and the limits on the size of any table."""

from dataclasses import dataclass
from typing import NamedTuple

from mrc_core.errors import InputError

MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
MAX_CELLS = 10_000_000
HEADER_WITHIN = 20  # rows of title and notes that may stand above a table's header


class Line(NamedTuple):
    """A row that is not blank. `row` is its number as a spreadsheet would show it."""

    row: int
    cells: list[str]
    warning: str = ""


@dataclass(frozen=True)
class Sheet:
    """A sheet of a workbook, or else the whole of a delimited file, which has no `name`."""

    lines: list[Line]
    name: str = ""


def filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def check_size(name: str, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    """Refuse a table that is past a limit. Readers call this as they go, to refuse early."""
    if rows > MAX_ROWS:
        raise InputError(
            "{file} has more than {limit:,} rows. Split it.", file=name, limit=MAX_ROWS
        )
    if columns > MAX_COLUMNS:
        raise InputError(
            "{file} has more than {limit:,} columns. Keep those you need.",
            file=name,
            limit=MAX_COLUMNS,
        )
    if max(cells, rows * columns) > MAX_CELLS:
        raise InputError(
            "{file} has more than {limit:,} cells. Split it, or drop columns.",
            file=name,
            limit=MAX_CELLS,
        )
