"""Readings of a transformer's recorded self-attention: one head, means, rollout and blocks."""

from dataclasses import dataclass, replace

import numpy as np

from mrc_core.trace import Axis, Field, Point
from mrc_core.trace.results import Span


@dataclass(frozen=True)
class Heads:
    """Which attention to look at. Positions count from 0, and None is the mean of all."""

    layer: int | None = None
    head: int | None = None
    rollout: bool = False

    def __str__(self) -> str:
        if self.rollout:
            return "rollout through " + (
                "all layers" if self.layer is None else f"layer {self.layer + 1}"
            )
        layer = "mean of all layers" if self.layer is None else f"layer {self.layer + 1}"
        return f"{layer}, " + (
            "mean of all heads" if self.head is None else f"head {self.head + 1}"
        )

    def of(self, attention: Field) -> Field:
        """(layer, head, token, token) to (token, token)."""
        if not self.rollout:
            return attention.at(self.layer).at(self.head)
        # Abnar and Zuidema 2020: a layer is half its mean attention and half the residual path.
        identity = total = np.eye(len(attention.axes[2]), dtype=np.float32)
        for layer in attention.values[: None if self.layer is None else self.layer + 1]:
            total = (layer.mean(0) + identity) / 2 @ total
        one = attention.at(0).at(0)
        return Field(one.point, total, one.axes)


def block(matrix: Field, source: str) -> Field:
    """The attention that one text ("context" or "question") pays the other, as (context, question).

    Its reading states where the rest went, since a block alone does not sum to one.
    """
    axis = matrix.axes[0]
    places = {part: axis.positions(part) for part in ("context", "question", "special")}
    paid = matrix.values[places[source]]
    share = {part: float(paid[:, own].sum(1).mean()) for part, own in places.items()}
    own, other = ("passage", "question") if source == "context" else ("question", "passage")
    target = "question" if source == "context" else "context"
    point = Point(
        f"{own}_to_{other}",
        ("context", "question"),
        "distribution",
        f"{own.capitalize()}-to-{other} self-attention",
        f"What each {own} word pays to each {other} word. That is {share[target]:.0%} of its "
        f"attention on average; {share[source]:.0%} stays in the {own} and "
        f"{share['special']:.0%} goes to special tokens, so nothing here sums to one.",
    )
    values = paid[:, places[target]]
    axes = [Axis(part, tuple(axis.tokens[i] for i in places[part])) for part in point.axes]
    return point.field(values if source == "context" else values.T, axes)


def rescaled(part: Field) -> Field:
    """A passage-to-question block whose rows sum to one, like C2Q's, so that both share a scale."""
    values = part.values / np.maximum(part.values.sum(1, keepdims=True), 1e-12)
    return Field(replace(part.point, sums_over=1), values, part.axes)


def attention_to_answer(attention: Field, answer: Span) -> Field:
    """For each head, the mean share of a question word's attention that goes to the answer."""
    axis = attention.axes[2]
    inside = [
        i for i in axis.positions("context") if answer.start <= axis.tokens[i].start < answer.end
    ]
    paid = attention.values[:, :, axis.positions("question")][..., inside]
    point = Point(
        "attention_to_answer", ("layer", "head"), "distribution", "Attention to the answer",
        "The share of a question word's attention that each head pays to the answer, on average.",
    )  # fmt: skip
    return point.field(paid.sum(-1).mean(-1), attention.axes)


def ranked_heads(overview: Field) -> list[tuple[Heads, float]]:
    """The heads of `attention_to_answer`, highest share first."""
    cells = sorted(np.ndenumerate(overview.values), key=lambda cell: -cell[1])
    return [(Heads(layer, head), float(share)) for (layer, head), share in cells]
