"""Which field of a trace is its attention, and readings of a transformer's self-attention.

`word_links` and `word_attention` answer that question for every view, for Compare and for the test
of attention.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mrc_core.language import Message, translatable
from mrc_core.notices import as_message
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.edits import TEXT_NAMES
from mrc_core.trace.pairs import attention_over_both, between, pair_weights, parts_of
from mrc_core.trace.results import Prediction, Span
from mrc_core.trace.roles import HEAD_ATTENTION, INTERACTION, WORD_PAIRS

SELECTOR = "selector."  # before the names of what a selector recorded in front of the reader
_THE_ANSWER = Message("the answer")


@dataclass(frozen=True)
class Heads:
    """Which attention to look at. Positions count from 0, and None is the mean of all."""

    layer: int | None = None
    head: int | None = None
    rollout: bool = False

    def __str__(self) -> str:
        return str(self.description)

    @property
    def description(self) -> Message:
        """The choice in words: "layer 2, mean of all heads"."""
        if self.rollout and self.layer is not None:
            return Message("rollout through layer {number}", number=self.layer + 1)
        if self.rollout:
            return Message("rollout through all layers")
        layer, head = Message("mean of all layers"), Message("mean of all heads")
        if self.layer is not None:
            layer = Message("layer {number}", number=self.layer + 1)
        if self.head is not None:
            head = Message("head {number}", number=self.head + 1)
        return Message("{layer}, {head}", layer=layer, head=head)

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
    """`between` for a reader, always as (context, question). `source` is the text that attends."""
    if source == "context":
        target, title = "question", translatable("Passage-to-question self-attention")
    else:
        target, title = "context", translatable("Question-to-passage self-attention")
    name = f"{TEXT_NAMES[source]}_to_{TEXT_NAMES[target]}"
    return between(matrix, source, target).arranged(*WORD_PAIRS).described(name=name, title=title)


def rescaled(part: Field) -> Field:
    """A passage-to-question block whose rows sum to one, like C2Q's, so that both share a scale."""
    values = part.values / np.maximum(part.values.sum(1, keepdims=True), 1e-12)
    return Field(replace(part.point, sums_over=1), values, part.axes)


def attention_to_answer(attention: Field, answer: Span, name: str = _THE_ANSWER) -> Field:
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
        Message("Attention to {name}", name=as_message(name)),
        Message(
            "For each head, the share of a question word's attention that goes to {name}, on "
            "average.",
            name=as_message(name),
        ),
    )
    return point.field(from_question[..., inside].sum(-1).mean(-1), attention.axes)


def ranked_heads(overview: Field) -> list[tuple[Heads, float]]:
    """The heads of `attention_to_answer`, highest share first."""
    cells = sorted(np.ndenumerate(overview.values), key=lambda cell: -cell[1])
    return [(Heads(layer, head), float(share)) for (layer, head), share in cells]


def self_attention(trace: Trace[Any]) -> Field | None:
    """`attention_over_both` for a reader."""
    return attention_over_both(trace) if isinstance(trace.prediction, Prediction) else None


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
    name = as_message(field.point.title)
    axes = field.point.axes
    if "question" in axes:
        pairs = field.arranged(*WORD_PAIRS)
        words, values = pairs.axes[0], pairs.values.max(1)
        title = Message("Each passage word's largest value in “{name}”", name=name)
        meaning = Message("each passage word's largest value in “{name}”", name=name)
    elif axes.count("context") > 1:
        square = field.arranged("context", "context")
        attending = 1 if square.point.sums_over == 0 else 0
        words, values = square.axes[1 - attending], square.values.mean(attending)
        title = Message("The mean that each passage word receives in “{name}”", name=name)
        meaning = Message("the mean that each passage word receives in “{name}”", name=name)
    else:
        weights = field.arranged("context")
        words, values = weights.axes[0], weights.values
        if len(axes) > 1:
            title = Message("Each passage word's mean in “{name}”", name=name)
            meaning = Message("each passage word's mean in “{name}”", name=name)
        else:
            title = Message("Each passage word's value in “{name}”", name=name)
            meaning = Message("each passage word's value in “{name}”", name=name)
    return _weights(words, values, title, meaning, field.point.kind == "scores")


def word_attention(trace: Trace[Any]) -> Field | None:
    """One weight for each word of the passage, pair or candidate; None if there is no attention.

    The field's reading says what the weight is.
    """
    if weights := pair_weights(trace):
        return weights
    if interactions := trace.with_role("similarity", *INTERACTION):
        field = interactions[-1]
        title = Message("Each candidate word's strongest interaction")
        meaning = Message("each candidate word's strongest interaction")
        return _weights(field.axes[2], field.values.max((0, 1)), title, meaning, signed=True)
    if layers := trace.with_role("attention", *HEAD_ATTENTION):
        *keyword_layers, last = layers
        values = last.values[:, 0].mean(0)
        title = Message("How much [CLS] attends to each word in the last layer")
        meaning = Message("how much [CLS] attends to each word in the last layer")
        for layer in keyword_layers:
            values = values + layer.values.mean((0, 1))
            plus = translatable("{weight}, plus the mean that it gets in the keyword layer")
            title, meaning = Message(plus, weight=title), Message(plus, weight=meaning)
        return _weights(last.axes[1], values, title, meaning)
    if attention := self_attention(trace):
        field = block(Heads().of(attention), "question")
        title = Message("How much the question's words attend to each passage word, over all heads")
        meaning = Message(
            "how much the question's words attend to each passage word, over all heads"
        )
        return _weights(field.axes[0], field.values.mean(1), title, meaning)
    if not isinstance(trace.prediction, Prediction):
        return _along_second_text(trace)
    candidates = _candidates(trace)
    return by_passage_word(candidates[0]) if candidates else None


def _along_second_text(trace: Trace[Any]) -> Field | None:
    """For any other matcher or ranker: its last field that has an axis of the second text."""
    _, second = parts_of(trace)
    for field in reversed(trace.fields):
        if second in field.point.axes and field.role in ("attention", "similarity", None):
            weights = field.arranged(second)
            name = as_message(field.point.title)
            meaning = Message("each word's mean in “{name}”", name=name)
            signed = field.point.kind == "scores"
            return _weights(weights.axes[0], weights.values, name, meaning, signed)
    return None


def _weights(words: Axis, values: Any, title: str, meaning: str, signed: bool = False) -> Field:
    point = Point("weight", (words.name,), "scores" if signed else "distribution", title, meaning)
    return Field(point, values, (words,))
