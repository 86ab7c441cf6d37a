"""Frozen word vectors: a table of word pieces (the default) or of whole words (GloVe, word2vec)."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from mrc_core.text import is_unspaced
from mrc_core.text.spelling import plain_spelling
from mrc_core.text.traditional import simplified

VECTOR_LENGTH = 5.0  # every word's norm; the initial attention scores are tuned to it


def word_piece_splitter(index: dict[str, int], lowercase: bool) -> Tokenizer:
    """BERT's splitting, without special tokens: a typed "[SEP]" stays text.

    Nothing reconfigures it after this, so threads can share it.
    """
    splitter = Tokenizer(models.WordPiece(index, unk_token="[UNK]"))
    splitter.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    splitter.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return splitter


def _is_whole_word(piece: str) -> bool:
    """False for signs, continuations and single letters. One Chinese character is a word."""
    if len(piece) == 1:
        return is_unspaced(piece) and simplified(piece) == piece
    return piece.isalnum()


class WordVectors:
    """With `pieces`, a word is the sum of its WordPiece rows; without, it has a row or none."""

    def __init__(self, vocabulary: Sequence[str], table: NDArray[np.float32], pieces: bool) -> None:
        self.vocabulary = list(vocabulary)
        self.table = table
        self.pieces = pieces
        self._index = {word: row for row, word in enumerate(self.vocabulary)}
        if pieces:
            self._splitter = word_piece_splitter(self._index, lowercase=True)
        self.rows = lru_cache(maxsize=1 << 17)(self._rows)

    @property
    def size(self) -> int:
        return int(self.table.shape[1])

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the table, so that weights are never paired with other vectors."""
        digest = hashlib.sha256("\n".join(self.vocabulary).encode())
        digest.update(np.ascontiguousarray(self.table).data)
        return digest.hexdigest()[:16]

    def _rows(self, word: str) -> tuple[int, ...]:
        word = plain_spelling(word)
        if self.pieces:
            return tuple(self._splitter.encode(word.replace("’", "'")).ids)
        row = self._index.get(word, self._index.get(word.lower()))
        return () if row is None else (row,)

    def knows(self, word: str) -> bool:
        """False for a word that has no vector of its own: unknown, or assembled from pieces."""
        rows = self.rows(word)
        return len(rows) == 1 and self.vocabulary[rows[0]] != "[UNK]"

    @cached_property
    def _whole_word_scales(self) -> NDArray[np.float32]:
        """One over each row's length, and zero for rows that are not words."""
        whole = np.array([_is_whole_word(piece) for piece in self.vocabulary])
        lengths = np.maximum(np.linalg.norm(self.table, axis=1), 1e-6)
        return np.where(whole, 1 / lengths, 0)

    def nearest(self, word: str, count: int) -> list[tuple[str, float]]:
        """The other words with the highest cosine. A word with no vector has none."""
        cosines = self.table @ self.lookup([word])[0] * self._whole_word_scales / VECTOR_LENGTH
        best = [i for i in np.argsort(-cosines)[: count + 1] if cosines[i] > 0]
        others = [i for i in best if self.vocabulary[i].lower() != word.lower()]
        return [(self.vocabulary[i], float(cosines[i])) for i in others[:count]]

    def lookup(self, words: Sequence[str]) -> NDArray[np.float32]:
        """One vector for each word; zeros for a word with no row."""
        rows_of_words = [self.rows(word) for word in words]
        known = [i for i, rows in enumerate(rows_of_words) if rows]
        vectors = np.zeros((len(words), self.size), dtype=np.float32)
        if known:
            pieces = self.table[[row for rows in rows_of_words for row in rows]]
            first_pieces = np.cumsum([0] + [len(rows_of_words[i]) for i in known[:-1]])
            vectors[known] = np.add.reduceat(pieces, first_pieces)
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors *= VECTOR_LENGTH / np.maximum(norms, 1e-6)
        return vectors
