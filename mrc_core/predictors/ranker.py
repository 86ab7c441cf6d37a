"""The ranker around MV-LSTM: which candidate goes best with a question?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.models.mv_lstm import MVLSTM, MVLSTMConfig
from mrc_core.models.parts.batch import Words, make_batch
from mrc_core.models.parts.checkpoint import load_weights, vectors_for
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Recorder, scaling
from mrc_core.models.parts.vectors import WordVectors
from mrc_core.predictors.base import SENTENCE_BATCH_TOKENS, by_length, language_notices
from mrc_core.predictors.sensitivity import Sensitivity
from mrc_core.predictors.steps import vector_field
from mrc_core.text import check_ranking_input, tokenize, words_of
from mrc_core.trace import Axis, Point, Trace
from mrc_core.trace.edits import Edits, checked_edits, for_line, parse_edits
from mrc_core.trace.results import Cell, Ranked, Ranking, Relevance
from mrc_core.work import pause

INTERACTION = Point(
    "interaction", ("slice", "question", "candidate"), "scores", "Interaction",
    "How well two words match in context.",
)  # fmt: skip
POOLED = Point(
    "pooled", ("slice", "rank"), "scores", "Pooled values",
    "The k largest cells of each slice, in order: all that the score is computed from.",
)  # fmt: skip
_STEPS = {"candidate_words": "Word vectors", "candidate_encoded": "Words in context"}


class Ranker:
    """Safe to share between threads. A lower `k` than the model's zeroes its weakest slots."""

    task = "ranking"

    def __init__(self, name: str, network: MVLSTM, vectors: WordVectors, weights: str = "") -> None:
        self.name, self.network, self.vectors, self.weights = name, network, vectors, weights
        self.k, self.controls = network.config.k, network.controls

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "Ranker":
        network = MVLSTM(MVLSTMConfig(**config["network"]))
        return cls(name, network, vectors_for(folder, config), load_weights(network, folder))

    def scores(self, pairs: Sequence[tuple[Words, Words]], k: int | None = None) -> Tensor:
        """A score for each (question words, candidate words)."""
        groups = list(by_length([len(words) for _, words in pairs], SENTENCE_BATCH_TOKENS))
        scores = []
        for group in groups:
            pause()
            batch = make_batch([pairs[i] for i in group], self.vectors)
            scores.append(self.network(batch.to(self.network.output.weight.device), k=k))
        return torch.cat(scores)[torch.tensor([i for group in groups for i in group]).argsort()]

    @torch.inference_mode()
    def rank(
        self, question: str, candidates: Sequence[str], k: int | None = None, edits: Edits = ()
    ) -> Ranking:
        """An edit applies to each candidate that has its words, or with `line=N` to the Nth."""
        notices = self._checked(question, candidates, k)
        asked = tuple(words_of(question))
        # Equal candidates are scored once, so that rounding cannot tell them apart.
        split = [tuple(words_of(text)) for text in candidates]
        distinct = sorted(set(split))
        score = dict(
            zip(distinct, self.scores([(asked, w) for w in distinct], k).tolist(), strict=True)
        )
        ranked = [Ranked(i, text, score[split[i]]) for i, text in enumerate(candidates)]
        edits = parse_edits(edits)
        for edit in edits:
            if not any(for_line(edit, i + 1, text) for i, text in enumerate(candidates)):
                raise InputError(f"{edit} matches none of the {len(candidates):,} candidates.")
        for i, text in enumerate(candidates):
            if own := for_line(edits, i + 1, text):
                pause()
                ranked[i] = Ranked(i, text, self.trace(question, text, k, own).prediction.score)
        return Ranking(tuple(sorted(ranked, key=lambda own: -own.score)), notices)

    predict = rank

    @torch.inference_mode()
    def trace(
        self,
        question: str,
        candidate: str,
        k: int | None = None,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Relevance]:
        """One candidate's score, with the interaction and pooling that gave it.

        `detail` adds the candidate's word vectors and the BiLSTM's output for them.
        """
        notices = self._checked(question, [candidate], k)
        texts = {"question": question, "candidate": candidate}
        edits = checked_edits(edits, self.controls, texts, self.name)
        words = {part: tokenize(text, part) for part, text in texts.items()}
        recorder = Recorder(("interaction", "pooled", "cells", *(_STEPS if detail else ())))
        batch = make_batch([(words_of(question), words_of(candidate))], self.vectors)
        score = self.network(batch, Editor(edits, self.controls, texts, words, recorder), k).item()
        arrays = {name: value[0].numpy() for name, value in recorder.values.items()}
        slices, _, width = arrays["interaction"].shape
        cells = tuple(
            Cell(i, int(place) // width, int(place) % width, float(value))
            for i in range(slices)
            for place, value in zip(arrays["cells"][i], arrays["pooled"][i], strict=True)
            if place >= 0
        )
        axes = [Axis(part, tokens) for part, tokens in words.items()]
        axes += [Axis.numbered("slice", slices), Axis.numbered("rank", self.k)]
        fields = tuple(point.field(arrays[point.name], axes) for point in (INTERACTION, POOLED))
        fields += tuple(
            vector_field(name, title, arrays[name], axes[1])
            for name, title in _STEPS.items()
            if detail
        )
        result = Relevance(score, cells, notices)
        return Trace(self.name, self.weights, tuple(texts.items()), result, fields, edits=edits)

    def sensitivity(self, trace: Trace[Relevance]) -> Sensitivity:
        """The traced score as a function of the candidate's words."""
        pair = (words_of(trace.text("question")), words_of(trace.text("candidate")))
        batch, words = make_batch([pair], self.vectors), trace["interaction"].axes[2].tokens
        k = sum(cell.slice == 0 for cell in trace.prediction.cells)

        def output(factors: Tensor) -> Tensor:
            return self.network(batch.repeated(len(factors)), scaling(candidate_words=factors), k)

        return Sensitivity(words, output, max(SENTENCE_BATCH_TOKENS // len(words), 1))

    def knows(self, word: str) -> bool:
        return self.vectors.knows(word)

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
