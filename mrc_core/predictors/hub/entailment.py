"""An entailment model: a cross-encoder that says whether one text follows from another."""

import threading
from collections.abc import Sequence
from typing import Any

from cachetools import LRUCache
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.notices import Notice
from mrc_core.predictors.devices import on_device
from mrc_core.predictors.hub.download import Progress
from mrc_core.predictors.hub.opening import open_pretrained
from mrc_core.predictors.hub.rerankers.cross_encoder import CrossEncoder
from mrc_core.predictors.hub.rerankers.settings import Settings
from mrc_core.trace import Trace
from mrc_core.trace.results import Relevance

Pair = tuple[str, str]  # a premise and a hypothesis

_SCORE = Notice(
    "entailment-score", "The score is the probability that the first text entails the second."
)
_MOST_PIECES = 384
_REMEMBERED_CHARACTERS = 20_000_000


class _EntailmentEncoder(CrossEncoder):
    """Its score is the probability of entailment."""

    def check_labels(self, name: str, config: Any) -> None:
        labels = {str(label).lower(): number for number, label in config.id2label.items()}
        if "entailment" not in labels or "contradiction" not in labels:
            raise InputError(
                "{name} is no entailment model: its labels are {labels}. A judge needs the labels "
                "entailment and contradiction.",
                name=name,
                labels=", ".join(list(labels)[:5]),
            )
        self.labels = [labels["entailment"], labels["contradiction"]]

    def join(self, outputs: Sequence[Tensor]) -> Tensor:
        return outputs[0].softmax(-1)[:, self.labels[0]]


class EntailmentModel:
    """Reads pairs in batches, and remembers those that it has read. Threads can share it."""

    def __init__(self, source: str, progress: Progress | None, device: str | None) -> None:
        opened = open_pretrained(source, "AutoModelForSequenceClassification", progress)
        positions = opened.tokenizer.model_max_length
        self.encoder = _EntailmentEncoder(
            opened, Settings(most_pieces=min(_MOST_PIECES, positions))
        )
        self.weights = opened.weights
        if device:
            self.encoder = on_device(self, device).encoder
        self._lock = threading.Lock()
        self._read: LRUCache[Pair, tuple[float, float, int]] = LRUCache(
            _REMEMBERED_CHARACTERS, getsizeof=lambda reading: reading[2]
        )

    def read(self, pairs: Sequence[Pair]) -> dict[Pair, tuple[float, float]]:
        """For each pair, the probabilities of entailment and of contradiction."""
        with self._lock:
            readings = {pair: self._read[pair] for pair in pairs if pair in self._read}
        new = [pair for pair in dict.fromkeys(pairs) if pair not in readings]
        sequences = [self.encoder.sequences({"a": first, "b": second}) for first, second in new]
        for pair, [logits] in zip(new, self.encoder.outputs(sequences), strict=True):
            entails, contradicts = logits[0].softmax(-1)[self.encoder.labels].tolist()
            readings[pair] = (entails, contradicts, 300 + len(pair[0]) + len(pair[1]))
            with self._lock:
                self._read[pair] = readings[pair]
        return {pair: reading[:2] for pair, reading in readings.items()}

    def trace(self, premise: str, hypothesis: str) -> Trace[Relevance]:
        """The model's attention on one pair. The score is the probability of entailment."""
        texts = {"a": premise, "b": hypothesis}
        scored = self.encoder.score_one(texts, (), record=True)
        result = Relevance(scored.score, (), (*scored.notices, _SCORE))
        return Trace(self.encoder.name, self.weights, tuple(texts.items()), result, scored.fields)
