"""CSV and workbooks in which the user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

_LONGEST_CELL = 32_767  # Excel's limit
# Text that already looks guarded is guarded again, so that `unguarded` is exact.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _as_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return value


def unguarded(cell: str) -> str:
    """A cell written by `csv_bytes` as the text that it was."""
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    return cell


def csv_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel misreads other scripts."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def xlsx_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """Every text is a text cell, so that nothing is run as a formula or read as a number."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Rows")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = _NOT_IN_XML.sub("\ufffd", value)
        if len(text) > _LONGEST_CELL:
            text = text[: _LONGEST_CELL - 1] + "…"
        text_cell = WriteOnlyCell(sheet, text)
        text_cell.data_type = "s"
        return text_cell

    for row in rows:
        sheet.append([cell(value) for value in row])
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()
