"""Which field of a trace is its attention, and readings of a transformer's self-attention.

`word_links` and `word_attention` answer that question for every view, for Compare and for the test
of attention.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.pairs import pair_weights
from mrc_core.trace.results import Span
from mrc_core.trace.roles import HEAD_ATTENTION, INTERACTION, SELF_ATTENTION, WORD_PAIRS

SELECTOR = "selector."  # before the names of what a selector recorded in front of the reader


@dataclass(frozen=True)
class Heads:
    """Which attention to look at. Positions count from 0, and None is the mean of all."""

    layer: int | None = None
    head: int | None = None
    rollout: bool = False

    def __str__(self) -> str:
        layer = "all layers" if self.layer is None else f"layer {self.layer + 1}"
        if self.rollout:
            return f"rollout through {layer}"
        if self.layer is None:
            layer = "mean of all layers"
        head = "mean of all heads" if self.head is None else f"head {self.head + 1}"
        return f"{layer}, {head}"

    def of(self, attention: Field) -> Field:
        """(layer, head, token, token) to (token, token)."""
        if not self.rollout:
            return attention.at(self.layer).at(self.head)
        # Abnar and Zuidema 2020: a layer is half its mean attention and half the residual path.
        layers = attention.values if self.layer is None else attention.values[: self.layer + 1]
        identity = np.eye(len(attention.axes[2]), dtype=np.float32)
        total = identity
        for layer in layers:
            total = (layer.mean(0) + identity) / 2 @ total
        one_head = attention.at(0).at(0)
        return Field(one_head.point, total, one_head.axes)


def block(matrix: Field, source: str) -> Field:
    """The attention from one text ("context" or "question") to the other, as (context, question).

    Its reading states where the rest went, since a block alone does not sum to one.
    """
    axis = matrix.axes[0]
    places = {part: axis.positions(part) for part in ("context", "question", "special")}
    rows = matrix.values[places[source]]
    share = {part: float(rows[:, columns].sum(1).mean()) for part, columns in places.items()}
    if source == "context":
        target, source_name, target_name = "question", "passage", "question"
        values = rows[:, places[target]]
    else:
        target, source_name, target_name = "context", "question", "passage"
        values = rows[:, places[target]].T
    point = Point(
        f"{source_name}_to_{target_name}",
        WORD_PAIRS,
        "distribution",
        f"{source_name.capitalize()}-to-{target_name} self-attention",
        f"How much each {source_name} word attends to each {target_name} word. That is "
        f"{share[target]:.0%} of its attention on average; {share[source]:.0%} stays in the "
        f"{source_name} and {share['special']:.0%} goes to special tokens, so nothing here sums "
        "to one.",
    )
    axes = [Axis(part, tuple(axis.tokens[i] for i in places[part])) for part in WORD_PAIRS]
    return point.field(values, axes)


def rescaled(part: Field) -> Field:
    """A passage-to-question block whose rows sum to one, like C2Q's, so that both share a scale."""
    values = part.values / np.maximum(part.values.sum(1, keepdims=True), 1e-12)
    return Field(replace(part.point, sums_over=1), values, part.axes)


def attention_to_answer(attention: Field, answer: Span, name: str = "the answer") -> Field:
    """For each head, the mean share of a question word's attention that goes to a span."""
    axis = attention.axes[2]
    inside = [
        i for i in axis.positions("context") if answer.start <= axis.tokens[i].start < answer.end
    ]
    from_question = attention.values[:, :, axis.positions("question")]
    point = Point(
        "attention_to_answer",
        ("layer", "head"),
        "distribution",
        f"Attention to {name}",
        f"For each head, the share of a question word's attention that goes to {name}, on average.",
    )
    return point.field(from_question[..., inside].sum(-1).mean(-1), attention.axes)


def ranked_heads(overview: Field) -> list[tuple[Heads, float]]:
    """The heads of `attention_to_answer`, highest share first."""
    cells = sorted(np.ndenumerate(overview.values), key=lambda cell: -cell[1])
    return [(Heads(layer, head), float(share)) for (layer, head), share in cells]


