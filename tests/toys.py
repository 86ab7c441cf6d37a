"""Small untrained networks that declare fields which no shipped model has."""

import torch
from torch import nn

from mrc_core.models.bidaf import Encoder, Pointers, ReaderConfig, SpanNetwork
from mrc_core.models.parts.layers import hide, masked_softmax
from mrc_core.models.parts.probe import no_probe
from mrc_core.predictors.words.recurrent import RecurrentReader
from mrc_core.trace import Point
from mrc_core.trace.edits import word_control
from samples import small_vectors

PAIRS = ("context", "question")


class Toy(SpanNetwork):
    """Points from a mixture of encodings. Each subclass says how they are mixed."""

    controls = (word_control(*PAIRS),)

    def __init__(self, config):
        super().__init__(config)
        self.encoder = Encoder(config)
        self.pointers = nn.Linear(2 * config.hidden, 2)

    def forward(self, batch, probe=no_probe):
        context, question = self.encoder(batch, probe)
        start, end = self.pointers(context + self.mix(context, question, batch, probe)).unbind(-1)
        return Pointers(hide(start, batch.context_mask), hide(end, batch.context_mask))


class Coattention(Toy):
    points = (Point("coattention", PAIRS, "distribution", "Coattention", "Shares.", sums_over=1),)

    def mix(self, context, question, batch, probe):
        weights = masked_softmax(context @ question.mT, batch.question_mask[:, None])
        return probe("coattention", weights) @ question


class SimilarityAlone(Toy):
    points = (Point("similarity", PAIRS, "scores", "Similarity", "Products."),)

    def mix(self, context, question, batch, probe):
        similarity = probe("similarity", context @ question.mT)
        return masked_softmax(similarity, batch.question_mask[:, None]) @ question


class SelfMatching(Toy):
    points = (
        Point("matching", ("context", "context"), "distribution", "Self-matching", "Shares.", 1),
    )

    def mix(self, context, question, batch, probe):
        weights = masked_softmax(context @ context.mT, batch.context_mask[:, None])
        return probe("matching", weights) @ context


class Hops(Toy):
    points = (Point("memory", ("hop", "context"), "distribution", "Memory", "Shares.", 1),)

    def mix(self, context, question, batch, probe):
        state = question[:, :1]
        hops = []
        for _ in range(3):
            hops.append(masked_softmax(state @ context.mT, batch.context_mask[:, None]))
            state = state + hops[-1] @ context
        return probe("memory", torch.cat(hops, 1)).mean(1, keepdim=True) @ context


TOYS = (Coattention, SimilarityAlone, SelfMatching, Hops)


def toy_reader(network):
    torch.manual_seed(0)
    config = ReaderConfig(vector_size=6, hidden=4, character_size=2, character_filters=2)
    return RecurrentReader(network.__name__, network(config).eval(), small_vectors())
