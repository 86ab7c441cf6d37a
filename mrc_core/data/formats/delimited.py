"""CSV and its kin. A stray quote never swallows the rows after it."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from mrc_core.data.formats import sheets
from mrc_core.data.formats.sheets import HEADER_WITHIN, Line, Sheet, check_size, filled
from mrc_core.data.layouts import is_known
from mrc_core.errors import InputError
from mrc_core.files import MAX_FILE_BYTES
from mrc_core.files.spreadsheet import unguarded
from mrc_core.language import Message, translatable
from mrc_core.work import paced

_DELIMITERS = "\t,;|"  # the first wins a tie
_TOP_CHARACTERS = 1_000_000
_TOP_ROWS = 50
_LONGEST_NAME = 60
_MOST_REREADINGS = 20  # of the whole file, in search of closing quotes
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_STRAY = translatable(
    "A quote in this row is not closed where its cell ends, so it was read as a character."
)
_SPANNING = translatable(
    "A quoted cell runs over {count:,} lines that each look like a row. They were read as one; "
    "if they are not, mend the quote."
)
_field_limit_lock = threading.Lock()


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    spaced: bool = False  # a space follows every delimiter
    width: int = 0  # the usual number of cells, once it is known


def read_delimited(text: str, name: str) -> Sheet:
    check_size(name, cells=max(text.count("\n"), text.count("\r")))
    top = _LINE.findall(text[:_TOP_CHARACTERS])
    fits = [_fit(top, delimiter, name) for delimiter in _DELIMITERS]
    _, dialect = max(fits, key=lambda fit: fit[0])
    check_size(name, cells=text.count(dialect.delimiter))
    lines = _LINE.findall(text)
    if (
        len(lines) > sheets.MAX_ROWS and '"' not in text
    ):  # each line is a row, so none need be parsed
        blanks = dialect.delimiter + " \r\n"
        check_size(name, rows=sum(bool(line.strip(blanks)) for line in lines) - HEADER_WITHIN)
    rows = _within_limits(_rows(lines, dialect, name), name)
    if dialect.delimiter == "\t" and _never_quoted(rows):
        cells = (line.rstrip("\r\n").split("\t") for line in lines)
        rows = _within_limits((Line(row, line) for row, line in enumerate(cells, 1)), name)
    return Sheet(rows)


def _within_limits(rows: Iterator[Line], name: str) -> list[Line]:
    kept: list[Line] = []
    for line in paced(rows):
        if count := len(filled(line.cells)):
            kept.append(line)
            check_size(name, rows=len(kept) - HEADER_WITHIN)
            check_size(name, columns=count)
    return kept


def _never_quoted(rows: list[Line]) -> bool:
    """Tab-separated files are often written with no quoting: then every quote is a character."""
    if not any(line.warning for line in rows):
        return False
    return not any("\n" in cell or "\r" in cell for line in rows for cell in line.cells)


def _fit(top: list[str], delimiter: str, name: str) -> tuple[tuple[int, float], _Dialect]:
    """How well a delimiter splits the top rows: the names it finds, then how even the rows are."""
    # A space after every delimiter is layout; one that only some cells have is their text.
    unquoted = re.sub(r'"[^"]*"', "", "".join(top)).splitlines()[:9]
    later_cells = [cell for line in unquoted for cell in line.split(delimiter)[1:] if cell]
    spaced = bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)
    rows = (line.cells for line in _rows(top, _Dialect(delimiter, spaced), name))
    sample = list(islice(filter(filled, rows), _TOP_ROWS)) or [[]]

    def known_names(cells: list[str]) -> int:
        names = [cell for cell in set(cells[: sheets.MAX_COLUMNS]) if len(cell) <= _LONGEST_NAME]
        return sum(is_known(name) for name in names if set(name).isdisjoint(_DELIMITERS))

    header = max(sample[:HEADER_WITHIN], key=known_names)
    names = known_names(header)
    widths = Counter(len(cells) for cells in sample)
    if names:
        width = len(header)
    else:
        width = max(widths, key=lambda width: widths[width] if width > 1 else 0)
    evenness = widths[width] / len(sample) if names or width > 1 else 0.0
    return (names if names > 1 else 0, evenness), _Dialect(delimiter, spaced, width)


def _next_cells(reader: Iterator[list[str]]) -> list[str] | None:
    """None where the quotes break CSV's rules. The limit on a cell is raised only meanwhile."""
    with _field_limit_lock:
        limit = csv.field_size_limit(MAX_FILE_BYTES)
        try:
            return next(reader)
        except csv.Error:
            return None
        finally:
            csv.field_size_limit(limit)


def _rows(lines: list[str], dialect: _Dialect, name: str) -> Iterator[Line]:
    """By CSV's rules. Where a row breaks them, its first line alone is read, and then the next."""
    position = 0
    lines_read = 0

    def remaining_lines() -> Iterator[str]:
        nonlocal position
        while position < len(lines):
            position += 1
            yield lines[position - 1]

    options: dict[str, Any] = {"delimiter": dialect.delimiter, "skipinitialspace": dialect.spaced}
    row = 0
    while position < len(lines):
        row += 1
        first = position
        cells = _next_cells(csv.reader(remaining_lines(), strict=True, **options))
        count = position - first
        lines_read += count
        if lines_read > _MOST_REREADINGS * len(lines) + 10_000:
            raise InputError(
                "{file} has too many unclosed quotes to be read. Export it again.", file=name
            )
        spanning = count > 1 and all(_is_row(line, dialect) for line in lines[first:position])
        if cells is None or (spanning and dialect.delimiter == "\t"):
            position = first + 1
            yield Line(row, _cells_of_one_line(lines[first], dialect), _STRAY)
        else:
            warning = Message(_SPANNING, count=count) if spanning else ""
            yield Line(row, [unguarded(cell) for cell in cells], warning)


def _is_row(line: str, dialect: _Dialect) -> bool:
    """True if a line has a whole row's delimiters. A comma before a space is taken for prose."""
    delimiters = line.count(dialect.delimiter)
    if dialect.delimiter != "\t" and not dialect.spaced:
        delimiters -= line.count(dialect.delimiter + " ")
    return dialect.width > 1 and delimiters == dialect.width - 1


def _cells_of_one_line(line: str, dialect: _Dialect) -> list[str]:
    """A cell counts as quoted only if its quotes close where it ends."""
    delimiter = re.escape(dialect.delimiter)
    padding = " *" if dialect.spaced else ""
    cell = rf'{padding}(?:"((?:[^"]|"")*+)" *|([^{delimiter}]*)){delimiter}'
    matches = re.findall(cell, line.rstrip("\r\n") + dialect.delimiter)
    return [quoted.replace('""', '"') or bare for quoted, bare in matches]
