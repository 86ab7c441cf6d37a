"""Training the sentence selector, with the paper's three techniques."""

import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mrc_core.analysis.evaluate import score_model, score_reader
from mrc_core.data.examples import Question, seeded_sample
from mrc_core.errors import InputError
from mrc_core.models.parts.batch import Words, make_batch
from mrc_core.models.parts.layers import hide
from mrc_core.models.parts.probe import no_probe
from mrc_core.models.parts.vectors import WordVectors
from mrc_core.models.selector import SelectorNetwork, SReader
from mrc_core.predictors.batching import SENTENCE_BATCH_TOKENS, by_length
from mrc_core.predictors.catalog import load
from mrc_core.predictors.decode import NO_ANSWER_THRESHOLD
from mrc_core.predictors.words.recurrent import RecurrentReader
from mrc_core.predictors.words.selecting import Selector
from mrc_core.text import tokenize
from mrc_core.text.sentences import extent, overlaps, split_sentences
from mrc_core.training.distractors import Distractors
from mrc_core.training.loop import Training
from mrc_core.training.options import Options
from mrc_core.training.passages import Asked, TrainingPassage, Variety, passages_of
from mrc_core.training.word_models import (
    choose_vectors,
    made_questions,
    reader_config,
    recurrent_optimizers,
    save_word_model,
)

LONGEST = 400  # words; a longer passage is cut into several
FALSE_ALARMS = 0.01  # the share of answerable questions that may be told "no sentence answers"

Sentences = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class SentenceExample:
    question: tuple[str, ...]
    sentences: Sentences
    labels: tuple[bool, ...]
    answer: tuple[int, int, int] | None = None  # its sentence, and its first and last word there


def _example_of(asked: Asked, passage: TrainingPassage) -> SentenceExample:
    sentences = tuple(passage.words[s.start : s.stop] for s in passage.sentences)
    if asked.answer is None:
        return SentenceExample(asked.question, sentences, (False,) * len(sentences))
    gold = (asked.answer.start, asked.answer.stop)
    labels = tuple(overlaps((s.start, s.stop), gold) for s in passage.sentences)
    holding = passage.sentences[labels.index(True)]
    first, last = (
        asked.answer[0] - holding.start,
        min(asked.answer[-1], holding[-1]) - holding.start,
    )
    return SentenceExample(asked.question, sentences, labels, (labels.index(True), first, last))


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


def _starting_network(
    options: Options, dev: Sequence[Question]
) -> tuple[SelectorNetwork, WordVectors]:
    if options.init and options.transfer:
        raise InputError("Give --init or --transfer, not both.")
    start: SReader | SelectorNetwork | None = None
    inherited = None
    if options.transfer:
        reader = load(options.transfer)
        if not (isinstance(reader, RecurrentReader) and isinstance(reader.network, SReader)):
            raise InputError("--transfer needs a folder written by `mrc train s-reader --oracle`.")
        start, inherited = reader.network, reader.vectors
    elif options.init:
        selector = load(options.init, task="selection")
        if not isinstance(selector, Selector):
            raise InputError("--init needs a shipped selector or a folder written by `mrc train`.")
        start, inherited = selector.network, selector.vectors
    vectors = choose_vectors(options, inherited)
    network = SelectorNetwork(reader_config(options, start.config if start else None, vectors, dev))
    if isinstance(start, SReader):
        network.encoder.load_state_dict(start.encoder.state_dict())
    elif start:
        network.load_state_dict(start.state_dict())
    return network, vectors


