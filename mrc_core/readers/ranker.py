"""The ranker around MV-LSTM: which candidate goes best with a question?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mrc_core.batch import Words, make_batch
from mrc_core.checkpoint import load_weights, vectors_for
from mrc_core.errors import InputError
from mrc_core.models.mv_lstm import MVLSTM, MVLSTMConfig
from mrc_core.probe import Recorder
from mrc_core.readers.base import SENTENCE_BATCH_TOKENS, by_length, language_notices
from mrc_core.results import Cell, Ranked, Ranking, Relevance
from mrc_core.text import check_ranking_input, tokenize, words_of
from mrc_core.trace import Axis, Point, Trace
from mrc_core.vectors import WordVectors

INTERACTION = Point(
    "interaction", ("slice", "question", "candidate"), "scores", "Interaction",
    "How well two words match in context.",
)  # fmt: skip
POOLED = Point(
    "pooled", ("slice", "rank"), "scores", "Pooled values",
    "The k largest cells of each slice, in order: all that the score is computed from.",
)  # fmt: skip


class Ranker:
    """Safe to share between threads. A lower `k` than the model's zeroes its weakest slots."""

    task = "ranking"

    def __init__(self, name: str, network: MVLSTM, vectors: WordVectors, weights: str = "") -> None:
        self.name, self.network, self.vectors, self.weights = name, network, vectors, weights
        self.k = network.config.k

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "Ranker":
        network = MVLSTM(MVLSTMConfig(**config["network"]))
        return cls(name, network, vectors_for(folder, config), load_weights(network, folder))

    def scores(self, pairs: Sequence[tuple[Words, Words]], k: int | None = None) -> Tensor:
        """A score for each (question words, candidate words)."""
        groups = list(by_length([len(words) for _, words in pairs], SENTENCE_BATCH_TOKENS))
        batches = (make_batch([pairs[i] for i in group], self.vectors) for group in groups)
        scores = [
            self.network(batch.to(self.network.output.weight.device), k=k) for batch in batches
        ]
        return torch.cat(scores)[torch.tensor([i for group in groups for i in group]).argsort()]

    @torch.inference_mode()
    def rank(self, question: str, candidates: Sequence[str], k: int | None = None) -> Ranking:
        notices = self._checked(question, candidates, k)
        asked = tuple(words_of(question))
        # Equal candidates are scored once, so that rounding cannot tell them apart.
        split = [tuple(words_of(text)) for text in candidates]
        distinct = sorted(set(split))
        score = dict(
            zip(distinct, self.scores([(asked, w) for w in distinct], k).tolist(), strict=True)
        )
        ranked = (Ranked(i, text, score[split[i]]) for i, text in enumerate(candidates))
        return Ranking(tuple(sorted(ranked, key=lambda own: -own.score)), notices)

    predict = rank

    @torch.inference_mode()
    def trace(self, question: str, candidate: str, k: int | None = None) -> Trace[Relevance]:
        """One candidate's score, with the interaction and pooling that gave it."""
        notices = self._checked(question, [candidate], k)
        recorder = Recorder(("interaction", "pooled", "cells"))
        batch = make_batch([(words_of(question), words_of(candidate))], self.vectors)
        score = self.network(batch, recorder, k).item()
        arrays = {name: value[0].numpy() for name, value in recorder.values.items()}
        slices, _, width = arrays["interaction"].shape
        cells = tuple(
            Cell(i, int(place) // width, int(place) % width, float(value))
            for i in range(slices)
            for place, value in zip(arrays["cells"][i], arrays["pooled"][i], strict=True)
            if place >= 0
        )
        texts = (("question", question), ("candidate", candidate))
        axes = [Axis(part, tokenize(text, part)) for part, text in texts]
        axes += [Axis.numbered("slice", slices), Axis.numbered("rank", self.k)]
        fields = tuple(point.field(arrays[point.name], axes) for point in (INTERACTION, POOLED))
        return Trace(self.name, self.weights, texts, Relevance(score, cells, notices), fields)

    def _checked(self, question: str, candidates: Sequence[str], k: int | None) -> tuple[str, ...]:
        """Refuse bad input, and give the notices for the rest."""
        check_ranking_input(question, candidates)
        if k is not None and (not isinstance(k, int) or not 1 <= k <= self.k):
            raise InputError(
                f"k must be from 1 to {self.k}, the k that {self.name} was trained with."
            )
        advice = "Its ranking here means little."
        texts = (question, " ".join(candidates))
        return language_notices(self.name, advice, *texts) if self.vectors.pieces else ()
