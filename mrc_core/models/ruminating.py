"""Ruminating Reader (Gong and Bowman 2017, arXiv 1704.07415): BiDAF with a second reading.

The paper prints plain G in the pointers; they read the second hop's G here, as the modelling
layer does. Weight decay in the optimiser stands in for the paper's L2 term.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mrc_core.language import translatable
from mrc_core.models.bidaf import (
    ATTENTION_POINTS,
    AttentionFlow,
    BiDAF,
    Encoder,
    Pointers,
    ReaderConfig,
    SpanHead,
    SpanNetwork,
    bidaf_controls,
)
from mrc_core.models.parts.batch import Batch
from mrc_core.models.parts.layers import BiLSTM, SequenceDropout, masked_mean
from mrc_core.models.parts.probe import Probe, no_probe, prefixed
from mrc_core.trace import Point
from mrc_core.trace.edits import switch

_GATE = translatable(
    "The gate's mean over its units: 1 keeps the word's first encoding, 0 rewrites it."
)
_UNITS = translatable(
    "Each unit of each word's gate: 1 keeps that part of its first encoding, 0 rewrites it."
)
_MOVED = translatable(
    "How far the second reading moved each word's encoding, as a share of its length."
)
RUMINATING_POINTS = (
    *ATTENTION_POINTS,
    *(replace(point, name=f"hop2.{point.name}") for point in ATTENTION_POINTS),
    Point(
        "question_gate", ("question",), "gate", translatable("Question gate"), _GATE, role="gate"
    ),
    Point("context_gate", ("context",), "gate", translatable("Passage gate"), _GATE, role="gate"),
    Point(
        "question_gate_units",
        ("question", "unit"),
        "gate",
        translatable("Question gate's units"),
        _UNITS,
        role="gate",
    ),
    Point(
        "context_gate_units",
        ("context", "unit"),
        "gate",
        translatable("Passage gate's units"),
        _UNITS,
        role="gate",
    ),
    Point(
        "question_moved",
        ("question",),
        "scores",
        translatable("How far question words moved"),
        _MOVED,
        role="movement",
    ),
    Point(
        "context_moved",
        ("context",),
        "scores",
        translatable("How far passage words moved"),
        _MOVED,
        role="movement",
    ),
)
RUMINATING_CONTROLS = (
    *bidaf_controls("", "hop2."),
    switch(
        "hop2",
        translatable("Second hop"),
        translatable("The pointers read the first hop's G, and no second hop runs."),
        "zero",
        "hop2",
    ),
    switch(
        "question_gate",
        translatable("Question gate"),
        translatable("The gate stays at 1: the second hop reads the question as the first did."),
        "one",
        "question.gate",
    ),
    switch(
        "context_gate",
        translatable("Passage gate"),
        translatable("The gate stays at 1: the second hop reads the passage as the first did."),
        "one",
        "context.gate",
    ),
)


class RuminateLayer(nn.Module):
    """Steps 4 and 5: f * encoding + (1 - f) * z. Unlike a highway's, this gate keeps the old."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.from_summary = nn.Linear(size, 2 * size, bias=False)  # W1 of z and of f
        self.from_encoding = nn.Linear(size, 2 * size)  # W2 and b of z and of f
        with torch.no_grad():  # start mostly open, so that the second hop still matches words
            self.from_encoding.bias[size:] = 3.0

    def forward(
        self, summary: Tensor, encoding: Tensor, probe: Probe = no_probe
    ) -> tuple[Tensor, Tensor]:
        candidate, gate = (self.from_summary(summary) + self.from_encoding(encoding)).chunk(2, -1)
        gate = probe("gate", gate.sigmoid())
        return torch.lerp(candidate.tanh(), encoding.type_as(gate), gate), gate


def _show_change(probe: Probe, before: Tensor, after: Tensor, gate: Tensor) -> None:
    """Pass what a ruminate layer did through the probe. The network reads none of it back."""
    probe("gate_units", gate)
    probe("gate", gate.mean(-1))
    probe("moved", (after - before).norm(dim=-1) / before.norm(dim=-1).clamp(min=1e-6))


def answer_question_similarity(
    context: Tensor, question: Tensor, question_mask: Tensor, start: Tensor, end: Tensor
) -> Tensor:
    """AQSL = cos(C_s, q_BoW) + cos(C_e, q_BoW), at the predicted start s and end e."""
    bag = masked_mean(question, question_mask)
    rows = torch.arange(len(context), device=context.device)
    at_start, at_end = context[rows, start.argmax(-1)], context[rows, end.argmax(-1)]
    return (F.cosine_similarity(at_start, bag) + F.cosine_similarity(at_end, bag)).mean()


class RuminatingReader(SpanNetwork):
    points = RUMINATING_POINTS
    controls = RUMINATING_CONTROLS
    span_limit = 16  # the paper's local search: 0 <= end - start <= 15

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__(config)
        d = config.hidden
        self.dropout = SequenceDropout(config.dropout)
        self.encoder = Encoder(config)
        self.attention = AttentionFlow(2 * d)
        self.summariser = BiLSTM(8 * d, d)
        self.summary_positions = BiLSTM(2 * d, d)
        self.question_ruminate = RuminateLayer(2 * d)
        self.context_ruminate = RuminateLayer(2 * d)
        self.second_attention = AttentionFlow(2 * d)
        self.head = SpanHead(config)

    def start_from(self, bidaf: BiDAF) -> None:
        """Take over BiDAF's layers. The second hop and the summariser begin as copies too."""
        self.load_state_dict(bidaf.state_dict(), strict=False)
        self.second_attention.load_state_dict(bidaf.attention.state_dict())
        self.summariser.load_state_dict(bidaf.head.modelling[0].state_dict())

    def forward(self, batch: Batch, probe: Probe = no_probe) -> Pointers:
        mask = batch.context_mask
        context, question = self.encoder(batch, probe)
        fused = self.attention(context, question, batch, probe)
        if not probe("hop2", torch.ones(1)):
            return Pointers(*self.head(fused, mask, probe))
        summary = BiLSTM.final_states(self.summariser(self.dropout(fused), mask), mask)[:, None]
        summary = probe("summary", summary)  # (batch, 1, 2d)
        new_question, question_gate = self.question_ruminate(
            summary, question, prefixed(probe, "question.")
        )
        positioned = self.summary_positions(summary.expand_as(context), mask)
        new_context, context_gate = self.context_ruminate(
            positioned, context, prefixed(probe, "context.")
        )
        if not self.training:
            _show_change(prefixed(probe, "question_"), question, new_question, question_gate)
            _show_change(prefixed(probe, "context_"), context, new_context, context_gate)
        fused = self.second_attention(new_context, new_question, batch, prefixed(probe, "hop2."))
        start, end = self.head(fused, mask, probe)
        echo = answer_question_similarity(context, question, batch.question_mask, start, end)
        return Pointers(start, end, penalty=echo)
