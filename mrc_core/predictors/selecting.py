"""The sentence selector, alone and in front of any reader."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mrc_core.models.bidaf import ReaderConfig
from mrc_core.models.parts.batch import Words, make_batch
from mrc_core.models.parts.checkpoint import load_weights, vectors_for
from mrc_core.models.parts.probe import Recorder
from mrc_core.models.parts.vectors import WordVectors
from mrc_core.models.selector import ALIGNMENT, QUESTION_WEIGHTS, SelectorNetwork
from mrc_core.predictors.base import (
    SENTENCE_BATCH_TOKENS,
    Pass,
    Query,
    Reader,
    check_top_k,
    chunks,
    language_notices,
    passes,
)
from mrc_core.predictors.decode import NO_ANSWER_THRESHOLD, no_answer_probability, softmax
from mrc_core.predictors.sensitivity import Sensitivity
from mrc_core.text import Token
from mrc_core.text.selection import DEFAULT_THRESHOLD, Rule, tfidf_scores
from mrc_core.text.sentences import extent, overlaps, sentence_extents, split_sentences
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.results import Prediction, Sentence, Span

# Only so many of the best sentences speak against "no answer", or the weak scores of a long
# document would add up to an answer.
PARAGRAPH_SENTENCES = 5

SENTENCE_SCORES = Point(
    "sentence_scores", ("sentence",), "gate", "Sentence scores",
    "How likely each sentence is to hold the answer.",
)  # fmt: skip


def sentence_pairs(query: Query, ranges: Sequence[range]) -> list[tuple[Words, Words]]:
    question = [token.text for token in query.question_tokens]
    return [(question, [query.context_tokens[i].text for i in positions]) for positions in ranges]


def scored(query: Query, ranges: Sequence[range], scores: Sequence[float], rule: Rule) -> Query:
    """The query with its sentences' scores, and with the rule's verdict on each."""
    sentences = tuple(
        Sentence(*extent(query.context_tokens, positions), float(score), kept)
        for positions, score, kept in zip(ranges, scores, rule.keep(scores), strict=True)
    )
    return replace(query, sentences=sentences)


def narrowed(query: Query) -> Query:
    """Only the kept sentences' tokens, in passage order and with their offsets unchanged."""
    starts = np.array([token.start for token in query.context_tokens])
    kept = [
        i for s in query.sentences if s.kept for i in range(*starts.searchsorted([s.start, s.end]))
    ]
    breaks = tuple(place for place, (i, j) in enumerate(pairwise(kept), 1) if j > i + 1)
    return replace(
        query, context_tokens=tuple(query.context_tokens[i] for i in kept), breaks=breaks
    )


def oracle_query(query: Query, gold: tuple[int, int] | None) -> Query:
    """Only the sentences that hold the gold span; all of them if there is none."""
    extents = sentence_extents(query.context, query.context_tokens)
    holds = [gold is not None and overlaps(where, gold) for where in extents]
    sentences = tuple(
        Sentence(*where, float(held), held or not any(holds))
        for where, held in zip(extents, holds, strict=True)
    )
    return narrowed(replace(query, sentences=sentences))


