"""Files with no header: telling them by their first row, and their columns by what they hold."""

import re
from collections import Counter
from collections.abc import Sequence

import regex

from mrc_core.data.formats.sheets import Sheet
from mrc_core.text import words_of

_TOP_ROWS = 50
_LABEL = re.compile(r"\s*(-?[01０１](\.0+)?(e\+0+)?|true|false)\s*", re.IGNORECASE)
_ID = re.compile(r"\s*[\w.-]{0,40}\d[\w.-]{0,40}\s*", re.ASCII)
_TEXT = re.compile(r"[\W\d_]*[^\W\d_].*", re.DOTALL)
_CONTENT = {"label": _LABEL, "id": _ID, "question_id": _ID, "mask": re.compile(r"[01]( [01])*\s*")}
_SPACE_IN_CHINESE = regex.compile(r"(?<=[\p{Han}\p{P}]) (?=\p{Han})|(?<=\p{Han}) | ##")


def numbered_names(width: int) -> list[str]:
    """What the user calls the columns of a file with no header."""
    return [f"column {number}" for number in range(1, width + 1)]


def usual_rows(sheet: Sheet) -> list[list[str]]:
    """The top rows that have the commonest number of cells, not counting empty ones at the end."""
    rows = []
    for line in sheet.lines[:_TOP_ROWS]:
        last = max(i for i, cell in enumerate(line.cells) if cell.strip())
        rows.append(line.cells[: last + 1])
    widths = Counter(len(cells) for cells in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    return [cells for cells in rows if len(cells) == width]


def _is_phrase(cell: str) -> bool:
    return len(words_of(cell[:200])) >= 4


def looks_like_data(cells: Sequence[str]) -> bool:
    """True for a row that holds what no header does: a passage, or a label beside a text."""
    phrases = [cell.strip() for cell in cells if _is_phrase(cell)]
    if any(len(phrase) > 100 or phrase.endswith((".", "。")) for phrase in phrases):
        return True
    return bool(phrases) and any(_LABEL.fullmatch(cell) for cell in cells)


def _fits(order: Sequence[str], cells: Sequence[str]) -> bool:
    if len(cells) != len(order):
        return False
    pairs = zip(order, cells, strict=True)
    return all(_CONTENT.get(column, _TEXT).fullmatch(cell) for column, cell in pairs)


def _starts_with_data(order: Sequence[str], cells: Sequence[str]) -> bool:
    """True if a first row is data: it has a label in the right place, or its texts are long."""
    if "label" in order and _fits(order, cells):
        return True
    pairs = zip(order, cells, strict=False)
    return all(_is_phrase(cell) for column, cell in pairs if column not in _CONTENT)


def order_of(sheet: Sheet, orders: Sequence[Sequence[str]]) -> Sequence[str] | None:
    """The order of columns that most rows fit, unless the first row looks like a header."""
    rows = usual_rows(sheet)
    possible = [order for order in orders if _starts_with_data(order, rows[0])]
    counts = [sum(_fits(order, cells) for cells in rows) for order in possible]
    most = max(counts, default=0)
    return possible[counts.index(most)] if 2 * most > len(rows) else None


def unspaced(text: str) -> str:
    """Chinese text that was written as BERT's tokens, as it would be typed."""
    return _SPACE_IN_CHINESE.sub("", text)
