"""Running a model with words removed or faded in: leave-one-out and integrated gradients."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from mrc_core.language import translatable
from mrc_core.notices import Notice
from mrc_core.predictors.answer_scores import Sensitivity
from mrc_core.predictors.cost import affordable_runs
from mrc_core.text import Token, tokenize
from mrc_core.text.sentences import sentence_extents
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.work import report

STEPS = (32, 96, 288)  # of integrated gradients: more are taken until they add up
SENTENCE_STEPS = (8, 24)
TOLERANCE = 0.01
BY_SENTENCE = Notice(
    "by-sentence",
    "Word by word this would take several minutes with this model, so whole sentences are removed.",
)
_RUNS_PER_STEP = 2  # forwards and backwards
_READINGS = {
    "word": (
        translatable("Each word's share as all are faded in."),
        translatable("What is lost when this word alone is removed."),
    ),
    "sentence": (
        translatable("Each sentence's share as all are faded in."),
        translatable("What is lost when this sentence alone is removed."),
    ),
}


class WordEffects(NamedTuple):
    output: float
    baseline: float  # the output with every word removed
    gradients: Field
    leave_one_out: Field
    steps: int
    notices: tuple[str, ...]


def _sentences_of(words: Sequence[Token], trace: Trace[Any]) -> tuple[list[Token], list[int]]:
    """The stretch of each sentence that the words cover, and each word's place among those."""
    starts = {
        part: [start for start, _ in sentence_extents(text, tokenize(text))]
        for part, text in trace.texts
    }
    units: list[Token] = []
    unit_of: list[int] = []
    for (part, _), group in groupby(
        words, lambda w: (w.part, bisect_right(starts[w.part], w.start))
    ):
        inside = list(group)
        start, end = inside[0].start, inside[-1].end
        unit_of += [len(units)] * len(inside)
        units.append(Token(trace.text(part)[start:end], start, end, part))
    return units, unit_of


class WordRemover:
    """Removes words or, where that would cost more than the budget, whole sentences.

    Attributes:
        units: The words or sentences that are removed, each as one token.
    """

    def __init__(
        self,
        sensitivity: Sensitivity,
        trace: Trace[Any],
        further_runs: Callable[[int], int] = lambda units: 0,
    ) -> None:
        """`further_runs` says how often `without` will run the model for a number of units."""
        self._sensitivity = sensitivity
        self.units = list(sensitivity.words)
        self._unit_of = list(range(len(self.units)))
        self._kind, self._steps = "word", list(STEPS)
        sentences, sentence_of = _sentences_of(self.units, trace)

        def runs(units: Sequence[Token], steps: int) -> int:
            return 2 + len(units) + further_runs(len(units)) + _RUNS_PER_STEP * steps

        every_word = torch.ones(1, len(self.units))
        fewest = runs(sentences, SENTENCE_STEPS[0])
        affordable = affordable_runs(lambda: sensitivity.output(every_word), fewest)
        if runs(self.units, STEPS[0]) > affordable:
            self.units, self._unit_of = sentences, sentence_of
            self._kind, self._steps = "sentence", list(SENTENCE_STEPS)
        while runs(self.units, sum(self._steps)) > affordable and len(self._steps) > 1:
            self._steps.pop()
        self._done = 0
        self._total = runs(self.units, 0)

    def by_unit(self, weights: Mapping[Token, float]) -> list[float]:
        """Each unit's sum of its words' weights."""
        values = [weights.get(word, 0.0) for word in self._sensitivity.words]
        return np.bincount(self._unit_of, values).tolist()

    def field(self, name: str, title: str, reading: str, values: ArrayLike) -> Field:
        """One value for each unit."""
        point = Point(name, ("word",), "scores", title, reading)
        return point.field(np.asarray(values), [Axis("word", tuple(self.units))])

    def effects(self) -> WordEffects:
        positions = range(len(self.units))
        output, baseline = self.without([[], positions])
        shares, steps = self._gradients(output - baseline)
        losses = output - np.array(self.without([[position] for position in positions]))
        faded, removed = _READINGS[self._kind]
        return WordEffects(
            output,
            baseline,
            self.field("gradients", translatable("Integrated gradients"), faded, shares),
            self.field("leave_one_out", translatable("Leave one out"), removed, losses),
            steps,
            (BY_SENTENCE,) if self._kind == "sentence" else (),
        )

    @torch.no_grad()
    def without(self, removed: Sequence[Sequence[int]]) -> list[float]:
        """The output with each of these sets of units removed."""
        factors = torch.ones(len(removed), len(self.units))
        for row, positions in zip(factors, removed, strict=True):
            row[list(positions)] = 0
        outputs = [self._batch(rows) for rows in factors.split(self._sensitivity.batch)]
        return torch.cat(outputs).tolist()

    def _batch(self, factors: Tensor) -> Tensor:
        report(self._done, self._total)
        self._done += len(factors)
        return self._sensitivity.output(factors[:, self._unit_of])

    def _gradients(self, change: float) -> tuple[ArrayLike, int]:
        """Scaling a word from 0 to 1 is the straight path from a zero vector to its own."""
        from captum.attr import IntegratedGradients

        ones = torch.ones(1, len(self.units))
        for steps in self._steps:
            self._total += steps
            with torch.enable_grad():
                [shares] = IntegratedGradients(self._batch).attribute(
                    ones, 0, n_steps=steps, internal_batch_size=self._sensitivity.batch
                )
            if abs(float(shares.sum()) - change) <= TOLERANCE * max(abs(change), 1):
                break
        return shares.detach().numpy(), steps