class Selector:
    """Scores each sentence against the question. Used alone, its answers are whole sentences."""

    task = "selection"

    def __init__(
        self,
        name: str,
        network: SelectorNetwork,
        vectors: WordVectors,
        normalise: bool,
        weights: str = "",
    ) -> None:
        self.name, self.network, self.vectors, self.weights = name, network, vectors, weights
        self.normalise = normalise

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "Selector":
        network = SelectorNetwork(ReaderConfig(**config["network"]))
        weights = load_weights(network, folder)
        return cls(name, network, vectors_for(folder, config), config["normalise"], weights)

    def knows(self, word: str) -> bool:
        return self.vectors.knows(word)

    def logits(
        self, pairs: Sequence[tuple[Words, Words]], record: bool = False
    ) -> tuple[Tensor, dict[int, dict[str, Tensor]]]:
        """One logit for each (question, sentence), and with `record` each one's attention."""
        device = self.network.classifier.weight.device
        order: list[int] = []
        logits, recorded = [], {}
        for group in passes([len(sentence) for _, sentence in pairs], SENTENCE_BATCH_TOKENS):
            recorder = Recorder((ALIGNMENT.name, QUESTION_WEIGHTS.name) if record else ())
            batch = make_batch([pairs[i] for i in group], self.vectors)
            logits.append(self.network(batch.to(device), recorder))
            order += group
            for row, i in enumerate(group if record else ()):
                recorded[i] = {name: value[row].cpu() for name, value in recorder.values.items()}
        return torch.cat(logits)[torch.tensor(order).argsort()], recorded

    @torch.inference_mode()
    def score(self, queries: Sequence[Query], rule: Rule, record: bool = False) -> list[Query]:
        """Each query with its sentences scored; its passage tokens are still all there."""
        splits = [split_sentences(query.context, query.context_tokens) for query in queries]
        pairs = [
            p for query, s in zip(queries, splits, strict=True) for p in sentence_pairs(query, s)
        ]
        logits, recorded = self.logits(pairs, record)
        firsts = accumulate(map(len, splits), initial=0)
        results = []
        for query, ranges, first in zip(queries, splits, firsts, strict=False):
            own = logits[first : first + len(ranges)].cpu()
            # Normalised within one passage, never across a batch.
            scores = softmax(own.numpy()) if self.normalise else own.sigmoid().numpy()
            query = scored(query, ranges, scores.tolist(), rule)
            if self.network.config.abstains:
                best_logits = np.sort(own.numpy())[-PARAGRAPH_SENTENCES:]
                query = replace(query, no_sentence=no_answer_probability(best_logits))
            if self.vectors.pieces:
                advice = "Its sentence scores mean little here; tfidf:K works in any language."
                notices = language_notices(self.name, advice, query.question, query.context)
                query = replace(query, notices=notices)
            if record:
                parts = [recorded[first + i] for i in range(len(ranges))]
                query = replace(query, fields=self._fields(query, ranges, parts, scores))
            results.append(query)
        return results

    def _fields(
        self,
        query: Query,
        ranges: Sequence[range],
        parts: list[dict[str, Tensor]],
        scores: NDArray[Any],
    ) -> tuple[Field, ...]:
        width = len(query.question_tokens)
        rows = [
            part[ALIGNMENT.name][: len(r), :width] for part, r in zip(parts, ranges, strict=True)
        ]
        cut = [
            Token(query.context[s.start : s.end], s.start, s.end, "context")
            for s in query.sentences
        ]
        axes = (*query.axes, Axis("sentence", tuple(cut)))
        fields = (
            SENTENCE_SCORES.field(scores, axes),
            ALIGNMENT.field(torch.cat(rows).numpy(), axes),
            QUESTION_WEIGHTS.field(parts[0][QUESTION_WEIGHTS.name][:width].numpy(), axes),
        )
        return tuple(field.described(name=f"selector.{field.name}") for field in fields)

    def predict(self, question: str, context: str, top_k: int = 5) -> Prediction:
        return next(self.predict_many([(question, context)], top_k))

    def predict_many(
        self, pairs: Iterable[tuple[str, str]], top_k: int = 5
    ) -> Iterator[Prediction]:
        for chunk in chunks(pairs, 64):
            queries = self.score(Query.of_each(chunk), Rule("dyn", DEFAULT_THRESHOLD))
            yield from (_best_sentences(query, top_k) for query in queries)

    def trace(self, question: str, context: str, top_k: int = 5) -> Trace[Prediction]:
        [query] = self.score([Query.of(question, context)], Rule("dyn", DEFAULT_THRESHOLD), True)
        texts = (("question", question), ("context", context))
        return Trace(self.name, self.weights, texts, _best_sentences(query, top_k), query.fields)


def _best_sentences(query: Query, top_k: int) -> Prediction:
    check_top_k(top_k)
    best = sorted(query.sentences, key=lambda sentence: -sentence.score)[:top_k]
    spans = tuple(Span(query.context[s.start : s.end], s.start, s.end, s.score) for s in best)
    threshold = None if query.no_sentence is None else NO_ANSWER_THRESHOLD
    return Prediction(spans, query.no_sentence, query.notices, query.sentences, threshold)


class SelectingReader(Reader):
    """A reader that is given only the sentences a rule keeps. Offsets stay the passage's own."""

    def __init__(self, reader: Reader, rule: Rule, selector: Selector | None) -> None:
        """Without a selector, sentences are scored by TF-IDF."""
        self.reader, self.rule, self.selector = reader, rule, selector
        self.name, self.weights = reader.name, reader.weights
        self.span_limit, self.english_only = reader.span_limit, reader.english_only
        self.controls = reader.controls  # edits change the reader; the selector is left as it is

    def queries(self, pairs: Sequence[tuple[str, str]], record: bool = False) -> list[Query]:
        queries = self.reader.queries(pairs, record)
        if self.selector:
            return [narrowed(query) for query in self.selector.score(queries, self.rule, record)]
        return [narrowed(tfidf_scored(query, self.rule)) for query in queries]

    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        return self.reader.run(queries, record)

    def knows(self, word: str) -> bool:
        return self.reader.knows(word)

    def sensitivity(self, query: Query, trace: Trace[Prediction]) -> Sensitivity:
        return self.reader.sensitivity(query, trace)


def tfidf_scored(query: Query, rule: Rule) -> Query:
    ranges = split_sentences(query.context, query.context_tokens)
    pairs = sentence_pairs(query, ranges)
    return scored(query, ranges, tfidf_scores(pairs[0][0], [words for _, words in pairs]), rule)
