"""Did attention matter? Removal curves, leave-one-out, and integrated gradients."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import as_message
from mrc_core.predictors.answer_scores import Sensitivity
from mrc_core.predictors.catalog import ModelSource, load
from mrc_core.predictors.protocols import Ability, ReadingModel
from mrc_core.text import Token
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Trace
from mrc_core.trace.results import NO_ANSWER, Match, Prediction, Span, task_of_result
from mrc_core.whatif.attribution import LEAST, MOST, RANDOM, Importance, Removal, attention_by_word
from mrc_core.whatif.contrast import contrast, scores_of
from mrc_core.whatif.removing import WordRemover
from mrc_core.whatif.rivals import Answer, find_answer, find_rivals, name_of

SEEDS = 5
POINTS = 11  # on each removal curve


def importance(
    model: ModelSource,
    trace: Trace[Any],
    target: Answer | None = None,
    against: Answer | None = None,
) -> Importance:
    """Which words mattered to a result, or favour one answer over another.

    Args:
        model: The model that made the trace, or its name.
        trace: A trace without edits. Of a long passage, only the windows that hold the answers
            are tested.
        target: For a reader, the answer to explain; by default its own. Give words, one of
            `trace.prediction.answers`, or (start, end) in `trace.text("context")`.
        against: A second answer, given likewise; "" is "no answer". The result is then a
            `Contrast`, which also has `heads`, `parts` and `layers`.
    """
    if not isinstance(trace, Trace):
        raise InputError("This test needs a trace, not a {kind}.", kind=type(trace).__name__)
    loaded = load(model, task=task_of_result(trace.prediction))
    if against is not None:
        return contrast(loaded, trace, find_rivals(loaded, trace, target, against))
    answer = None if target is None else find_answer(loaded, trace, target)
    loaded.require(Ability.GRADIENTS)
    trace = trace.joined()
    weights, meaning = attention_by_word(trace)
    if not weights or trace.edits:
        raise InputError("This test needs a trace with attention and without edits.")
    if answer is None:
        sensitivity = loaded.sensitivity(trace)
    else:
        sensitivity = _answer_sensitivity(loaded, trace, answer)
    remover = WordRemover(sensitivity, trace, lambda units: (2 + SEEDS) * min(units + 1, POINTS))
    free = _outside(remover.units, answer) if answer else removable(remover.units, trace)
    attention = remover.by_unit(weights)
    most = sorted(free, key=lambda i: -attention[i])
    orders = [(MOST, most), (LEAST, most[::-1])]
    orders += [(RANDOM, random.Random(seed).sample(free, len(free))) for seed in range(SEEDS)]
    counts = tuple(np.unique(np.linspace(0, len(free), POINTS).round().astype(int)).tolist())
    effects = remover.effects()
    removals = tuple(
        Removal(name, counts, tuple(remover.without([order[:count] for count in counts])))
        for name, order in orders
    )
    reading = Message("Here, {meaning}.", meaning=as_message(meaning))
    return Importance(
        target=_target(trace.prediction, answer),
        attention=remover.field("attention", translatable("Attention"), reading, attention),
        removals=removals,
        spared=len(remover.units) - len(free),
        is_probability=_is_probability(trace.prediction),
        **effects._asdict(),
    )


def _answer_sensitivity(model: ReadingModel, trace: Trace[Prediction], answer: Span) -> Sensitivity:
    if not answer.text:
        raise InputError("“No answer” can only be compared with some words. Give `against` too.")
    return scores_of(model, trace, [answer]).probability_of_first()


def removable(words: Sequence[Token], trace: Trace[Any]) -> list[int]:
    """An answer's own words are never removed: without them it could only fail."""
    result = trace.prediction
    if not isinstance(result, Prediction):
        return list(range(len(words)))
    return _outside(words, result.followed)


def _outside(words: Sequence[Token], answer: Span) -> list[int]:
    extent = (answer.start, answer.end)
    return [i for i, word in enumerate(words) if not overlaps((word.start, word.end), extent)]


def _target(result: Any, answer: Span | None) -> str:
    if answer:
        return Message("Probability of {answer}", answer=name_of(answer))
    if not _is_probability(result):
        return translatable("Score")
    if isinstance(result, Match):
        return translatable("Probability of the verdict")
    if result.followed is NO_ANSWER:
        return translatable("Probability of no answer")
    if result.abstains:
        return translatable("Probability of the best guess")
    return translatable("Probability of the answer")


def _is_probability(result: Any) -> bool:
    return isinstance(result, Prediction) or (isinstance(result, Match) and result.measure is None)
