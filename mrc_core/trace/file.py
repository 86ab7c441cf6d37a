"""A trace as a JSON file, which opens without its model."""

import os
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from mrc_core.errors import InputError
from mrc_core.files import FileOrUpload, as_source, read_stored, stored_bytes, write_bytes
from mrc_core.language import Message
from mrc_core.notices import message_data, message_from_data
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Kind, Point, Trace
from mrc_core.trace.consistency import Inconsistent, check_trace
from mrc_core.trace.edits import parse_edits
from mrc_core.trace.generation import Generated
from mrc_core.trace.results import Match, Prediction, Relevance
from mrc_core.trace.roles import HEAD_ATTENTION, INTERACTION, SELF_ATTENTION, WORD_PAIRS, Role

_Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]

# Earlier releases stored no role for these fields of the shipped models.
_SHIPPED: dict[tuple[str, tuple[str, ...]], Role] = {
    ("similarity", WORD_PAIRS): "similarity",
    ("row_max", ("context",)): "similarity",
    ("c2q", WORD_PAIRS): "attention",
    ("q2c", ("context",)): "attention",
    ("alignment", WORD_PAIRS): "attention",
    ("question_weights", ("question",)): "attention",
    ("attention", SELF_ATTENTION): "attention",
    ("keyword_attention", HEAD_ATTENTION): "attention",
    ("last_attention", HEAD_ATTENTION): "attention",
    ("keyword_mask", ("token", "token")): "mask",
    ("interaction", INTERACTION): "similarity",
    ("context_gate", ("context",)): "gate",
    ("question_gate", ("question",)): "gate",
    ("context_gate_units", ("context", "unit")): "gate",
    ("question_gate_units", ("question", "unit")): "gate",
    ("context_moved", ("context",)): "movement",
    ("question_moved", ("question",)): "movement",
    ("start", ("context",)): "start",
    ("end", ("context",)): "end",
    ("spans", ("context", "length")): "spans",
    ("sentence_scores", ("sentence",)): "sentences",
}
_DETAILS = frozenset(
    {
        "assembled",
        "candidate_encoded",
        "candidate_words",
        "char_vectors",
        "context_encoded",
        "context_term",
        "context_words",
        "end_scores",
        "filter_places",
        "fused",
        "highway1.gate",
        "highway2.gate",
        "hop2.q2c_in_window",
        "modelled",
        "pooled",
        "product_term",
        "q2c_in_window",
        "question_encoded",
        "question_term",
        "start_scores",
        "summary",
        "word_vectors",
    }
)


def implied_role(name: str, axes: tuple[str, ...]) -> Role | None:
    """The role of a stored field that has none. A prefix such as "hop2." makes no difference."""
    if name in _DETAILS:
        return "detail"
    return _SHIPPED.get((name.rpartition(".")[2], axes))


class _StoredAxis(msgspec.Struct):
    name: str
    tokens: Annotated[list[tuple[str, _Index, _Index, str]], msgspec.Meta(min_length=1)]


class _StoredField(msgspec.Struct):
    kind: Kind
    title: str
    reading: str
    sums_over: _Index | None
    axes: Annotated[list[_Index], msgspec.Meta(max_length=8)]  # positions among the trace's axes
    values: bytes  # little-endian float32, row by row; base64 in the file
    role: Role | msgspec.UnsetType | None = msgspec.UNSET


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
    messages: list[dict[str, Any]] = []  # the code and values behind notices, titles and readings


def _stored_field(field: Field, all_axes: list[Axis]) -> _StoredField:
    point = field.point
    return _StoredField(
        kind=point.kind,
        title=point.title,
        reading=point.reading,
        sums_over=point.sums_over,
        axes=[all_axes.index(axis) for axis in field.axes],
        values=field.values.astype("<f4").tobytes(),
        role=point.role,
    )


def trace_bytes(trace: Trace[Any]) -> bytes:
    axes = list(dict.fromkeys(axis for field in trace.fields for axis in field.axes))
    labels = [text for field in trace.fields for text in (field.point.title, field.point.reading)]
    sentences = dict.fromkeys([*trace.prediction.notices, *labels])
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
        messages=[message_data(text) for text in sentences if isinstance(text, Message)],
    )
    return stored_bytes("trace", msgspec.to_builtins(stored, enc_hook=_plain), indent=None)


def _plain(value: Any) -> Any:
    """A notice as its text, and a NumPy number as Python's."""
    return str(value) if isinstance(value, str) else value.item()


def save_trace(trace: Trace[Any], path: str | os.PathLike[str]) -> None:
    """Write a trace as JSON. `load_trace` and the app open it without the model."""
    if not isinstance(trace, Trace):
        raise InputError(
            "Give a trace, as from model.trace(...) or load_trace, not a {kind}.",
            kind=type(trace).__name__,
        )
    if not isinstance(path, str | os.PathLike):
        raise InputError("Expected the path of a file, not {kind}.", kind=type(path).__name__)
    write_bytes(Path(path), trace_bytes(trace))


def _field(
    name: str, stored: _StoredField, all_axes: list[Axis], messages: dict[str, str]
) -> Field:
    if any(position >= len(all_axes) for position in stored.axes):
        raise Inconsistent(f"{name} has an axis that the file lacks")
    axes = tuple(all_axes[position] for position in stored.axes)
    shape = [len(axis) for axis in axes]
    if len(stored.values) != 4 * np.prod(shape, dtype=object):
        raise Inconsistent(f"the values of {name} do not fit its axes")
    names = tuple(axis.name for axis in axes)
    role = implied_role(name, names) if stored.role is msgspec.UNSET else stored.role
    title, reading = (messages.get(text, text) for text in (stored.title, stored.reading))
    point = Point(name, names, stored.kind, title, reading, stored.sums_over, role)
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
    try:
        messages = {data["text"]: message_from_data(data) for data in stored.messages}
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Inconsistent("a notice does not fit its sentence") from error
    result = _result(stored.prediction)
    notices = tuple(messages.get(text, text) for text in result.notices)
    return Trace(
        model=stored.model,
        weights=stored.weights,
        texts=tuple(stored.texts.items()),
        prediction=replace(result, notices=notices),
        fields=tuple(_field(name, field, axes, messages) for name, field in stored.fields.items()),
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
