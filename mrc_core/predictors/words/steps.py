"""The steps before and after attention, as fields that get no view of their own.

Every trace holds the main ones, with a sample of each vector's units. A detailed trace holds all
of them whole.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from mrc_core.language import translatable
from mrc_core.models.parts.batch import Batch
from mrc_core.predictors.decode import Window
from mrc_core.predictors.query import Query
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Kind, Point

SAMPLED_UNITS = 16


def step(name: str, title: str, *axes: str, kind: Kind = "scores") -> Point:
    return Point(name, axes, kind, title, "", role="detail")


_VECTORS = ("context", "unit")
# Computed once for each distinct word of a batch.
_BY_WORD = (
    step("word_vectors", translatable("Word vectors"), *_VECTORS),
    step("char_vectors", translatable("Character filters"), *_VECTORS),
    step("filter_places", translatable("Where in the word each filter fired"), *_VECTORS),
    step("highway1.gate", translatable("Highway gate 1"), *_VECTORS, kind="gate"),
    step("highway2.gate", translatable("Highway gate 2"), *_VECTORS, kind="gate"),
)
_OF_A_HOP = (
    step("context_term", translatable("Similarity: the passage word's term"), "context"),
    step("question_term", translatable("Similarity: the question word's term"), "question"),
    step("fused", translatable("Passage and question fused (G)"), *_VECTORS),
)
MAIN_STEPS = (
    step("context_words", translatable("Words before the BiLSTM (X)"), *_VECTORS),
    step("context_encoded", translatable("Words in context (H)"), *_VECTORS),
    step("question_encoded", translatable("Question words in context (U)"), "question", "unit"),
    *_OF_A_HOP,
    step("summary", translatable("Summary of the first hop (s)"), "row", "unit"),
    *(replace(point, name=f"hop2.{point.name}") for point in _OF_A_HOP),
    step("modelled", translatable("After modelling (M)"), *_VECTORS),
    step("start_scores", translatable("Start scores, before the softmax"), "context"),
    step("end_scores", translatable("End scores, before the softmax"), "context"),
)
ALL_STEPS = (
    *_BY_WORD,
    *MAIN_STEPS,
    step("product_term", translatable("Similarity: the product term"), "context", "question"),
)


def step_field(point: Point, values: Tensor, axes: Sequence[Axis], whole: bool) -> Field:
    """Unless `whole`, evenly spaced units stand for a vector. They keep their own numbers."""
    values = values.float().cpu()
    if point.axes[-1] == "unit" and not whole and values.shape[-1] > SAMPLED_UNITS:
        units = np.linspace(0, values.shape[-1] - 1, SAMPLED_UNITS).round().astype(int).tolist()
        labels = tuple(Token(str(unit + 1), 0, 0, "number") for unit in units)
        return point.field(values[..., units].numpy(), [*axes, Axis("unit", labels)])
    return point.field(values.numpy(), axes)


def window_steps(
    recorded: Mapping[Point, Tensor], batch: Batch, row: int, query: Query, window: Window
) -> list[Field]:
    """One row of a batch's steps, on the words that its window owns."""
    context = Axis("context", query.context_tokens[window.own_start : window.own_end])
    axes = (context, query.axes[1], Axis("row", (Token("s", 0, 0, "label"),)))
    cuts = {"context": window.owned, "question": slice(len(query.question_tokens))}
    sizes = {"context": batch.passages.shape[1], "question": batch.questions.shape[1], "row": 1}
    passage = int(batch.passage_of[row])
    fields = []
    for point, tensor in recorded.items():
        if point in _BY_WORD:
            values = tensor[batch.passages[passage]]
        else:  # equal windows are encoded once
            values = tensor[row if len(tensor) == len(batch.passage_of) else passage]
        # Another network may pass something else through the probe under this name.
        if values.ndim == len(point.axes) and len(values) == sizes[point.axes[0]]:
            values = values[tuple(cuts.get(axis, slice(None)) for axis in point.axes)]
            fields.append(step_field(point, values, axes, query.detail))
    return fields


def joined_steps(by_window: Sequence[list[Field]], query: Query, answering: int) -> list[Field]:
    """Steps along the passage are joined. Any other is that of the window that answered."""
    fields = []
    for parts in zip(*by_window, strict=True):
        field = parts[answering]
        if field.point.axes[0] == "context":
            values = np.concatenate([part.values for part in parts])
            field = Field(field.point, values, (query.axes[0], *field.axes[1:]))
        fields.append(field)
    return fields
