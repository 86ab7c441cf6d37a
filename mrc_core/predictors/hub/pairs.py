"""A pair of texts as BERT word pieces that remember the words they came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from mrc_core.language import translatable
from mrc_core.models.keyword_bert import PairBatch
from mrc_core.models.parts.vectors import word_piece_splitter
from mrc_core.notices import Notice
from mrc_core.text import Token, plain_words, tokenize
from mrc_core.text.spelling import plain_spelling
from mrc_core.trace.results import Keyword

_MARKERS = 3  # [CLS] and two [SEP]
_CUT = (
    translatable(
        "The pair is longer than the model's {limit} word pieces, so only the first "
        "{characters:,} characters of the first text were read."
    ),
    translatable(
        "The pair is longer than the model's {limit} word pieces, so only the first "
        "{characters:,} characters of the second text were read."
    ),
)


@dataclass(frozen=True)
class EncodedPair:
    tokens: tuple[Token, ...]  # whole words, between [CLS] and [SEP] markers
    ids: tuple[int, ...]  # word pieces
    token_of: tuple[int, ...]  # for each piece, its place in `tokens`
    keywords: tuple[tuple[Keyword, ...], tuple[Keyword, ...]]  # those the model is given
    notices: tuple[str, ...]


Word = tuple[Token, list[int]]  # a token and its pieces


class PairEncoder:
    def __init__(self, vocabulary: Sequence[str], lowercase: bool, limit: int) -> None:
        self.vocabulary = list(vocabulary)
        self.lowercase = lowercase
        self.limit = limit
        self._index = {piece: i for i, piece in enumerate(vocabulary)}
        self._splitter = word_piece_splitter(self._index, lowercase)

    def _pieces(self, word: str) -> list[int]:
        return self._splitter.encode(word.replace("’", "'")).ids or [self._index["[UNK]"]]

    def _marker(self, text: str) -> Word:
        return Token(text, 0, 0, "special"), [self._index[text]]

    def _words(self, text: str, part: str) -> list[Word]:
        tokens = tokenize(text, part)
        spellings = plain_words([token.text for token in tokens])
        return [(token, self._pieces(word)) for token, word in zip(tokens, spellings, strict=True)]

    def knows(self, word: str) -> bool:
        pieces = self._pieces(plain_spelling(word))
        return len(pieces) == 1 and pieces[0] != self._index["[UNK]"]

    def encode(self, texts: Sequence[str], keywords: Sequence[Sequence[Keyword]]) -> EncodedPair:
        """A pair too long for the model loses the end of its longer text, with a notice."""
        sides = [self._words(text, part) for text, part in zip(texts, "ab", strict=True)]
        sizes = [sum(len(pieces) for _, pieces in side) for side in sides]
        while sum(sizes) + _MARKERS > self.limit:
            longer = 1 if sizes[1] > sizes[0] else 0
            _, dropped = sides[longer].pop()
            sizes[longer] -= len(dropped)

        keywords_read = []
        notices = []
        for text, side, text_keywords, cut in zip(texts, sides, keywords, _CUT, strict=True):
            end = side[-1][0].end if side else 0
            keywords_read.append(tuple(word for word in text_keywords if word.start < end))
            if tokenize(text[end:]):
                notices.append(Notice("pair-cut", cut, limit=self.limit, characters=end))
        separator = self._marker("[SEP]")
        words = [self._marker("[CLS]"), *sides[0], separator, *sides[1], separator]
        return EncodedPair(
            tokens=tuple(token for token, _ in words),
            ids=tuple(piece for _, pieces in words for piece in pieces),
            token_of=tuple(i for i, (_, pieces) in enumerate(words) for _ in pieces),
            keywords=(keywords_read[0], keywords_read[1]),
            notices=tuple(notices),
        )


def make_pair_batch(pairs: Sequence[EncodedPair]) -> PairBatch:
    shape = (len(pairs), max(len(pair.ids) for pair in pairs))
    ids, segments = np.zeros((2, *shape), dtype=np.int64)
    real, in_a, in_b, in_keyword = np.zeros((4, *shape), dtype=bool)
    for row, pair in enumerate(pairs):
        keywords = dict(zip("ab", pair.keywords, strict=True))
        tokens = [pair.tokens[i] for i in pair.token_of]
        filled = np.s_[row, : len(tokens)]
        ids[filled] = pair.ids
        real[filled] = True
        in_a[filled] = [token.part == "a" for token in tokens]
        in_b[filled] = [token.part == "b" for token in tokens]
        in_keyword[filled] = [
            any(k.start <= token.start < k.end for k in keywords.get(token.part, ()))
            for token in tokens
        ]
        segments[row, in_a[row].sum() + 2 : len(tokens)] = 1
    return PairBatch(*map(torch.from_numpy, (ids, segments, real, in_a, in_b, in_keyword)))
