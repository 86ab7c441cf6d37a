"""Training the sentence selector, with the paper's three techniques."""

import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from mrc_core.analysis.evaluate import score_reader, score_selector
from mrc_core.data.datasets import Question, seeded_sample
from mrc_core.errors import InputError
from mrc_core.models.bidaf import ReaderConfig
from mrc_core.models.selector import SelectorNetwork, SReader
from mrc_core.predictors.catalog import load
from mrc_core.predictors.selecting import Selector
from mrc_core.text import tokenize
from mrc_core.text.sentences import extent, overlaps, split_sentences
from mrc_core.training.loop import Task
from mrc_core.training.options import Options
from mrc_core.training.word_models import choose_vectors, recurrent_optimizers, save_word_model

Sentences = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class SentenceExample:
    question: tuple[str, ...]
    sentences: Sentences
    labels: tuple[bool, ...]


def sentence_examples(questions: Sequence[Question], failed: set[int]) -> list[SentenceExample]:
    """Sentences that hold the gold span are positive, except for the `failed` questions."""

    @cache
    def split(context: str) -> tuple[Sentences, list[tuple[int, int]]]:
        tokens = tokenize(context)
        ranges = split_sentences(context, tokens)
        words = tuple(tuple(tokens[i].text for i in positions) for positions in ranges)
        return words, [extent(tokens, positions) for positions in ranges]

    examples = []
    for i, item in enumerate(questions):
        sentences, extents = split(item.context)
        labels = tuple(i not in failed and overlaps(e, item.gold_ranges[0]) for e in extents)
        examples.append(
            SentenceExample(tuple(t.text for t in tokenize(item.question)), sentences, labels)
        )
    return examples


def failures(reader_name: str, questions: Sequence[Question]) -> set[int]:
    """Data modification: the questions that a reader gets no part of, given the gold sentence."""
    rows = score_reader(load(reader_name, task="reading"), questions, oracle=True).rows
    failed = {i for i, row in enumerate(rows) if row["f1"] == 0}
    print(f"Relabelled {len(failed):,} of {len(questions):,} gold sentences.", file=sys.stderr)
    return failed


class SelectingTask(Task):
    def __init__(self, options: Options, train: list[Question], dev: list[Question]) -> None:
        self.options, self.dev = options, dev
        train = [item for item in train if item.gold_ranges]
        if not train:
            raise InputError("No training question has a gold answer that is in its passage.")
        source = load(options.transfer) if options.transfer else None
        if source and not isinstance(getattr(source, "network", None), SReader):
            raise InputError("--transfer needs a folder written by `mrc train s-reader --oracle`.")
        self.vectors = choose_vectors(options, source.vectors if source else None)
        config = (
            source.network.config
            if source
            else ReaderConfig(self.vectors.size, options.hidden or 64)
        )
        network = SelectorNetwork(replace(config, dropout=options.dropout))
        if source:
            network.encoder.load_state_dict(source.network.encoder.state_dict())
        self.network = network.to(options.device)
        self.selector = Selector(options.model, network, self.vectors, options.normalise)
        self.optimizers = recurrent_optimizers(network, options.learning_rate or 4e-3)
        by_passage = defaultdict(list)
        for example in sentence_examples(
            train, failures(options.modify, train) if options.modify else set()
        ):
            by_passage[example.sentences].append(example)
        self.groups = list(by_passage.values())

    def batches(self, rng: random.Random) -> list[list[SentenceExample]]:
        examples = [e for group in rng.sample(self.groups, len(self.groups)) for e in group]
        size = self.options.batch_size
        return [examples[i : i + size] for i in range(0, len(examples), size)]

    def loss(self, examples: Sequence[SentenceExample]) -> Tensor:
        """Two-class cross-entropy for each sentence, plus one across each paragraph."""
        pairs = [(e.question, sentence) for e in examples for sentence in e.sentences]
        logits = self.selector.logits(pairs)[0]
        labels = torch.tensor([label for e in examples for label in e.labels], device=self.device)
        total = F.binary_cross_entropy_with_logits(logits, labels.float(), reduction="sum")
        sizes = [len(example.sentences) for example in examples]
        for own, gold in zip(logits.split(sizes), labels.split(sizes), strict=True):
            if gold.any():
                total = total + own.logsumexp(0) - own[gold].logsumexp(0)
        return total / len(examples)

    def score(self, sample: int | None) -> dict[str, float]:
        return score_selector(self.selector, seeded_sample(self.dev, sample)).metrics

    def save(self, folder: Path, record: dict[str, Any]) -> None:
        config = {
            "architecture": "selector",
            "network": asdict(self.selector.network.config),
            "normalise": self.options.normalise,
            "training": record,
        }
        save_word_model(folder, self.network, self.vectors, config)
