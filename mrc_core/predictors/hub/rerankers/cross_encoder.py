"""A cross-encoder reads both texts as one sequence, and a small head scores the pair."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.language import translatable
from mrc_core.models.parts.probe import Probe, Recorder, no_probe
from mrc_core.notices import Notice
from mrc_core.predictors.hub.opening import Pretrained
from mrc_core.predictors.hub.pieces import Alignment, merge_attention
from mrc_core.predictors.hub.rerankers.scorer import PairScorer, Texts
from mrc_core.predictors.hub.rerankers.sequences import Encoded
from mrc_core.predictors.hub.rerankers.settings import Settings
from mrc_core.trace import Axis, Field, Point

MOST_CELLS = 80_000_000  # layers times heads times words squared, in one trace

ATTENTION = Point(
    "pair_attention",
    ("layer", "head", "token", "token"),
    "distribution",
    translatable("Self-attention"),
    translatable("How each word shares its attention among the words of both texts."),
    sums_over=3,
    role="attention",
)
# What the second of two labels is called, if the model compares two texts.
_MATCH_LABEL = re.compile(
    r"label_1|1|true|yes|(is.)?(relevant|match|duplicate|equivalent|paraphrase|same|similar)"
)


class _AttentionByWord(Recorder):
    """Merges each layer's pieces into words as it passes, so that only one is held by piece."""

    def __init__(self, shares: Tensor) -> None:
        super().__init__(())
        self.shares = shares

    def __call__(self, name: str, value: Tensor) -> Tensor:
        if name.endswith(".attention"):
            self.values[name] = merge_attention(value[0].cpu(), self.shares)
        return value


class CrossEncoder(PairScorer):
    """A model that `AutoModelForSequenceClassification` opens, with one label or two."""

    output = "logits"

    def __init__(self, pretrained: Pretrained, settings: Settings) -> None:
        self.check_labels(pretrained.name, pretrained.model.config)
        if steps := [step for step in settings.steps if step != "Transformer"]:
            raise InputError(
                "This model's settings use {setting}, which is not supported, so its scores would "
                "differ from those of sentence-transformers.",
                setting=steps[0],
            )
        super().__init__(pretrained, settings)
        self._gives_logit = _activation(self.name, self.model.config, settings) == "Identity"
        self.measure = translatable("logit") if self._gives_logit else None

    def check_labels(self, name: str, config: Any) -> None:
        """Refuse a classifier whose labels give no single score for a pair of texts."""
        labels = [str(label) for _, label in sorted(config.id2label.items())]
        if len(labels) == 1 or (len(labels) == 2 and _MATCH_LABEL.fullmatch(labels[1].lower())):
            return
        raise InputError(
            "{name} sorts texts into classes ({labels}). It has no trained answer head, and gives "
            "no single score for a pair of texts as a cross-encoder does.",
            name=name,
            labels=", ".join(labels[:5]),
        )

    def sequences(self, texts: Texts) -> list[Encoded]:
        return [self.encoder.encode(texts, self.settings.prompts.get("a", ""))]  # its default one

    def forward(self, inputs: Mapping[str, Tensor], probe: Probe) -> Tensor:
        # Where the attention does not pass the probe, it can still be shown afterwards.
        afterwards = probe is not no_probe and not self.family.layers
        output = self.family.run(self.model, inputs, probe, output_attentions=afterwards)
        for layer, weights in enumerate(self.family.attentions(output), 1):
            probe(f"layer{layer}.attention", weights)
        return torch.as_tensor(output.logits)

    def join(self, outputs: Sequence[Tensor]) -> Tensor:
        [logits] = outputs
        if logits.shape[1] == 2:
            return logits.softmax(-1)[:, 1]
        return logits[:, 0] if self._gives_logit else logits[:, 0].sigmoid()

    def recorder(self, alignment: Alignment) -> Recorder:
        config = self.model.config
        words = len(alignment.words)
        heads = config.num_hidden_layers * getattr(config, "num_attention_heads", 1)
        if heads * words**2 > MOST_CELLS:
            raise InputError(
                "The attention of all of {model}'s heads among {words:,} words is too large to "
                "show. Shorten the longer text.",
                model=self.name,
                words=words,
            )
        return _AttentionByWord(alignment.shares)

    def fields(
        self, alignments: Sequence[Alignment], recorders: Sequence[Recorder]
    ) -> tuple[Field, ...]:
        if not recorders[0].values:
            return ()
        attention = torch.stack(list(recorders[0].values.values()))
        recorders[0].values.clear()
        return (ATTENTION.field(attention.numpy(), [Axis("token", alignments[0].words)]),)

    def verdict_rule(self, texts: Texts) -> tuple[float, Notice]:
        threshold = 0.0 if self._gives_logit else 0.5
        template = translatable(
            "A match is a score of {threshold:g} or more. The score means what {name} was trained "
            "for: a reranker asks if the second text answers the first, not if they mean the same."
        )
        return threshold, Notice(
            "cross-encoder-verdict", template, name=self.name, threshold=threshold
        )


def _activation(name: str, config: Any, settings: Settings) -> str:
    """What is applied to a single logit. The library has kept its name in three places."""
    if config.num_labels != 1:
        return "Softmax"
    path = (
        settings.activation
        or getattr(config, "sentence_transformers", {}).get("activation_fn")
        or getattr(config, "sbert_ce_default_activation_function", None)
        or "Sigmoid"
    )
    activation = str(path).rpartition(".")[2]
    if activation not in ("Identity", "Sigmoid"):
        raise InputError(
            "{name} ends in {activation}; only Identity and Sigmoid are supported.",
            name=name,
            activation=activation,
        )
    return activation
