"""Running a model with words removed or faded in: leave-one-out and integrated gradients."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrc_core.language import translatable
from mrc_core.predictors.answer_scores import Sensitivity
from mrc_core.trace import Axis, Field, Point
from mrc_core.work import report

STEPS = (32, 96, 288)  # of integrated gradients: more are taken until they add up
TOLERANCE = 0.01
_GRADIENTS = translatable("Each word's share as all are faded in.")
_LEFT_OUT = translatable("What is lost when this word alone is removed.")


class WordEffects(NamedTuple):
    output: float
    baseline: float  # the output with every word removed
    gradients: Field
    leave_one_out: Field
    steps: int


class WordRemover:
    """Runs rows of factors in batches, and reports how many are done."""

    def __init__(self, sensitivity: Sensitivity, further_rows: int = 0) -> None:
        """`further_rows` is how many `without` will be given besides those of `effects`."""
        self.sensitivity = sensitivity
        self.done = 0
        self.total = 2 + len(sensitivity.words) + further_rows

    def field(self, name: str, title: str, reading: str, values: Any) -> Field:
        """One value for each word."""
        point = Point(name, ("word",), "scores", title, reading)
        return point.field(np.asarray(values), [Axis("word", self.sensitivity.words)])

    def effects(self) -> WordEffects:
        positions = range(len(self.sensitivity.words))
        output, baseline = self.without([[], positions])
        shares, steps = self._gradients(output - baseline)
        losses = output - np.array(self.without([[position] for position in positions]))
        gradients = self.field(
            "gradients", translatable("Integrated gradients"), _GRADIENTS, shares.numpy()
        )
        leave_one_out = self.field(
            "leave_one_out", translatable("Leave one out"), _LEFT_OUT, losses
        )
        return WordEffects(output, baseline, gradients, leave_one_out, steps)

    @torch.no_grad()
    def without(self, removed: Sequence[Sequence[int]]) -> list[float]:
        factors = torch.ones(len(removed), len(self.sensitivity.words))
        for row, positions in zip(factors, removed, strict=True):
            row[list(positions)] = 0
        outputs = [self._batch(rows) for rows in factors.split(self.sensitivity.batch)]
        return torch.cat(outputs).tolist()

    def _batch(self, factors: Tensor) -> Tensor:
        report(self.done, self.total)
        self.done += len(factors)
        return self.sensitivity.output(factors)

    def _gradients(self, change: float) -> tuple[Tensor, int]:
        """Scaling a word from 0 to 1 is the straight path from a zero vector to its own."""
        from captum.attr import IntegratedGradients

        ones = torch.ones(1, len(self.sensitivity.words))
        for steps in STEPS:
            self.total += steps
            with torch.enable_grad():
                [shares] = IntegratedGradients(self._batch).attribute(
                    ones, 0, n_steps=steps, internal_batch_size=self.sensitivity.batch
                )
            if abs(float(shares.sum()) - change) <= TOLERANCE * max(abs(change), 1):
                break
        return shares.detach(), steps
