"""The ranker around MV-LSTM: which candidate goes best with a question?"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from mrc_core.language import translatable
from mrc_core.models.mv_lstm import MVLSTM, MVLSTMConfig
from mrc_core.models.parts.batch import Batch, Words, make_batch
from mrc_core.models.parts.checkpoint import load_weights, vectors_for
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Recorder, scaling
from mrc_core.models.parts.vectors import WordVectors
from mrc_core.predictors.answer_scores import Sensitivity
from mrc_core.predictors.base import language_notices, word_model_language
from mrc_core.predictors.batching import SENTENCE_BATCH_TOKENS, sentence_passes
from mrc_core.predictors.limits import pair_cost
from mrc_core.predictors.protocols import Ability, RankingModel
from mrc_core.predictors.words.steps import step, step_field
from mrc_core.text import MAX_QUESTION_CHARACTERS, tokenize, words_of
from mrc_core.trace import Axis, Point, Trace
from mrc_core.trace.edits import Edits, for_line, ranking_edits
from mrc_core.trace.results import Cell, Ranked, Ranking, Relevance
from mrc_core.work import paced, pause

INTERACTION = Point(
    "interaction",
    ("slice", "question", "candidate"),
    "scores",
    translatable("Interaction"),
    translatable("How well two words match in context."),
    role="similarity",
)
POOLED = Point(
    "pooled",
    ("slice", "rank"),
    "scores",
    translatable("Pooled values"),
    translatable(
        "The k largest cells of each slice, in order: all that the score is computed from."
    ),
    role="detail",
)
_STEPS = (
    step("candidate_words", translatable("Word vectors"), "candidate", "unit"),
    step("candidate_encoded", translatable("Words in context"), "candidate", "unit"),
    step("question_encoded", translatable("Question words in context (U)"), "question", "unit"),
)
# These and the output's bias add up to the score.
HIDDEN_TERMS = step("hidden_terms", translatable("What each hidden unit adds to the score"), "unit")
_LANGUAGE_SAMPLE = 200  # candidates that their language is judged by


class Ranker(RankingModel):
    """Runs MV-LSTM. A lower `k` than the model's zeroes its weakest slots."""

    abilities = frozenset({Ability.TRACE, Ability.GRADIENTS, Ability.POOL})
    longest_candidate = MAX_QUESTION_CHARACTERS

    def __init__(self, name: str, network: MVLSTM, vectors: WordVectors, weights: str = "") -> None:
        self.name = name
        self.network = network
        self.vectors = vectors
        self.weights = weights
        self.k = network.config.k
        self.controls = network.controls
        self.language = word_model_language(network.config, vectors)

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "Ranker":
        network = MVLSTM(MVLSTMConfig(**config["network"]))
        return cls(name, network, vectors_for(folder, config), load_weights(network, folder))

    def _batch(self, pairs: Sequence[tuple[Words, Words]]) -> Batch:
        return make_batch(pairs, self.vectors).to(self.network.output.weight.device)

    def scores(self, pairs: Sequence[tuple[Words, Words]], k: int | None = None) -> Tensor:
        """A score for each (question words, candidate words)."""
        order: list[int] = []
        scores = []
        for group in sentence_passes(pairs):
            scores.append(self.network(self._batch([pairs[position] for position in group]), k=k))
            order += group
        return torch.cat(scores)[torch.tensor(order).argsort()]

    @torch.inference_mode()
    def rank(
        self, question: str, candidates: Sequence[str], k: int | None = None, edits: Edits = ()
    ) -> Ranking:
        """An edit applies to each candidate that has its words, or with `line=N` to the Nth."""
        notices = self._checked(question, candidates, k)
        texts = list(candidates)
        edits = ranking_edits(edits, texts)
        ranked = []
        for index, score in enumerate(self._unedited_scores(question, texts, k)):
            if line_edits := for_line(edits, index + 1, texts[index]):
                pause()
                score = self.trace(question, texts[index], k, line_edits).prediction.score
            ranked.append(Ranked(index, texts[index], score))
        ranked.sort(key=lambda candidate: -candidate.score)
        return Ranking(tuple(ranked), notices)

    def _unedited_scores(self, question: str, texts: Sequence[str], k: int | None) -> list[float]:
        """Equal candidates are scored once, so that rounding cannot tell them apart."""
        asked = tuple(words_of(question))
        # Interning keeps one copy of each word, however many candidates hold it.
        candidates = [tuple(map(sys.intern, words_of(text))) for text in paced(texts)]
        distinct = sorted(set(candidates))
        scores = self.scores([(asked, words) for words in distinct], k).tolist()
        score_of = dict(zip(distinct, scores, strict=True))
        return [score_of[words] for words in candidates]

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

        With `detail`, the words' vectors are whole, and not a sample of their units.
        """
        notices = self._checked(question, [candidate], k)
        texts = {"question": question, "candidate": candidate}
        edits = self.checked_edits(edits, texts)
        tokens = {part: tokenize(text, part) for part, text in texts.items()}
        recorder = Recorder(["interaction", "pooled", "cells", "hidden", *(p.name for p in _STEPS)])
        probe = Editor(edits, self.controls, texts, tokens, recorder)
        batch = self._batch([(words_of(question), words_of(candidate))])
        score = self.network(batch, probe, k).item()
        arrays = {name: value[0].cpu().numpy() for name, value in recorder.values.items()}
        candidate_axis = Axis("candidate", tokens["candidate"])
        axes = (
            Axis("question", tokens["question"]),
            candidate_axis,
            Axis.numbered("slice", len(arrays["interaction"])),
            Axis.numbered("rank", self.k),
        )
        fields = [point.field(arrays[point.name], axes) for point in (INTERACTION, POOLED)]
        fields += [
            step_field(point, recorder.values[point.name][0], axes, detail) for point in _STEPS
        ]
        terms = self.network.output.weight[0] * recorder.values["hidden"][0]
        fields.append(step_field(HIDDEN_TERMS, terms, (), whole=True))
        cells = _pooled_cells(arrays["cells"], arrays["pooled"], len(candidate_axis))
        result = Relevance(score, cells, notices)
        inputs = tuple(texts.items())
        return Trace(self.name, self.weights, inputs, result, tuple(fields), edits=edits)

    def sensitivity(self, trace: Trace[Relevance]) -> Sensitivity:
        """The traced score as a function of the candidate's words."""
        asked = words_of(trace.text("question"))
        batch = self._batch([(asked, words_of(trace.text("candidate")))])
        tokens = trace["interaction"].axes[2].tokens
        k = len([cell for cell in trace.prediction.cells if cell.slice == 0])

        def output(factors: Tensor) -> Tensor:
            device = batch.vectors.device
            probe = scaling(candidate_words=factors.to(device))
            return self.network(batch.repeated(len(factors)).to(device), probe, k).cpu()

        rows = SENTENCE_BATCH_TOKENS // pair_cost(len(asked), len(tokens))
        return Sensitivity(tokens, output, max(rows, 1))

    def knows(self, word: str) -> bool:
        return self.vectors.knows(word)

    def _checked(self, question: str, candidates: Sequence[str], k: int | None) -> tuple[str, ...]:
        """Refuse bad input, and give the notices for the rest."""
        self.check_input(question, candidates, k)
        stride = len(candidates) // _LANGUAGE_SAMPLE + 1
        sample = " ".join(list(candidates)[::stride])
        advice = translatable("Its ranking here means little.")
        return language_notices(self.name, advice, question, sample, language=self.language)


def _pooled_cells(places: NDArray[Any], values: NDArray[Any], width: int) -> tuple[Cell, ...]:
    """`places` are flat positions in each slice's matrix, (slice, rank); -1 is an empty slot."""
    cells = []
    for slice_number in range(len(places)):
        for place, value in zip(places[slice_number], values[slice_number], strict=True):
            if place >= 0:
                row, column = divmod(int(place), width)
                cells.append(Cell(slice_number, row, column, float(value)))
    return tuple(cells)
