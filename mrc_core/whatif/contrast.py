"""Why this and not that: which words, heads and layers favour one answer over another.

Everything is measured on the margin, the logarithm of the ratio of the two answers' scores.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice, as_message
from mrc_core.predictors.answer_scores import AnswerScores, Sensitivity
from mrc_core.predictors.cost import affordable_runs
from mrc_core.predictors.protocols import Ability, ReadingModel
from mrc_core.trace import Point, Trace
from mrc_core.trace.edits import Edit, Place
from mrc_core.trace.results import LayerReading, Prediction, Span
from mrc_core.whatif.attribution import attention_by_word
from mrc_core.whatif.removing import WordRemover
from mrc_core.whatif.rivals import Contrast, Rivals, SwitchedOff
from mrc_core.work import report

HEAD_EFFECTS = Point(
    "head_effects",
    ("layer", "head"),
    "scores",
    translatable("Each head switched off"),
    translatable("How much of the margin is lost when this head alone is switched off."),
)
BY_LAYER = Notice(
    "by-layer",
    "Head by head this would take several minutes with this model, so all the heads of a layer "
    "are switched off together.",
)


def scores_of(
    model: ReadingModel, trace: Trace[Prediction], answers: Sequence[Span]
) -> AnswerScores:
    if trace.edits:
        raise InputError("Answers are compared on the model as trained. Undo the edits.")
    return model.answer_scores(trace.joined(), answers)


def _margin(scores: AnswerScores, factors: Tensor, edits: Sequence[Edit] = ()) -> Tensor:
    target, against = scores.log_scores(factors, edits).unbind(1)
    return target - against


def favouring_words(model: ReadingModel, trace: Trace[Prediction], rivals: Rivals) -> Contrast:
    """What each word of the passage adds to the margin."""
    scores = scores_of(model, trace, (rivals.target, rivals.against))
    model.require(Ability.GRADIENTS)
    margin = Sensitivity(scores.words, partial(_margin, scores), scores.batch)
    remover = WordRemover(margin, trace)
    weights, meaning = attention_by_word(trace.joined())
    reading = Message("This model records no attention.")
    if weights:
        reading = Message("Here, {meaning}.", meaning=as_message(meaning))
    first, second = rivals.names
    attention = remover.by_unit(weights)
    return Contrast(
        target=Message("Margin of {first} over {second}", first=first, second=second),
        attention=remover.field("attention", translatable("Attention"), reading, attention),
        removals=(),
        rivals=rivals,
        **remover.effects()._asdict(),
    )


@torch.no_grad()
def switched_off(model: ReadingModel, trace: Trace[Prediction], rivals: Rivals) -> SwitchedOff:
    """Runs the model once for each head, and each other part, with that one switched off.

    Where that would cost more than the budget, the heads of a layer are switched off together.
    """
    scores = scores_of(model, trace, (rivals.target, rivals.against))
    switches = {control.name: control for control in model.controls if control.off}
    counts = switches.pop("head").counts if "head" in switches else {"layer": 0, "head": 0}
    layers, heads = (
        [Place(name, str(i + 1)) for i in range(counts[name])] for name in ("layer", "head")
    )
    parts: dict[str, Edit] = {control.title: Edit(name) for name, control in switches.items()}
    by_head = [Edit("head", None, places) for places in product(layers, heads)]

    every_word = torch.ones(1, len(scores.words))
    fewest = 1 + len(parts) + len(layers)
    by_layers = len(by_head) > affordable_runs(lambda: _margin(scores, every_word), fewest)
    if by_layers:
        by_head = []
        for layer in layers:
            parts[Message("layer {number}", number=layer.value)] = Edit("head", None, (layer,))

    margin = _margin(scores, every_word).item()
    edits = [*parts.values(), *by_head]
    losses = []
    for done, edit in enumerate(edits):
        report(done, len(edits))
        losses.append(margin - _margin(scores, every_word, [edit]).item())
    by_part = dict(zip(parts, losses[: len(parts)], strict=True))
    if not by_head:
        return SwitchedOff(margin, None, by_part, (BY_LAYER,) if by_layers else ())
    table = np.reshape(losses[len(parts) :], (len(layers), len(heads)))
    return SwitchedOff(margin, HEAD_EFFECTS.field(table, ()), by_part)


@torch.no_grad()
def by_layer(
    model: ReadingModel, trace: Trace[Prediction], rivals: Rivals
) -> tuple[LayerReading, ...]:
    """The model's last step applied to each layer's states. Empty if it cannot be."""
    scores = scores_of(model, trace, (rivals.target, rivals.against))
    return tuple(scores.by_layer()) if scores.by_layer else ()


def contrast(model: ReadingModel, trace: Trace[Prediction], rivals: Rivals) -> Contrast:
    """Words, heads and layers together."""
    words = favouring_words(model, trace, rivals)
    off = switched_off(model, trace, rivals)
    return replace(
        words,
        heads=off.heads,
        parts=off.parts,
        layers=by_layer(model, trace, rivals),
        notices=(*words.notices, *off.notices),
    )
