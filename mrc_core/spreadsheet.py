"""CSV in which the user's text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from mrc_core.trace import Field


def _as_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def csv_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel misreads other scripts."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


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
