"""Scores as the official SQuAD scripts give them, and intervals around their means."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.text import is_unspaced, is_word, words_of

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the)\b")


def official_tokens(text: str) -> list[str]:
    """Lower case, without ASCII punctuation or English articles, split at spaces."""
    return _ARTICLES.sub(" ", text.lower().translate(_PUNCTUATION)).split()


def character_tokens(text: str) -> list[str]:
    """For Chinese and Japanese: each character counts, and a Latin word or number counts once."""
    return [word for word in words_of(text) if is_word(word)]


def needs_character_f1(golds: Sequence[str]) -> bool:
    """True if most gold answers are in a script without spaces.

    This is decided for a whole file, so that an English file's score stays the official one.
    """
    return 2 * sum(map(is_unspaced, golds)) > len(golds)


def answer_scores(
    predicted: str, golds: Sequence[str], by_character: bool = False
) -> tuple[float, float]:
    """Exact match and F1, from 0 to 1, against the best gold. No golds means unanswerable."""
    split = character_tokens if by_character else official_tokens
    guess = split(predicted)
    truths = [tokens for gold in golds if (tokens := split(gold))] or [[]]

    def f1(truth: list[str]) -> float:
        if not truth or not guess:
            return float(truth == guess)
        return 2 * sum((Counter(guess) & Counter(truth)).values()) / (len(guess) + len(truth))

    return float(guess in truths), max(map(f1, truths))


def ranking_scores(scores: Sequence[float], right: Sequence[bool]) -> dict[str, float | None]:
    """One list's average precision, reciprocal rank and P@1; None if nothing in it is right.

    Ties count against the right items, so list order can never help.
    """
    ranks = np.flatnonzero(np.array(right)[np.lexsort(np.array([right, np.negative(scores)]))]) + 1
    if not len(ranks):
        return dict.fromkeys(("map", "mrr", "p_at_1"))
    precision = float(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return {"map": precision, "mrr": 1 / int(ranks[0]), "p_at_1": float(ranks[0] == 1)}


def bootstrap_interval(
    values: Sequence[float] | NDArray[Any], resamples: int = 2000
) -> tuple[float, float]:
    """A seeded 95% interval for the mean. Pass per-row differences for a paired interval."""
    rng = np.random.default_rng(0)
    distinct, counts = np.unique(values, return_counts=True)
    draws = rng.multinomial(len(values), counts / len(values), size=resamples)
    low, high = np.percentile(draws @ distinct / len(values), [2.5, 97.5])
    return float(low), float(high)
