"""A cross-encoder or an embedder as a ranker and as a matcher. Both share its weights."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from torch import Tensor

from mrc_core.predictors.answer_scores import Sensitivity
from mrc_core.predictors.batching import pair_chunks
from mrc_core.predictors.hub.opening import Pretrained
from mrc_core.predictors.hub.rerankers.cross_encoder import CrossEncoder
from mrc_core.predictors.hub.rerankers.embedder import Embedder
from mrc_core.predictors.hub.rerankers.scorer import PairScorer, Scored
from mrc_core.predictors.hub.rerankers.settings import read_settings
from mrc_core.predictors.protocols import Ability, MatchingModel, Model, RankingModel
from mrc_core.tasks import Task
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edit, Edits, for_line, ranking_edits
from mrc_core.trace.results import Match, Ranked, Ranking, Relevance
from mrc_core.work import pause, report

_CHUNK = 128  # pairs that are held as word pieces at once


def cross_encoder(pretrained: Pretrained) -> "PairRanker":
    return _ranker(pretrained, CrossEncoder(pretrained, read_settings(pretrained.folder)))


def embedder(pretrained: Pretrained) -> "PairRanker":
    return _ranker(pretrained, Embedder(pretrained, read_settings(pretrained.folder)))


def _ranker(pretrained: Pretrained, scorer: PairScorer) -> "PairRanker":
    weights = pretrained.weights
    # A folder's settings can change while its weights stay, and prompts change the scores too.
    if not pretrained.hub_id or scorer.settings.shows_prompts:
        settings = repr((scorer.settings, scorer.measure, scorer.encoder.limit))
        weights += f"{zlib.crc32(settings.encode()):08x}"
    return PairRanker(pretrained.name, weights, scorer)


class _PairModel(Model):
    def __init__(self, name: str, weights: str, scorer: PairScorer) -> None:
        self.name = name
        self.weights = weights
        self.scorer = scorer
        self.controls = scorer.controls(self.task.parts)
        self.abilities = scorer.family.abilities
        if isinstance(scorer, Embedder):
            self.abilities |= {Ability.PROMPTS}

    def for_task(self, task: Task) -> "PairRanker | PairMatcher":
        """The same weights as a matcher or as a ranker."""
        kind = PairMatcher if task == Task.MATCHING else PairRanker
        return kind(self.name, self.weights, self.scorer)

    def with_prompts(self, first: str, second: str) -> Model:
        if not isinstance(self.scorer, Embedder):
            self._refuse(Ability.PROMPTS)
        weights = f"{self.weights}{zlib.crc32(repr((first, second)).encode()):08x}"
        return type(self)(self.name, weights, self.scorer.with_prompts(first, second))

    def knows(self, word: str) -> bool:
        return self.scorer.encoder.knows(word)

    def _texts(self, first: str, second: str) -> dict[str, str]:
        return dict(zip(self.task.parts, (first, second), strict=True))

    def _score(
        self, texts: dict[str, str], edits: Edits, record: bool
    ) -> tuple[Scored, tuple[Edit, ...]]:
        checked = self.checked_edits(edits, texts)
        return self.scorer.score_one(texts, checked, record), checked


class PairRanker(_PairModel, RankingModel):
    """Its scores are those of the library's `CrossEncoder.predict`, or of `similarity`."""

    def rank(
        self, question: str, candidates: Sequence[str], k: int | None = None, edits: Edits = ()
    ) -> Ranking:
        """An edit applies to each candidate that has its words, or with `line=N` to the Nth."""
        self.check_input(question, candidates, k)
        texts = list(candidates)
        edits = ranking_edits(edits, texts)
        scored_as = self._unedited(question, texts)
        ranked = []
        notices: dict[str, None] = {}
        for index, text in enumerate(texts):
            scored = scored_as[text]
            if line_edits := for_line(edits, index + 1, text):
                pause()
                scored, _ = self._score(self._texts(question, text), line_edits, record=False)
            ranked.append(Ranked(index, text, scored.score))
            notices.update(dict.fromkeys(scored.notices))
        ranked.sort(key=lambda candidate: -candidate.score)
        return Ranking(tuple(ranked), tuple(notices))

    def _unedited(self, question: str, texts: Sequence[str]) -> dict[str, Scored]:
        """Equal candidates are scored once, so that rounding cannot tell them apart."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        scored: list[Scored] = []
        for chunk in pair_chunks(((question, text) for text in distinct), _CHUNK):
            if scored:
                report(len(scored), len(distinct))
            scored += self.scorer.score_all(self._texts(*pair) for pair in chunk)
        return dict(zip(distinct, scored, strict=True))

    def trace(
        self,
        question: str,
        candidate: str,
        k: int | None = None,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Relevance]:
        """One candidate's score, with the attention or the terms of the pass that gave it."""
        self.check_input(question, [candidate], k)
        texts = self._texts(question, candidate)
        scored, checked = self._score(texts, edits, record=True)
        result = Relevance(scored.score, (), scored.notices)
        inputs = tuple(texts.items())
        return Trace(self.name, self.weights, inputs, result, scored.fields, edits=checked)

    def sensitivity(self, trace: Trace[Relevance]) -> Sensitivity:
        """The traced score as a function of the candidate's words."""
        self.require(Ability.GRADIENTS)
        return self.scorer.sensitivity(dict(trace.texts), ["candidate"])


