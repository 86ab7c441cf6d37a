"""A table's rows under our names for their columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mrc_core.data import headerless
from mrc_core.data.formats.sheets import HEADER_WITHIN, Line, Sheet, check_size, filled
from mrc_core.data.formats.tables import Data, Table, is_binary_table, open_table, table_of_text
from mrc_core.data.headers import Columns, MissingColumns, distinct
from mrc_core.errors import InputError
from mrc_core.files import Source, as_source, read_unpacked
from mrc_core.files.encodings import decode
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice
from mrc_core.text import has_text, mended, split_lines
from mrc_core.work import paced

_TABLE_NAME = re.compile(r"\.(csv|tsv|jsonl?)(\.gz)?$", re.IGNORECASE)
_TOO_MANY_CELLS = Message("The row has more cells than the header. Check its quotes.")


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
    """Every row of a table, with notices on how the file as a whole was read."""

    name: str
    rows: list[Record]
    notices: list[str]


@dataclass(frozen=True)
class _Header:
    """Where a sheet's columns are, and its rows of data."""

    names: list[str]
    matched: dict[str, str]
    lines: list[Line]
    written: list[str] | None = None  # None if the sheet has no header
    spaced: bool = False
    notices: tuple[str, ...] = ()


def read_records(path: Data, columns: Columns) -> list[Record]:
    return records_of(open_table(path), columns).rows


def records_of(table: Table, columns: Columns) -> Records:
    """Raises `MissingColumns`, without reading any row, if the table lacks those required."""
    if table.sheets:
        rows, notices = _sheet_records(table, columns)
    else:
        rows, notices = _object_records(table, columns)
    return _checked(table.name, rows, [*table.notices, *notices])


def _checked(name: str, rows: list[Record], notices: Sequence[str]) -> Records:
    check_size(name, rows=len(rows))
    if not rows:
        raise InputError("{file} has no rows.", file=name)
    return Records(name, rows, list(dict.fromkeys(notices)))


def column_names(table: Table, columns: Columns) -> list[str]:
    """The names of a table's columns, for the user to choose among."""
    if table.sheets:
        return _likeliest_header(table, columns)
    objects = (item for _, item in table.objects if isinstance(item, dict))
    return list(dict.fromkeys(key for item in objects for key in item))


def _no_such_columns(table: Table, columns: Columns, missing: Sequence[str]) -> MissingColumns:
    header = column_names(table, columns)
    template = translatable("{file} has no column {missing}. This task needs {needed}.")
    if header and header == headerless.numbered_names(len(header)):
        template = translatable(
            "{file} has no header to name its columns. This task needs {needed}."
        )
    message = Message(
        template,
        file=table.name,
        missing=", ".join(map(repr, missing)),
        needed=", ".join(columns.required),
    )
    return MissingColumns(message, header)


def _layout_notices(columns: Columns, header: Sequence[str]) -> list[str]:
    return [layout.notice for layout in columns.layouts_of(header) if layout.notice]


def _further_columns(header: Sequence[str], matched: Mapping[str, str]) -> dict[str, str]:
    """The user's own columns, each with the name that it is shown under."""
    used = set(matched.values())
    return {key: mended(key.strip()) for key in header if key.strip() and key not in used}


def _extras(item: Mapping[str, Any], further: Mapping[str, str]) -> dict[str, str]:
    extras = {}
    for key, name in further.items():
        value = item.get(key)
        if not isinstance(value, list | dict):
            extras[name] = "" if value is None else mended(str(value))
    return extras


