"""Training a reader to point at gold spans."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from mrc_core.analysis.evaluate import score_reader
from mrc_core.data.datasets import Question, seeded_sample
from mrc_core.errors import InputError
from mrc_core.models.bidaf import BiDAF, ReaderConfig, SpanNetwork
from mrc_core.models.parts.batch import make_batch
from mrc_core.models.ruminating import RuminatingReader
from mrc_core.predictors.catalog import load
from mrc_core.predictors.recurrent import NETWORKS, RecurrentReader
from mrc_core.text import covering, tokenize
from mrc_core.text.sentences import split_sentences
from mrc_core.training.loop import Task, length_batches
from mrc_core.training.options import Options
from mrc_core.training.word_models import choose_vectors, recurrent_optimizers, save_word_model

LONGEST_PASSAGE = 300  # tokens; a longer one is cut to a stretch around each answer


@dataclass(frozen=True)
class SpanExample:
    question: tuple[str, ...]
    context: tuple[str, ...]
    first: int
    last: int  # inclusive, as the end pointer is


def span_examples(questions: Sequence[Question], oracle: bool) -> list[SpanExample]:
    """Token positions for each question whose gold answer is in its passage.

    With `oracle`, the passage is cut to the sentences that hold the answer.
    """
    tokens_of = cache(tokenize)
    words_of = cache(lambda text: tuple(token.text for token in tokens_of(text)))
    sentences_of = cache(lambda text: split_sentences(text, tokens_of(text)))
    rng = random.Random(0)
    examples = []
    for item in questions:
        if not item.gold_ranges or not (
            gold := covering(tokens_of(item.context), *item.gold_ranges[0])
        ):
            continue
        words, shift = words_of(item.context), 0
        if oracle:
            holding = [
                s for s in sentences_of(item.context) if s[0] <= gold[-1] and gold[0] <= s[-1]
            ]
            words, shift = words[holding[0].start : holding[-1].stop], holding[0].start
        elif len(words) > LONGEST_PASSAGE >= len(gold):
            latest = min(gold[0], len(words) - LONGEST_PASSAGE)
            shift = rng.randint(max(gold.stop - LONGEST_PASSAGE, 0), latest)
            words = words[shift : shift + LONGEST_PASSAGE]
        examples.append(
            SpanExample(words_of(item.question), words, gold[0] - shift, gold[-1] - shift)
        )
    return examples


def _start_from(network: SpanNetwork, source: SpanNetwork, options: Options) -> None:
    if type(network) is type(source):
        network.load_state_dict(source.state_dict())
    elif isinstance(network, RuminatingReader) and isinstance(source, BiDAF):
        network.start_from(source)
    else:
        raise InputError(f"{options.model} cannot start from {options.init}: their layers differ.")


class ReadingTask(Task):
    def __init__(self, options: Options, train: list[Question], dev: list[Question]) -> None:
        self.options, self.dev = options, dev
        source = load(options.init, task="reading") if options.init else None
        if source and not isinstance(source, RecurrentReader):
            raise InputError("--init needs a shipped reader or a folder written by `mrc train`.")
        self.vectors = choose_vectors(options, source.vectors if source else None)
        config = (
            source.network.config
            if source
            else ReaderConfig(self.vectors.size, options.hidden or 64)
        )
        network = NETWORKS[options.model](replace(config, dropout=options.dropout))
        if source:
            _start_from(network, source.network, options)
        self.network = network.to(options.device)
        self.reader = RecurrentReader(options.model, network, self.vectors)
        # Layers that a warm start leaves random need a higher rate than those it fills.
        fresh = (
            r"ruminate|summary_positions" if source and isinstance(source.network, BiDAF) else None
        )
        self.optimizers = recurrent_optimizers(network, options.learning_rate or 4e-3, fresh)
        by_passage = defaultdict(list)
        for example in span_examples(train, options.oracle):
            by_passage[example.context].append(example)
        if not by_passage:
            raise InputError("No training question has a gold answer that is in its passage.")
        self.groups = list(by_passage.values())

    def batches(self, rng: random.Random) -> list[list[SpanExample]]:
        lengths = [len(group[0].context) for group in self.groups]
        return length_batches(self.groups, lengths, self.options.batch_size, rng)

    def loss(self, examples: Sequence[SpanExample]) -> Tensor:
        batch = make_batch([(e.question, e.context) for e in examples], self.vectors)
        pointers = self.network(batch.to(self.device))
        first, last = torch.tensor([(e.first, e.last) for e in examples], device=self.device).T
        span_loss = F.cross_entropy(pointers.start, first) + F.cross_entropy(pointers.end, last)
        return span_loss + self.options.aqsl * pointers.penalty

    def score(self, sample: int | None) -> dict[str, float]:
        metrics = score_reader(
            self.reader, seeded_sample(self.dev, sample), self.options.oracle
        ).metrics
        return {name: metrics[name] for name in ("exact_match", "f1")}

    def save(self, folder: Path, record: dict[str, Any]) -> None:
        config = {"architecture": self.options.model, "network": asdict(self.reader.network.config)}
        save_word_model(folder, self.network, self.vectors, {**config, "training": record})
