"""Sums for pencil and paper. The numbers given and the solutions both come from a step's trace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mrc_core.language import translate
from mrc_core.lessons import arithmetic
from mrc_core.lessons.parts import Shown, answer_position
from mrc_core.trace import Axis, Trace

MOST_COLUMNS = 14  # that a printed table has room for
_RIVALS = 3


@dataclass(frozen=True)
class Calculation:
    task: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    solution: Sequence[str]


def _words(axis: Axis) -> list[str]:
    return [token.text for token in axis.tokens]


def _numbered(axis: Axis, position: int) -> str:
    return f"{position + 1} {axis.tokens[position].text}"


def _highest(values: Any, count: int) -> list[int]:
    return [int(position) for position in np.argsort(-values, kind="stable")[:count]]


def _softmax_of_a_word(trace: Trace[Any], shown: Shown) -> Calculation | None:
    similarity = trace["similarity"]
    passage, question = similarity.axes
    t = answer_position(trace, passage)
    j = int(similarity.values[t].argmax())
    task = translate(
        "Here are the similarities of the passage's “{word}” to each question word. Take their "
        "softmax: what share of its attention goes to “{asked}”?",
        word=passage.tokens[t].text,
        asked=question.tokens[j].text,
    )
    row = [passage.tokens[t].text, *(f"{value:z.2f}" for value in similarity.values[t])]
    return Calculation(task, ["", *_words(question)], [row], arithmetic.c2q(trace, t, j).lines)


def _row_maxima(trace: Trace[Any], shown: Shown) -> Calculation | None:
    similarity, maxima, q2c = trace["similarity"], trace["row_max"].values, trace["q2c"].values
    passage, question = similarity.axes
    if len(passage) < 2:
        return None
    best = _highest(maxima, _RIVALS)
    first, second = best[:2]
    task = translate(
        "Here are the similarities of some passage words. Ring the highest in each row. Which "
        "word gets the most Q2C weight, and how many times as much as the next?"
    )
    rows = [
        [_numbered(passage, t), *(f"{value:z.2f}" for value in similarity.values[t])]
        for t in sorted(best)
    ]
    solution = translate(
        "“{word}” gets exp({gap:.2f}) ≈ {ratio:.3g} times as much as “{other_word}”, since their "
        "highest similarities are {highest:z.2f} and {second_highest:z.2f}.",
        word=passage.tokens[first].text,
        gap=float(maxima[first] - maxima[second]),
        ratio=float(q2c[first] / q2c[second]),
        other_word=passage.tokens[second].text,
        highest=float(maxima[first]),
        second_highest=float(maxima[second]),
    )
    return Calculation(task, ["", *_words(question)], rows, [solution])


def _span_search(trace: Trace[Any], shown: Shown) -> Calculation | None:
    start, end, spans = trace["start"], trace["end"], trace["spans"].values
    first, more = map(int, np.unravel_index(np.nanargmax(spans), spans.shape))
    likely = {first, first + more, *_highest(start.values, _RIVALS), *_highest(end.values, _RIVALS)}
    task = translate(
        "Here are the likeliest starts and ends, by position. Find the span with the highest "
        "score. It cannot end before it starts, or be longer than {longest} tokens.",
        longest=spans.shape[1],
    )
    places = sorted(likely)
    rows = [
        [name, *(f"{field.values[t]:.3f}" for t in places)]
        for name, field in (
            (translate("Start probability"), start),
            (translate("End probability"), end),
        )
    ]
    working = arithmetic.span(trace, first, first + more)
    header = ["", *(_numbered(start.axes[0], t) for t in places)]
    return Calculation(task, header, rows, [working.title, *working.lines])


def _threshold(trace: Trace[Any], shown: Shown) -> Calculation | None:
    scores = [sentence.score for sentence in trace.prediction.sentences]
    if len(scores) < 2:
        return None
    second = _highest(np.array(scores), 2)[1]
    task = translate(
        "Here are the sentences' scores. From which th on is a second sentence kept, and which one?"
    )
    solution = translate(
        "Sentence {number}, from th = 1 − {score:.4f} = {threshold:.4f} on.",
        number=second + 1,
        score=scores[second],
        threshold=1 - scores[second],
    )
    header = [translate("Sentence"), *(str(number + 1) for number in range(len(scores)))]
    row = [translate("Score"), *(f"{score:.4f}" for score in scores)]
    return Calculation(task, header, [row], [solution])


def _pooling(trace: Trace[Any], shown: Shown) -> Calculation | None:
    if len(trace["interaction"].axes[0]) > 1:  # the tensor form has a matrix for each slice
        return None
    matrix = trace["interaction"].at(0)
    question, candidate = matrix.axes
    task = translate(
        "Here is the whole matrix. Ring the cells that pooling keeps with k = {count}, and list "
        "their values in order.",
        count=len(trace.prediction.cells),
    )
    rows = [
        [word, *(f"{value:z.2f}" for value in values)]
        for word, values in zip(_words(candidate), matrix.values.T, strict=True)
    ]
    return Calculation(task, ["", *_words(question)], rows, [shown.finding])


_BY_STEP: dict[tuple[str, str], Callable[[Trace[Any], Shown], Calculation | None]] = {
    ("BiDAF", "C2Q"): _softmax_of_a_word,
    ("BiDAF", "Q2C"): _row_maxima,
    ("BiDAF", "Span"): _span_search,
    ("Ruminating", "First hop"): _softmax_of_a_word,
    ("Ruminating", "Answer"): _span_search,
    ("Minimal Context", "Keep"): _threshold,
    ("MV-LSTM", "Pooling"): _pooling,
}


def calculation_for(lesson: str, step: str, shown: Shown) -> Calculation | None:
    """None if the step has none, or if its table would not fit on paper."""
    make = _BY_STEP.get((lesson, step))
    calculation = make(shown.trace, shown) if make and shown.trace else None
    return calculation if calculation and len(calculation.header) <= MOST_COLUMNS + 1 else None