def _object_records(table: Table, columns: Columns) -> tuple[list[Record], list[str]]:
    """Objects may differ in their keys, so each set of keys is matched once."""
    headers = dict.fromkeys(tuple(item) for _, item in table.objects if isinstance(item, dict))
    matches = {header: columns.match(header, table.name) for header in paced(headers)}
    if missing := min(map(columns.missing, matches.values()), key=len, default=[]):
        raise _no_such_columns(table, columns, missing)
    further = {header: _further_columns(header, matched) for header, matched in matches.items()}
    rows = []
    for row, item in paced(table.objects):
        if isinstance(item, dict):
            header = tuple(item)
            values = {column: item[key] for column, key in matches[header].items()}
            rows.append(Record(row, values, "", _extras(item, further[header])))
        elif isinstance(item, Exception):
            fault = Message("This is not a JSON object ({cause}).", cause=str(item))
            rows.append(Record(row, {}, fault))
        else:
            rows.append(Record(row, {}, Message("This is not a JSON object.")))
    return rows, [notice for header in headers for notice in _layout_notices(columns, header)]


def _sheet_records(table: Table, columns: Columns) -> tuple[list[Record], list[str]]:
    """From every sheet that has the required columns. The others are named."""
    sheets = [sheet for sheet in table.sheets if sheet.lines]
    if not sheets:
        return [], []
    headers = [_written_header(sheet, columns, table.name) for sheet in sheets]
    if not any(headers):
        headers = [_header_by_position(sheet, columns, table.name) for sheet in sheets]
    if not any(headers):
        matched = columns.match(_likeliest_header(table, columns), table.name)
        raise _no_such_columns(table, columns, columns.missing(matched))
    read = [(sheet, header) for sheet, header in zip(sheets, headers, strict=True) if header]
    left_out = [sheet.name for sheet, header in zip(sheets, headers, strict=True) if not header]
    rows: list[Record] = []
    notices: list[str] = []
    for sheet, header in read:
        rows += paced(_rows_of(sheet, header, several=len(read) > 1))
        notices += [*header.notices, *_layout_notices(columns, header.names)]
    if len(read) > 1:
        names = _listed([sheet.name for sheet, _ in read])
        notices.append(Notice("sheets-read", "These sheets were all read: {names}.", names=names))
    if left_out:
        template = translatable("These sheets lack the columns needed, and were left out: {names}.")
        notices.append(Notice("sheets-left-out", template, names=_listed(left_out)))
    return rows, notices


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:20]))
    if len(names) <= 20:
        return shown
    return Message("{names} and {count:,} more", names=shown, count=len(names) - 20)


def _written_header(sheet: Sheet, columns: Columns, name: str) -> _Header | None:
    """The first row near the top that names the required columns."""
    for position, line in enumerate(sheet.lines[:HEADER_WITHIN]):
        names = distinct(line.cells)
        matched = columns.match(names, name)
        if columns.missing(matched):
            continue
        if columns.chosen and headerless.looks_like_data(line.cells):
            # The user has named the columns by the cells of a row, which must not be lost.
            numbered = headerless.numbered_names(len(names))
            matched = {column: numbered[names.index(cell)] for column, cell in matched.items()}
            return _without_header(sheet, numbered, matched, name)
        notices: tuple[str, ...] = ()
        width = max(len(filled(line.cells)), 3)
        if any(len(filled(above.cells)) >= width for above in sheet.lines[:position]):
            template = translatable("The header is in row {row}. The rows above it were left out.")
            notices = (Notice("rows-above-header", template, row=line.row),)
        return _Header(names, matched, sheet.lines[position + 1 :], line.cells, notices=notices)
    return None


def _header_by_position(sheet: Sheet, columns: Columns, name: str) -> _Header | None:
    """By the columns' numbers that the user chose, or else by what the columns hold."""
    width = len(headerless.usual_rows(sheet)[0])
    names = headerless.numbered_names(width)
    if columns.chosen:
        matched = columns.match(names, name)
        return None if columns.missing(matched) else _without_header(sheet, names, matched, name)
    order = headerless.order_of(sheet, columns.headerless)
    if order is None:
        return None
    places = zip(order.columns, names, strict=True)
    matched = {column: cell for column, cell in places if column in columns.names}
    unnamed = [cell if cell in matched.values() else "" for cell in names]
    return _without_header(sheet, unnamed, matched, name, order.spaced)


