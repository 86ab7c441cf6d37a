"""From JSON, however it is nested or turned, to one flat object for each row."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from flatten_dict import flatten

from mrc_core.data.cells import json_value, message_text, unpacked_cell
from mrc_core.data.formats.sheets import check_size
from mrc_core.data.headers import distinct, key_of
from mrc_core.data.layouts import NUMBERED_PASSAGE, READING, is_known
from mrc_core.errors import InputError
from mrc_core.files import parse_json
from mrc_core.text import split_lines
from mrc_core.work import paced

# A value, with its line in a JSON Lines file. A line that is broken has its error as its value.
JsonValue = tuple[int | None, Any]
_DEEPEST_COLUMN = 4
# The keys that hold an object's parts, and those that its parts inherit.
_PARTS = ("qas", "paragraphs", "data", "questions", "rows", "examples")
_INHERITED = ("title", "context", "passage", "paragraph", "context_text")
# An object that has one of these is a row, whatever lists it holds.
_ROW_KEYS = ("question", "answers", "query_text", "user_input", "query", "input")
_CHECKS = (
    "equals",
    "contains",
    "icontains",
    "factuality",
    "similar",
)  # promptfoo's, of a reference
_SPEAKERS = {"user": "user", "human": "user"} | dict.fromkeys(
    ("assistant", "ai", "gpt"), "assistant"
)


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
                values.append((number, json_value(line)))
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
    members = list(value.values())
    is_even = _all_are(list, members) and len(set(map(len, members))) == 1
    if is_even and len(value) > 1 and not _parts_key(value):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*members, strict=True)]
    if rows_within := _rows_within(value):
        return rows_within
    if len(value) < 2 or not _all_are(dict, members):
        return value
    has_names = any(map(is_known, value))
    if has_names and any(map(is_known, members[0])):  # one row, of nested columns
        return value
    if has_names or all(key.isdigit() for key in members[0]):
        rows: dict[str, dict[str, Any]] = {}
        for column, cells in value.items():
            for index, cell in cells.items():
                rows.setdefault(index, {})[column] = cell
        return list(rows.values())
    if all(key.isdigit() for key in value):  # a default index says nothing
        return members
    return [{"id": key, **member} for key, member in value.items()]


def _rows_within(report: dict[str, Any]) -> list[Any]:
    """The longest list of rows in a tool's report, whatever its key. Empty if there is none."""
    if not report.keys().isdisjoint(_ROW_KEYS) or _parts_key(report):
        return []
    if isinstance(report.get("results"), dict):  # promptfoo
        report = report["results"]
    lists = [items for items in report.values() if items and _all_are(dict, items)]
    of_rows = [items for items in lists if READING.guess("question", list(with_nested(items[0])))]
    return max(of_rows, key=len, default=[])


def with_nested(row: dict[str, Any]) -> dict[str, Any]:
    """A row with a further, dotted column for each value inside its objects and conversations.

    >>> with_nested({"outputs": '{"answer": "Al"}'})["outputs.answer"]
    'Al'
    """
    holders = {}
    for column, value in row.items():
        if isinstance(value, str) and column not in _INHERITED and value.startswith(("{", "[{")):
            value = unpacked_cell(value)
        if isinstance(value, dict) or _columns_in_list(value):
            holders[column] = value
    numbered = [value for column, value in row.items() if _is_numbered_passage(column)]
    if len(numbered) > 1:
        row = {**row, "contexts (numbered)": numbered}
    if not holders:
        return row
    try:
        nested = flatten(holders, reducer="dot", max_flatten_depth=_DEEPEST_COLUMN)
    except ValueError:  # two paths have one dotted name
        return row
    for column, value in list(nested.items()):
        nested |= {f"{column}.{name}": item for name, item in _columns_in_list(value).items()}
    return row | nested


@lru_cache(maxsize=4096)
def _is_numbered_passage(column: str) -> bool:
    return re.fullmatch(NUMBERED_PASSAGE, key_of(column)) is not None


def _columns_in_list(items: Any) -> dict[str, Any]:
    """The columns in a list of Haystack's answers, promptfoo's checks or chat messages."""
    match items:
        case [{"data": str(response), "documents": documents}, *_]:
            return {"response": response, "documents": documents}
        case [{"type": _, "value": _}, *_]:
            checks = [check for check in _objects(items) if check.get("type") in _CHECKS]
            return {"expected": checks[0].get("value")} if len(checks) == 1 else {}
        case [dict(), *_]:
            return _last_turns(items)
    return {}


def _last_turns(messages: list[Any]) -> dict[str, Any]:
    """A conversation's last question and the reply to it."""
    turns: dict[str, Any] = {}
    for item in _objects(messages):
        message = item["message"] if isinstance(item.get("message"), dict) else item
        speaker = _SPEAKERS.get(str(message.get("role", message.get("type", message.get("from")))))
        content = message.get("content", message.get("value"))
        if speaker and content is not None:
            if speaker == "user":
                turns.clear()
            turns[f"{speaker}_message"] = message_text(content)
    return turns


def _all_are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)


def _parts_key(value: Mapping[str, Any]) -> str | None:
    """The key under which an object holds its paragraphs or questions, unless it is a row."""
    if not value.keys().isdisjoint(_ROW_KEYS):
        return None
    lists = [key for key in _PARTS if isinstance(value.get(key), list)]
    return next((key for key in lists if not any(isinstance(x, str) for x in value[key][:1])), None)


def _flattened(value: Any, inherited: dict[str, Any]) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item, inherited)
    elif not isinstance(value, dict):
        yield value
    elif key := _parts_key(value):
        passed_on = {name: value[name] for name in _INHERITED if name in value}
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
