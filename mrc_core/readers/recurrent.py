"""The reader around BiDAF, Ruminating Reader and S-Reader."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mrc_core.batch import make_batch
from mrc_core.checkpoint import load_weights, vectors_for
from mrc_core.decode import Window, make_windows, softmax
from mrc_core.models.bidaf import BiDAF, ReaderConfig, SpanNetwork
from mrc_core.models.ruminating import RuminatingReader
from mrc_core.models.selector import SReader
from mrc_core.probe import Recorder
from mrc_core.readers.base import BATCH_TOKENS, Pass, Query, Reader, by_length
from mrc_core.trace import Field, Point
from mrc_core.vectors import WordVectors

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

Arrays = dict[str, NDArray[np.float32]]


class RecurrentReader(Reader):
    def __init__(
        self, name: str, network: SpanNetwork, vectors: WordVectors, weights: str = ""
    ) -> None:
        self.name, self.network, self.vectors, self.weights = name, network, vectors, weights
        self.span_limit = network.span_limit
        self.english_only = vectors.pieces

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "RecurrentReader":
        network = NETWORKS[config["architecture"]](ReaderConfig(**config["network"]))
        return cls(name, network, vectors_for(folder, config), load_weights(network, folder))

    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        plans = [make_windows(len(query.context_tokens), WINDOW, OVERLAP) for query in queries]
        jobs = [(query, w) for query, plan in zip(queries, plans, strict=True) for w in plan]
        outputs: dict[int, Arrays] = {}
        for group in by_length([window.end - window.start for _, window in jobs], BATCH_TOKENS):
            outputs.update(zip(group, self._forward([jobs[i] for i in group], record), strict=True))
        in_order = (outputs.pop(i) for i in range(len(jobs)))
        return [
            self._stitch(query, plan, [next(in_order) for _ in plan], record)
            for query, plan in zip(queries, plans, strict=True)
        ]

    @torch.inference_mode()
    def _forward(self, jobs: Sequence[tuple[Query, Window]], record: bool) -> list[Arrays]:
        """Each window's arrays, without padding and cut to the tokens it owns."""
        pairs = [
            (
                [token.text for token in query.question_tokens],
                [token.text for token in query.context_tokens[window.start : window.end]],
            )
            for query, window in jobs
        ]
        axes = {point.name: point.axes for point in self.network.points if record}
        recorder = Recorder(axes)
        device = next(self.network.parameters()).device
        pointers = self.network(make_batch(pairs, self.vectors).to(device), recorder)
        tensors = {**recorder.values, "start": pointers.start, "end": pointers.end}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        results = []
        for row, (query, window) in enumerate(jobs):
            cut = {"context": window.owned, "question": slice(len(query.question_tokens))}
            results.append({
                name: array[(row, *(cut[axis] for axis in axes.get(name, ["context"])))]
                for name, array in arrays.items()
            })  # fmt: skip
        return results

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
        if not record:
            return done
        return replace(done, fields=self._fields(query, parts, self.answer_window(query, done)))

    def _fields(self, query: Query, parts: list[Arrays], answering: int) -> tuple[Field, ...]:
        fields = {}
        for point in self.network.points:
            if point.axes[0] == "context":
                values = np.concatenate([part[point.name] for part in parts])
            else:  # every window has its own; the one that gave the answer counts
                values = parts[answering][point.name]
            fields[point.name] = point.field(values, query.axes)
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
        return (*fields.values(), ASSEMBLED.field(np.array(assembled), query.axes))
