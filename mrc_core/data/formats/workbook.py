"""The sheets of an .xlsx workbook, with each cell as a spreadsheet shows it."""

import io
import locale
import re
import warnings
import zipfile
from collections import defaultdict
from datetime import date, datetime, time
from typing import Any

from babel import UnknownLocaleError
from babel.dates import format_date
from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import from_excel
from xlfmt import format_value

from mrc_core.data.formats.sheets import HEADER_WITHIN, Line, Sheet, check_size, filled
from mrc_core.errors import InputError
from mrc_core.files import check_unpacked_size

_EXCELS_COLUMNS = 16_384  # a row may have so many cells that hold nothing but a style
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_CONTROL_CHARACTER = re.compile(r"_x(00[01][0-9A-F])_")
# The formats that Chinese Excel has built in, and so saves by their numbers alone.
_CHINESE_FORMATS = {
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    **dict.fromkeys((34, 55), '上午/下午h"时"mm"分"'),
    **dict.fromkeys((35, 56), '上午/下午h"时"mm"分"ss"秒"'),
    30: "m-d-yy",
    31: 'yyyy"年"m"月"d"日"',
    32: 'h"时"mm"分"',
    33: 'h"时"mm"分"ss"秒"',
}
# The short and the long date stand for whichever ones the reader's country uses.
_UNFORMATTED = re.compile(r"General|@|mm-dd-yy|\[\$-(F800|x-sysdate)\].*|.*gge.*", re.IGNORECASE)
_COUNTRY = re.compile(r"\[\$-([0-9A-Fa-f]{3,8}|[a-z]{2}-[A-Z]{2})\]")
_NAME = re.compile(r'"[^"]*"|\[[^]]*\]|(a{3,4}|d{3,4}|m{3,4})')
_BABEL_FORMATS = {"aaaa": "EEEE", "aaa": "EEEEE", "dddd": "EEEE", "ddd": "EEE"}


def read_workbook(data: bytes, name: str) -> list[Sheet]:
    """The sheets that are not empty. Run it in a child process: one row may be of any size."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_cell_counts(archive, name)
            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            rows = cells = characters = 0
            for worksheet in book.worksheets:
                lines, cells = _lines(worksheet, archive, name, cells)
                rows += max(len(lines) - HEADER_WITHIN, 0)
                check_size(name, rows=rows)
                characters += sum(len(cell) for line in lines for cell in line.cells)
                check_unpacked_size(characters, name)  # a repeated text is stored once
                sheets.append(Sheet(lines, worksheet.title))
            return [sheet for sheet in sheets if sheet.lines]
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever zip and XML parsing raise
        raise InputError(
            "{file} is not a readable .xlsx workbook ({cause}).", file=name, cause=str(error)
        ) from error


def _check_cell_counts(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse a workbook with too many cells by counting their tags, before any is parsed."""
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
    """The text that a spreadsheet shows for one of openpyxl's read-only cells."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _CONTROL_CHARACTER.sub(lambda match: chr(int(match[1], 16)), value)
    pattern = _CHINESE_FORMATS.get(cell.style_array.numFmtId, cell.number_format)
    try:
        # openpyxl does not know that these are formats of dates.
        if isinstance(value, int | float) and ("aaa" in pattern or pattern != cell.number_format):
            value = from_excel(value, cell.parent.parent.epoch)
        if isinstance(value, bool) or not _UNFORMATTED.fullmatch(pattern):
            return _formatted(value, pattern)
    except (TypeError, ValueError, ArithmeticError, UnknownLocaleError):
        pass
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _formatted(value: Any, pattern: str) -> str:
    """xlfmt knows only English formats, so the Chinese parts are written here."""
    english = pattern.replace("上午/下午", "AM/PM")
    if isinstance(value, date):
        english = _with_names(english, value)
    text = str(format_value(value, english)).strip()
    if "上午/下午" in pattern or "[$-804]" in pattern:
        text = text.replace("AM", "上午").replace("PM", "下午")
    if "[DBNum1]" in pattern or "[DBNum2]" in pattern:
        from cn2an import an2cn

        style = "low" if "[DBNum1]" in pattern else "up"
        text = re.sub(
            r"\d{4}(?=年)", lambda year: an2cn(year[0], "direct").replace("零", "〇"), text
        )
        text = re.sub(r"\d+(\.\d+)?", lambda number: an2cn(number[0], style), text)
    return text


def _with_names(pattern: str, day: date) -> str:
    """The format with the day's and the month's name written out, in the format's language."""
    country = _COUNTRY.search(pattern)
    if not country and "aaa" not in pattern:
        return pattern
    code = country[1] if country else "zh-CN"
    language = code if "-" in code else locale.windows_locale.get(int(code, 16) & 0xFFFF, "en")

    def written(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        wanted = _BABEL_FORMATS.get(match[1], match[1].upper())
        return f'"{format_date(day, wanted, language.replace("-", "_"))}"'

    return _NAME.sub(written, _COUNTRY.sub("", pattern))