def _places(columns: Sequence[tuple[str, str]]) -> Message:
    """Says which of our columns each numbered one is."""
    (cell, column), *others = columns
    number = cell.removeprefix("column ")
    if not others:
        return Message("column {number} is {column}", number=number, column=column)
    return Message(
        "column {number} is {column}, {part}", number=number, column=column, part=_places(others)
    )


def _without_header(
    sheet: Sheet, names: list[str], matched: dict[str, str], name: str, spaced: bool = False
) -> _Header:
    in_order = sorted(matched, key=lambda column: names.index(matched[column]))
    notice = Notice(
        "no-header",
        "{file} has no header, so its first row is data too: {part}.",
        file=name,
        part=_places([(matched[column], column) for column in in_order]),
    )
    return _Header(names, matched, sheet.lines, spaced=spaced, notices=(notice,))


def _rows_of(sheet: Sheet, header: _Header, several: bool) -> Iterator[Record]:
    further = _further_columns(header.names, header.matched)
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
        item = dict(zip(header.names, cells, strict=False))
        values = {column: item.get(key, "") for column, key in header.matched.items()}
        extras = _extras(item, further)
        if several:
            extras.setdefault("sheet", sheet_name)
        yield Record(row, values, "", extras, warning, sheet_name)


def _likeliest_header(table: Table, columns: Columns) -> list[str]:
    """The top row with most of the columns, or else the first of the usual width."""
    sheets = [sheet for sheet in table.sheets if sheet.lines]
    if not sheets:
        return []

    def known_columns(cells: list[str]) -> int:
        if headerless.looks_like_data(cells):
            return 0
        return sum(columns.guess(column, cells) is not None for column in columns.names)

    top_rows = [line.cells for sheet in sheets for line in sheet.lines[:HEADER_WITHIN]]
    header = max(top_rows, key=known_columns)
    if known_columns(header) and len(filled(header)) > 1:
        return distinct(header)
    longest = max(sheets, key=lambda sheet: len(sheet.lines))
    usual = headerless.usual_rows(longest)[0]
    header = next(
        line.cells for line in longest.lines if len(filled(line.cells)) >= len(filled(usual))
    )
    if headerless.looks_like_data(header):
        return headerless.numbered_names(len(usual))
    return distinct(header)


def read_list(path: Source, layouts: Sequence[Columns]) -> list[Record]:
    return list_records(path, layouts).rows


def list_records(path: Source, layouts: Sequence[Columns]) -> Records:
    """A table in the first layout that fits it, or else a text file with one item on each line."""
    file = read_unpacked(as_source(path))
    if is_binary_table(file):
        return _first_that_fits(open_table(file), layouts)
    decoded = decode(file.data, file.name, file.encoding)
    # Lines may hold commas or look like a header, so only these count as tables.
    if _TABLE_NAME.search(file.name) or decoded.text.lstrip().startswith('{"'):
        return _first_that_fits(table_of_text(decoded.text, file.name, decoded.notices), layouts)
    check_size(file.name, cells=decoded.text.count("\n"))
    rows = []
    for row, line in paced(enumerate(split_lines(decoded.text), 1)):
        if has_text(line):
            rows.append(Record(row, {"text": line}))
            check_size(file.name, rows=len(rows))
    return _checked(file.name, rows, decoded.notices)


def _first_that_fits(table: Table, layouts: Sequence[Columns]) -> Records:
    fitting = []
    for columns in layouts:
        with suppress(MissingColumns):
            fitting.append(records_of(table, columns))
    if not fitting:
        names = ", ".join(" and ".join(columns.required) for columns in layouts)
        raise InputError(
            "{file} needs a header with one of: {names}. Or save it as a .txt list.",
            file=str(table),
            names=names,
        )
    # A cell further down may happen to read like a header.
    return min(fitting, key=lambda records: records.rows[0].row)
