"""A trace as a JSON file, which opens without its model."""

import os
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from mrc_core.errors import InputError
from mrc_core.files import FileOrUpload, as_source, read_stored, stored_bytes, write_bytes
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Kind, Point, Trace
from mrc_core.trace.consistency import Inconsistent, check_trace
from mrc_core.trace.edits import parse_edits
from mrc_core.trace.generation import Generated
from mrc_core.trace.results import Match, Prediction, Relevance
from mrc_core.trace.roles import Role, default_role

_Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _StoredAxis(msgspec.Struct):
    name: str
    tokens: Annotated[list[tuple[str, _Index, _Index, str]], msgspec.Meta(min_length=1)]


class _StoredField(msgspec.Struct, omit_defaults=True):
    kind: Kind
    title: str
    reading: str
    sums_over: _Index | None
    axes: Annotated[list[_Index], msgspec.Meta(max_length=8)]  # positions among the trace's axes
    values: bytes  # little-endian float32, row by row; base64 in the file
    role: Role | None = None  # left out where the name implies it


class _StoredTrace(msgspec.Struct, kw_only=True):
    model: str
    weights: str
    texts: dict[str, str]
    edits: tuple[str, ...] = ()
    prediction: dict[str, Any]
    windows: tuple[tuple[_Index, _Index], ...]
    answer_window: _Index
    axes: list[_StoredAxis]  # each is written once, however many fields have it
    fields: dict[str, _StoredField]


def _stored_field(field: Field, all_axes: list[Axis]) -> _StoredField:
    point = field.point
    implied = field.role == default_role(point.name, point.axes)
    return _StoredField(
        kind=point.kind,
        title=point.title,
        reading=point.reading,
        sums_over=point.sums_over,
        axes=[all_axes.index(axis) for axis in field.axes],
        values=field.values.astype("<f4").tobytes(),
        role=None if implied else field.role,
    )


def trace_bytes(trace: Trace[Any]) -> bytes:
    axes = list(dict.fromkeys(axis for field in trace.fields for axis in field.axes))
    stored = _StoredTrace(
        model=trace.model,
        weights=trace.weights,
        texts=dict(trace.texts),
        edits=tuple(str(edit) for edit in trace.edits),
        prediction=asdict(trace.prediction),
        windows=trace.windows,
        answer_window=trace.answer_window,
        axes=[_StoredAxis(axis.name, [astuple(token) for token in axis.tokens]) for axis in axes],
        fields={field.name: _stored_field(field, axes) for field in trace.fields},
    )
    return stored_bytes("trace", msgspec.to_builtins(stored, enc_hook=_plain), indent=None)


def _plain(value: Any) -> Any:
    """A notice as its text, and a NumPy number as Python's."""
    return str(value) if isinstance(value, str) else value.item()


def save_trace(trace: Trace[Any], path: str | os.PathLike[str]) -> None:
    """Write a trace as JSON. `load_trace` and the app open it without the model."""
    write_bytes(Path(path), trace_bytes(trace))


def _field(name: str, stored: _StoredField, all_axes: list[Axis]) -> Field:
    if any(position >= len(all_axes) for position in stored.axes):
        raise Inconsistent(f"{name} has an axis that the file lacks")
    axes = tuple(all_axes[position] for position in stored.axes)
    shape = [len(axis) for axis in axes]
    if len(stored.values) != 4 * np.prod(shape, dtype=object):
        raise Inconsistent(f"the values of {name} do not fit its axes")
    names = tuple(axis.name for axis in axes)
    point = Point(
        name, names, stored.kind, stored.title, stored.reading, stored.sums_over, stored.role
    )
    return Field(point, np.frombuffer(stored.values, "<f4").reshape(shape), axes)


def _result(stored: dict[str, Any]) -> Any:
    if "cells" in stored:
        return msgspec.convert(stored, Relevance)
    if "full_prompt" in stored:
        return msgspec.convert(stored, Generated)
    if "answers" in stored:
        return msgspec.convert(stored, Prediction)
    return msgspec.convert(stored, Match)


def _trace(stored: _StoredTrace) -> Trace[Any]:
    axes = [Axis(axis.name, tuple(Token(*token) for token in axis.tokens)) for axis in stored.axes]
    return Trace(
        model=stored.model,
        weights=stored.weights,
        texts=tuple(stored.texts.items()),
        prediction=_result(stored.prediction),
        fields=tuple(_field(name, field, axes) for name, field in stored.fields.items()),
        windows=stored.windows,
        answer_window=stored.answer_window,
        edits=parse_edits(stored.edits),
    )


def load_trace(path: FileOrUpload) -> Trace[Any]:
    """Read a file of `save_trace`. A damaged one is refused here, so what loads can be drawn."""
    content = read_stored(as_source(path), "trace")
    try:
        # Encoding again refuses broken characters, and turns NaN into a null that no number takes.
        trace = _trace(msgspec.json.decode(msgspec.json.encode(content), type=_StoredTrace))
        check_trace(trace)
    except (msgspec.MsgspecError, UnicodeError, RecursionError, Inconsistent, InputError) as error:
        raise InputError(
            "{path} is a damaged trace file ({cause}).", path=path, cause=str(error)[:200]
        ) from error
    return trace
