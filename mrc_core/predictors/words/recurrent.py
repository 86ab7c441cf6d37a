"""The reader around any `SpanNetwork`: BiDAF, Ruminating Reader, S-Reader, or one of your own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from mrc_core.errors import InputError
from mrc_core.language import translatable
from mrc_core.models.bidaf import ReaderConfig, SpanNetwork
from mrc_core.models.parts.batch import Batch, make_batch
from mrc_core.models.parts.checkpoint import load_weights, vectors_for
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Probe, Recorder, scaling
from mrc_core.models.parts.vectors import WordVectors
from mrc_core.predictors.answer_scores import PointerWindow, WindowLogits
from mrc_core.predictors.base import Pass, Query, Reader, word_model_language
from mrc_core.predictors.batching import BATCH_TOKENS, passes
from mrc_core.predictors.decode import (
    NO_ANSWER_THRESHOLD,
    Window,
    no_answer_probability,
    softmax,
    windows_within,
)
from mrc_core.predictors.limits import check_trace_size, pair_cost
from mrc_core.predictors.protocols import Ability
from mrc_core.predictors.registry import architecture
from mrc_core.predictors.words.steps import ALL_STEPS, MAIN_STEPS, joined_steps, window_steps
from mrc_core.predictors.words.window_fields import Arrays, joined_fields, unpadded
from mrc_core.text import Token
from mrc_core.trace import Field, Point
from mrc_core.trace.edits import Edit

WINDOW = 400
OVERLAP = 80

ASSEMBLED = Point(
    "assembled",
    ("context",),
    "mask",
    translatable("Words without a vector of their own"),
    translatable(
        "A marked word is not in the vocabulary, so its meaning is put together from its parts."
    ),
    role="detail",
)


@dataclass(frozen=True)
class _WindowOutput:
    """What the network gave for one window. The logits are those of the words that it owns."""

    start: NDArray[np.float32]
    end: NDArray[np.float32]
    arrays: Arrays
    steps: list[Field]

    @property
    def no_answer(self) -> float:
        """The mean of what the start pointer and the end pointer give to "no answer"."""
        return (no_answer_probability(self.start) + no_answer_probability(self.end)) / 2


def _no_answer_odds(start: torch.Tensor, end: torch.Tensor) -> torch.Tensor:
    """The log odds of `_WindowOutput.no_answer` for a batch, in a form that has gradients."""
    answer_logits = torch.stack([start.logsumexp(-1), end.logsumexp(-1)])
    return F.logsigmoid(-answer_logits).logsumexp(0) - F.logsigmoid(answer_logits).logsumexp(0)


def _windows(query: Query) -> list[Window]:
    return windows_within(query.passages, WINDOW, OVERLAP)


def _words(query: Query, window: Window) -> tuple[Sequence[Token], Sequence[Token]]:
    return query.question_tokens, query.context_tokens[window.start : window.end]


class RecurrentReader(Reader):
    def __init__(
        self, name: str, network: SpanNetwork, vectors: WordVectors, weights: str = ""
    ) -> None:
        self.name = name
        self.network = network
        self.vectors = vectors
        self.weights = weights
        self.span_limit = network.span_limit
        self.controls = network.controls
        self.language = word_model_language(network.config, vectors)
        self.can_abstain = network.config.abstains
        self.abilities |= {Ability.SCORE_ANSWERS}
        if any(control.name == "word" for control in self.controls):
            self.abilities |= {Ability.GRADIENTS}

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "RecurrentReader":
        network_class = architecture(config["architecture"]).network_class()
        network = network_class(ReaderConfig(**config["network"]))
        return cls(name, network, vectors_for(folder, config), load_weights(network, folder))

    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        plans = [_windows(query) for query in queries]
        jobs = []
        for query, plan in zip(queries, plans, strict=True):
            if record:
                check_trace_size(len(query.question_tokens), len(query.context_tokens))
            jobs += [(query, window) for window in plan]
        if any(query.detail for query in queries) and len(jobs) > 1:
            raise InputError(
                "Every step can be recorded only for one passage of at most {limit} words.",
                limit=WINDOW,
            )
        # An edit addresses one unpadded window, so edited windows run alone.
        budget = 0 if any(query.edits for query in queries) else BATCH_TOKENS
        lengths = [window.end - window.start for _, window in jobs]
        question_lengths = [len(query.question_tokens) for query, _ in jobs]
        outputs: dict[int, _WindowOutput] = {}
        for group in passes(lengths, budget, question_lengths):
            outputs.update(zip(group, self._forward([jobs[i] for i in group], record), strict=True))
        in_order = (outputs.pop(position) for position in range(len(jobs)))
        return [
            self._stitch(query, plan, list(islice(in_order, len(plan))), record)
            for query, plan in zip(queries, plans, strict=True)
        ]

    @torch.inference_mode()
    def _forward(self, jobs: Sequence[tuple[Query, Window]], record: bool) -> list[_WindowOutput]:
        words = [_words(query, window) for query, window in jobs]
        batch = self._batch(words)
        first, _ = jobs[0]
        points = self.network.points if record else ()
        steps = (ALL_STEPS if first.detail else MAIN_STEPS) if record else ()
        recorder = Recorder(point.name for point in (*points, *steps))
        probe: Probe = recorder
        if first.edits:
            labels = dict(zip(("question", "context"), words[0], strict=True))
            probe = Editor(first.edits, self.controls, first.texts, labels, recorder)
        pointers = self.network(batch, probe)

        start = pointers.start.cpu().numpy()
        end = pointers.end.cpu().numpy()
        recorded = recorder.values
        declared = {p: recorded.pop(p.name).cpu().numpy() for p in points if p.name in recorded}
        undeclared = {point: recorded[point.name] for point in steps if point.name in recorded}
        outputs = []
        for row, (query, window) in enumerate(jobs):
            arrays = {
                point.name: unpadded(point, values[row], query, window)
                for point, values in declared.items()
            }
            owned = (row, window.owned)
            fields = window_steps(undeclared, batch, row, query, window) if record else []
            outputs.append(_WindowOutput(start[owned], end[owned], arrays, fields))
        return outputs

    def _batch(self, words: Sequence[tuple[Sequence[Token], Sequence[Token]]]) -> Batch:
        pairs = [
            ([token.text for token in question], [token.text for token in passage])
            for question, passage in words
        ]
        return make_batch(pairs, self.vectors).to(next(self.network.parameters()).device)

    def _stitch(
        self, query: Query, plan: list[Window], outputs: list[_WindowOutput], record: bool
    ) -> Pass:
        """Join the windows. Their logits share one softmax, so that answers compete fairly."""
        tokens = query.context_tokens
        reading = Pass(
            start=softmax(np.concatenate([output.start for output in outputs])),
            end=softmax(np.concatenate([output.end for output in outputs])),
            windows=tuple((tokens[w.start].start, tokens[w.end - 1].end) for w in plan),
            owners=tuple(window.own_start for window in plan),
        )
        if self.can_abstain:
            # One window with an answer is enough, however many others have none.
            no_answer = min(output.no_answer for output in outputs)
            reading = replace(reading, no_answer=no_answer, no_answer_threshold=NO_ANSWER_THRESHOLD)
        if not record:
            return reading
        arrays = [output.arrays for output in outputs]
        answering = self.answer_window(query, reading)
        fields = joined_fields(self.network.points, query, plan, arrays, answering)
        if all(field.name != ASSEMBLED.name for field in fields):
            assembled = np.array([not self.knows(token.text) for token in tokens])
            fields.append(ASSEMBLED.field(assembled, query.axes))
        fields += joined_steps([output.steps for output in outputs], query, answering)
        return replace(reading, fields=tuple(fields))

    def pointer_window(self, query: Query, position: int) -> PointerWindow:
        window = next(window for window in _windows(query) if position < window.own_end)
        question, words = _words(query, window)
        batch = self._batch([(question, words)])
        labels = {"question": question, "context": words}

        def logits(factors: torch.Tensor, edits: Sequence[Edit]) -> WindowLogits:
            rows = batch.repeated(len(factors)).to(batch.vectors.device)
            probe = scaling(context_words=factors)
            pointers = self.network(rows, Editor(edits, self.controls, query.texts, labels, probe))
            start = pointers.start[:, window.owned].cpu()
            end = pointers.end[:, window.owned].cpu()
            odds = _no_answer_odds(start, end) if self.can_abstain else None
            return WindowLogits(start, end, no_answer_odds=odds)

        rows_at_once = BATCH_TOKENS // 4 // pair_cost(len(question), len(words))
        owned = range(window.own_start, window.own_end)
        return PointerWindow(range(window.start, window.end), owned, logits, rows_at_once)

    def knows(self, word: str) -> bool:
        return self.vectors.knows(word)

    def neighbours(self, word: str, count: int = 5) -> list[tuple[str, float]]:
        """The vocabulary's words whose vectors are nearest to this word's, with their cosines."""
        return self.vectors.nearest(word, count)

    def pieces(self, word: str) -> list[str]:
        """The vocabulary entries that this word's vector is the sum of."""
        return [self.vectors.vocabulary[row] for row in self.vectors.rows(word)]
