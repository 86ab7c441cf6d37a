"""A trace as a JSON file, which opens without its model."""

import base64
import os
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np

from mrc_core.errors import InputError
from mrc_core.files import read_stored, write_stored
from mrc_core.results import Cell, Keyword, Match, Prediction, Relevance, Sentence, Span
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Point, Trace


def save_trace(trace: Trace[Any], path: str | os.PathLike[str]) -> None:
    """Each axis is written once; values are little-endian float32 in base64, row by row."""
    axes = list(dict.fromkeys(axis for field in trace.fields for axis in field.axes))
    content = {
        "model": trace.model,
        "weights": trace.weights,
        "texts": dict(trace.texts),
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
    write_stored(Path(path), "trace", content, indent=None)


def _result(stored: dict[str, Any]) -> Any:
    notices = tuple(stored["notices"])
    if "cells" in stored:
        return Relevance(stored["score"], tuple(Cell(**cell) for cell in stored["cells"]), notices)
    if "answers" in stored:
        answers = tuple(
            Span(**{**span, "score": float(span["score"])}) for span in stored["answers"]
        )
        sentences = tuple(Sentence(**sentence) for sentence in stored["sentences"])
        return Prediction(answers, stored["no_answer_score"], notices, sentences)
    found_a, found_b = (tuple(Keyword(**k) for k in stored[f"keywords_{side}"]) for side in "ab")
    return Match(stored["score"], stored["match"], found_a, found_b, notices)


def _field(name: str, stored: dict[str, Any], all_axes: list[Axis]) -> Field:
    axes = tuple(all_axes[i] for i in stored["axes"])
    described = (stored[key] for key in ("kind", "title", "reading", "sums_over"))
    values = np.frombuffer(base64.b64decode(stored["values"]), "<f4")
    point = Point(name, tuple(axis.name for axis in axes), *described)
    return Field(point, values.reshape([len(axis) for axis in axes]), axes)


def load_trace(path: str | os.PathLike[str]) -> Trace[Any]:
    stored = read_stored(Path(path), "trace")
    try:
        axes = [
            Axis(a["name"], tuple(Token(*token) for token in a["tokens"])) for a in stored["axes"]
        ]
        return Trace(
            model=stored["model"],
            weights=stored["weights"],
            texts=tuple(stored["texts"].items()),
            prediction=_result(stored["prediction"]),
            fields=tuple(_field(name, field, axes) for name, field in stored["fields"].items()),
            windows=tuple((start, end) for start, end in stored["windows"]),
            answer_window=stored["answer_window"],
        )
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is a damaged trace file ({error!r}).") from error
