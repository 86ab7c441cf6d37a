"""The rows of a data file: SQuAD JSON, JSON Lines, CSV, TSV or a workbook, gzipped or not."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import islice
from typing import Any

from mrc_core.data.headers import Columns as Columns
from mrc_core.data.headers import MissingColumns as MissingColumns
from mrc_core.data.headers import distinct
from mrc_core.errors import InputError
from mrc_core.files import (
    MAX_FILE_BYTES,
    Source,
    Upload,
    decode_text,
    parse_json,
    read_bytes,
    unpacked,
)
from mrc_core.text import has_text, mended, split_lines
from mrc_core.work import paced

MAX_ROWS = 200_000
_JSON_NAME = re.compile(r"\.jsonl?(\.gz)?$", re.IGNORECASE)
_HEADER_WITHIN = 20  # rows of title and notes that may stand above a table's header


@dataclass(frozen=True)
class Record:
    """A row's values by column. `row` is its line, its sheet row or its place in a JSON file."""

    row: int
    values: Mapping[str, Any]
    fault: str = ""  # why the row could not be read
    extras: Mapping[str, str] = field(default_factory=dict)  # the user's own further columns


def _record(row: int, item: Mapping[str, Any], found: Mapping[str, str]) -> Record:
    used = found.values()
    extras = {
        mended(key.strip()): "" if value is None else mended(str(value))
        for key, value in item.items()
        if key not in used and key.strip() and not isinstance(value, list | dict)
    }
    return Record(row, {column: item.get(key, "") for column, key in found.items()}, "", extras)


def read_records(path: Source, columns: Columns) -> list[Record]:
    name = str(path)
    data = unpacked(read_bytes(path, MAX_FILE_BYTES + 1), name)
    if data.startswith(b"PK\x03\x04"):
        rows = _workbook_records(data, name, columns)
    elif (text := decode_text(data, name)).lstrip()[:1] in ("{", "[") or _JSON_NAME.search(name):
        rows = _named(_json_objects(text, name), name, columns)
    else:
        rows = _delimited_records(text, name, columns)
    return _bounded(rows, name)


def read_list(path: Source, layouts: Sequence[Columns]) -> list[Record]:
    """A table in the first layout that fits it, or else a text file with one item on each line."""
    name = str(path)
    data = unpacked(read_bytes(path, MAX_FILE_BYTES + 1), name)
    text = None if data.startswith(b"PK\x03\x04") else decode_text(data, name)
    # Lines may hold commas or look like a header, so only these count as tables.
    if (
        text is None
        or re.search(r"\.(csv|tsv|jsonl?)(\.gz)?$", name.lower())
        or text.lstrip()[:2] == '{"'
    ):
        tables = []
        for columns in layouts:
            with suppress(MissingColumns):
                tables.append(read_records(Upload(name, data), columns))
        if tables:  # a cell further down may happen to read like a header
            return min(tables, key=lambda records: records[0].row)
        names = ", ".join(" and ".join(columns.required) for columns in layouts)
        raise InputError(f"{name} needs a header with one of: {names}. Or save it as a .txt list.")
    lines = enumerate(split_lines(text), 1)
    return _bounded((Record(row, {"text": line}) for row, line in lines if has_text(line)), name)


def _bounded(rows: Iterable[Record], name: str) -> list[Record]:
    records = list(paced(islice(rows, MAX_ROWS + 1)))
    if len(records) > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows. Split it.")
    if not records:
        raise InputError(f"{name} has no rows.")
    return records


def _no_such_columns(
    name: str, columns: Columns, missing: Sequence[str], header: Sequence[str]
) -> MissingColumns:
    return MissingColumns(
        f"{name} has no column {', '.join(map(repr, missing))}. "
        f"This task needs {', '.join(columns.required)}.",
        header,
    )


