"""Finding a table's header, and giving each row's values by role."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from mrc_core.data import headerless
from mrc_core.data.cells import as_text
from mrc_core.data.formats.nesting import with_nested
from mrc_core.data.formats.sheets import HEADER_WITHIN, MAX_COLUMNS, Line, Sheet, check_size, filled
from mrc_core.data.formats.tables import Table
from mrc_core.data.headers import (
    Columns,
    MissingColumns,
    Sample,
    Taken,
    distinct,
    holders_of,
    key_of,
)
from mrc_core.data.layouts import NUMBERED_PASSAGE
from mrc_core.errors import InputError
from mrc_core.files import first_few
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice
from mrc_core.text import mended
from mrc_core.work import paced

SAMPLE_ROWS = 100
_TOO_MANY_CELLS = Message("The row has more cells than the header. Check its quotes.")
_ANSWER_IS_RESPONSE = Notice(
    "answer-is-response",
    "The file has both a reference and an 'answer' column, as a pipeline's log does. The "
    "reference is taken as the gold answer, and 'answer' as the pipeline's response.",
)


@dataclass(slots=True)
class Record:
    """A row's values by column. `row` is its line, its sheet row or its place in a JSON file."""

    row: int
    values: dict[str, Any]
    fault: str = ""  # why the row could not be read
    extras: dict[str, str] = field(default_factory=dict)  # the user's own further columns
    warning: str = ""  # a doubt about a row that was read
    sheet: str = ""  # where rows come from several


@dataclass(frozen=True)
class Records:
    """Every row of a table, with its columns and notices on how the file as a whole was read."""

    name: str
    rows: list[Record]
    notices: list[str]
    columns: dict[str, Taken] = field(default_factory=dict)
    header: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_size(self.name, rows=len(self.rows))
        if not self.rows:
            raise InputError("{file} has no rows.", file=self.name)


@dataclass(frozen=True)
class _Header:
    """Where a sheet's columns are, and its rows of data."""

    names: list[str]
    sample: Sample
    matched: dict[str, str]
    lines: list[Line]
    written: list[str] | None = None  # None if the sheet has no header
    spaced: bool = False  # the texts are written as BERT's tokens
    notice: str = ""


def records_of(table: Table, columns: Columns) -> Records:
    """A table's rows by role. Raises `UnclearColumns` before reading any, if a role is in doubt."""
    if table.sheets:
        headers, notices = _sheet_headers(table, columns)
        several = len(headers) > 1
        rows = [row for sheet, header in headers for row in paced(_rows_of(sheet, header, several))]
        _, first = headers[0]
        sample, matched = first.sample, first.matched
    else:
        sample, notices = sample_of(table, columns), []
        matched = columns.match(sample, table.name)
        if sample.rows and columns.missing(matched):
            raise _no_such_columns(table, columns)
        further = _further_columns(sample.header, matched)
        rows = [_record(row, item, matched, further) for row, item in paced(table.objects)]
    taken = {role: sample.taken(matched[role]) for role in columns.names if role in matched}
    if key_of(matched.get("response", "")) == "answer" and "response" not in columns.chosen:
        notices.append(_ANSWER_IS_RESPONSE)
    notices = list(dict.fromkeys([*table.notices, *notices]))
    return Records(table.name, rows, notices, taken, sample.names)


def sample_of(table: Table, columns: Columns) -> Sample:
    """A table's columns and top rows, for the user to choose among."""
    if table.sheets:
        return _likeliest_header(table, columns)
    objects = [item for _, item in table.objects if isinstance(item, dict)]
    header = dict.fromkeys(column for item in paced(objects) for column in item)
    # The keys of an object may be data, such as the ids of documents, and so without number.
    by_depth = sorted(header, key=lambda column: column.count("."))
    kept = set(by_depth[:MAX_COLUMNS])
    return Sample([column for column in header if column in kept], objects[:SAMPLE_ROWS])


