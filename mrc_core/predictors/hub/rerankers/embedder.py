"""A sentence embedder reads each text alone, and the two vectors are compared.

Pooling makes a text's vector the sum of one part for each word piece: u = Σ uᵢ and v = Σ vⱼ.
So cos(u, v) = Σᵢ Σⱼ uᵢ·vⱼ / (|u| |v|), with one term for each pair of words and nothing left over.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.models.parts.probe import Probe, Recorder
from mrc_core.notices import Notice, as_message
from mrc_core.predictors.hub.opening import Pretrained
from mrc_core.predictors.hub.rerankers.scorer import PairScorer, Texts
from mrc_core.predictors.hub.rerankers.sequences import Alignment, Encoded
from mrc_core.predictors.hub.rerankers.settings import Settings
from mrc_core.trace import Axis, Field, Point
from mrc_core.trace.edits import Control

MATCH_COSINE = 0.75  # a rule of thumb: an embedder is trained to order pairs, not to judge them


def _mean(states: Tensor, real: Tensor) -> Tensor:
    return states * real / real.sum(1, keepdim=True)


def _first(states: Tensor, real: Tensor) -> Tensor:
    return states * (real.cumsum(1) == 1) * real


def _last(states: Tensor, real: Tensor) -> Tensor:
    return states * (real.cumsum(1) == real.sum(1, keepdim=True)) * real


def _largest(states: Tensor, real: Tensor) -> Tensor:
    winners = states.masked_fill(real == 0, -torch.inf).argmax(1, keepdim=True)
    return states * torch.zeros_like(states).scatter(1, winners, 1.0)


# Each gives the pieces' parts, (batch, piece, unit), from their states and the (batch, piece, 1)
# mask of real pieces.
_POOLINGS = {"mean": _mean, "cls": _first, "lasttoken": _last, "max": _largest}


class Embedder(PairScorer):
    """A transformer followed by pooling, as the sentence-transformers library saves it."""

    output = "last_hidden_state"

    def __init__(self, pretrained: Pretrained, settings: Settings) -> None:
        _check_settings(pretrained.name, settings)
        super().__init__(pretrained, settings)
        self._unit_length = settings.similarity == "cosine" or "Normalize" in settings.steps
        self.measure = translatable("cosine") if self._unit_length else translatable("dot product")
        self.threshold = MATCH_COSINE if self._unit_length else None

    def sequences(self, texts: Texts) -> list[Encoded]:
        prompts = self.settings.prompts
        return [self.encoder.encode({part: texts[part]}, prompts.get(part, "")) for part in texts]

    def forward(self, inputs: Mapping[str, Tensor], probe: Probe) -> Tensor:
        states = self.family.run(self.model, inputs, probe).last_hidden_state
        real = inputs["attention_mask"][..., None].to(states)
        parts = _POOLINGS[self.settings.pooling[0]](states, real)
        if self._unit_length:
            parts = parts / parts.sum(1, keepdim=True).norm(dim=-1, keepdim=True).clamp(min=1e-12)
        return probe("parts", parts).sum(1)

    def join(self, outputs: Sequence[Tensor]) -> Tensor:
        first, second = outputs
        return (first * second).sum(-1)

    def recorder(self, alignment: Alignment) -> Recorder:
        return Recorder(["parts"])

    def fields(
        self, alignments: Sequence[Alignment], recorders: Sequence[Recorder]
    ) -> tuple[Field, ...]:
        first, second = (
            alignment.shares.T @ recorder.values["parts"][0].cpu()
            for alignment, recorder in zip(alignments, recorders, strict=True)
        )
        measure = as_message(str(self.measure))
        point = Point(
            "terms",
            ("first", "second"),
            "scores",
            Message("Terms of the {measure}", measure=measure),
            Message("What each pair of words adds to the {measure}.", measure=measure),
            role="terms",
        )
        axes = (Axis("first", alignments[0].words), Axis("second", alignments[1].words))
        return (point.field((first @ second.T).numpy(), axes),)

    def controls(self, parts: tuple[str, str]) -> tuple[Control, ...]:
        """Neither text attends to the other, and no attention is drawn, so none is edited."""
        return tuple(c for c in super().controls(parts) if c.name != "attention")

    def notices(self, sequences: Sequence[Encoded]) -> tuple[str, ...]:
        notices = super().notices(sequences)
        if "Pooling" in self.settings.steps:
            return notices
        template = translatable(
            "{name} came without sentence-transformers' settings, so the mean of its word pieces "
            "is used. Unless it was trained for that, its cosines mean little."
        )
        return (*notices, Notice("not-an-embedder", template, name=self.name))

    def verdict_rule(self) -> Notice:
        template = translatable(
            "A match is a cosine of {threshold:g} or more. That is a rule of thumb: an embedder "
            "has no threshold of its own."
        )
        return Notice("embedder-verdict", template, threshold=self.threshold)


def _check_settings(name: str, settings: Settings) -> None:
    """Refuse what would make the score differ from the library's, or from the sum of its terms."""
    unsupported = [
        Message("a {step} step", step=step)
        for step in settings.steps
        if step not in ("Transformer", "Pooling", "Normalize")
    ]
    if len(settings.pooling) > 1 or settings.pooling[0] not in _POOLINGS:
        unsupported.append(Message("{modes} pooling", modes=" and ".join(settings.pooling)))
    if settings.similarity not in ("cosine", "dot"):
        unsupported.append(Message("{similarity} distance", similarity=settings.similarity))
    if not settings.pools_prompt and any(settings.prompts.values()):
        unsupported.append(Message("a prompt that is left out of the pooling"))
    if unsupported:
        raise InputError(
            "{name} uses {feature}, which is not supported. An embedder must pool by one of "
            "{choices}, and compare by cosine or dot product.",
            name=name,
            feature=unsupported[0],
            choices=", ".join(_POOLINGS),
        )
