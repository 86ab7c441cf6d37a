"""The predictor around the sentence selector's network."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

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
from mrc_core.predictors.base import (
    NEVER_ABSTAIN,
    Query,
    check_top_k,
    language_notices,
    word_model_language,
)
from mrc_core.predictors.batching import PREPARED_TOKENS, pair_chunks, sentence_passes
from mrc_core.predictors.decode import NO_ANSWER_THRESHOLD, no_answer_probability, softmax
from mrc_core.predictors.limits import check_trace_size
from mrc_core.predictors.protocols import Ability, SelectionModel
from mrc_core.predictors.query import sentence_tokens, with_best_sentences
from mrc_core.text.passages import Context
from mrc_core.text.sentences import split_sentences
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.attention import SELECTOR
from mrc_core.trace.results import Prediction, Sentence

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
    role="sentences",
)

Recording = dict[str, Tensor]  # one (question, sentence) pair's arrays, by point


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


class Selector(SelectionModel):
    """Scores each sentence against the question. Used alone, its answers are whole sentences."""

    abilities = frozenset({Ability.TRACE})

    def __init__(
        self,
        name: str,
        network: SelectorNetwork,
        vectors: WordVectors,
        normalise: bool,
        weights: str = "",
        no_sentence_threshold: float = NO_ANSWER_THRESHOLD,
    ) -> None:
        self.name = name
        self.network = network
        self.vectors = vectors
        self.normalise = normalise
        self.weights = weights
        self.language = word_model_language(network.config, vectors)
        self.can_abstain = network.config.abstains
        self.no_sentence_threshold = no_sentence_threshold

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "Selector":
        network = SelectorNetwork(ReaderConfig(**config["network"]))
        weights = load_weights(network, folder)
        vectors = vectors_for(folder, config)
        threshold = config.get("no_sentence_threshold", NO_ANSWER_THRESHOLD)
        return cls(name, network, vectors, config["normalise"], weights, threshold)

    def knows(self, word: str) -> bool:
        return self.vectors.knows(word)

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
    def _traces(
        self, pairs: Sequence[tuple[str, Context]], top_k: int, record: bool
    ) -> list[Trace[Prediction]]:
        """One trace for each (question, passage). It has fields only with `record`."""
        check_top_k(top_k)
        queries = Query.of_each(pairs)
        splits = [_Sentences(query) for query in queries]
        word_pairs = []
        for query, split in zip(queries, splits, strict=True):
            if record:
                check_trace_size(len(query.question_tokens), len(query.context_tokens))
            word_pairs += query.word_pairs(split.stretches)
        all_logits, recordings = self.logits(word_pairs, record)
        traces = []
        first = 0
        for (_, context), query, split in zip(pairs, queries, splits, strict=True):
            stop = first + len(split.stretches)
            by_stretch = all_logits[first:stop].cpu().numpy()
            logits = np.maximum.reduceat(by_stretch, split.first_stretches)
            scored = self._scored(query, split.ranges, logits)
            fields: tuple[Field, ...] = ()
            if record:
                recorded = [recordings[position] for position in range(first, stop)]
                fields = _fields(query, scored.sentences, split.stretches, recorded)
            prediction = with_best_sentences(scored, context, top_k)
            texts = tuple(query.texts.items())
            traces.append(Trace(self.name, self.weights, texts, prediction, fields))
            first = stop
        return traces

    def _scored(
        self, query: Query, ranges: Sequence[range], logits: NDArray[np.float32]
    ) -> Prediction:
        # Normalised within one passage, never across a batch.
        scores = softmax(logits) if self.normalise else torch.from_numpy(logits).sigmoid().numpy()
        sentences = query.scored_sentences(ranges, scores.tolist())
        advice = translatable(
            "Its sentence scores mean little here; tfidf:K works in any language."
        )
        notices = language_notices(self.name, advice, *query.texts.values(), language=self.language)
        if not self.can_abstain:
            return Prediction((), None, notices, sentences)
        no_sentence = no_answer_probability(np.sort(logits)[-PARAGRAPH_SENTENCES:])
        threshold = NEVER_ABSTAIN if self.must_answer else self.no_sentence_threshold
        return Prediction((), no_sentence, notices, sentences, threshold, no_sentence)

    def predict(self, question: str, context: Context, top_k: int = 5) -> Prediction:
        return self._traces([(question, context)], top_k, record=False)[0].prediction

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        for chunk in pair_chunks(pairs, 128, lists=True):
            yield from (trace.prediction for trace in self._traces(chunk, top_k, record=False))

    def trace(self, question: str, context: Context, top_k: int = 5) -> Trace[Prediction]:
        return self._traces([(question, context)], top_k, record=True)[0]


def _fields(
    query: Query,
    sentences: Sequence[Sentence],
    stretches: Sequence[range],
    recordings: Sequence[Recording],
) -> tuple[Field, ...]:
    """What the selector recorded for a query, without padding."""
    width = len(query.question_tokens)
    alignment = [
        recording[ALIGNMENT.name][: len(stretch), :width]
        for recording, stretch in zip(recordings, stretches, strict=True)
    ]
    axes = (*query.axes, Axis("sentence", sentence_tokens(query.context, sentences)))
    fields = (
        SENTENCE_SCORES.field(np.array([sentence.score for sentence in sentences]), axes),
        ALIGNMENT.field(torch.cat(alignment).numpy(), axes),
        QUESTION_WEIGHTS.field(recordings[0][QUESTION_WEIGHTS.name][:width].numpy(), axes),
    )
    return tuple(field.described(name=SELECTOR + field.name) for field in fields)
