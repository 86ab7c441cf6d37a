"""Which sentences an answer used: read from its attention, or found by removing each in turn.

Most heads do not look where the answer comes from, and in a decoder-only model their plain mean
misleads. `scripts/learn_heads.py` finds the heads that do, and writes them to trusted_heads.json.
For a model whose heads have not been found, only removal names sources.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.text import Token, is_word, occurrences, tokenize, words_of
from mrc_core.text.sentences import sentence_extents
from mrc_core.trace.results import Sentence, Source

HEADS_FILE = "trusted_heads.json"
REPEATED_WORD = 0.1  # the weight of an answer word that only repeats the question
LEAST_LOSS = 0.1  # of log probability: about a tenth of the answer's probability


@dataclass(frozen=True)
class TrustedHead:
    layer: int  # from 1, as edits count them
    head: int
    weight: float


@cache
def _learnt() -> dict[str, Any]:
    return dict(json.loads((files(__package__) / HEADS_FILE).read_bytes()))


def trusted_heads(hub_id: str | None, fingerprint: str | None) -> tuple[TrustedHead, ...]:
    """Those learnt for a model on the hub, or for the same weights in any folder."""
    for name, entry in _learnt().items():
        if name == hub_id or entry["fingerprint"] == fingerprint:
            return tuple(TrustedHead(**head) for head in entry["heads"])
    return ()


def answer_word_weights(answer: Sequence[Token], question: str) -> NDArray[np.float32]:
    """How much each answer word counts. What it adds to the question is what needs a source."""
    asked = set(words_of(question))
    adds = [is_word(word.text) and not asked.issuperset(words_of(word.text)) for word in answer]
    return np.where(adds, 1, REPEATED_WORD).astype(np.float32)


def pooled(attention: NDArray[np.float32], heads: Sequence[TrustedHead]) -> NDArray[np.float32]:
    """The weighted mean over the first two axes, layer and head. With no heads, the plain one."""
    if not heads:
        return np.asarray(attention.mean((0, 1)))
    chosen = [attention[head.layer - 1, head.head - 1] for head in heads]
    return np.asarray(np.average(chosen, 0, [head.weight for head in heads]), dtype=np.float32)


def word_use(
    attention: NDArray[np.float32], answer: Sequence[Token], question: str
) -> NDArray[np.float32]:
    """From (answer, context) attention to each passage word's share of it."""
    use = answer_word_weights(answer, question) @ attention
    return np.asarray(use / (use.sum() or 1))


def sentences_read(context: str, selected: Sequence[Sentence]) -> list[tuple[int, int]]:
    """The characters of each sentence that the model was given."""
    if selected:
        return [(sentence.start, sentence.end) for sentence in selected if sentence.kept]
    return sentence_extents(context, tokenize(context))


def by_sentence(
    values: NDArray[np.float32], words: Sequence[Token], sentences: Sequence[tuple[int, int]]
) -> NDArray[np.float32]:
    """Sums over the last axis, from the words to the sentences that they make up."""
    firsts = np.searchsorted([word.start for word in words], [start for start, _ in sentences])
    return np.add.reduceat(values, firsts, axis=-1)


def use_by_removal(
    losses: Sequence[float], words: Sequence[Token], sentences: Sequence[tuple[int, int]]
) -> NDArray[np.float32]:
    """From the log probability lost without each sentence, to its share spread over its words.

    All zeros if no sentence's removal makes a difference.
    """
    if max(losses) < LEAST_LOSS:
        return np.zeros(len(words), dtype=np.float32)
    shares = np.maximum(losses, 0) / np.maximum(losses, 0).sum()
    lengths = by_sentence(np.ones(len(words), dtype=np.float32), words, sentences)
    return np.repeat(shares / lengths, lengths.astype(int)).astype(np.float32)


def ranked_sources(
    use: NDArray[np.float32], words: Sequence[Token], sentences: Sequence[tuple[int, int]]
) -> tuple[Source, ...]:
    """Every sentence, most used first. None if no word has any use."""
    if not use.any():
        return ()
    scores = by_sentence(use, words, sentences).tolist()
    sources = [Source(0, *where, score) for where, score in zip(sentences, scores, strict=True)]
    return tuple(sorted(sources, key=lambda source: -source.score))


def place_of(
    answer: str, context: str, words: Sequence[Token], use: NDArray[np.float32]
) -> tuple[int, int]:
    """Where the answer stands, letter for letter, in what was read; of several places, the most
    used. An empty range if it stands nowhere."""
    starts = [word.start for word in words]
    count = len(tokenize(answer))
    use_at = {}
    for start, end in occurrences(answer, context):
        first, stop = np.searchsorted(starts, [start, end])
        if context[start:end] == answer and stop - first == count:
            use_at[start, end] = float(use[first:stop].sum())
    return max(use_at, key=use_at.__getitem__, default=(0, 0))