class SelectingTraining(Training):
    def __init__(
        self,
        options: Options,
        train: list[Question],
        dev: list[Question],
        calibration: list[Question],
    ) -> None:
        self.options, self.dev = options, dev
        self.calibration = [item for item in calibration if item.gold_ranges]
        if options.calibrate and not (self.calibration and options.unanswerable):
            raise InputError("--calibrate needs --unanswerable, and questions that have an answer.")
        answered = [item for item in train if item.gold_ranges]
        if not answered:
            raise InputError("No training question has a gold answer that is in its passage.")
        network, self.vectors = _starting_network(options, dev)
        self.selector = Selector(options.model, network, self.vectors, options.normalise)
        self.network = network
        if options.pointers:  # S-Reader's pointers, which only training uses
            self.pointers = nn.Linear(2 * network.config.hidden, 4 * network.config.hidden)
            self.network = nn.ModuleDict({"selector": network, "pointers": self.pointers})
        self.network.to(options.device)
        self.optimizers = recurrent_optimizers(self.network, options.learning_rate or 4e-3)
        failed = failures(options.modify, answered) if options.modify else set()
        self.variety = Variety(options.stretches, options.unanswerable, options.careless)
        self.groups: list[list[SentenceExample]] = []
        drawn = (options.plain, options.longest, options.distractors, options.pointers)
        if self.variety or any(drawn):
            relabelled = [
                replace(item, golds=()) if i in failed else item for i, item in enumerate(answered)
            ]
            unanswerable = [item for item in train if item.golds == ()]
            made = made_questions(options, network.config.language)
            self.passages = passages_of(relabelled + unanswerable + made)
            self.distractors = Distractors(self.passages)
        else:
            by_passage = defaultdict(list)
            for example in sentence_examples(answered, failed):
                by_passage[example.sentences].append(example)
            self.groups = list(by_passage.values())

    def _distracted(self, example: SentenceExample, rng: random.Random) -> SentenceExample:
        if rng.random() >= self.options.distractors:
            return example
        sentence = self.distractors.sentence(example.question, rng)
        if sentence is None:
            return example
        sentences, labels = (*example.sentences, sentence), (*example.labels, False)
        return replace(example, sentences=sentences, labels=labels)

    def _drawn_groups(self, rng: random.Random) -> list[list[SentenceExample]]:
        return [
            [self._distracted(_example_of(asked, passage), rng) for asked in passage.asked]
            for passage in self.variety.draw(self.passages, self.options.longest or LONGEST, rng)
        ]

    def batches(self, rng: random.Random) -> list[list[SentenceExample]]:
        groups = self.groups or self._drawn_groups(rng)
        examples = [e for group in rng.sample(groups, len(groups)) for e in group]
        if not examples:
            raise InputError("Every training sentence is too long. Raise --longest.")
        size = self.options.batch_size
        return [examples[i : i + size] for i in range(0, len(examples), size)]

    def _read(self, pairs: Sequence[tuple[Words, Words]]) -> tuple[Tensor, Tensor]:
        """Each sentence's logit, and with --pointers its (sentence, start or end, word) logits."""
        network = self.selector.network
        lengths = [len(sentence) for _, sentence in pairs]
        logits = torch.zeros(len(pairs), device=self.device)
        pointed = logits.new_full((len(pairs), 2, max(lengths)), torch.finfo(logits.dtype).min)
        # Small groups of like length suit a processor's cache; a GPU does best with one group.
        budget = SENTENCE_BATCH_TOKENS if self.device.type == "cpu" else max(lengths) * len(pairs)
        for group in by_length(lengths, budget):
            batch = make_batch([pairs[i] for i in group], self.vectors).to(self.device)
            encoded, question = network.encoder(batch, no_probe)
            logits[group] = network.decide(encoded, question, batch.context_mask).float()
            if self.options.pointers:
                scores = self.pointers(question).unflatten(-1, (2, -1)) @ encoded.mT
                pointed[group, :, : scores.shape[-1]] = hide(
                    scores.float(), batch.context_mask[:, None]
                )
        return logits, pointed

    def loss(self, examples: Sequence[SentenceExample]) -> Tensor:
        """Two-class cross-entropy for each sentence, plus one across each paragraph."""
        logits, pointed = self._read([(e.question, s) for e in examples for s in e.sentences])
        labels = torch.tensor([label for e in examples for label in e.labels], device=self.device)
        total = F.binary_cross_entropy_with_logits(logits, labels.float(), reduction="sum")
        sizes = [len(example.sentences) for example in examples]
        paragraph_of = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes))
        belongs = F.one_hot(paragraph_of).T.bool().to(self.device)  # (paragraph, sentence)

        def pooled(scores: Tensor, among: Tensor) -> Tensor:
            """For each paragraph, the logarithm of the summed exponentials of some scores."""
            return hide(scores.expand(len(sizes), -1), among).logsumexp(1)

        gold = belongs & labels
        total = total + (pooled(logits, belongs) - pooled(logits, gold))[gold.any(1)].sum()
        answered = [(place, *e.answer) for place, e in enumerate(examples) if e.answer]
        if self.options.pointers and answered:
            paragraph, sentence, first, last = torch.tensor(answered, device=self.device).T
            sentence = sentence + belongs.int().argmax(1)[paragraph]
            starts, ends = pointed.logsumexp(2).T
            every_span = (pooled(starts, belongs) + pooled(ends, belongs))[paragraph]
            right = pointed[sentence, 0, first] + pointed[sentence, 1, last]
            total = total + self.options.pointers * (every_span - right).sum()
        return total / len(examples)

    def score(self, sample: int | None) -> dict[str, float]:
        return score_model(self.selector, seeded_sample(self.dev, sample)).metrics

    def _no_sentence_threshold(self) -> float:
        """The lowest threshold at which few answerable held-out questions get "no sentence"."""
        if not self.calibration:
            return NO_ANSWER_THRESHOLD
        asked = [(item.question, item.context) for item in self.calibration]
        scores = [found.no_sentence_score or 0.0 for found in self.selector.predict_many(asked)]
        return max(float(np.quantile(scores, 1 - FALSE_ALARMS)), NO_ANSWER_THRESHOLD)

    def save(self, folder: Path, record: dict[str, Any]) -> None:
        config = {
            "architecture": "selector",
            "network": asdict(self.selector.network.config),
            "normalise": self.options.normalise,
            "no_sentence_threshold": self._no_sentence_threshold(),
            "training": record,
        }
        save_word_model(folder, self.selector.network, self.vectors, config)