def _sample_of_lines(names: list[str], lines: Sequence[Line]) -> Sample:
    rows = [with_nested(dict(zip(names, line.cells, strict=False))) for line in lines[:SAMPLE_ROWS]]
    header = dict.fromkeys([*names, *(column for row in rows for column in row)])
    return Sample(list(header)[:MAX_COLUMNS], rows)


def _no_such_columns(table: Table, columns: Columns) -> MissingColumns:
    sample = sample_of(table, columns)
    matched = columns.match(sample, table.name)
    missing = columns.missing(matched) or columns.required
    template = translatable("{file} has no column {missing}. This task needs {needed}.")
    if sample.header and sample.header[0] == headerless.numbered_names(1)[0]:
        template = translatable(
            "{file} has no header to name its columns. This task needs {needed}."
        )
    message = Message(
        template,
        file=table.name,
        missing=", ".join(repr(columns.chosen.get(role) or role) for role in missing),
        needed=", ".join(columns.required),
    )
    return MissingColumns(message, sample, {role: [] for role in missing}, matched)


def _further_columns(header: Sequence[str], matched: Mapping[str, str]) -> dict[str, str]:
    """The user's own columns, each with the name that it is shown under."""
    used = set(matched.values())
    holders = {holder for column in header for holder in holders_of(column)}
    header = [column for column in header if not re.fullmatch(NUMBERED_PASSAGE, key_of(column))]
    free = [column for column in header if used.isdisjoint([column, *holders_of(column)])]
    return {name: mended(name.strip()) for name in free if name.strip() and name not in holders}


def _record(row: int, item: Any, matched: Mapping[str, str], further: Mapping[str, str]) -> Record:
    if isinstance(item, Exception):
        return Record(row, {}, Message("This is not a JSON object ({cause}).", cause=str(item)))
    if not isinstance(item, dict):
        return Record(row, {}, Message("This is not a JSON object."))
    values = {}
    for role, column in matched.items():
        if column in item:
            values[role] = item[column]
        elif isinstance(plain := item.get(column.partition(".")[0]), str):
            values[role] = plain  # this row has a text where others have an object
    extras = {
        further[column]: mended(as_text(value, column))
        for column, value in item.items()
        if column in further and not isinstance(value, list | dict)
    }
    return Record(row, values, extras=extras)


def _sheet_headers(table: Table, columns: Columns) -> tuple[list[tuple[Sheet, _Header]], list[str]]:
    """Each sheet that has the required columns, with its header, and notices on the sheets."""
    headers = [_written_header(sheet, columns, table.name) for sheet in paced(table.sheets, 1)]
    if not any(headers):
        headers = [_header_by_position(sheet, columns, table.name) for sheet in table.sheets]
    if not any(headers):
        raise _no_such_columns(table, columns)
    pairs = list(zip(table.sheets, headers, strict=True))
    read = [(sheet, header) for sheet, header in pairs if header]
    notices = [header.notice for _, header in read if header.notice]
    if len(read) > 1:
        names = first_few([repr(sheet.name) for sheet, _ in read])
        notices.append(Notice("sheets-read", "These sheets were all read: {names}.", names=names))
    if left_out := [repr(sheet.name) for sheet, header in pairs if not header]:
        template = translatable("These sheets lack the columns needed, and were left out: {names}.")
        notices.append(Notice("sheets-left-out", template, names=first_few(left_out)))
    return read, notices


