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
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _as_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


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
        made = WriteOnlyCell(sheet, text[: _LONGEST_CELL - 1] + "…" * (len(text) >= _LONGEST_CELL))
        made.data_type = "s"
        return made

    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(saved := io.BytesIO())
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
        prefix = f"{field.point.title}: " if len(fields) > 1 else ""
        wide = len(field.axes) > 1
        header += [prefix + token.text for token in field.axes[1].tokens] if wide else [field.name]
    rows = (
        [token.text, token.start, token.end]
        + [float(f"{value:.7g}") for field in fields for value in field.values[i].ravel()]
        for i, token in enumerate(first.tokens)
    )
    return csv_bytes([header, *rows])
