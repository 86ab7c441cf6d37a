"""Training a reader to point at gold spans."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mrc_core.analysis.evaluate import score_reader
from mrc_core.data.examples import Question, seeded_sample
from mrc_core.errors import InputError
from mrc_core.models.bidaf import AttentionFlow, BiDAF, Pointers, SpanNetwork
from mrc_core.models.parts.batch import make_batch
from mrc_core.models.ruminating import RuminatingReader
from mrc_core.predictors.catalog import load
from mrc_core.predictors.registry import for_training
from mrc_core.predictors.words.recurrent import RecurrentReader
from mrc_core.text import covering, tokenize
from mrc_core.text.sentences import split_sentences
from mrc_core.training.loop import Training, length_batches
from mrc_core.training.options import Options
from mrc_core.training.passages import TrainingPassage, Variety, passages_of
from mrc_core.training.word_models import (
    choose_vectors,
    made_questions,
    reader_config,
    recurrent_optimizers,
    save_word_model,
    save_word_snapshot,
)

LONGEST_PASSAGE = 300  # tokens; a longer one is cut to a stretch around each answer
NO_ANSWER = (-1, -1)  # the first and last position of an answer that is not there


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


def with_no_answer(logits: Tensor) -> Tensor:
    """Put a constant logit of 0 after the passage's. It is the target when there is no answer."""
    return F.pad(logits, (0, 1))


def expected_f1(pointers: Pointers, first: Tensor, last: Tensor, span_limit: int) -> Tensor:
    """For each question, the F1 that a span drawn from the pointers is expected to score."""
    start = pointers.start.softmax(-1)[:, :, None]  # (batch, context, 1)
    end = F.pad(pointers.end.softmax(-1), (0, span_limit - 1)).unfold(1, span_limit, 1)
    starts = torch.arange(start.shape[1], device=start.device)[:, None]
    lengths = torch.arange(1, span_limit + 1, device=start.device)
    gold_start, gold_stop = first[:, None, None], last[:, None, None] + 1
    shared = torch.minimum(starts + lengths, gold_stop) - torch.maximum(starts, gold_start)
    f1 = 2 * shared.clamp(min=0) / (lengths + gold_stop - gold_start)
    return (start * end * f1).sum((1, 2))


def _start_from(network: SpanNetwork, source: SpanNetwork, options: Options) -> None:
    if type(network) is type(source):
        network.load_state_dict(source.state_dict())
    elif isinstance(network, RuminatingReader) and isinstance(source, BiDAF):
        network.start_from(source)
    else:
        raise InputError(f"{options.model} cannot start from {options.init}: their layers differ.")


def start_at_random(network: nn.Module) -> None:
    """Give every layer torch's usual random weights, under which equal words do not yet match."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear | nn.LSTM | nn.Conv1d | nn.Embedding):
            layer.reset_parameters()
        elif isinstance(layer, AttentionFlow):
            bound = (3 * len(layer.product_weight)) ** -0.5  # as nn.Linear would draw w_S
            for third in layer.parameters():
                nn.init.uniform_(third, -bound, bound)


class ReadingTraining(Training):
    def __init__(self, options: Options, train: list[Question], dev: list[Question]) -> None:
        self.options, self.dev = options, dev
        if options.init and options.random_start:
            raise InputError("--init and --random-start each set the first weights. Choose one.")
        source = load(options.init, task="reading") if options.init else None
        if source is not None and not isinstance(source, RecurrentReader):
            raise InputError("--init needs a shipped reader or a folder written by `mrc train`.")
        self.vectors = choose_vectors(options, source.vectors if source else None)
        config = reader_config(
            options, source.network.config if source else None, self.vectors, dev
        )
        network = for_training(options.model).network_class()(config)
        if source:
            _start_from(network, source.network, options)
        elif options.random_start:
            start_at_random(network)
        self.network = network.to(options.device)
        self.reader = RecurrentReader(options.model, network, self.vectors)
        fresh = None
        if source and isinstance(source.network, BiDAF):
            # Layers that a warm start leaves random need a higher rate than those it fills.
            fresh = r"ruminate|summary_positions"
        self.optimizers = recurrent_optimizers(network, options.learning_rate or 4e-3, fresh)
        if not any(item.gold_ranges for item in train):
            raise InputError("No training question has a gold answer that is in its passage.")
        train = train + made_questions(options, config.language)
        self.variety = Variety(options.stretches, options.unanswerable, options.careless)
        if options.oracle and (self.variety or options.longest):
            raise InputError("--oracle fixes the passages; leave out the flags that vary them.")
        self.passages: list[TrainingPassage] = []
        self.groups: list[list[SpanExample]] = []
        if self.variety or options.longest:
            self.passages = passages_of(train)
        else:
            by_passage = defaultdict(list)
            for example in span_examples(train, options.oracle):
                by_passage[example.context].append(example)
            self.groups = list(by_passage.values())

    def _drawn_groups(self, rng: random.Random) -> list[list[SpanExample]]:
        groups = []
        longest = self.options.longest or LONGEST_PASSAGE
        for passage in self.variety.draw(self.passages, longest, rng):
            group = []
            for asked in passage.asked:
                first, last = (asked.answer[0], asked.answer[-1]) if asked.answer else NO_ANSWER
                group.append(SpanExample(asked.question, passage.words, first, last))
            if group:
                groups.append(group)
        return groups

    def batches(self, rng: random.Random) -> list[list[SpanExample]]:
        groups = self.groups or self._drawn_groups(rng)
        if not groups:
            raise InputError("Every training sentence is too long. Raise --longest.")
        lengths = [len(group[0].context) for group in groups]
        return length_batches(groups, lengths, self.options.batch_size, rng)

    def loss(self, examples: Sequence[SpanExample]) -> Tensor:
        batch = make_batch([(e.question, e.context) for e in examples], self.vectors)
        pointers = self.network(batch.to(self.device))
        first, last = torch.tensor([(e.first, e.last) for e in examples], device=self.device).T
        start, end = pointers.start, pointers.end
        if self.options.unanswerable:
            start, end = with_no_answer(start), with_no_answer(end)
        places = start.shape[1]  # a position of -1 wraps round to the logit for "no answer"
        loss = F.cross_entropy(start, first % places) + F.cross_entropy(end, last % places)
        if self.options.overlap:
            f1 = expected_f1(pointers, first, last, self.reader.span_limit)
            loss = loss - self.options.overlap * f1.mean()
        return loss + self.options.aqsl * pointers.penalty

    def score(self, sample: int | None) -> dict[str, float]:
        metrics = score_reader(
            self.reader, seeded_sample(self.dev, sample), self.options.oracle
        ).metrics
        return {name: metrics[name] for name in ("exact_match", "f1")}

    def _config(self, record: dict[str, Any]) -> dict[str, Any]:
        sizes = asdict(self.reader.network.config)
        return {"architecture": self.options.model, "network": sizes, "training": record}

    def save(self, folder: Path, record: dict[str, Any]) -> None:
        save_word_model(folder, self.network, self.vectors, self._config(record))

    def save_snapshot(self, folder: Path, record: dict[str, Any]) -> None:
        save_word_snapshot(folder, self.network, self.vectors, self._config(record))
