"""BiDAF (Seo et al. 2017, arXiv 1611.01603), with the end pointer as the paper prints it.

Departures: the sizes, the word vectors, and an initialisation under which equal words already
attend to each other, which saves most of the first epoch.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mrc_core.language import translatable
from mrc_core.models.parts.batch import ALPHABET, Batch
from mrc_core.models.parts.layers import (
    BiLSTM,
    CharacterCNN,
    Highway,
    SequenceDropout,
    hide,
    masked_softmax,
)
from mrc_core.models.parts.probe import Probe, no_probe, prefixed
from mrc_core.trace import Point
from mrc_core.trace.edits import Control, Site, switch, word_control

ATTENTION_POINTS = (
    Point(
        "similarity",
        ("context", "question"),
        "scores",
        translatable("Similarity"),
        translatable(
            "How well each passage word matches each question word; both attentions come from this."
        ),
        role="similarity",
    ),
    Point(
        "c2q",
        ("context", "question"),
        "distribution",
        translatable("Context-to-question attention (C2Q)"),
        translatable("Each passage word shares its attention among the question words."),
        sums_over=1,
        role="attention",
    ),
    Point(
        "row_max",
        ("context",),
        "scores",
        translatable("Best similarity"),
        translatable("Each passage word's highest similarity to any question word."),
        role="similarity",
    ),
    Point(
        "q2c",
        ("context",),
        "distribution",
        translatable("Question-to-context attention (Q2C)"),
        translatable(
            "A softmax of the best similarities: the passage words that matter most to the "
            "question."
        ),
        sums_over=0,
        role="attention",
    ),
)

INPUT_CONTROLS = (
    switch(
        "word_vectors",
        translatable("Word vectors"),
        translatable("Every word vector becomes zero, so words are known by their spelling alone."),
        "zero",
        "word_vectors",
    ),
    switch(
        "char_vectors",
        translatable("Character vectors"),
        translatable(
            "The character CNN gives zeros, so words are known by their word vectors alone."
        ),
        "zero",
        "char_vectors",
    ),
)


def bidaf_controls(*hops: str) -> tuple[Control, ...]:
    """An edit of C2Q or Q2C applies at each of `hops`, the prefixes of their probe points."""
    both = ("context", "question")
    return (
        word_control(*both),
        Control(
            "c2q",
            translatable("C2Q attention"),
            translatable(
                "Scales a cell, or all attention to a question word; each passage word's shares "
                "are then brought back to one. Off spreads them evenly."
            ),
            tuple(Site(f"{hop}c2q", both, renormalise=True) for hop in hops),
            both,
            off="even",
        ),
        Control(
            "q2c",
            translatable("Q2C attention"),
            translatable(
                "Scales a passage word's weight; the others make up the difference. Off gives "
                "zeros."
            ),
            tuple(Site(f"{hop}q2c", ("context",), renormalise=True) for hop in hops),
            ("context",),
            off="zero",
        ),
        *INPUT_CONTROLS,
        switch(
            "highway",
            translatable("Highway gates"),
            translatable("Both gates close, so every word passes through unchanged."),
            "zero",
            "highway1.gate",
            "highway2.gate",
        ),
    )


@dataclass(frozen=True)
class ReaderConfig:
    vector_size: int
    hidden: int = 64  # the paper's d: units in each LSTM direction
    character_size: int = 16
    character_filters: int = 64
    character_width: int = 5
    dropout: float = 0.15
    language: str | None = None  # "English" or "Chinese"; None if it was not recorded
    span_limit: int | None = None  # the longest answer in tokens; None for the architecture's
    abstains: bool = False  # trained with questions that their passage does not answer


@dataclass(frozen=True)
class Pointers:
    """Start and end logits, (batch, context), with padding hidden."""

    start: Tensor
    end: Tensor
    penalty: Tensor | float = 0.0  # what the model adds to the span loss


class SpanNetwork(nn.Module):
    """A network that points at an answer: `forward(batch, probe)` gives `Pointers`."""

    points: tuple[Point, ...] = ()  # what `forward` passes through the probe
    controls: tuple[Control, ...] = ()  # what can be edited there
    span_limit = 30  # the longest answer searched for, in tokens

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        self.config = config
        if config.span_limit is not None:
            self.span_limit = config.span_limit


class WordEmbedder(nn.Module):
    """Steps 1 to 3: character CNN beside the word vector, then two highway layers."""

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        self.size = config.vector_size + config.character_filters
        self.characters = CharacterCNN(
            ALPHABET, config.character_size, config.character_filters, config.character_width
        )
        self.highway = nn.Sequential(Highway(self.size), Highway(self.size))
        with torch.no_grad():
            self.characters.convolution.weight *= 0.3

    def forward(self, batch: Batch, probe: Probe = no_probe) -> Tensor:
        spelling = self.characters(batch.characters, probe)
        words = torch.cat([probe("word_vectors", batch.vectors), spelling], -1)
        for number, layer in enumerate(self.highway, 1):
            words = layer(words, prefixed(probe, f"highway{number}."))
        return words  # (word, size)


class Encoder(nn.Module):
    """Steps 1 to 4, with the same weights for passage and question."""

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        self.embedder = WordEmbedder(config)
        self.dropout = SequenceDropout(config.dropout)
        self.contextual = BiLSTM(self.embedder.size, config.hidden)
        self.contextual.start_as_word_encoder()

    def forward(self, batch: Batch, probe: Probe = no_probe) -> tuple[Tensor, Tensor]:
        words = self.embedder(batch, probe)

        def encode(part: str, rows: Tensor) -> Tensor:
            embedded = probe(f"{part}_words", nn.functional.embedding(rows, words))
            return probe(f"{part}_encoded", self.contextual(self.dropout(embedded), rows != 0))

        # H (batch, context, 2d) and U (batch, question, 2d)
        context = encode("context", batch.passages).index_select(0, batch.passage_of)
        return context, encode("question", batch.questions)


class AttentionFlow(nn.Module):
    """Steps 5 to 8: similarity, attention in both directions, and their fusion G."""

    def __init__(self, size: int) -> None:
        super().__init__()
        # w_S in thirds, which avoids a (batch, context, question, 6d) tensor.
        self.context_weight = nn.Parameter(torch.zeros(size))
        self.question_weight = nn.Parameter(torch.zeros(size))
        self.product_weight = nn.Parameter(torch.full((size,), 0.4))

    def similarity(self, context: Tensor, question: Tensor, probe: Probe = no_probe) -> Tensor:
        """S_tj = w_S . [H_t; U_j; H_t * U_j]"""
        product = probe("product_term", context @ (question * self.product_weight).mT)
        context_term = probe("context_term", context @ self.context_weight)
        question_term = probe("question_term", question @ self.question_weight)
        return context_term[:, :, None] + question_term[:, None, :] + product

    def forward(self, context: Tensor, question: Tensor, batch: Batch, probe: Probe) -> Tensor:
        question_mask = batch.question_mask[:, None, :]
        similarity = probe("similarity", self.similarity(context, question, probe))
        c2q = probe("c2q", masked_softmax(similarity, question_mask))  # (batch, context, question)
        row_max = probe("row_max", hide(similarity, question_mask).max(-1).values)
        q2c = probe("q2c", masked_softmax(row_max, batch.context_mask))  # (batch, context)
        attended_question = c2q @ question  # (batch, context, 2d)
        attended_context = q2c[:, None, :] @ context  # (batch, 1, 2d)
        parts = [
            context,
            attended_question,
            context * attended_question,
            context * attended_context,
        ]
        return probe("fused", torch.cat(parts, -1))  # G (batch, context, 8d)


class SpanHead(nn.Module):
    """Steps 9 and 10: two modelling layers give M and the start; a third gives M2 and the end."""

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        d = config.hidden
        self.dropout = SequenceDropout(config.dropout)
        self.modelling = nn.ModuleList([BiLSTM(8 * d, d), BiLSTM(2 * d, d)])
        self.end_modelling = BiLSTM(2 * d, d)
        self.from_fused = nn.Linear(8 * d, 2, bias=False)  # the G part of both w_p vectors
        self.start = nn.Linear(2 * d, 1, bias=False)
        self.end = nn.Linear(2 * d, 1, bias=False)
        with torch.no_grad():  # let the first layer see at once where words match: sum(H * U~)
            for name, weight in self.modelling[0].named_parameters():
                if name.endswith("weight_ih_l0"):
                    weight[:, 4 * d : 6 * d] += 0.05 * torch.randn(4 * d, 1)

    def forward(
        self, fused: Tensor, mask: Tensor, probe: Probe = no_probe
    ) -> tuple[Tensor, Tensor]:
        modelled = fused = self.dropout(fused)
        for layer in self.modelling:
            modelled = self.dropout(layer(modelled, mask))  # M (batch, context, 2d)
        modelled = probe("modelled", modelled)
        modelled_again = self.dropout(self.end_modelling(modelled, mask))
        start, end = self.from_fused(fused).unbind(-1)
        start = probe("start_scores", start + self.start(modelled).squeeze(-1))
        end = probe("end_scores", end + self.end(modelled_again).squeeze(-1))
        return hide(start, mask), hide(end, mask)


class BiDAF(SpanNetwork):
    points = ATTENTION_POINTS
    controls = bidaf_controls("")

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config)
        self.attention = AttentionFlow(2 * config.hidden)
        self.head = SpanHead(config)

    def forward(self, batch: Batch, probe: Probe = no_probe) -> Pointers:
        context, question = self.encoder(batch, probe)
        fused = self.attention(context, question, batch, probe)
        return Pointers(*self.head(fused, batch.context_mask, probe))
