"""Keyword-BERT (Miao et al. 2020, arXiv 2003.11516), as the paper describes it.

BERT is written out here, so that the shipped model loads without transformers and its attention
passes the probe. Departure: a token that may attend to nothing gets zero attention and keeps its
residual; the paper leaves that case open.
"""

from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn

from mrc_core.language import translatable
from mrc_core.models.parts.layers import masked_mean, masked_softmax
from mrc_core.models.parts.probe import Probe, no_probe, prefixed
from mrc_core.trace.edits import Control, Site, attention_controls, switch, word_control


@dataclass(frozen=True)
class BertConfig:
    vocabulary: int
    hidden: int
    layers: int
    heads: int
    feed_forward: int
    positions: int
    norm_epsilon: float = 1e-12
    dropout: float = 0.1
    keyword_layer: bool = True  # False gives plain BERT, to measure what the layer adds


@dataclass(frozen=True)
class PairBatch:
    """[CLS] A [SEP] B [SEP]. Every tensor is (batch, token)."""

    ids: Tensor
    segments: Tensor
    real: Tensor  # not padding
    in_a: Tensor  # ordinary tokens of A
    in_b: Tensor
    in_keyword: Tensor

    def to(self, device: torch.device) -> "PairBatch":
        return PairBatch(*(getattr(self, field.name).to(device) for field in fields(self)))


def keyword_mask(in_a: Tensor, in_b: Tensor, in_keyword: Tensor) -> Tensor:
    """mask_ij = a_i b_j k_j + b_i a_j k_j: a token sees only the other sentence's keywords."""
    across = (in_a[:, :, None] & in_b[:, None, :]) | (in_b[:, :, None] & in_a[:, None, :])
    return across & in_keyword[:, None, :]


class Embeddings(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.words = nn.Embedding(config.vocabulary, config.hidden)
        self.positions = nn.Embedding(config.positions, config.hidden)
        self.segments = nn.Embedding(2, config.hidden)
        self.norm = nn.LayerNorm(config.hidden, config.norm_epsilon)

    def forward(self, ids: Tensor, segments: Tensor, probe: Probe = no_probe) -> Tensor:
        positions = self.positions.weight[: ids.shape[1]]
        return self.norm(
            probe("token_words", self.words(ids)) + positions + self.segments(segments)
        )


class TransformerLayer(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.query = nn.Linear(config.hidden, config.hidden)
        self.key = nn.Linear(config.hidden, config.hidden)
        self.value = nn.Linear(config.hidden, config.hidden)
        self.mix = nn.Linear(config.hidden, config.hidden)
        self.attention_norm = nn.LayerNorm(config.hidden, config.norm_epsilon)
        self.expand = nn.Linear(config.hidden, config.feed_forward)
        self.contract = nn.Linear(config.feed_forward, config.hidden)
        self.output_norm = nn.LayerNorm(config.hidden, config.norm_epsilon)
        self.dropout = nn.Dropout(config.dropout)

    def forward(
        self, states: Tensor, mask: Tensor, probe: Probe = no_probe, keep: int | None = None
    ) -> Tensor:
        """`mask` is (batch, token or 1, token). Only the first `keep` tokens get an output."""
        query, key, value = (
            project(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        scores = query @ key.mT / query.shape[-1] ** 0.5  # (batch, head, token, token)
        attention = probe("attention", masked_softmax(scores, mask[:, None]))
        mixed = (attention[:, :, :keep] @ value).transpose(1, 2).flatten(2)
        states = self.attention_norm(states[:, :keep] + self.dropout(self.mix(mixed)))
        widened = nn.functional.gelu(self.expand(states))
        return self.output_norm(states + self.dropout(self.contract(widened)))


class KeywordBert(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = Embeddings(config)
        self.layers = nn.ModuleList(TransformerLayer(config) for _ in range(config.layers))
        self.keyword_layer = TransformerLayer(config) if config.keyword_layer else None
        self.pooler = nn.Linear(config.hidden, config.hidden)
        self.dense = nn.Linear((5 if config.keyword_layer else 1) * config.hidden, config.hidden)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(config.hidden, 2)

    @property
    def controls(self) -> tuple[Control, ...]:
        points = {n: f"layer{n}.attention" for n in range(1, self.config.layers)}
        points[self.config.layers] = "last_attention"
        attention, head = attention_controls("ab", self.config.heads, points)
        ordinary = (word_control("a", "b", joined=True), attention, head)
        if self.keyword_layer is None:
            return ordinary
        return (
            *ordinary,
            Control(
                "keyword_attention",
                translatable("Keyword attention"),
                translatable(
                    "Scales the attention paid to a keyword in the keyword layer. Off gives zeros."
                ),
                (Site("keyword_attention", attention.sites[0].axes, renormalise=True),),
                attention.texts,
                {"head": self.config.heads},
                off="zero",
            ),
            switch(
                "keyword_mask",
                translatable("Keyword mask"),
                translatable("Every word may look anywhere in the keyword layer."),
                "one",
                "keyword_mask",
            ),
        )

    def forward(self, batch: PairBatch, probe: Probe = no_probe) -> Tensor:
        """Logits for (different, same), (batch, 2)."""
        real = batch.real[:, None, :]
        *lower, last = self.layers
        states = self.embeddings(batch.ids, batch.segments, probe)
        for number, layer in enumerate(lower, 1):
            states = layer(states, real, prefixed(probe, f"layer{number}."))
        # The last layer and the keyword layer stand side by side: both read `states`.
        pooled = self.pooler(last(states, real, prefixed(probe, "last_"), keep=1)[:, 0]).tanh()
        if self.keyword_layer is None:
            return self.classify(pooled)
        mask = probe("keyword_mask", keyword_mask(batch.in_a, batch.in_b, batch.in_keyword))
        focused = self.keyword_layer(states, mask, prefixed(probe, "keyword_"))
        focused = probe("keyword_states", focused)
        mean_a, mean_b = masked_mean(focused, batch.in_a), masked_mean(focused, batch.in_b)
        k_diff = torch.cat([mean_a - mean_b, mean_b - mean_a], -1)
        joined = torch.cat([pooled, mean_a, mean_b, k_diff], -1)  # h_kw, 5 * hidden
        return self.classify(probe("joined", joined))

    def classify(self, joined: Tensor) -> Tensor:
        """Step 7: the logits from the [CLS] part and the keyword layer's parts, side by side."""
        return self.classifier(self.dropout(self.dense(joined).tanh()))
