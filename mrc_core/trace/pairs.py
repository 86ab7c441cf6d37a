"""Readings of what a cross-encoder or an embedder recorded about its two texts."""

from typing import Any

import numpy as np

from mrc_core.language import Message, translatable
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.edits import TEXT_NAMES
from mrc_core.trace.results import Match, Prediction, task_of_result
from mrc_core.trace.roles import SELF_ATTENTION


def parts_of(trace: Trace[Any]) -> tuple[str, str]:
    """The names of a trace's two texts."""
    return task_of_result(trace.prediction).parts


def attention_over_both(trace: Trace[Any]) -> Field | None:
    """A transformer's (layer, head, token, token) attention over one sequence of both texts."""
    for field in trace.with_role("attention", *SELF_ATTENTION):
        if all(field.axes[2].positions(part) for part in parts_of(trace)):
            return field
    return None


def pair_attention(trace: Trace[Any]) -> Field | None:
    """`attention_over_both` for a cross-encoder."""
    return None if isinstance(trace.prediction, Prediction) else attention_over_both(trace)


def pair_terms(trace: Trace[Any]) -> Field | None:
    """An embedder's terms: the first text's words by the second's, with their special tokens."""
    if isinstance(trace.prediction, Prediction):
        return None
    first, second = parts_of(trace)
    for field in trace.with_role("terms", "first", "second"):
        if field.axes[0].positions(first) and field.axes[1].positions(second):
            return field
    return None


def word_totals(terms: Field, axis: int) -> Field:
    """Each word's terms with everything in the other text, added up."""
    words = terms.axes[axis]
    point = Point(
        f"{words.name}_totals",
        (words.name,),
        "scores",
        translatable("Each word's terms, added up"),
        "",
    )
    return Field(point, terms.values.sum(1 - axis), (words,))


def between(matrix: Field, source: str, target: str) -> Field:
    """From (token, token) attention, what the words of one text give to those of the other.

    Its reading states where the rest went, since such a block does not sum to one.
    """
    sequence = matrix.axes[0]
    places = {part: sequence.positions(part) for part in (source, target, "special")}
    rows = matrix.values[places[source]]
    share = {part: float(rows[:, columns].sum(1).mean()) for part, columns in places.items()}
    source_name, target_name = TEXT_NAMES[source], TEXT_NAMES[target]
    point = Point(
        f"{source}_to_{target}",
        (source, target),
        "distribution",
        Message(
            "Attention from the {source} to the {target}", source=source_name, target=target_name
        ),
        Message(
            "How much each word of the {source} attends to each word of the {target}. That is "
            "{crossing:.0%} of its attention on average; {staying:.0%} stays in the {source} and "
            "{special:.0%} goes to special tokens, so nothing here sums to one.",
            source=source_name,
            target=target_name,
            crossing=share[target],
            staying=share[source],
            special=share["special"],
        ),
    )
    axes = [Axis(part, tuple(sequence.tokens[i] for i in places[part])) for part in point.axes]
    return point.field(rows[:, places[target]], axes)


def pair_weights(trace: Trace[Any]) -> Field | None:
    """One weight for each word of a candidate, or of both texts of a match."""
    first, second = parts_of(trace)
    if terms := pair_terms(trace):
        title = Message("Each word's terms, added up")
        meaning = Message("each word's terms, added up")
        sides = [(terms.axes[axis], word_totals(terms, axis).values) for axis in (0, 1)]
    elif attention := pair_attention(trace):
        title = Message("How much the other text's words attend to each word, over all heads")
        meaning = Message("how much the other text's words attend to each word, over all heads")
        matrix = attention.arranged("token", "token")
        blocks = (between(matrix, second, first), between(matrix, first, second))
        sides = [(block.axes[1], block.values.mean(0)) for block in blocks]
    else:
        return None
    if not isinstance(trace.prediction, Match):
        sides = sides[1:]
    words = Axis("word", tuple(word for axis, _ in sides for word in axis.tokens))
    kind: Any = "scores" if terms else "distribution"
    point = Point("weight", ("word",), kind, title, meaning)
    return Field(point, np.concatenate([values for _, values in sides]), (words,))