def _written_header(sheet: Sheet, columns: Columns, name: str) -> _Header | None:
    """The first row near the top that names the required columns."""
    for position, line in enumerate(sheet.lines[:HEADER_WITHIN]):
        names = distinct(line.cells)
        below = sheet.lines[position + 1 :]
        sample = _sample_of_lines(names, below)
        matched = columns.match(sample, name)
        if columns.missing(matched):
            continue
        if columns.chosen and headerless.looks_like_data(line.cells):
            # The user has named the columns by the cells of a row, which must not be lost.
            numbered = headerless.numbered_names(len(names))
            places = dict(zip(names, numbered, strict=True))
            matched = {role: places[cell] for role, cell in matched.items() if cell in places}
            return _without_header(sheet, numbered, matched, name)
        notice = ""
        width = max(len(filled(line.cells)), 3)
        if any(len(filled(above.cells)) >= width for above in sheet.lines[:position]):
            template = translatable("The header is in row {row}. The rows above it were left out.")
            notice = Notice("rows-above-header", template, row=line.row)
        return _Header(names, sample, matched, below, line.cells, notice=notice)
    return None


def _header_by_position(sheet: Sheet, columns: Columns, name: str) -> _Header | None:
    """For a sheet with no header: the user's numbered columns, or a known order that fits."""
    width = len(headerless.usual_rows(sheet)[0])
    names = headerless.numbered_names(width)
    if columns.chosen:
        matched = columns.match(Sample(names), name)
        return None if columns.missing(matched) else _without_header(sheet, names, matched, name)
    order = headerless.order_of(sheet, columns.headerless)
    if order is None:
        return None
    places = zip(order, names, strict=True)
    matched = {column: cell for column, cell in places if column in columns.names}
    unnamed = [cell if cell in matched.values() else "" for cell in names]
    return _without_header(sheet, unnamed, matched, name, spaced="mask" in order)


def _without_header(
    sheet: Sheet, names: list[str], matched: dict[str, str], name: str, spaced: bool = False
) -> _Header:
    notice = Notice("no-header", "{file} has no header, so its first row is data too.", file=name)
    sample = _sample_of_lines(headerless.numbered_names(len(names)), sheet.lines)
    return _Header(names, sample, matched, sheet.lines, spaced=spaced, notice=notice)


def _rows_of(sheet: Sheet, header: _Header, several: bool) -> Iterator[Record]:
    further = _further_columns(header.sample.header, header.matched)
    has_nested = not set(header.names).issuperset(header.sample.header)
    sheet_name = sheet.name if several else ""
    for row, cells, warning in header.lines:
        if cells == header.written:  # as where files were joined
            continue
        # In a workbook, a cell beyond the header is a note in the margin.
        if not sheet.name and filled(cells[len(header.names) :]):
            yield Record(row, {}, _TOO_MANY_CELLS)
            continue
        if header.spaced:
            cells = [headerless.unspaced(cell) for cell in cells]
        item = dict(zip_longest(header.names, cells[: len(header.names)], fillvalue=""))
        record = _record(row, with_nested(item) if has_nested else item, header.matched, further)
        if several:
            record.extras.setdefault("sheet", sheet_name)
        record.warning, record.sheet = warning, sheet_name
        yield record


def _likeliest_header(table: Table, columns: Columns) -> Sample:
    """The row near the top that names most roles, or else the first row of the usual width."""

    def known_columns(lines: list[Line]) -> int:
        if headerless.looks_like_data(lines[0].cells):
            return 0
        return len(columns.candidates(Sample(lines[0].cells), {}))

    tops = [sheet.lines[: HEADER_WITHIN + SAMPLE_ROWS] for sheet in table.sheets]
    starts = (top[first:] for top in tops for first in range(min(len(top), HEADER_WITHIN)))
    lines = max(starts, key=known_columns)
    if not known_columns(lines) or len(filled(lines[0].cells)) < 2:
        longest = max(table.sheets, key=lambda sheet: len(sheet.lines))
        usual = headerless.usual_rows(longest)[0]
        lines = [line for line in longest.lines if len(filled(line.cells)) >= len(filled(usual))]
        if headerless.looks_like_data(lines[0].cells):
            return _sample_of_lines(headerless.numbered_names(len(usual)), lines)
    return _sample_of_lines(distinct(lines[0].cells), lines[1:])
