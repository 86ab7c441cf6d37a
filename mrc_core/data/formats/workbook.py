"""The sheets of an .xlsx workbook, with each cell as a spreadsheet shows it."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from mrc_core.data.formats.sheets import HEADER_WITHIN, Line, Sheet, check_size, filled
from mrc_core.data.formats.shown import shown
from mrc_core.errors import InputError
from mrc_core.files import check_unpacked_size

_EXCELS_COLUMNS = 16_384  # a row may have so many cells that hold nothing but a style
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_workbook(data: bytes, name: str) -> list[Sheet]:
    """For a child process, since openpyxl builds a whole row before it can be counted."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_cell_counts(archive, name)
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            rows = 0
            cells = 0
            characters = 0
            for worksheet in book.worksheets:
                lines, cells = _lines(worksheet, archive, name, cells)
                rows += max(len(lines) - HEADER_WITHIN, 0)
                check_size(name, rows=rows)
                characters += sum(len(cell) for line in lines for cell in line.cells)
                check_unpacked_size(characters, name)  # a repeated text is stored once
                sheets.append(Sheet(lines, worksheet.title))
            return sheets
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever zip and XML parsing raise
        raise InputError(
            "{file} is not a readable .xlsx workbook ({cause}).", file=name, cause=str(error)
        ) from error


def _check_cell_counts(archive: zipfile.ZipFile, name: str) -> None:
    """Counting the tags refuses at once most of what the child's limits would refuse later."""
    for member in archive.namelist():
        if "worksheets/" in member:
            xml = archive.read(member)
            cells = xml.count(b"<c ") + xml.count(b"<c/") + xml.count(b"<c>")
            width = cells // max(xml.count(b"<row"), 1)
            check_size(name, cells=cells, columns=width if width > _EXCELS_COLUMNS else 0)


def _merged_downwards(xml: bytes) -> dict[int, dict[int, int]]:
    """The last row of each merged cell, by its first row and its column from 0.

    openpyxl lists merged cells only if it holds every cell in memory.
    """
    last_rows: dict[int, dict[int, int]] = defaultdict(dict)
    for match in _MERGED_RANGE.finditer(xml):
        column, first_row, _, last_row = range_boundaries(match[1].decode())
        last_rows[first_row][column - 1] = last_row
    return last_rows


def _lines(
    worksheet: Any, archive: zipfile.ZipFile, name: str, cells_read: int
) -> tuple[list[Line], int]:
    """A sheet's rows, and the count of cells read so far. A merged cell fills each of its rows."""
    worksheet.reset_dimensions()  # some writers declare a size that is too small
    merges = _merged_downwards(archive.read(worksheet._worksheet_path))
    carried: dict[int, tuple[int, str]] = {}  # by column: the last row to fill, and the text
    lines: list[Line] = []
    for row, stored in enumerate(worksheet.iter_rows(), 1):
        cells = [shown(cell) for cell in stored]
        if filled(cells):
            carried = {column: merge for column, merge in carried.items() if merge[0] >= row}
            cells += [""] * (max(carried, default=0) + 1 - len(cells))
            for column, (_, text) in carried.items():
                cells[column] = text
            for column, last_row in merges.get(row, {}).items():
                if column < len(cells):
                    carried[column] = (last_row, cells[column])
            lines.append(Line(row, cells))
        cells_read += max(len(cells), 1)
        check_size(name, rows=len(lines) - HEADER_WITHIN)
        check_size(name, columns=len(filled(cells)), cells=cells_read)
    return lines, cells_read
