"""How a step finds something in a trace and puts it into words."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.figures.draw.captions import percent, with_commas
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.language import current_language, translatable, translate
from mrc_core.text import Token, is_word, language_of
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.results import Prediction

UNITS_SHOWN = 8
BOTH_TEXTS = ("passage tokens", "question tokens")
_COUNTS = {
    "tokens": translatable("{number:,} tokens"),
    "passage tokens": translatable("{number:,} passage tokens"),
    "question tokens": translatable("{number:,} question tokens"),
    "candidate tokens": translatable("{number:,} candidate tokens"),
    "units": translatable("{number:,} units"),
    "filters": translatable("{number:,} filters"),
    "words": translatable("{number:,} words"),
    "heads": translatable("{number:,} heads"),
    "pairs": translatable("{number:,} pairs"),
    "sentences": translatable("{number:,} sentences"),
    "cells": translatable("{number:,} cells"),
    "slices": translatable("{number:,} slices"),
}


def is_chinese(*texts: str) -> bool:
    return language_of(" ".join(texts)) == "Chinese"


def quoted(token: Token | str) -> str:
    return f"“{token if isinstance(token, str) else token.text}”"


def scored(text: str, probability: float) -> str:
    return translate("“{text}” ({chance})", text=text, chance=percent(probability))


def best_span(trace: Trace[Prediction]) -> str:
    best = trace.prediction.answers[0]
    return scored(best.text, best.score)


def answered(trace: Trace[Prediction]) -> str:
    """The reader's answer and how sure it is, to follow the word "answers"."""
    prediction = trace.prediction
    if not prediction.abstains:
        return best_span(trace)
    return translate(
        "“probably not in the passage” ({chance}; its best guess is {guess})",
        chance=percent(prediction.no_answer_score or 0),
        guess=quoted(prediction.answers[0].text),
    )


def counted(number: int, things: str) -> str:
    """A number of things, which are named by a key of `_COUNTS`."""
    count = translate(_COUNTS[things], number=number)
    return count.removesuffix("s") if number == 1 else count


def shape(symbol: str, field: Field, *things: str) -> str:
    """A field's size along each axis, as in "H = 10 tokens × 128 units"."""
    sizes = (counted(*axis) for axis in zip(field.values.shape, things, strict=True))
    return f"{symbol} = {' × '.join(sizes)}"


def clauses(parts: Iterable[str]) -> str:
    """Translated parts, with semicolons between them."""
    return ("；" if current_language() == "zh" else "; ").join(parts)


def listing(items: Iterable[str], most: int = 6) -> str:
    """The first few distinct items, and how many more there are."""
    distinct = list(dict.fromkeys(items))
    named = with_commas(distinct[:most])
    if len(distinct) <= most:
        return named
    return translate("{named} and {number} more", named=named, number=len(distinct) - most)


def answer_position(trace: Trace[Prediction], axis: Axis) -> int:
    """Where on an axis of passage words the answer starts."""
    start = trace.prediction.answers[0].start
    return min(sum(token.start < start for token in axis.tokens), len(axis) - 1)


def content_positions(axis: Axis) -> list[int]:
    """The positions of the words that carry a topic. If there are none, the first position."""
    words = enumerate(token.text.lower() for token in axis.tokens)
    return [i for i, word in words if is_word(word) and word not in FUNCTION_WORDS] or [0]


def best_cell(matrix: Field) -> tuple[int, int]:
    """The largest cell between two words. Punctuation counts only in a text without words."""
    rows, columns = (np.array([is_word(t.text) for t in axis.tokens]) for axis in matrix.axes)
    values = matrix.values + 1e6 * np.add.outer(rows.astype(float), columns.astype(float))
    row, column = np.unravel_index(values.argmax(), values.shape)
    return int(row), int(column)


def strongest(field: Field, sign: int = 1) -> tuple[Token, float]:
    """The word with a vector field's highest value, or with `sign` -1 its lowest."""
    i = int(np.argmax(sign * field.values))
    return field.axes[0].tokens[i], float(field.values[i])


def cosine(first: NDArray[Any], second: NDArray[Any]) -> float:
    return float(first @ second / max(float(np.linalg.norm(first) * np.linalg.norm(second)), 1e-12))


def first_units(field: Field, count: int = UNITS_SHOWN) -> Field:
    return field.take(range(min(count, len(field.axes[1]))), 1)


def labelled(title: str, words: Axis, parts: Mapping[str, NDArray[Any]]) -> Field:
    """A (word, part) field from one vector of sizes for each named part."""
    axis = Axis("part", tuple(Token(name, 0, 0, "label") for name in parts))
    point = Point("derived", (words.name, "part"), "distribution", title, "")
    return point.field(np.stack(list(parts.values()), 1), [words, axis])
