"""A trace as a JSON file, which opens without its model."""

import base64
import os
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mrc_core.errors import InputError
from mrc_core.files import FileOrUpload, as_source, read_stored, stored_bytes, write_bytes
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Kind, Point, Trace
from mrc_core.trace.edits import parse_edits
from mrc_core.trace.results import Match, Prediction, Relevance


@dataclass(frozen=True)
class _StoredAxis:
    name: str
    tokens: list[tuple[str, int, int, str]]


@dataclass(frozen=True)
class _StoredField:
    kind: Kind
    title: str
    reading: str
    sums_over: int | None
    axes: list[int]
    values: bytes


@dataclass(frozen=True)
class _Stored:
    model: str
    weights: str
    texts: dict[str, str]
    prediction: dict[str, Any]
    windows: tuple[tuple[int, int], ...]
    answer_window: int
    axes: list[_StoredAxis]
    fields: dict[str, _StoredField]
    edits: tuple[str, ...] = ()


def trace_bytes(trace: Trace[Any]) -> bytes:
    """Each axis is written once; values are little-endian float32 in base64, row by row."""
    axes = list(dict.fromkeys(axis for field in trace.fields for axis in field.axes))
    content = {
        "model": trace.model,
        "weights": trace.weights,
        "texts": dict(trace.texts),
        "edits": [str(edit) for edit in trace.edits],
        "prediction": asdict(trace.prediction),
        "windows": trace.windows,
        "answer_window": trace.answer_window,
        "axes": [{"name": axis.name, "tokens": list(map(astuple, axis.tokens))} for axis in axes],
        "fields": {
            field.name: {
                "kind": field.point.kind,
                "title": field.point.title,
                "reading": field.point.reading,
                "sums_over": field.point.sums_over,
                "axes": [axes.index(axis) for axis in field.axes],
                "values": base64.b64encode(field.values.astype("<f4").tobytes()).decode(),
            }
            for field in trace.fields
        },
    }
    return stored_bytes("trace", content, indent=None)


def save_trace(trace: Trace[Any], path: str | os.PathLike[str]) -> None:
    write_bytes(Path(path), trace_bytes(trace))


def _field(name: str, stored: _StoredField, all_axes: list[Axis]) -> Field:
    axes = tuple(all_axes[i] for i in stored.axes)
    values = np.frombuffer(stored.values, "<f4")
    if not values.size or not np.isfinite(values).all():
        raise ValueError(f"{name} is empty or not finite")
    names = tuple(axis.name for axis in axes)
    point = Point(name, names, stored.kind, stored.title, stored.reading, stored.sums_over)
    return Field(point, values.reshape([len(axis) for axis in axes]), axes)


def _trace(stored: _Stored) -> Trace[Any]:
    kinds = {"cells": Relevance, "answers": Prediction}
    kind: Any = next((own for key, own in kinds.items() if key in stored.prediction), Match)
    axes = [Axis(axis.name, tuple(Token(*own) for own in axis.tokens)) for axis in stored.axes]
    for token in (token for axis in axes for token in axis.tokens):
        if (
            token.part in stored.texts
            and stored.texts[token.part][token.start : token.end] != token.text
        ):
            raise ValueError(f"the word {token.text[:40]!r} is not where it is said to be")
    return Trace(
        model=stored.model,
        weights=stored.weights,
        texts=tuple(stored.texts.items()),
        prediction=msgspec.convert(stored.prediction, kind),
        fields=tuple(_field(name, field, axes) for name, field in stored.fields.items()),
        windows=stored.windows,
        answer_window=stored.answer_window,
        edits=parse_edits(stored.edits),
    )


def load_trace(path: FileOrUpload) -> Trace[Any]:
    stored = read_stored(as_source(path), "trace")
    try:
        return _trace(msgspec.json.decode(msgspec.json.encode(stored), type=_Stored))
    except (LookupError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is a damaged trace file ({str(error)[:200]}).") from error
