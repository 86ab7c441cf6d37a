"""The reader around BiDAF, Ruminating Reader and S-Reader."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mrc_core.errors import InputError
from mrc_core.models.bidaf import BiDAF, ReaderConfig, SpanNetwork
from mrc_core.models.parts.batch import Batch, make_batch
from mrc_core.models.parts.checkpoint import load_weights, vectors_for
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Probe, Recorder, scaling
from mrc_core.models.parts.vectors import WordVectors
from mrc_core.models.ruminating import RuminatingReader
from mrc_core.models.selector import SReader
from mrc_core.predictors.base import BATCH_TOKENS, Pass, Query, Reader, passes
from mrc_core.predictors.decode import (
    NO_ANSWER_THRESHOLD,
    Window,
    make_windows,
    no_answer_probability,
    softmax,
)
from mrc_core.predictors.sensitivity import Sensitivity
from mrc_core.predictors.steps import STEP_NAMES, step_fields
from mrc_core.text import Token, covering
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.results import Prediction

NETWORKS: dict[str, type[SpanNetwork]] = {
    "bidaf": BiDAF,
    "ruminating": RuminatingReader,
    "s-reader": SReader,
}

WINDOW, OVERLAP = 400, 80

ASSEMBLED = Point(
    "assembled", ("context",), "mask", "Words without a vector of their own",
    "A marked word is not in the vocabulary, so its meaning is put together from its parts.",
)  # fmt: skip

Arrays = dict[str, Any]  # by point; under _STEPS, the finished fields of a detailed trace
_STEPS = "steps"


def _no_answer_in_window(window: Arrays) -> float:
    """The mean of what the start pointer and the end pointer give to "no answer"."""
    return (no_answer_probability(window["start"]) + no_answer_probability(window["end"])) / 2


class RecurrentReader(Reader):
    def __init__(
        self, name: str, network: SpanNetwork, vectors: WordVectors, weights: str = ""
    ) -> None:
        self.name, self.network, self.vectors, self.weights = name, network, vectors, weights
        self.span_limit, self.controls = network.span_limit, network.controls
        self.english_only = vectors.pieces

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "RecurrentReader":
        network = NETWORKS[config["architecture"]](ReaderConfig(**config["network"]))
        return cls(name, network, vectors_for(folder, config), load_weights(network, folder))

    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        plans = [make_windows(len(query.context_tokens), WINDOW, OVERLAP) for query in queries]
        jobs = [(query, w) for query, plan in zip(queries, plans, strict=True) for w in plan]
        outputs: dict[int, Arrays] = {}
        if any(query.detail for query in queries) and len(jobs) > 1:
            raise InputError(f"Every step can be recorded for at most {WINDOW} words.")
        # An edit addresses one unpadded window, so edited windows run alone.
        budget = 0 if any(query.edits for query in queries) else BATCH_TOKENS
        for group in passes([window.end - window.start for _, window in jobs], budget):
            outputs.update(zip(group, self._forward([jobs[i] for i in group], record), strict=True))
        in_order = (outputs.pop(i) for i in range(len(jobs)))
        return [
            self._stitch(query, plan, [next(in_order) for _ in plan], record)
            for query, plan in zip(queries, plans, strict=True)
        ]

    @torch.inference_mode()
    def _forward(self, jobs: Sequence[tuple[Query, Window]], record: bool) -> list[Arrays]:
        """Each window's arrays, without padding and cut to the tokens it owns."""
        words = [(q.question_tokens, q.context_tokens[w.start : w.end]) for q, w in jobs]
        batch, first = self._batch(words), jobs[0][0]
        axes = {point.name: point.axes for point in self.network.points if record}
        probe: Probe = (recorder := Recorder([*axes, *(STEP_NAMES if first.detail else ())]))
        if first.edits:
            labels = dict(zip(("question", "context"), words[0], strict=True))
            probe = Editor(first.edits, self.controls, first.texts, labels, recorder)
        pointers = self.network(batch, probe)
        steps = {n: recorder.values.pop(n) for n in STEP_NAMES if n in recorder.values}
        tensors = {**recorder.values, "start": pointers.start, "end": pointers.end}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        results = []
        for row, (query, window) in enumerate(jobs):
            cut = {"context": window.owned, "question": slice(len(query.question_tokens))}
            cut["unit"] = slice(None)
            results.append({
                name: array[(row, *(cut[axis] for axis in axes.get(name, ["context"])))]
                for name, array in arrays.items()
            })  # fmt: skip
        if steps:
            results[0][_STEPS] = step_fields(steps, batch, first.axes)
        return results

    def _batch(self, words: Sequence[tuple[Sequence[Token], Sequence[Token]]]) -> Batch:
        pairs = [([t.text for t in asked], [t.text for t in read]) for asked, read in words]
        return make_batch(pairs, self.vectors).to(next(self.network.parameters()).device)

    def sensitivity(self, query: Query, trace: Trace[Prediction]) -> Sensitivity:
        window = make_windows(len(query.context_tokens), WINDOW, OVERLAP)[trace.answer_window]
        words = query.context_tokens[window.start : window.end]
        best = trace.prediction.answers[0]
        inside, batch = (
            covering(words, best.start, best.end),
            self._batch([(query.question_tokens, words)]),
        )

        def output(factors: torch.Tensor) -> torch.Tensor:
            pointers = self.network(batch.repeated(len(factors)), scaling(context_words=factors))
            return (
                pointers.start.softmax(-1)[:, inside[0]] * pointers.end.softmax(-1)[:, inside[-1]]
            )

        return Sensitivity(words, output, max(BATCH_TOKENS // 4 // len(words), 1))

    def _stitch(self, query: Query, plan: list[Window], parts: list[Arrays], record: bool) -> Pass:
        """Join the windows. Their logits share one softmax, so that answers compete fairly."""
        tokens = query.context_tokens
        start = softmax(np.concatenate([part["start"] for part in parts]))
        end = softmax(np.concatenate([part["end"] for part in parts]))
        done = Pass(
            start,
            end,
            windows=tuple((tokens[w.start].start, tokens[w.end - 1].end) for w in plan),
            owners=tuple(window.own_start for window in plan),
        )
        if self.network.config.abstains:
            # One window with an answer is enough, however many others have none.
            no_answer = min(map(_no_answer_in_window, parts))
            done = replace(done, no_answer=no_answer, no_answer_threshold=NO_ANSWER_THRESHOLD)
        if not record:
            return done
        return replace(done, fields=self._fields(query, parts, self.answer_window(query, done)))

    def _fields(self, query: Query, parts: list[Arrays], answering: int) -> tuple[Field, ...]:
        fields = {}
        for point in self.network.points:
            if point.name not in parts[0]:  # an edit kept that part from running
                continue
            if point.axes[0] == "context":
                values = np.concatenate([part[point.name] for part in parts])
            else:  # every window has its own; the one that gave the answer counts
                values = parts[answering][point.name]
            units = Axis.numbered("unit", values.shape[-1])
            fields[point.name] = point.field(values, (*query.axes, units))
        if len(parts) > 1:
            # Q2C ran inside each window. Keep those weights, and add the same scores under one
            # softmax, which like start and end can be compared along the whole passage.
            for name in [name for name in fields if name.endswith("q2c")]:
                used, maxima = fields[name], fields[name.replace("q2c", "row_max")].values
                fields[f"{name}_in_window"] = used.described(
                    name=f"{name}_in_window",
                    sums_over=None,
                    reading="The weight each passage word was given within its own window.",
                )
                reading = f"{used.point.reading} All windows are put under one softmax here."
                fields[name] = replace(used.point, reading=reading).field(
                    softmax(maxima), query.axes
                )
        assembled = [not self.vectors.knows(token.text) for token in query.context_tokens]
        marked = ASSEMBLED.field(np.array(assembled), query.axes)
        return (*fields.values(), marked, *parts[0].get(_STEPS, ()))

    def knows(self, word: str) -> bool:
        return self.vectors.knows(word)

    def neighbours(self, word: str, count: int = 5) -> list[tuple[str, float]]:
        """The vocabulary's words whose vectors are nearest to this word's, with their cosines."""
        return self.vectors.nearest(word, count)

    def pieces(self, word: str) -> list[str]:
        """The vocabulary entries that this word's vector is the sum of."""
        return [self.vectors.vocabulary[row] for row in self.vectors.rows(word)]
