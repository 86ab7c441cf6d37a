"""CSV and workbooks in which the user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mrc_core.analysis.columns import WHOLE_NUMBERS
from mrc_core.trace import Field
from mrc_core.work import pause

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


def table_rows(table: Any) -> Iterator[Sequence[Any]]:
    """A DataFrame's header and rows. Missing values are None, and counts are whole numbers."""
    yield list(table.columns)
    counts = [name for name in table if name in WHOLE_NUMBERS]
    for first in range(0, len(table), 200):
        pause()
        part = table.iloc[first : first + 200].astype(dict.fromkeys(counts, "Int64")).astype(object)
        yield from part.where(part.notna(), None).to_numpy().tolist()


def fields_csv(fields: Sequence[Field]) -> bytes:
    """Fields that share their first axis, side by side, with one row for each of its tokens."""
    first = fields[0].axes[0]
    header = [first.name, "start_offset", "end_offset"]
    for field in fields:
        if len(field.axes) == 1:
            header.append(field.name)
        else:
            prefix = f"{field.point.title}: " if len(fields) > 1 else ""
            header += [prefix + token.text for token in field.axes[1].tokens]
    rows: list[Sequence[Any]] = [header]
    for i, token in enumerate(first.tokens):
        values = [float(f"{value:.7g}") for field in fields for value in field.values[i].ravel()]
        rows.append([token.text, token.start, token.end, *values])
    return csv_bytes(rows)
