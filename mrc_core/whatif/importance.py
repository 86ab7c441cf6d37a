"""Did attention matter? Removal curves, leave-one-out, and integrated gradients."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.predictors.sensitivity import Sensitivity
from mrc_core.tasks import Task
from mrc_core.text import Token
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.results import Match, Prediction
from mrc_core.whatif.attribution import LEAST, MOST, RANDOM, Importance, Removal, attention_by_word
from mrc_core.work import report

SEEDS = 5
POINTS = 11  # on each removal curve
STEPS = (32, 96, 288)  # of integrated gradients: more are taken until they add up
TOLERANCE = 0.01
_GRADIENTS = "Each word's share as all are faded in."
_LEFT_OUT = "What is lost when this word alone is removed."


class _Runner:
    """Runs rows of factors in batches, and reports how many are done."""

    def __init__(self, sensitivity: Sensitivity, total: int) -> None:
        self.sensitivity = sensitivity
        self.done = 0
        self.total = total

    def batch(self, factors: Tensor) -> Tensor:
        report(self.done, self.total)
        self.done += len(factors)
        return self.sensitivity.output(factors)

    @torch.no_grad()
    def without(self, removed: Sequence[Sequence[int]]) -> list[float]:
        factors = torch.ones(len(removed), len(self.sensitivity.words))
        for row, positions in zip(factors, removed, strict=True):
            row[list(positions)] = 0
        outputs = [self.batch(rows) for rows in factors.split(self.sensitivity.batch)]
        return torch.cat(outputs).tolist()

    def gradients(self, change: float) -> tuple[Tensor, int]:
        """Scaling a word from 0 to 1 is the straight path from a zero vector to its own."""
        from captum.attr import IntegratedGradients

        ones = torch.ones(1, len(self.sensitivity.words))
        for steps in STEPS:
            self.total += steps
            with torch.enable_grad():
                [shares] = IntegratedGradients(self.batch).attribute(
                    ones, 0, n_steps=steps, internal_batch_size=self.sensitivity.batch
                )
            if abs(float(shares.sum()) - change) <= TOLERANCE * max(abs(change), 1):
                break
        return shares.detach(), steps


def _follows_no_answer(result: Prediction) -> bool:
    """True if "no answer" competed with the spans and won. Otherwise the best guess is followed."""
    return result.abstains and result.no_answer_threshold is None


def removable(words: Sequence[Token], trace: Trace[Any]) -> list[int]:
    """An answer's own words are never removed: without them it could only fail."""
    result = trace.prediction
    if not isinstance(result, Prediction) or _follows_no_answer(result):
        return list(range(len(words)))
    answer = (result.answers[0].start, result.answers[0].end)
    return [i for i, word in enumerate(words) if not overlaps((word.start, word.end), answer)]


def _target(result: Any) -> str:
    if isinstance(result, Prediction):
        if _follows_no_answer(result):
            return "Probability of no answer"
        return "Probability of the best guess" if result.abstains else "Probability of the answer"
    if isinstance(result, Match) and result.measure is None:
        return "Probability of the verdict"
    return "Score"


def _word_field(name: str, title: str, reading: str, values: Any, words: Axis) -> Field:
    return Point(name, ("word",), "scores", title, reading).field(values, [words])


def importance(model: Any, trace: Trace[Any]) -> Importance:
    """Test an unedited trace of `model`. A long passage is tested in the window that answered."""
    weights, meaning = attention_by_word(trace)
    if not weights or trace.edits:
        raise InputError("This test needs a trace with attention and without edits.")
    if model.task == Task.READING:
        [query] = model.queries([(trace.text("question"), trace.text("context"))])
        sensitivity = model.sensitivity(query, trace)
    else:
        sensitivity = model.sensitivity(trace)
    words = sensitivity.words
    attention = np.array([weights.get(word, 0.0) for word in words])
    free = removable(words, trace)
    most = sorted(free, key=lambda i: -attention[i])
    orders = [(MOST, most), (LEAST, most[::-1])]
    orders += [(RANDOM, random.Random(seed).sample(free, len(free))) for seed in range(SEEDS)]
    counts = tuple(np.unique(np.linspace(0, len(free), POINTS).round().astype(int)).tolist())

    run = _Runner(sensitivity, 2 + len(words) + len(orders) * len(counts))
    output, baseline = run.without([[], range(len(words))])
    gradients, steps = run.gradients(output - baseline)
    left_out = output - np.array(run.without([[i] for i in range(len(words))]))
    removals = tuple(
        Removal(name, counts, tuple(run.without([order[:count] for count in counts])))
        for name, order in orders
    )
    axis = Axis("word", words)
    return Importance(
        target=_target(trace.prediction),
        output=output,
        baseline=baseline,
        attention=_word_field("attention", "Attention", f"Here, {meaning}.", attention, axis),
        gradients=_word_field(
            "gradients", "Integrated gradients", _GRADIENTS, gradients.numpy(), axis
        ),
        leave_one_out=_word_field("leave_one_out", "Leave one out", _LEFT_OUT, left_out, axis),
        steps=steps,
        removals=removals,
        spared=len(words) - len(free),
    )
