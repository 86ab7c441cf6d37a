"""Whether the parts of a trace from a file fit one another, as those of a real pass do."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from mrc_core.text.passages import passage_extents
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.generation import GENERATOR_POINTS, Generated
from mrc_core.trace.results import Match, Prediction, Relevance, Span, task_of_result
from mrc_core.trace.roles import INTERACTION

_NOT_WORDS = ("special", "number", "label")  # the parts of tokens that are in no text


class Inconsistent(ValueError):
    """Says which part of a trace does not fit."""


def check_trace(trace: Trace[Any]) -> None:
    """Raise `Inconsistent` unless everything that the views rely on holds."""
    texts = dict(trace.texts)
    parts = task_of_result(trace.prediction).parts
    _require(set(texts) - {"answer"} == set(parts), f"its texts are not {' and '.join(parts)}")
    _require(trace.answer_window < max(len(trace.windows), 1), "no window has that number")
    axes = {axis for field in trace.fields for axis in field.axes}
    for axis in axes:
        _check_axis(axis, texts)
    sequences = [axis for axis in axes if axis.name == "token"]
    _require(len(sequences) <= 1, "its fields disagree on the sequence of tokens")
    for field in trace.fields:
        _check_field(field)
    if isinstance(trace.prediction, Generated):
        _check_generated(trace, trace.prediction, texts)
    if isinstance(trace.prediction, Prediction):
        _check_reading(trace, texts["context"])
    elif isinstance(trace.prediction, Match):
        _check_matching(trace.prediction, texts)
    else:
        _check_ranking(trace)


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise Inconsistent(problem)


def _check_place(words: str, start: int, end: int, text: str) -> None:
    in_place = 0 <= start <= end <= len(text) and text[start:end] == words
    _require(in_place, f"{words[:40]!r} is not where it is said to be")


def _check_axis(axis: Axis, texts: Mapping[str, str]) -> None:
    for token in axis.tokens:
        if token.part not in _NOT_WORDS:
            _require(token.part in texts, f"there is no text {token.part[:40]!r}")
            _check_place(token.text, token.start, token.end, texts[token.part])
    if axis.name in texts:
        of_that_text = all(token.part == axis.name for token in axis.tokens)
        in_order = all(first.end <= second.start for first, second in pairwise(axis.tokens))
        _require(of_that_text and in_order, f"the {axis.name} axis does not follow its text")


def _check_field(field: Field) -> None:
    _require(bool(np.isfinite(field.values).all()), f"{field.name} is not finite")
    sums_over = field.point.sums_over
    _require(sums_over is None or sums_over < len(field.axes), f"{field.name} lacks an axis")


def _spans(prediction: Prediction) -> list[Span]:
    return [span for span in (*prediction.answers, prediction.evidence) if span]


def _check_reading(trace: Trace[Prediction], passage: str) -> None:
    _check_passages(trace.prediction, passage)
    prediction = trace.prediction.joined()
    for span in _spans(prediction):
        if (span.start, span.end) != (0, 0):
            _check_place(span.text, span.start, span.end, passage)
    for source in prediction.sources:
        _require(0 <= source.start < source.end <= len(passage), "a source is out of place")
    for sentence in prediction.sentences:
        _require(0 <= sentence.start < sentence.end <= len(passage), "a sentence is out of place")
    for scores in trace.with_role("sentences", "sentence"):
        extents = [(token.start, token.end) for token in scores.axes[0].tokens]
        expected = [(sentence.start, sentence.end) for sentence in prediction.sentences]
        _require(extents == expected, f"{scores.name} is not about its sentences")
    pointers = [
        *trace.with_role("start", "context"),
        *trace.with_role("end", "context"),
        *trace.with_role("spans", "context", "length"),
    ]
    _require(len({field.axes[0] for field in pointers}) <= 1, "start and end are on other words")


def _check_passages(prediction: Prediction, text: str) -> None:
    extents = [(passage.start, passage.end) for passage in prediction.passages]
    _require(not extents or extents == passage_extents(text), "its passages are out of place")
    indices = [span.passage for span in _spans(prediction)]
    indices += [sentence.passage for sentence in prediction.sentences]
    indices += [source.passage for source in prediction.sources]
    count = max(len(extents), 1)
    _require(all(0 <= index < count for index in indices), "no passage has that number")


def _check_generated(trace: Trace[Any], prediction: Generated, texts: Mapping[str, str]) -> None:
    answers = [span.text for span in prediction.answers]
    _require(answers == [texts.get("answer")], "its answer is not the text that was written")
    for word in prediction.words:
        _check_place(word.text, word.start, word.end, texts["answer"])
    points = [point for point in GENERATOR_POINTS if point.name in trace]
    _require(len(points) in (0, len(GENERATOR_POINTS)), "a part of its attention is missing")
    for point in points:
        _require(trace[point.name].point.axes == point.axes, f"{point.name} has other axes")
    axes = {axis for point in points for axis in trace[point.name].axes}
    _require(len(axes) == len({axis.name for axis in axes}), "its attention is on differing axes")


def _check_matching(verdict: Match, texts: Mapping[str, str]) -> None:
    for part, keywords in (("a", verdict.keywords_a), ("b", verdict.keywords_b)):
        for keyword in keywords:
            in_place = 0 <= keyword.start <= keyword.end <= len(texts[part])
            _require(in_place, "a keyword is out of place")


def _check_ranking(trace: Trace[Relevance]) -> None:
    interactions = trace.with_role("similarity", *INTERACTION)
    for cell in trace.prediction.cells:
        _require(bool(interactions), "it has pooled cells but no interaction")
        place = (cell.slice, cell.question, cell.candidate)
        shape = interactions[-1].values.shape
        inside = all(0 <= position < size for position, size in zip(place, shape, strict=True))
        _require(inside, "a pooled cell is outside the interaction")
