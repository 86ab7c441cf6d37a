"""A pair of texts as BERT word pieces that remember the words they came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from mrc_core.models.keyword_bert import PairBatch
from mrc_core.models.parts.vectors import word_piece_splitter
from mrc_core.text import Token, tokenize
from mrc_core.trace.results import Keyword

_ORDINALS = {"a": "first", "b": "second"}


@dataclass(frozen=True)
class EncodedPair:
    tokens: tuple[Token, ...]  # whole words, between [CLS] and [SEP] markers
    ids: tuple[int, ...]  # word pieces
    token_of: tuple[int, ...]  # for each piece, its place in `tokens`
    keywords: tuple[tuple[Keyword, ...], tuple[Keyword, ...]]  # those the model is given
    notices: tuple[str, ...]


class PairEncoder:
    def __init__(self, vocabulary: Sequence[str], lowercase: bool, limit: int) -> None:
        self.vocabulary, self.lowercase, self.limit = list(vocabulary), lowercase, limit
        self._index = {piece: i for i, piece in enumerate(vocabulary)}
        self._splitter = word_piece_splitter(self._index, lowercase)

    def _pieces(self, token: Token) -> list[int]:
        if token.part == "special":
            return [self._index[token.text]]
        return self._splitter.encode(token.text.replace("’", "'")).ids or [self._index["[UNK]"]]

    def knows(self, word: str) -> bool:
        pieces = self._pieces(Token(word, 0, 0))
        return len(pieces) == 1 and pieces[0] != self._index["[UNK]"]

    def encode(self, texts: Sequence[str], keywords: Sequence[Sequence[Keyword]]) -> EncodedPair:
        """A pair too long for the model loses the end of its longer text, with a notice."""
        sides = [
            [(token, self._pieces(token)) for token in tokenize(text, part)]
            for text, part in zip(texts, "ab", strict=True)
        ]
        sizes = [sum(len(pieces) for _, pieces in side) for side in sides]
        while sum(sizes) + 3 > self.limit:
            longer = int(sizes[1] > sizes[0])
            sizes[longer] -= len(sides[longer].pop()[1])

        def marker(text: str) -> tuple[Token, list[int]]:
            return (token := Token(text, 0, 0, "special")), self._pieces(token)

        words = [marker("[CLS]"), *sides[0], marker("[SEP]"), *sides[1], marker("[SEP]")]
        ends = [side[-1][0].end if side else 0 for side in sides]
        read_a, read_b = (
            tuple(keyword for keyword in found if keyword.start < end)
            for found, end in zip(keywords, ends, strict=True)
        )
        return EncodedPair(
            tokens=tuple(token for token, _ in words),
            ids=tuple(piece for _, pieces in words for piece in pieces),
            token_of=tuple(i for i, (_, pieces) in enumerate(words) for _ in pieces),
            keywords=(read_a, read_b),
            notices=tuple(
                f"The pair is longer than the model's {self.limit} word pieces, so only the first "
                f"{end:,} characters of the {ordinal} text were read."
                for text, end, ordinal in zip(texts, ends, _ORDINALS.values(), strict=True)
                if tokenize(text[end:])
            ),
        )


def make_pair_batch(pairs: Sequence[EncodedPair]) -> PairBatch:
    shape = (len(pairs), max(len(pair.ids) for pair in pairs))
    ids, segments = np.zeros((2, *shape), dtype=np.int64)
    real, in_a, in_b, in_keyword = np.zeros((4, *shape), dtype=bool)
    for row, pair in enumerate(pairs):
        keywords = dict(zip("ab", pair.keywords, strict=True))
        tokens = [pair.tokens[i] for i in pair.token_of]
        filled = np.s_[row, : len(tokens)]
        ids[filled], real[filled] = pair.ids, True
        in_a[filled] = [token.part == "a" for token in tokens]
        in_b[filled] = [token.part == "b" for token in tokens]
        in_keyword[filled] = [
            any(k.start <= token.start < k.end for k in keywords.get(token.part, ()))
            for token in tokens
        ]
        segments[row, in_a[row].sum() + 2 : len(tokens)] = 1
    return PairBatch(*map(torch.from_numpy, (ids, segments, real, in_a, in_b, in_keyword)))
