"""Rules for which sentences a reader is given, and the TF-IDF baseline that scores them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mrc_core.errors import InputError
from mrc_core.text import is_word, plain_words

DEFAULT_THRESHOLD = 0.98


@dataclass(frozen=True)
class Rule:
    """Which sentences to keep, given their scores.

    `top` and `tfidf` keep the best `value` sentences. `dyn` keeps those that score at least
    1 - `value` times as much as the best. The paper compares the score itself with 1 - `value`;
    but scores that sum to one all shrink as a passage grows, and their ratios do not.

    >>> Rule.parse("dyn:0.9").keep([0.5, 0.06, 0.04])
    [True, True, False]
    """

    kind: str
    value: float

    @classmethod
    def parse(cls, text: str) -> "Rule":
        kind, _, number = str(text).strip().lower().partition(":")
        try:
            if kind in ("top", "tfidf") and int(number or 1) >= 1:
                return cls(kind, int(number or 1))
            if kind == "dyn" and 0 <= float(number or DEFAULT_THRESHOLD) <= 1:
                return cls(kind, float(number or DEFAULT_THRESHOLD))
        except ValueError:
            pass
        raise InputError(
            "Cannot select by {text!r}. Use top:K or tfidf:K with K of 1 or more, or dyn:TH with "
            "TH from 0 to 1. `mrc evaluate` also takes oracle.",
            text=text,
        )

    def __str__(self) -> str:
        return f"{self.kind}:{self.value:g}"

    def threshold(self, scores: Sequence[float]) -> float | None:
        """The score that a sentence needs under `dyn`. None for a rule that counts sentences."""
        return (1 - self.value) * max(scores) if self.kind == "dyn" else None

    def keep(self, scores: Sequence[float]) -> list[bool]:
        """At least the best sentence is always kept."""
        ranked = sorted(range(len(scores)), key=lambda i: -scores[i])
        if (threshold := self.threshold(scores)) is not None:
            passing = len([score for score in scores if score >= threshold])
        else:
            passing = int(self.value)
        kept = set(ranked[: max(passing, 1)])
        return [i in kept for i in range(len(scores))]


def tfidf_scores(question: Sequence[str], sentences: Sequence[Sequence[str]]) -> list[float]:
    """Cosines of word and word-pair TF-IDF vectors, with the passage's sentences as documents."""

    def terms(tokens: Sequence[str]) -> Counter[str]:
        words = [word.lower() for word in plain_words(tokens) if is_word(word)]
        return Counter([*words, *map(" ".join, pairwise(words))])

    documents = [terms(sentence) for sentence in sentences]
    frequency = Counter(term for document in documents for term in document)

    def unit_vector(counts: Counter[str]) -> dict[str, float]:
        weights = {
            term: (1 + math.log(n)) * math.log((len(documents) + 1) / (frequency[term] + 0.5))
            for term, n in counts.items()
        }
        norm = math.hypot(*weights.values())
        return {term: weight / norm for term, weight in weights.items()}

    asked = unit_vector(terms(question))
    vectors = map(unit_vector, documents)
    return [float(sum(w * vector.get(term, 0) for term, w in asked.items())) for vector in vectors]
