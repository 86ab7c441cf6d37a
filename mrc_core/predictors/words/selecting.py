"""The sentence selector, alone and in front of any reader."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mrc_core.language import translatable
from mrc_core.models.bidaf import ReaderConfig
from mrc_core.models.parts.batch import Words, make_batch
from mrc_core.models.parts.checkpoint import load_weights, vectors_for
from mrc_core.models.parts.probe import Recorder
from mrc_core.models.parts.vectors import WordVectors
from mrc_core.models.selector import ALIGNMENT, QUESTION_WEIGHTS, SelectorNetwork
from mrc_core.notices import Notice
from mrc_core.predictors.answer_scores import PointerWindow
from mrc_core.predictors.base import (
    NEVER_ABSTAIN,
    Pass,
    Query,
    Reader,
    check_abstaining,
    check_top_k,
    language_notices,
    word_model_language,
)
from mrc_core.predictors.batching import PREPARED_TOKENS, pair_chunks, sentence_passes
from mrc_core.predictors.decode import NO_ANSWER_THRESHOLD, no_answer_probability, softmax
from mrc_core.predictors.limits import check_trace_size
from mrc_core.predictors.passages import passage_shares, placed
from mrc_core.predictors.sensitivity import Sensitivity
from mrc_core.tasks import Task
from mrc_core.text import Token
from mrc_core.text.passages import Context
from mrc_core.text.selection import DEFAULT_THRESHOLD, Rule, tfidf_scores
from mrc_core.text.sentences import extent, overlaps, sentence_extents, split_sentences
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.results import Prediction, Sentence, Span

# Only so many of the best sentences speak against "no answer", or the weak scores of a long
# document would add up to an answer.
PARAGRAPH_SENTENCES = 5
# A text without full stops is one sentence. It is read in stretches, and scored as its best one.
LONGEST_STRETCH = 2_000

SENTENCE_SCORES = Point(
    "sentence_scores",
    ("sentence",),
    "gate",
    translatable("Sentence scores"),
    translatable("How likely each sentence is to hold the answer."),
)
NO_SENTENCE = Notice("no-sentence", "The selector finds that probably no sentence answers this.")
_DEFAULT_RULE = Rule("dyn", DEFAULT_THRESHOLD)

Recording = dict[str, Tensor]  # one (question, sentence) pair's arrays, by point


def sentence_pairs(query: Query, ranges: Sequence[range]) -> list[tuple[Words, Words]]:
    question = [token.text for token in query.question_tokens]
    words = [token.text for token in query.context_tokens]
    return [(question, words[positions.start : positions.stop]) for positions in ranges]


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
    kept: list[int] = []
    for sentence in query.sentences:
        if sentence.kept:
            kept += range(*starts.searchsorted([sentence.start, sentence.end]))
    gaps = [place for place, (before, after) in enumerate(pairwise(kept), 1) if after > before + 1]
    tokens = tuple(query.context_tokens[position] for position in kept)
    return replace(query, context_tokens=tokens).with_breaks(gaps)


def oracle_query(query: Query, gold: tuple[int, int] | None) -> Query:
    """Only the sentences that hold the gold span; all of them if there is none."""
    extents = sentence_extents(query.context, query.context_tokens)
    holds_gold = [gold is not None and overlaps(where, gold) for where in extents]
    keep_all = not any(holds_gold)
    sentences = tuple(
        Sentence(*where, float(holds), holds or keep_all)
        for where, holds in zip(extents, holds_gold, strict=True)
    )
    return narrowed(replace(query, sentences=sentences))


class _Sentences:
    """A query's sentences, and the stretches that the network reads them in."""

    def __init__(self, query: Query) -> None:
        self.ranges = split_sentences(query.context, query.context_tokens)
        self.stretches: list[range] = []
        self.first_stretches: list[int] = []
        for positions in self.ranges:
            self.first_stretches.append(len(self.stretches))
            for start in range(0, len(positions), LONGEST_STRETCH):
                self.stretches.append(positions[start : start + LONGEST_STRETCH])