def self_attention(trace: Trace[Any]) -> Field | None:
    """A transformer reader's (layer, head, token, token) attention over question and passage."""
    for field in trace.with_role("attention", *SELF_ATTENTION):
        if all(field.axes[2].positions(part) for part in WORD_PAIRS):
            return field
    return None


def _candidates(trace: Trace[Any]) -> list[Field]:
    """The reader's fields that can stand for its attention to the passage, the fittest first.

    Among equals a later field comes first, since the answer is read from the last hop.
    """
    fields = [
        field
        for field in reversed(trace.fields)
        if "context" in field.point.axes and not field.name.startswith(SELECTOR)
    ]
    undeclared = [field for field in fields if field.role is None]
    return [
        *(field for field in fields if field.role == "attention" and field.values.ndim == 1),
        *(field for field in fields if field.role == "attention" and field.values.ndim > 1),
        *(field for field in undeclared if field.point.kind == "distribution"),
        *(field for field in fields if field.role == "similarity"),
        *(field for field in undeclared if field.point.kind in ("scores", "gate")),
    ]


def word_links(trace: Trace[Any], heads: Heads | None = None) -> Field | None:
    """A reader's (context, question) weights; None if it records nothing between the two texts.

    Further axes are averaged, and of a transformer's heads those in `heads`.
    """
    if attention := self_attention(trace):
        return block((heads or Heads()).of(attention), "context")
    for field in _candidates(trace):
        if "question" in field.point.axes:
            return field.arranged(*WORD_PAIRS)
    return None


def by_passage_word(field: Field) -> Field:
    """One weight for each passage word from any field along the passage. Its reading says how."""
    title = field.point.title
    axes = field.point.axes
    if "question" in axes:
        pairs = field.arranged(*WORD_PAIRS)
        words, values = pairs.axes[0], pairs.values.max(1)
        meaning = f"each passage word's largest value in “{title}”"
    elif axes.count("context") > 1:
        square = field.arranged("context", "context")
        attending = 1 if square.point.sums_over == 0 else 0
        words, values = square.axes[1 - attending], square.values.mean(attending)
        meaning = f"the mean that each passage word receives in “{title}”"
    else:
        weights = field.arranged("context")
        words, values = weights.axes[0], weights.values
        meaning = f"each passage word's {'mean' if len(axes) > 1 else 'value'} in “{title}”"
    return _weights(words, values, meaning, field.point.kind == "scores")


def word_attention(trace: Trace[Any]) -> Field | None:
    """One weight for each word of the passage, pair or candidate; None if there is no attention.

    The field's reading says what the weight is.
    """
    if weights := pair_weights(trace):
        return weights
    if interactions := trace.with_role("similarity", *INTERACTION):
        field = interactions[-1]
        meaning = "each candidate word's strongest interaction"
        return _weights(field.axes[2], field.values.max((0, 1)), meaning, signed=True)
    if layers := trace.with_role("attention", *HEAD_ATTENTION):
        *keyword_layers, last = layers
        values = last.values[:, 0].mean(0)
        meaning = "how much [CLS] attends to each word in the last layer"
        for layer in keyword_layers:
            values = values + layer.values.mean((0, 1))
            meaning += ", plus the mean that it gets in the keyword layer"
        return _weights(last.axes[1], values, meaning)
    if attention := self_attention(trace):
        field = block(Heads().of(attention), "question")
        meaning = "how much the question's words attend to each passage word, over all heads"
        return _weights(field.axes[0], field.values.mean(1), meaning)
    candidates = _candidates(trace)
    return by_passage_word(candidates[0]) if candidates else None


def _weights(words: Axis, values: Any, meaning: str, signed: bool = False) -> Field:
    title = meaning[0].upper() + meaning[1:]
    point = Point("weight", (words.name,), "scores" if signed else "distribution", title, meaning)
    return Field(point, values, (words,))
