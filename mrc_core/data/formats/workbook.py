"""The sheets of an .xlsx workbook, with each cell as a spreadsheet shows it."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from datetime import datetime, time
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from xlfmt import format_value

from mrc_core import files
from mrc_core.data.formats.sheets import HEADER_WITHIN, Line, Sheet, check_size, filled
from mrc_core.errors import InputError
from mrc_core.language import translatable
from mrc_core.work import Cancelled, paced

_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_CONTROL_CHARACTER = re.compile(r"_x(00[01][0-9A-F])_")
# The format of a short date stands for whichever one the reader's country uses.
_UNFORMATTED = ("General", "@", "mm-dd-yy")
_OTHER_ARCHIVES = {
    "content.xml": translatable("{file} is an OpenDocument file. Save it as .xlsx or CSV."),
    "word/document.xml": translatable("{file} is a Word document. Save its table as .xlsx or CSV."),
}


def read_workbook(data: bytes, name: str) -> list[Sheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_archive(archive, name)
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            rows = 0
            cells = 0
            for worksheet in book.worksheets:
                lines, cells = _lines(worksheet, archive, name, cells)
                rows += max(len(lines) - HEADER_WITHIN, 0)
                check_size(name, rows=rows)
                sheets.append(Sheet(lines, worksheet.title))
            return sheets
    except (InputError, Cancelled):
        raise
    except Exception as error:  # openpyxl passes on whatever zip and XML parsing raise
        raise InputError(
            "{file} is not a readable .xlsx workbook ({cause}).", file=name, cause=str(error)
        ) from error


def _check_archive(archive: zipfile.ZipFile, name: str) -> None:
    if sum(member.file_size for member in archive.infolist()) > files.MAX_FILE_BYTES:
        raise InputError(
            "{file} unpacks to more than {limit} MB.",
            file=name,
            limit=files.MAX_FILE_BYTES // 10**6,
        )
    members = archive.namelist()
    for member, refusal in _OTHER_ARCHIVES.items():
        if member in members:
            raise InputError(refusal, file=name)
    if "[Content_Types].xml" not in members:
        raise InputError(
            "{file} is a zip archive, not a readable .xlsx workbook. Unpack it.", file=name
        )


def _merged_downwards(worksheet: Any, archive: zipfile.ZipFile) -> dict[int, dict[int, int]]:
    """The last row of each merged cell, by its first row and its column from 0.

    openpyxl lists merged cells only if it holds every cell in memory.
    """
    last_rows: dict[int, dict[int, int]] = defaultdict(dict)
    for match in paced(_MERGED_RANGE.finditer(archive.read(worksheet._worksheet_path))):
        column, first_row, _, last_row = range_boundaries(match[1].decode())
        last_rows[first_row][column - 1] = last_row
    return last_rows


def _lines(
    worksheet: Any, archive: zipfile.ZipFile, name: str, cells_read: int
) -> tuple[list[Line], int]:
    """A sheet's rows, and the count of cells read so far. A merged cell fills each of its rows."""
    worksheet.reset_dimensions()  # some writers declare a size that is too small
    merges = _merged_downwards(worksheet, archive)
    carried: dict[int, tuple[int, str]] = {}  # by column: the last row to fill, and the text
    lines: list[Line] = []
    for row, stored in paced(enumerate(worksheet.iter_rows(), 1)):
        cells = [_shown(cell) for cell in stored]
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


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _CONTROL_CHARACTER.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool) or cell.number_format not in _UNFORMATTED:
        try:
            return str(format_value(value, cell.number_format)).strip()
        except (TypeError, ValueError, ArithmeticError):
            return str(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value)