class Selector:
    """Scores each sentence against the question. Used alone, its answers are whole sentences."""

    task = Task.SELECTION

    def __init__(
        self,
        name: str,
        network: SelectorNetwork,
        vectors: WordVectors,
        normalise: bool,
        weights: str = "",
    ) -> None:
        self.name = name
        self.network = network
        self.vectors = vectors
        self.normalise = normalise
        self.weights = weights
        self.language = word_model_language(network.config, vectors)
        self.can_abstain = network.config.abstains
        self.must_answer = False

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "Selector":
        network = SelectorNetwork(ReaderConfig(**config["network"]))
        weights = load_weights(network, folder)
        return cls(name, network, vectors_for(folder, config), config["normalise"], weights)

    def knows(self, word: str) -> bool:
        return self.vectors.knows(word)

    def abstaining(self, allowed: bool) -> Self:
        """The same selector, allowed or not to say that no sentence answers."""
        check_abstaining(self.name, self.can_abstain, allowed)
        selector = copy.copy(self)
        selector.must_answer = not allowed
        return selector

    def logits(
        self, pairs: Sequence[tuple[Words, Words]], record: bool = False
    ) -> tuple[Tensor, dict[int, Recording]]:
        """One logit for each (question, sentence), and with `record` each one's attention."""
        order: list[int] = []
        logits = []
        recordings = {}
        for group in sentence_passes(pairs, PREPARED_TOKENS):
            for row, logit, recording in self._read([pairs[i] for i in group], record):
                order.append(group[row])
                logits.append(logit)
                if record:
                    recordings[group[row]] = recording
        return torch.stack(logits)[torch.tensor(order).argsort()], recordings

    def _read(
        self, pairs: Sequence[tuple[Words, Words]], record: bool
    ) -> Iterator[tuple[int, Tensor, Recording]]:
        """Each pair's position, logit and arrays. Words and questions are prepared once for all."""
        batch = make_batch(pairs, self.vectors).to(self.network.classifier.weight.device)
        recorder = Recorder((ALIGNMENT.name, QUESTION_WEIGHTS.name) if record else ())
        prepared = self.network.prepare(batch, recorder)
        for rows in sentence_passes(pairs):
            logits = self.network.score(batch, prepared, rows, recorder)
            for place, (row, logit) in enumerate(zip(rows, logits, strict=True)):
                recording = {}
                if record:
                    weights = recorder.values[QUESTION_WEIGHTS.name][prepared.question_of[row]]
                    recording[QUESTION_WEIGHTS.name] = weights.cpu()
                    recording[ALIGNMENT.name] = recorder.values[ALIGNMENT.name][place].cpu()
                yield row, logit, recording

    @torch.inference_mode()
    def score(self, queries: Sequence[Query], rule: Rule, record: bool = False) -> list[Query]:
        """Each query with its sentences scored; its passage tokens are still all there."""
        splits = []
        pairs = []
        for query in queries:
            if record:
                check_trace_size(len(query.question_tokens), len(query.context_tokens))
            splits.append(_Sentences(query))
            pairs += sentence_pairs(query, splits[-1].stretches)
        all_logits, recordings = self.logits(pairs, record)
        results = []
        first = 0
        for query, split in zip(queries, splits, strict=True):
            stop = first + len(split.stretches)
            by_stretch = all_logits[first:stop].cpu().numpy()
            logits = np.maximum.reduceat(by_stretch, split.first_stretches)
            query = self._scored(query, split.ranges, logits, rule)
            if record:
                recorded = [recordings[position] for position in range(first, stop)]
                query = replace(query, fields=_fields(query, split.stretches, recorded))
            results.append(query)
            first = stop
        return results

    def _scored(
        self, query: Query, ranges: Sequence[range], logits: NDArray[np.float32], rule: Rule
    ) -> Query:
        # Normalised within one passage, never across a batch.
        scores = softmax(logits) if self.normalise else torch.from_numpy(logits).sigmoid().numpy()
        no_sentence = None
        if self.can_abstain:
            no_sentence = no_answer_probability(np.sort(logits)[-PARAGRAPH_SENTENCES:])
        advice = translatable(
            "Its sentence scores mean little here; tfidf:K works in any language."
        )
        texts = (query.question, query.context)
        notices = language_notices(self.name, advice, *texts, language=self.language)
        query = scored(query, ranges, scores.tolist(), rule)
        return replace(query, no_sentence=no_sentence, notices=notices)

    def predict(self, question: str, context: Context, top_k: int = 5) -> Prediction:
        check_top_k(top_k)
        [query] = self.score([Query.of(question, context)], _DEFAULT_RULE)
        return self._best_sentences(query, context, top_k)

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        check_top_k(top_k)
        for chunk in pair_chunks(pairs, 64, lists=True):
            queries = self.score(Query.of_each(chunk), _DEFAULT_RULE)
            for (_, context), query in zip(chunk, queries, strict=True):
                yield self._best_sentences(query, context, top_k)

    def trace(self, question: str, context: Context, top_k: int = 5) -> Trace[Prediction]:
        check_top_k(top_k)
        [query] = self.score([Query.of(question, context)], _DEFAULT_RULE, record=True)
        texts = (("question", question), ("context", query.context))
        prediction = self._best_sentences(query, context, top_k)
        return Trace(self.name, self.weights, texts, prediction, query.fields)

    def _best_sentences(self, query: Query, context: Context, top_k: int) -> Prediction:
        best = sorted(query.sentences, key=lambda sentence: -sentence.score)[:top_k]
        spans = tuple(Span(query.context[s.start : s.end], s.start, s.end, s.score) for s in best)
        threshold = None
        if query.no_sentence is not None:
            threshold = NEVER_ABSTAIN if self.must_answer else NO_ANSWER_THRESHOLD
        prediction = Prediction(
            spans, query.no_sentence, query.notices, query.sentences, threshold, query.no_sentence
        )
        scores = [sentence.score for sentence in query.sentences]
        shares = passage_shares(query.context, _sentence_axis(query).tokens, scores)
        return placed(prediction, context, shares)


