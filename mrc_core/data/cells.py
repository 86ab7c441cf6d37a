"""What one cell holds: a text, a label, or a list that an exporter wrote out as text."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from mrc_core.errors import InputError
from mrc_core.text import mended

_TRUTH_VALUES = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_HIGHEST_GRADE = 10
_LONGEST_LITERAL = 1_000_000
_OPENING = re.compile(r"\s*[{\[]")
# A string that is never closed runs to the end, so that the search does not start again inside it.
_STRING_OR_NUMBER = re.compile(
    r"""
    ( '(?:[^'\\]|\\.)*+'? | "(?:[^"\\]|\\.)*+"? | \d++ )
    ( \s++ (?=['"\d-]) )?    # NumPy prints an array with no commas between its items
    """,
    re.VERBOSE | re.DOTALL,
)


def json_value(text: str) -> Any:
    """As `json.loads`, but a bare NaN, which pandas and Python write for a gap, is None."""
    return json.loads(text, parse_constant=lambda _: None)


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_text(value: Any, name: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise InputError("The {column} must be text, not a list or an object.", column=name)
    if isinstance(value, float) and value.is_integer():  # one gap in a column makes 1911.0 of 1911
        return str(int(value))
    return "" if value is None else str(value)


def as_id(value: Any, name: str = "id") -> str:
    return re.sub(r"^(\d+)\.0$", r"\1", mended(as_text(value, name)).strip())


def as_label(value: Any) -> int:
    label = as_text(value, "label")
    with suppress(ValueError):
        number = float(_TRUTH_VALUES.get(label.strip().lower(), label))
        if number in (0, 1):
            return int(number)
    raise InputError("The label is {label!r}; it must be 1 or 0.", label=label)


def as_grade(value: Any) -> int:
    """A label of relevance: 1 or 0, or a higher whole number where the labels are graded."""
    with suppress(ValueError):
        number = float(as_text(value, "label"))
        if number.is_integer() and 1 < number <= _HIGHEST_GRADE:
            return int(number)
    return as_label(value)


def is_true(value: Any) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def unpacked_cell(value: Any) -> Any:
    """The list or object that a cell spells in JSON, Python or NumPy. Any other stays as it is.

    >>> unpacked_cell("{'text': array(['Al', 'Bo'], dtype=object)}"), unpacked_cell("['Al' 'Bo']")
    ({'text': ['Al', 'Bo']}, ['Al', 'Bo'])
    """
    if not isinstance(value, str) or not _OPENING.match(value):
        return value
    text = value.strip()
    if len(text) > _LONGEST_LITERAL or not text.endswith(("]", "}")):
        return value
    with suppress(ValueError, RecursionError):
        return json_value(text)
    with_commas = _STRING_OR_NUMBER.sub(lambda match: match[1] + ("," if match[2] else ""), text)
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(with_commas, mode="eval")
        return _value_of(tree.body)
    return value


def message_text(content: Any) -> Any:
    """The text of a chat message's parts, without thinking or pictures. Other values are kept."""
    parts = as_list(unpacked_cell(content))
    if not all(isinstance(part, dict) and ("type" in part or len(part) == 1) for part in parts):
        return content
    texts = [part["text"] for part in parts if isinstance(part.get("text"), str)]
    return "\n".join(texts) if texts else content


def first_text(value: Any) -> str:
    """A cell's first text: a list's first item, or an object's `text` or wordiest value.

    >>> first_text([{"id": 7, "text": "The mill"}, {"id": 8}]), first_text("['Al', 'Bo']")
    ('The mill', 'Al')
    """
    value = unpacked_cell(value)
    while isinstance(value, list | dict):
        if isinstance(value, dict) and "text" in value:
            value = value["text"]
        elif isinstance(value, dict):
            value = max(value.values(), key=lambda item: str(item).count(" "), default="")
        else:
            value = value[0] if value else ""
    return "" if value is None else str(value)


def _value_of(node: ast.expr | None) -> Any:
    """Nothing is run: a call such as `array([3], dtype=int32)` stands for its first argument."""
    match node:
        case ast.Constant(value=str() | int() | float() | None):
            return node.value
        case ast.Name(id="nan"):
            return None
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value_of(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {str(_value_of(key)): _value_of(value) for key, value in pairs}
        case ast.Call(args=[first, *_]):
            return _value_of(first)
        case ast.Call(keywords=keywords):  # such as LangChain's Document(page_content="...")
            return {str(keyword.arg): _value_of(keyword.value) for keyword in keywords}
    raise ValueError("not a literal")
