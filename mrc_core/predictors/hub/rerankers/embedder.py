"""A sentence embedder reads each text alone, and the two vectors are compared.

Pooling makes a text's vector the sum of one part for each word piece: u = Σ uᵢ and v = Σ vⱼ.
So cos(u, v) = Σᵢ Σⱼ uᵢ·vⱼ / (|u| |v|), with one term for each pair of words and nothing left over.
"""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Self

import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.models.parts.probe import Probe, Recorder
from mrc_core.notices import Notice, as_message
from mrc_core.predictors.hub.opening import Pretrained
from mrc_core.predictors.hub.pieces import Alignment
from mrc_core.predictors.hub.rerankers.scorer import PairScorer, Texts
from mrc_core.predictors.hub.rerankers.sequences import Encoded
from mrc_core.predictors.hub.rerankers.settings import Settings, with_known_prompts
from mrc_core.text import language_of
from mrc_core.trace import Axis, Field, Point
from mrc_core.trace.edits import Control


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
        super().__init__(pretrained, with_known_prompts(settings, pretrained.source))
        self._unit_length = settings.similarity == "cosine" or "Normalize" in settings.steps
        self.measure = translatable("cosine") if self._unit_length else translatable("dot product")
        self._thresholds: dict[str, float] = {}  # by language

    def with_prompts(self, first: str, second: str) -> Self:
        embedder = copy.copy(self)
        prompts = {"question": first, "candidate": second, "a": first, "b": second}
        embedder.settings = replace(self.settings, prompts=prompts, shows_prompts=True)
        embedder._thresholds = {}
        _check_settings(self.name, embedder.settings)
        return embedder

    def sequences(self, texts: Texts) -> list[Encoded]:
        prompts = self.settings.prompts
        return [self.encoder.encode({part: texts[part]}, prompts.get(part, "")) for part in texts]

    def forward(self, inputs: Mapping[str, Tensor], probe: Probe) -> Tensor:
        states = self.family.run(self.model, inputs, probe).last_hidden_state
        real = inputs["attention_mask"][..., None].to(states)
        parts = _POOLINGS[self.settings.pooling[0]](states, real)
        parts = parts[..., : self.settings.kept_units]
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
        if self.settings.shows_prompts:
            first, second = (
                self.settings.prompts[part] for each in sequences for part in each.texts
            )
            template = translatable(
                "The two texts were given the prompts “{first}” and “{second}”."
            )
            notices += (Notice("embedder-prompts", template, first=first, second=second),)
        if "Pooling" in self.settings.steps:
            return notices
        template = translatable(
            "{name} came without sentence-transformers' settings, so the mean of its word pieces "
            "is used. Unless it was trained for that, its cosines mean little."
        )
        return (*notices, Notice("not-an-embedder", template, name=self.name))

    def verdict_rule(self, texts: Texts) -> tuple[float, Notice]:
        """An embedder is trained to order pairs, and each has its own range of scores. So its
        threshold is put halfway between its mean scores for paraphrases and for near misses."""
        language = "Chinese" if language_of(" ".join(texts.values())) == "Chinese" else "English"
        if language not in self._thresholds:
            rows = json.loads((files(__package__) / "example_pairs.json").read_bytes())[language]
            pairs = ({"a": text, "b": other} for text, *others in rows for other in others)
            scores = [scored.score for scored in self.score_all(pairs)]
            self._thresholds[language] = round(sum(scores) / len(scores), 3)
        threshold = self._thresholds[language]
        template = translatable(
            "A match is a score of {threshold:g} or more: halfway between what this embedder gives "
            "to some paraphrases and to some near misses."
        )
        return threshold, Notice("embedder-verdict", template, threshold=threshold)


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