class PairMatcher(_PairModel, MatchingModel):
    """Its scores are the ranker's. It has no keywords."""

    def predict(
        self,
        text_a: str,
        text_b: str,
        keywords: Iterable[str] | None = None,
        dictionary: Any = None,
        edits: Edits = (),
    ) -> Match:
        self.check_input(text_a, text_b, keywords, dictionary)
        texts = self._texts(text_a, text_b)
        scored, _ = self._score(texts, edits, record=False)
        return self._verdict(texts, scored)

    def predict_many(
        self, pairs: Iterable[tuple[str, str]], dictionary: Any = None
    ) -> Iterator[Match]:
        """`predict` for each pair, in order, computed in batches."""
        for chunk in pair_chunks(pairs, _CHUNK):
            for text_a, text_b in chunk:
                self.check_input(text_a, text_b, None, dictionary)
            texts = [self._texts(*pair) for pair in chunk]
            yield from map(self._verdict, texts, self.scorer.score_all(texts))

    def trace(
        self,
        text_a: str,
        text_b: str,
        keywords: Iterable[str] | None = None,
        dictionary: Any = None,
        edits: Edits = (),
    ) -> Trace[Match]:
        """The same verdict, with the attention or the terms of the pass that gave it."""
        self.check_input(text_a, text_b, keywords, dictionary)
        texts = self._texts(text_a, text_b)
        scored, checked = self._score(texts, edits, record=True)
        verdict = self._verdict(texts, scored)
        inputs = tuple(texts.items())
        return Trace(self.name, self.weights, inputs, verdict, scored.fields, edits=checked)

    def sensitivity(self, trace: Trace[Match]) -> Sensitivity:
        """The score, or the verdict's probability, as a function of both texts' words."""
        self.require(Ability.GRADIENTS)
        of_score = self.scorer.sensitivity(dict(trace.texts), self.task.parts)
        if trace.prediction.match or self.scorer.measure is not None:
            return of_score

        def of_no_match(factors: Tensor) -> Tensor:
            return 1 - of_score.output(factors)

        return replace(of_score, output=of_no_match)

    def _verdict(self, texts: dict[str, str], scored: Scored) -> Match:
        threshold, rule = self.scorer.verdict_rule(texts)
        return Match(
            score=scored.score,
            match=scored.score >= threshold,
            notices=(*scored.notices, rule),
            measure=self.scorer.measure,
            threshold=threshold,
        )
