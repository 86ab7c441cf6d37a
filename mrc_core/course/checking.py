"""Holding a student's own BiDAF steps against a real forward pass, for the course's notebook.

Each check gives the student's function the arrays that the model had at that point, so a mistake
in one step does not fail the next. It returns a line of praise, or raises `AssertionError`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.predictors.catalog import default_model, load
from mrc_core.tasks import Task
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

Array = NDArray[Any]
TOLERANCE = 1e-4


def _compare(result: Any, field: Field) -> str:
    if result is None:
        raise AssertionError("Your function returns nothing yet.")
    values = np.asarray(result, dtype=np.float64)
    if values.shape != field.values.shape:
        raise AssertionError(
            f"Your result has the shape {values.shape}, and the model's has {field.values.shape}."
        )
    errors = np.nan_to_num(np.abs(values - field.values), nan=np.inf)
    if errors.max() > TOLERANCE:
        worst = np.unravel_index(errors.argmax(), errors.shape)
        words = (axis.tokens[int(i)].text for axis, i in zip(field.axes, worst, strict=True))
        raise AssertionError(
            f"At “{' × '.join(words)}” you have {values[worst]:.4f}, and the model has "
            f"{field.values[worst]:.4f}."
        )
    return "Right: every number agrees with the model's."


class Checker:
    """One pass of the shipped BiDAF for the texts' language.

    Attributes:
        H: The passage's words in context, (passage tokens, 2d).
        U: The question's, (question tokens, 2d).
        weights: w1, w2 and w3 of the similarity, each (2d,).
    """

    def __init__(self, question: str, passage: str) -> None:
        reader = load(default_model(Task.READING, question, passage))
        self.trace: Trace[Prediction] = reader.trace(question, passage, detail=True)
        if len(self.trace["start"].values) < 2:
            raise InputError("Give a passage of at least two tokens.")
        self.H = self.trace["context_encoded"].values
        self.U = self.trace["question_encoded"].values
        flow = reader.network.attention
        thirds = (flow.context_weight, flow.question_weight, flow.product_weight)
        self.weights: tuple[Array, ...] = tuple(third.numpy().copy() for third in thirds)
        self.span_limit: int = reader.span_limit

    def _copy(self, name: str) -> Array:
        return self.trace[name].values.astype(np.float64)

    def similarity(self, function: Callable[..., Any]) -> str:
        """Checks `function(H, U, w1, w2, w3)`."""
        given = (array.astype(np.float64) for array in (self.H, self.U, *self.weights))
        return _compare(function(*given), self.trace["similarity"])

    def c2q(self, function: Callable[[Array], Any]) -> str:
        """Checks `function(S)`."""
        return _compare(function(self._copy("similarity")), self.trace["c2q"])

    def q2c(self, function: Callable[[Array], Any]) -> str:
        """Checks `function(S)`."""
        return _compare(function(self._copy("similarity")), self.trace["q2c"])

    def best_span(self, function: Callable[[Array, Array, int], Any]) -> str:
        """Checks `function(start, end, limit)`, which gives the first and the last position.

        On most texts the best start and the best end make the best span. So two made-up cases
        follow in which they do not.
        """
        spans = self.trace["spans"].values
        first, more = map(int, np.unravel_index(np.nanargmax(spans), spans.shape))
        real = (self._copy("start"), self._copy("end"), self.span_limit, (first, first + more))
        backwards = (np.array([0.1, 0.3, 0.6]), np.array([0.5, 0.4, 0.1]), 3, (1, 1))
        too_long = (np.array([0.6, 0.3, 0.1]), np.array([0.1, 0.2, 0.7]), 2, (1, 2))
        for start, end, limit, expected in (real, backwards, too_long):
            shown = {"start": start.round(3), "end": end.round(3), "limit": limit}
            found = function(start, end, limit)
            if found is None:
                raise AssertionError("Your function returns nothing yet.")
            if not np.array_equal(found, expected):
                raise AssertionError(
                    (
                        "For start = {start}, end = {end} and limit = {limit} you give {yours}, "
                        "but the best span is {best}."
                    ).format(yours=np.asarray(found).tolist(), best=list(expected), **shown)
                )
        answer = self.trace.prediction.answers[0].text
        return f"Right: you find “{answer}”, as the model does."
