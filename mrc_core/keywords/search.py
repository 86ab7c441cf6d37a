"""BM25 over a bank of texts, plain or with the query's keywords counted twice."""

from collections.abc import Sequence

import bm25s
import numpy as np
from numpy.typing import NDArray

from mrc_core.keywords.dictionary import Dictionary
from mrc_core.text import is_word, words_of
from mrc_core.text.traditional import simplified


def terms(text: str) -> list[str]:
    return [simplified(word) for word in words_of(text) if is_word(word)]


class Bank:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = list(texts)
        self._index = bm25s.BM25()
        # A text of signs alone still needs a term, and one that no query has.
        self._index.index([terms(text) or [" "] for text in texts], show_progress=False)

    def scores(self, query: str, boost: Dictionary | None = None) -> NDArray[np.float32]:
        """With `boost`, the query is followed by its keywords again, as in Miao et al. 2020."""
        asked = terms(query)
        if boost:
            asked += [term for keyword in boost.find(query) for term in terms(keyword.text)]
        return self._index.get_scores(asked) if asked else np.zeros(len(self.texts), np.float32)

    def search(
        self, query: str, count: int, boost: Dictionary | None = None
    ) -> list[tuple[int, float]]:
        """The best (index, score) among the texts that share a term with the query."""
        return best_of(self.scores(query, boost), count)


def best_of(scores: NDArray[np.float32], count: int) -> list[tuple[int, float]]:
    """The highest positive scores with their indices. Ties go to the earlier."""
    floor = np.partition(scores, -count)[-count] if count < len(scores) else 0
    hits = np.flatnonzero((scores >= floor) & (scores > 0))
    return [
        (int(i), float(scores[i])) for i in hits[np.argsort(-scores[hits], kind="stable")[:count]]
    ]