def _sentence_axis(query: Query) -> Axis:
    tokens = tuple(
        Token(query.context[sentence.start : sentence.end], sentence.start, sentence.end, "context")
        for sentence in query.sentences
    )
    return Axis("sentence", tokens)


def _fields(
    query: Query, stretches: Sequence[range], recordings: Sequence[Recording]
) -> tuple[Field, ...]:
    """What the selector recorded for a scored query, without padding."""
    width = len(query.question_tokens)
    alignment = [
        recording[ALIGNMENT.name][: len(stretch), :width]
        for recording, stretch in zip(recordings, stretches, strict=True)
    ]
    axes = (*query.axes, _sentence_axis(query))
    fields = (
        SENTENCE_SCORES.field(np.array([sentence.score for sentence in query.sentences]), axes),
        ALIGNMENT.field(torch.cat(alignment).numpy(), axes),
        QUESTION_WEIGHTS.field(recordings[0][QUESTION_WEIGHTS.name][:width].numpy(), axes),
    )
    return tuple(field.described(name=f"selector.{field.name}") for field in fields)


class SentenceScorer(Protocol):
    """What a reader needs of a selector."""

    def score(self, queries: Sequence[Query], rule: Rule, record: bool = False) -> list[Query]: ...


@dataclass(frozen=True)
class Selection:
    """A rule, and what scores the sentences for it: a selector, or else TF-IDF."""

    rule: Rule
    selector: SentenceScorer | None

    def narrow(self, queries: Sequence[Query], record: bool = False) -> list[Query]:
        """Each query with its sentences scored, and with only the kept ones' tokens."""
        if self.selector is None:
            return [narrowed(tfidf_scored(query, self.rule)) for query in queries]
        queries = self.selector.score(queries, self.rule, record)
        return [narrowed(_with_no_sentence_notice(query)) for query in queries]


class SelectingReader(Reader):
    """A reader that is given only the sentences a rule keeps. Offsets stay the passage's."""

    def __init__(self, reader: Reader, rule: Rule, selector: SentenceScorer | None) -> None:
        """Without a selector, sentences are scored by TF-IDF."""
        self.reader = reader
        self.rule = rule
        self.selector = selector
        self.name = reader.name
        self.weights = reader.weights
        self.span_limit = reader.span_limit
        self.language = reader.language
        self.english_only = reader.english_only
        self.can_abstain = reader.can_abstain
        self.must_answer = reader.must_answer
        self.controls = reader.controls  # edits change the reader; the selector is left as it is

    def queries(self, pairs: Sequence[tuple[str, Context]], record: bool = False) -> list[Query]:
        selection = Selection(self.rule, self.selector)
        return selection.narrow(self.reader.queries(pairs, record), record)

    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        return self.reader.run(queries, record)

    def knows(self, word: str) -> bool:
        return self.reader.knows(word)

    def abstaining(self, allowed: bool) -> Self:
        selecting = type(self)(self.reader.abstaining(allowed), self.rule, self.selector)
        selecting.name = self.name
        return selecting

    def sensitivity(self, query: Query, trace: Trace[Prediction]) -> Sensitivity:
        return self.reader.sensitivity(query, trace)

    def pointer_window(self, query: Query, position: int) -> PointerWindow:
        return self.reader.pointer_window(query, position)


def _with_no_sentence_notice(query: Query) -> Query:
    if query.no_sentence is None or query.no_sentence <= NO_ANSWER_THRESHOLD:
        return query
    return replace(query, notices=(*query.notices, NO_SENTENCE))


def tfidf_scored(query: Query, rule: Rule) -> Query:
    ranges = split_sentences(query.context, query.context_tokens)
    question = [token.text for token in query.question_tokens]
    sentences = [words for _, words in sentence_pairs(query, ranges)]
    return scored(query, ranges, tfidf_scores(question, sentences), rule)
