"""Questions and passages as tensors, for the models that read whole words."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor

from mrc_core.models.parts.vectors import WordVectors
from mrc_core.text import plain_words

WORD_WIDTH = 16
_OWN_CODES = 0x180  # Latin letters and ASCII signs have a code each; the rest share one per kind
_KINDS = "LMNPSZC"
ALPHABET = _OWN_CODES + len(_KINDS)

Words = Sequence[str]


@dataclass(frozen=True)
class Batch:
    """Each distinct word and each distinct passage is stored, and later encoded, once."""

    vectors: Tensor  # (word, vector); word 0 is padding
    characters: Tensor  # (word, WORD_WIDTH)
    passages: Tensor  # (passage, context): rows of `vectors`
    questions: Tensor  # (batch, question): rows of `vectors`
    passage_of: Tensor  # (batch,): the passage each question is about

    @property
    def context_mask(self) -> Tensor:
        return self.passages[self.passage_of] != 0

    @property
    def question_mask(self) -> Tensor:
        return self.questions != 0

    def repeated(self, times: int) -> "Batch":
        """A batch of one example as `times` rows that a probe can change one by one."""
        rows = {name: getattr(self, name).expand(times, -1) for name in ("passages", "questions")}
        return replace(self, **rows, passage_of=torch.arange(times))

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(getattr(self, field.name).to(device) for field in fields(self)))


def character_codes(word: str) -> list[int]:
    """A word's first WORD_WIDTH characters as codes, padded with zeros."""
    codes = [
        code
        if (code := ord(c)) < _OWN_CODES
        else _OWN_CODES + _KINDS.find(unicodedata.category(c)[0])
        for c in word[:WORD_WIDTH]
    ]
    return codes + [0] * (WORD_WIDTH - len(codes))


def make_batch(pairs: Sequence[tuple[Words, Words]], vectors: WordVectors) -> Batch:
    """Turn (question words, passage words) pairs into one padded batch."""
    vocabulary = {"": 0}
    passages: dict[tuple[str, ...], int] = {}
    passage_of = [passages.setdefault(tuple(words), len(passages)) for _, words in pairs]

    def pad(texts: Sequence[Words]) -> Tensor:
        rows = np.zeros((len(texts), max(map(len, texts))), dtype=np.int64)
        for row, words in zip(rows, texts, strict=True):
            plain = plain_words(words)
            row[: len(words)] = [vocabulary.setdefault(word, len(vocabulary)) for word in plain]
        return torch.from_numpy(rows)

    passage_rows, question_rows = pad(list(passages)), pad([words for words, _ in pairs])
    return Batch(
        vectors=torch.from_numpy(vectors.lookup(list(vocabulary))),
        characters=torch.from_numpy(np.array([character_codes(word) for word in vocabulary])),
        passages=passage_rows,
        questions=question_rows,
        passage_of=torch.tensor(passage_of),
    )