def _json_objects(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Numbered values of a JSON or JSON Lines text. A broken line gives its error."""
    try:
        whole = parse_json(text, name)
    except InputError:
        lines = split_lines(text)
        filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
        if sum(line.startswith("{") for _, line in filled[:9]) < 2 or filled[0][1].strip() == "{":
            raise
        for number, line in filled:
            try:
                yield from ((number, item) for item in _flattened(json.loads(line)))
            except (ValueError, RecursionError) as error:
                yield number, error
    else:
        yield from enumerate(_flattened(whole), 1)


def _flattened(value: Any) -> Iterator[Any]:
    """One object for each question of SQuAD's and MRQA's nested layouts; others as they are."""
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    elif not isinstance(value, dict):
        yield value
    elif isinstance(value.get("qas"), list):
        for entry in value["qas"]:
            yield {"context": value.get("context"), **entry} if isinstance(entry, dict) else entry
    elif isinstance(inner := value.get("data", value.get("paragraphs")), list):
        for item in _flattened(inner):
            titled = "title" in value and isinstance(item, dict)
            yield {"title": value["title"], **item} if titled else item
    elif set(value) != {"header"}:  # MRQA's first line
        yield value


def _named(objects: Iterable[tuple[int, Any]], name: str, columns: Columns) -> Iterator[Record]:
    matches: dict[tuple[str, ...], dict[str, str]] = {}
    for row, item in objects:
        if not isinstance(item, dict):
            cause = f" ({item})" if isinstance(item, Exception) else ""
            yield Record(row, {}, f"This is not a JSON object{cause}.")
            continue
        if (keys := tuple(item)) not in matches:
            matches[keys] = columns.match(keys, name)
        yield _record(row, item, matches[keys])
    if missing := min(map(columns.missing, matches.values()), key=len, default=[]):
        raise _no_such_columns(name, columns, missing, max(matches, key=len))


def _find_header(
    tables: Iterable[Iterator[tuple[int, list[str]]]], name: str, columns: Columns
) -> Iterator[Record]:
    """Records of the first table that has the required columns near its top."""
    nearest = columns.missing({})
    # To ask with: the row that has most of the columns, or else the first of the fullest.
    likeliest: tuple[tuple[int, int], list[str]] = ((-1, 0), [])
    for rows in tables:
        for _, written in islice(rows, _HEADER_WITHIN):
            header = distinct(written)
            found = columns.match(header, name)
            if missing := columns.missing(found):
                nearest = min(nearest, missing, key=len)
                short = sum(0 < len(cell.strip()) <= 60 for cell in header)
                likeliest = max(likeliest, ((len(found), short), header), key=lambda own: own[0])
                continue
            for row, cells in rows:
                if cells == written or not any(cell.strip() for cell in cells):
                    continue
                if any(cell.strip() for cell in cells[len(header) :]):
                    yield Record(
                        row, {}, "The row has more cells than the header. Check its quotes."
                    )
                    continue
                yield _record(row, dict(zip(header, cells, strict=False)), found)
            return
    raise _no_such_columns(name, columns, nearest, likeliest[1])


def _delimited_records(text: str, name: str, columns: Columns) -> Iterator[Record]:
    if not text.strip():
        return iter(())
    csv.field_size_limit(MAX_FILE_BYTES)

    def table(delimiter: str) -> Iterator[tuple[int, list[str]]]:
        # Tab-separated files are often written without quoting; then a quote is just a character.
        quoting: Any = (
            csv.QUOTE_NONE if delimiter == "\t" and not _quoted(text) else csv.QUOTE_MINIMAL
        )
        lines = io.StringIO(text, newline="")
        # A space after every delimiter is layout; one that only some cells have is their text.
        top = re.sub(r'"[^"]*"', "x", text[:100_000]).splitlines()[:9]
        spaced = all(c.startswith(" ") for line in top for c in line.split(delimiter)[1:] if c)
        return enumerate(
            csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=spaced), 1
        )

    return _find_header(map(table, ",\t;|"), name, columns)


def _quoted(text: str) -> bool:
    """True if a tab-separated text follows CSV's rules for quotes."""
    try:
        for _ in csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)


def _workbook_records(data: bytes, name: str, columns: Columns) -> Iterator[Record]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise InputError(f"{name} unpacks to more than {MAX_FILE_BYTES // 10**6} MB.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers declare a size that is too small
        tables = (
            enumerate(([_cell_text(value) for value in row] for row in sheet.values), 1)
            for sheet in book.worksheets
        )
        yield from _find_header(tables, name, columns)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zip and XML parsing raise
        raise InputError(f"{name} is not a readable .xlsx workbook ({error}).") from error
