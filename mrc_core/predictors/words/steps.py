"""The fields of a detailed trace: the steps before and after attention."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from mrc_core.language import translatable
from mrc_core.models.parts.batch import Batch
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Point

# Computed once for each distinct word, and shown for the passage's words.
_BY_WORD = {
    "word_vectors": translatable("Word vectors"),
    "char_vectors": translatable("Character filters"),
    "filter_places": translatable("Where in the word each filter fired"),
    "highway1.gate": translatable("Highway gate 1"),
    "highway2.gate": translatable("Highway gate 2"),
}
_VECTORS = {
    "context_words": translatable("Words before the BiLSTM (X)"),
    "context_encoded": translatable("Words in context (H)"),
    "question_encoded": translatable("Question words in context (U)"),
    "fused": translatable("Passage and question fused (G)"),
    "modelled": translatable("After modelling (M)"),
    "summary": translatable("Summary of the first hop (s)"),
}
_SCORES = (
    Point(
        "context_term",
        ("context",),
        "scores",
        translatable("Similarity: the passage word's term"),
        "",
    ),
    Point(
        "question_term",
        ("question",),
        "scores",
        translatable("Similarity: the question word's term"),
        "",
    ),
    Point(
        "product_term",
        ("context", "question"),
        "scores",
        translatable("Similarity: the product term"),
        "",
    ),
    Point(
        "start_scores", ("context",), "scores", translatable("Start scores, before the softmax"), ""
    ),
    Point("end_scores", ("context",), "scores", translatable("End scores, before the softmax"), ""),
)
STEP_NAMES = (*_BY_WORD, *_VECTORS, *(point.name for point in _SCORES))


def vector_field(name: str, title: str, values: NDArray[Any], words: Axis) -> Field:
    """One vector for each word."""
    point = Point(name, (words.name, "unit"), "gate" if "gate" in name else "scores", title, "")
    return point.field(values, [words, Axis.numbered("unit", values.shape[1])])


def step_fields(
    recorded: Mapping[str, Tensor], batch: Batch, axes: Sequence[Axis]
) -> tuple[Field, ...]:
    """From the tensors of one unpadded example. `axes` are the passage's and the question's."""
    context, question = axes
    rows = {}
    for name, value in recorded.items():
        row = value[batch.passages[0]] if name in _BY_WORD else value[0]
        rows[name] = row.to("cpu", torch.float32).numpy()
    others = {"question_encoded": question, "summary": Axis("row", (Token("s", 0, 0, "label"),))}
    vectors = (
        vector_field(name, title, rows[name], others.get(name, context))
        for name, title in (_BY_WORD | _VECTORS).items()
        if name in rows
    )
    scores = (point.field(rows[point.name], axes) for point in _SCORES if point.name in rows)
    return (*vectors, *scores)
