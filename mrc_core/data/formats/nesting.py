"""From JSON, however it is nested or turned, to one flat object for each row."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from mrc_core.data.formats.sheets import check_size
from mrc_core.data.headers import distinct, key_of
from mrc_core.data.layouts import INHERITED, KNOWN_NAMES, PARTS, ROW_KEYS
from mrc_core.errors import InputError
from mrc_core.files import parse_json
from mrc_core.text import split_lines
from mrc_core.work import paced

# A value, with its line in a JSON Lines file. A line that is broken has its error as its value.
JsonValue = tuple[int | None, Any]


def json_values(text: str, name: str) -> list[JsonValue]:
    """The one value of a JSON text, or each value of a JSON Lines text."""
    try:
        return [(None, parse_json(text, name))]
    except InputError:
        top = [line for line in split_lines(text.lstrip()[:1_000_000]) if line.strip()][:9]
        one_object_a_line = sum(line.startswith("{") for line in top) > 1
        one_long_line = len(top) == 1 and "\n{" in text
        if not (one_object_a_line or one_long_line) or top[0].strip() in ("{", "["):
            raise
    check_size(name, rows=text.count("\n{") - 1, cells=text.count("\n"))
    values: list[JsonValue] = []
    for number, line in paced(enumerate(split_lines(text), 1)):
        if line.strip():
            try:
                values.append((number, json.loads(line)))
            except (ValueError, RecursionError) as error:
                values.append((number, error))
            check_size(name, rows=len(values) - 1)  # MRQA's first line is no row
    return values


def json_rows(values: list[JsonValue]) -> Iterator[tuple[int, Any]]:
    """Each row with its line, or else with its place among the file's rows."""
    for line, value in values:
        if line is None:
            yield from enumerate(_flattened(_by_rows(value), {}), 1)
        else:
            for item in _flattened(value, {}):
                yield line, item


def _by_rows(value: Any) -> Any:
    """pandas and Hugging Face also write a table by its columns, or by its index."""
    if not isinstance(value, dict) or not value:
        return value
    if isinstance(value.get("columns"), list) and _all_are(list, value.get("data")):
        header = distinct([str(name) for name in value["columns"]])
        return [dict(zip(header, cells, strict=False)) for cells in value["data"]]
    if len(value) < 2:
        return value
    members = list(value.values())
    if _all_are(list, members) and len(set(map(len, members))) == 1 and not _parts_key(value):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*members, strict=True)]
    if not _all_are(dict, members):
        return value
    has_names = any(key_of(key) in KNOWN_NAMES for key in value)
    if has_names or all(key.isdigit() for key in members[0]):
        rows: dict[str, dict[str, Any]] = {}
        for column, cells in value.items():
            for index, cell in cells.items():
                rows.setdefault(index, {})[column] = cell
        return list(rows.values())
    if all(key.isdigit() for key in value):  # a default index says nothing
        return members
    return [{"id": key, **member} for key, member in value.items()]


def _all_are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)


def _parts_key(value: Mapping[str, Any]) -> str | None:
    """The key under which an object holds its paragraphs or questions, unless it is a row."""
    if not value.keys().isdisjoint(ROW_KEYS):
        return None
    return next((key for key in PARTS if isinstance(value.get(key), list)), None)


def _flattened(value: Any, inherited: dict[str, Any]) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item, inherited)
    elif not isinstance(value, dict):
        yield value
    elif key := _parts_key(value):
        passed_on = {name: value[name] for name in INHERITED if name in value}
        yield from _flattened(value[key], {**inherited, **passed_on})
    elif "annotations" in value and isinstance(value.get("data"), dict):
        yield _label_studio_task(value)
    elif "row_idx" in value:  # the Hugging Face viewer's download
        yield value.get("row")
    elif value.keys() != {"header"}:  # MRQA's first line
        yield {**inherited, **value} if inherited else value


def _label_studio_task(task: dict[str, Any]) -> dict[str, Any]:
    """The task's data, with every stretch that an annotator marked as its answers."""
    answers = []
    for annotation in _objects(task["annotations"]):
        if not annotation.get("was_cancelled"):
            values = [result.get("value") for result in _objects(annotation.get("result"))]
            answers += [value for value in _objects(values) if "text" in value]
    row = {"id": task.get("id"), "answer": None, **task["data"]}
    if answers:
        row["answer"] = answers
    return row


def _objects(items: Any) -> list[dict[str, Any]]:
    if not isinstance(items, list):
        return []
    return [item for item in items if isinstance(item, dict)]
