"""Toy models: minimal ones that inherit nothing, and untrained networks with unusual fields."""

import re

import torch
from torch import nn

import mrc_core
from mrc_core.models.bidaf import Encoder, Pointers, ReaderConfig, SpanNetwork
from mrc_core.models.parts.layers import hide, masked_softmax
from mrc_core.models.parts.probe import no_probe
from mrc_core.predictors.words.recurrent import RecurrentReader
from mrc_core.trace import Point
from mrc_core.trace.edits import word_control
from mrc_core.trace.results import Match, Prediction, Ranked, Ranking, Sentence, Span
from samples import small_vectors

PAIRS = ("context", "question")


def shared_words(first, second):
    """The share of the first text's words that the second has too."""
    words, others = (set(re.findall(r"\w+", text.lower())) for text in (first, second))
    return len(words & others) / max(len(words), 1)


class MinimalReader:
    """Answers with the passage's last word."""

    name = "minimal-reader"
    task = "reading"

    def predict(self, question, context):
        *_, word = re.finditer(r"\w+", context)
        return Prediction((Span(word[0], *word.span(), 0.75),))


class MinimalSelector:
    name = "minimal-selector"
    task = "selection"

    def predict(self, question, context):
        found = re.finditer(r"\w[^.。\n]*[.。]?", context)
        sentences = tuple(Sentence(*one.span(), shared_words(question, one[0])) for one in found)
        return Prediction((), sentences=sentences)


class MinimalMatcher:
    name = "minimal-matcher"
    task = "matching"

    def predict(self, text_a, text_b):
        score = shared_words(text_a, text_b)
        return Match(score, score >= 0.5)


class MinimalRanker:
    name = "minimal-ranker"
    task = "ranking"

    def rank(self, question, candidates):
        scores = [shared_words(question, text) for text in candidates]
        return Ranking(tuple(map(Ranked, range(len(candidates)), candidates, scores)))


MINIMAL = (MinimalReader, MinimalSelector, MinimalMatcher, MinimalRanker)


def register_minimal():
    """Use it with the fixture `forget_registrations`, or from a plug-in."""
    for kind in MINIMAL:
        mrc_core.register(kind.name, kind())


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


class ShippedNames(Toy):
    """Its points have names that shipped models use for other things."""

    points = tuple(
        Point(name, PAIRS, "scores", f"My {name}", "Products.")
        for name in ("summary", "pooled", "fused", "start", "assembled")
    )

    def mix(self, context, question, batch, probe):
        for point in self.points:
            scores = probe(point.name, context @ question.mT)
        return masked_softmax(scores, batch.question_mask[:, None]) @ question


TOYS = (Coattention, SimilarityAlone, SelfMatching, Hops)


def toy_reader(network):
    torch.manual_seed(0)
    config = ReaderConfig(vector_size=6, hidden=4, character_size=2, character_filters=2)
    return RecurrentReader(network.__name__, network(config).eval(), small_vectors())
