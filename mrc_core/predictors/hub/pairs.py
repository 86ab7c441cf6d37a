"""A pair of texts as BERT word pieces that remember the words they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from mrc_core.language import translatable
from mrc_core.models.keyword_bert import PairBatch
from mrc_core.models.parts.vectors import word_piece_splitter
from mrc_core.notices import Notice
from mrc_core.predictors.hub.pieces import Alignment
from mrc_core.text import Token, is_unspaced, plain_words, tokenize
from mrc_core.text.spelling import plain_spelling
from mrc_core.text.traditional import simplified
from mrc_core.trace.results import Keyword

_MARKERS = 3  # [CLS] and two [SEP]
LONGEST_PIECE = 6  # Chinese characters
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
    ids: tuple[int, ...]  # word pieces, between [CLS] and [SEP] markers
    touched: tuple[tuple[Token, ...], ...]  # each piece's word, or its Chinese characters
    keywords: tuple[tuple[Keyword, ...], tuple[Keyword, ...]]  # those the model is given
    notices: tuple[str, ...]

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment.of(self.touched)


class _Word(NamedTuple):
    """One token and its pieces, or several Chinese characters and their one piece."""

    tokens: tuple[Token, ...]
    pieces: list[int]


class PairEncoder:
    def __init__(self, vocabulary: Sequence[str], lowercase: bool, limit: int) -> None:
        self.vocabulary = list(vocabulary)
        self.lowercase = lowercase
        self.limit = limit
        self._index = {piece: i for i, piece in enumerate(vocabulary)}
        self._splitter = word_piece_splitter(self._index, lowercase)

    def _pieces(self, word: str) -> list[int]:
        if word not in self._index:
            word = simplified(word)
        return self._splitter.encode(word.replace("’", "'")).ids or [self._index["[UNK]"]]

    def _marker(self, text: str) -> _Word:
        return _Word((Token(text, 0, 0, "special"),), [self._index[text]])

    def _longest_piece(self, tokens: Sequence[Token], borders: set[int]) -> _Word | None:
        """The most Chinese characters at the start of `tokens` that make one piece, if two do."""
        longest, run = None, ""
        for place, token in enumerate(tokens):
            if place and (token.start != tokens[place - 1].end or token.start in borders):
                break
            if not is_unspaced(token.text):
                break
            run += simplified(token.text)
            if place and run in self._index:
                longest = _Word(tuple(tokens[: place + 1]), [self._index[run]])
        return longest

    def _words(self, text: str, part: str, keywords: Sequence[Keyword]) -> list[_Word]:
        """No piece crosses the border of a keyword, so that the mask covers keywords exactly."""
        tokens = tokenize(text, part)
        spellings = plain_words([token.text for token in tokens])
        borders = {border for keyword in keywords for border in (keyword.start, keyword.end)}
        words, place = [], 0
        while place < len(tokens):
            word = self._longest_piece(tokens[place : place + LONGEST_PIECE], borders)
            word = word or _Word((tokens[place],), self._pieces(spellings[place]))
            words.append(word)
            place += len(word.tokens)
        return words

    def knows(self, word: str) -> bool:
        pieces = self._pieces(plain_spelling(word))
        return len(pieces) == 1 and pieces[0] != self._index["[UNK]"]

    def encode(self, texts: Sequence[str], keywords: Sequence[Sequence[Keyword]]) -> EncodedPair:
        """A pair too long for the model loses the end of its longer text, with a notice."""
        sides = list(map(self._words, texts, "ab", keywords))
        sizes = [sum(len(pieces) for _, pieces in side) for side in sides]
        while sum(sizes) + _MARKERS > self.limit:
            longer = 1 if sizes[1] > sizes[0] else 0
            _, dropped = sides[longer].pop()
            sizes[longer] -= len(dropped)

        keywords_read = []
        notices = []
        for text, side, text_keywords, cut in zip(texts, sides, keywords, _CUT, strict=True):
            end = side[-1].tokens[-1].end if side else 0
            keywords_read.append(tuple(word for word in text_keywords if word.start < end))
            if tokenize(text[end:]):
                notices.append(Notice("pair-cut", cut, limit=self.limit, characters=end))
        separator = self._marker("[SEP]")
        words = [self._marker("[CLS]"), *sides[0], separator, *sides[1], separator]
        return EncodedPair(
            ids=tuple(piece for _, pieces in words for piece in pieces),
            touched=tuple(tokens for tokens, pieces in words for _ in pieces),
            keywords=(keywords_read[0], keywords_read[1]),
            notices=tuple(notices),
        )


def make_pair_batch(pairs: Sequence[EncodedPair]) -> PairBatch:
    shape = (len(pairs), max(len(pair.ids) for pair in pairs))
    ids, segments = np.zeros((2, *shape), dtype=np.int64)
    real, in_a, in_b, in_keyword = np.zeros((4, *shape), dtype=bool)
    for row, pair in enumerate(pairs):
        keywords = dict(zip("ab", pair.keywords, strict=True))
        tokens = [touched[0] for touched in pair.touched]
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
