"""Hard negatives as in Miao et al. 2020, section 3.3: look-alikes that mean something else.

The labels come from rules, so a few generated pairs will in fact mean the same.
"""

import json
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields

from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.keywords.dictionary import Dictionary, phrase_text
from mrc_core.keywords.search import Bank, best_of
from mrc_core.text import is_unspaced, words_of
from mrc_core.trace.results import Keyword

ALPHA, BETA = 0.6, 0.2
RETRIEVED = 10


@dataclass(frozen=True)
class Negative:
    text_a: str
    text_b: str
    method: str  # "overlap" or "swap"
    reason: str
    label: int = 0


def keyword_distance(first: set[str], second: set[str]) -> float | None:
    """(union - intersection) / intersection. Infinite with none shared; None with none at all."""
    shared, differing = len(first & second), len(first ^ second)
    return differing / shared if shared else math.inf if differing else None


def _key(keyword: Keyword) -> str:
    return phrase_text(tuple(words_of(keyword.text)))


class NegativeMaker:
    """Makes at most one negative of each kind for a question of the bank."""

    def __init__(
        self,
        questions: Sequence[str],
        dictionary: Dictionary,
        alpha: float = ALPHA,
        beta: float = BETA,
    ) -> None:
        self.bank = Bank(list(dict.fromkeys(questions)))
        self.dictionary, self.alpha, self.beta = dictionary, alpha, beta
        self.keywords = [dictionary.find(text) for text in self.bank.texts]
        self._entities: dict[str, list[Keyword]] = defaultdict(list)
        for i in range(len(self.keywords)):
            for entity in self._entities_of(i):
                self._entities[self._kind(i, entity)].append(entity)
                self._entities[""].append(entity)

    def _entities_of(self, i: int) -> list[Keyword]:
        """Keywords capitalised inside the sentence; in a script without capitals, all keywords."""
        named = (k for k in self.keywords[i] if len(k.text) > 1)  # not the U of U.S.
        return [k for k in named if is_unspaced(k.text) or (k.start and k.text[0].isupper())]

    def _kind(self, i: int, entity: Keyword) -> str:
        """Entities stand in well for each other if they follow the same word and share a domain."""
        entry = self.dictionary.entry(entity.text)
        before = words_of(self.bank.texts[i][: entity.start])[-1:]
        return f"{entry.domain if entry else ''}/{before}"

    def by_overlap(self, i: int) -> Negative | None:
        """The best search result that is unlike the question in both score and keywords."""
        question = self.bank.texts[i]
        scores = self.bank.scores(question, self.dictionary)
        own = set(map(_key, self.keywords[i]))
        for j, score in best_of(scores, RETRIEVED + 1):
            other = set(map(_key, self.keywords[j]))
            similarity, distance = score / float(scores[i]), keyword_distance(own, other)
            if similarity < self.alpha and distance is not None and distance > self.beta:
                reason = (
                    f"Search score {similarity:.2f} of the question's own (below {self.alpha:g}); "
                    f"keyword distance {distance:.2f} (above {self.beta:g}). "
                    f"Shared: {', '.join(sorted(own & other)) or 'none'}. "
                    f"Not shared: {', '.join(sorted(own ^ other))}."
                )
                return Negative(question, self.bank.texts[j], "overlap", reason)
        return None

    def by_swap(self, i: int, rng: random.Random) -> Negative | None:
        """The question with one entity replaced by another from the bank."""
        question, entities = self.bank.texts[i], self._entities_of(i)
        if not entities:
            return None
        old = rng.choice(entities)
        taken = {word for keyword in self.keywords[i] for word in words_of(keyword.text)}
        for pool in (self._entities[self._kind(i, old)], self._entities[""]):
            for new in rng.sample(pool, min(len(pool), 20)):
                if taken.isdisjoint(words_of(new.text)) and is_unspaced(new.text) == is_unspaced(
                    old.text
                ):
                    swapped = question[: old.start] + new.text + question[old.end :]
                    return Negative(
                        question, swapped, "swap", f"“{old.text}” replaced by “{new.text}”."
                    )
        return None

    def make(self, limit: int | None = None, seed: int = 0) -> Iterator[Negative]:
        """Negatives for every question, or for a seeded sample of `limit` of them."""
        rng, count = random.Random(seed), len(self.bank.texts)
        for i in sorted(rng.sample(range(count), min(limit or count, count))):
            yield from filter(None, (self.by_overlap(i), self.by_swap(i, rng)))


def pairs_file(pairs: Sequence[Negative], as_csv: bool = False) -> bytes:
    """The pairs as `mrc train` reads them."""
    if as_csv:
        return csv_bytes([[field.name for field in fields(Negative)], *map(astuple, pairs)])
    return "".join(json.dumps(asdict(pair), ensure_ascii=False) + "\n" for pair in pairs).encode()
