"""Training MV-LSTM with the pairwise hinge loss."""

import random
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mrc_core.analysis.evaluate import score_model
from mrc_core.data.examples import seeded_sample
from mrc_core.data.lists import CandidateList
from mrc_core.errors import InputError
from mrc_core.models.mv_lstm import MVLSTM, MVLSTMConfig
from mrc_core.predictors.catalog import load
from mrc_core.predictors.words.ranker import Ranker
from mrc_core.text import words_of
from mrc_core.training.loop import Training, length_batches
from mrc_core.training.options import Options
from mrc_core.training.word_models import (
    choose_vectors,
    language_of_questions,
    recurrent_optimizers,
    save_word_model,
)

NEGATIVES = 4  # for each question in each step, as in the paper

Example = tuple[str, list[str]]  # a question; then one right candidate and the wrong ones


def hinge_loss(scores: Tensor) -> Tensor:
    """mean(max(0, 1 - s(right) + s(wrong))), for scores that begin with the right candidate's."""
    return (1 - scores[0] + scores[1:]).relu().mean()


class RankingTraining(Training):
    def __init__(
        self, options: Options, train: list[CandidateList], dev: list[CandidateList]
    ) -> None:
        self.options, self.dev = options, dev
        self.train = [candidates for candidates in train if candidates.right and candidates.wrong]
        if not self.train:
            raise InputError("Training needs questions with both a right and a wrong candidate.")
        if not any(candidates.right for candidates in dev):
            raise InputError(f"{options.dev} has no right candidates to score against.")
        source = load(options.init, task="ranking") if options.init else None
        if source is not None and not isinstance(source, Ranker):
            raise InputError("--init needs a shipped ranker or a folder written by `mrc train`.")
        self.vectors = choose_vectors(options, source.vectors if source else None)
        form = options.model.removeprefix("mv-lstm").lstrip("-") or "tensor"
        config = MVLSTMConfig(
            form,
            self.vectors.size,
            options.hidden or 50,
            options.k,
            dropout=options.dropout,
            language=language_of_questions([candidates.question for candidates in dev]),
        )
        network = MVLSTM(config)
        if source:
            try:
                network.load_state_dict(source.network.state_dict())
            except RuntimeError as error:
                raise InputError(
                    f"{options.init} has another form, --hidden or --k than this run."
                ) from error
        self.network = network.to(options.device)
        self.ranker = Ranker(options.model, network, self.vectors)
        self.optimizers = recurrent_optimizers(network, options.learning_rate or 4e-3)

    def batches(self, rng: random.Random) -> list[list[Example]]:
        examples = [
            (
                candidates.question,
                [
                    rng.choice(candidates.right),
                    *rng.sample(candidates.wrong, min(NEGATIVES, len(candidates.wrong))),
                ],
            )
            for candidates in self.train
        ]
        lengths = [len(question) for question, _ in examples]
        return length_batches([[e] for e in examples], lengths, self.options.batch_size, rng)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        pairs = [
            (asked, words_of(text))
            for question, texts in examples
            for asked in [words_of(question)]
            for text in texts
        ]
        lists = self.ranker.scores(pairs).split([len(texts) for _, texts in examples])
        return torch.stack([hinge_loss(scores) for scores in lists]).mean()

    def score(self, sample: int | None) -> dict[str, float]:
        return score_model(self.ranker, seeded_sample(self.dev, sample)).metrics

    def save(self, folder: Path, record: dict[str, Any]) -> None:
        config = {"architecture": "mv-lstm", "network": asdict(self.ranker.network.config)}
        save_word_model(folder, self.network, self.vectors, {**config, "training": record})
