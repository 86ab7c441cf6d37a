"""Hard negatives as in Miao et al. 2020, section 3.3: look-alikes that mean something else.

Beside the paper's two rules stand those of `rewriting`, some of which make positives. The labels
come from rules, so a few generated pairs will be labelled wrongly.
"""

import json
import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from functools import cached_property
from itertools import islice

from mrc_core.errors import InputError
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.keywords import rewriting
from mrc_core.keywords.dictionary import Dictionary, phrase_text
from mrc_core.keywords.search import Bank, best_of
from mrc_core.keywords.word_lists import SYNONYMS
from mrc_core.language import Message
from mrc_core.notices import listed
from mrc_core.text import is_unspaced, words_of
from mrc_core.trace.results import Keyword

ALPHA, BETA = 0.6, 0.2
RETRIEVED = 10
SEARCHED = 4_000  # a question is looked for among so many others, which keeps the time linear

Rewrite = Callable[[str, Sequence[Keyword], random.Random], rewriting.Rewriting | None]
#: The rules that need only the question itself, each with the label of its pairs.
REWRITINGS: dict[str, tuple[Rewrite, int]] = {
    "antonym": (rewriting.antonym, 0),
    "order": (rewriting.order, 0),
    "number": (rewriting.number, 0),
    "synonym": (rewriting.synonym, 1),
    "symmetric": (rewriting.symmetric, 1),
    "moved": (rewriting.moved, 1),
    "polite": (rewriting.polite, 1),
}
PAPER_RULES = ("overlap", "swap")
RULES = (*PAPER_RULES, "neighbour", *REWRITINGS)


@dataclass(frozen=True)
class Negative:
    """A generated pair. Its label is 1 if the rule keeps the meaning."""

    text_a: str
    text_b: str
    method: str  # one of RULES
    reason: str
    label: int = 0


def keyword_distance(first: set[str], second: set[str]) -> float | None:
    """(union - intersection) / intersection. Infinite with none shared; None with none at all."""
    shared, differing = len(first & second), len(first ^ second)
    if shared:
        return differing / shared
    return math.inf if differing else None


def _key(keyword: Keyword) -> str:
    return phrase_text(tuple(words_of(keyword.text)))


class NegativeMaker:
    """Makes at most one pair by each rule for a question of the bank."""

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

    @cached_property
    def _searches(self) -> dict[int, tuple[Bank, list[int], int]]:
        """For each question: the bank it is searched in, that bank's questions, and its place."""
        numbers = list(range(len(self.keywords)))
        if len(numbers) <= SEARCHED:
            return {i: (self.bank, numbers, i) for i in numbers}
        # In order of their keywords, questions on one topic fall into one bank.
        numbers.sort(key=lambda i: sorted(map(_key, self.keywords[i]), key=len, reverse=True))
        size = math.ceil(len(numbers) / math.ceil(len(numbers) / SEARCHED))
        searches = {}
        for first in range(0, len(numbers), size):
            members = numbers[first : first + size]
            bank = Bank([self.bank.texts[i] for i in members])
            searches.update({i: (bank, members, place) for place, i in enumerate(members)})
        return searches

    def by_overlap(self, i: int) -> Negative | None:
        """The best search result that is unlike the question in both score and keywords."""
        question = self.bank.texts[i]
        bank, members, place = self._searches[i]
        scores = bank.scores(question, self.dictionary)
        asked = set(map(_key, self.keywords[i]))
        for hit, score in best_of(scores, RETRIEVED + 1):
            j = members[hit]
            other = set(map(_key, self.keywords[j]))
            similarity, distance = score / float(scores[place]), keyword_distance(asked, other)
            if similarity < self.alpha and distance is not None and distance > self.beta:
                reason = Message(
                    "Search score {score:.2f} of the question's own (below {alpha:g}); keyword "
                    "distance {distance} (above {beta:g}). Shared: {shared}. Not shared: "
                    "{unshared}.",
                    score=similarity,
                    alpha=self.alpha,
                    distance=f"{distance:.2f}" if math.isfinite(distance) else Message("infinite"),
                    beta=self.beta,
                    shared=listed(sorted(asked & other)) or Message("none"),
                    unshared=listed(sorted(asked ^ other)),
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
                        question,
                        swapped,
                        "swap",
                        Message("“{old}” replaced by “{new}”.", old=old.text, new=new.text),
                    )
        return None

    def _setting(self, i: int, keyword: Keyword) -> tuple[str, ...]:
        """The two tokens before a keyword and the one after it."""
        text = self.bank.texts[i]
        before = words_of(text[max(keyword.start - 40, 0) : keyword.start])[-2:]
        return (*before, "", *words_of(text[keyword.end : keyword.end + 20])[:1])

    @cached_property
    def _by_setting(self) -> dict[tuple[str, ...], list[Keyword]]:
        seen = defaultdict(list)
        for i, keywords in enumerate(self.keywords):
            for keyword in keywords:
                seen[self._setting(i, keyword)].append(keyword)
        return seen

    def by_neighbour(self, i: int, rng: random.Random) -> Negative | None:
        """The question with a keyword replaced by one that the bank has between the same words."""
        question = self.bank.texts[i]
        asked = set(words_of(question))
        for old in rng.sample(self.keywords[i], len(self.keywords[i])):
            new = rng.choice(self._by_setting[self._setting(i, old)])
            same_stem = _key(new)[:4] == _key(old)[:4]
            same_meaning = _key(new) in SYNONYMS.get(_key(old), ())
            if asked.isdisjoint(words_of(new.text)) and not (same_stem or same_meaning):
                changed = question[: old.start] + new.text + question[old.end :]
                reason = Message(
                    "“{old}” replaced by “{new}”, seen between the same words.",
                    old=old.text,
                    new=new.text,
                )
                return Negative(question, changed, "neighbour", reason)
        return None

    def by_rule(self, rule: str, i: int, rng: random.Random) -> Negative | None:
        """The pair that one of RULES makes from question `i`, if the rule applies to it."""
        if rule == "overlap":
            return self.by_overlap(i)
        if rule == "swap":
            return self.by_swap(i, rng)
        if rule == "neighbour":
            return self.by_neighbour(i, rng)
        rewrite, label = REWRITINGS[rule]
        question = self.bank.texts[i]
        rewritten = rewrite(question, self.keywords[i], rng)
        if rewritten is None:
            return None
        return Negative(question, rewritten.text, rule, rewritten.reason, label)

    def make(
        self,
        limit: int | None = None,
        seed: int = 0,
        rules: Sequence[str] = PAPER_RULES,
        per_rule: int | None = None,
        per_reason: int | None = None,
    ) -> Iterator[Negative]:
        """Pairs for every question, or for a seeded sample of `limit` of them.

        With `per_rule`, each rule goes through those in an order of its own until it has so many.
        `per_reason` bounds the pairs with one and the same change, so that "best" and "worst" do
        not crowd out rarer opposites.
        """
        if unknown := [rule for rule in rules if rule not in RULES]:
            raise InputError(
                "There is no rule {rule!r}. Use {choices}.",
                rule=unknown[0],
                choices=", ".join(RULES),
            )
        rng, count = random.Random(seed), len(self.bank.texts)
        sample = sorted(rng.sample(range(count), min(limit or count, count)))
        made_for: Counter[str] = Counter()

        def is_wanted(pair: Negative) -> bool:
            made_for[pair.reason] += 1
            return per_reason is None or made_for[pair.reason] <= per_reason

        if per_rule is None:
            for i in sample:
                made = [self.by_rule(rule, i, rng) for rule in rules]
                yield from filter(is_wanted, filter(None, made))
            return
        for rule in rules:
            pairs = (self.by_rule(rule, i, rng) for i in rng.sample(sample, len(sample)))
            yield from islice(filter(is_wanted, filter(None, pairs)), per_rule)


def pairs_file(pairs: Sequence[Negative], as_csv: bool = False) -> bytes:
    """The pairs as `mrc train` reads them."""
    if as_csv:
        return csv_bytes([[field.name for field in fields(Negative)], *map(astuple, pairs)])
    return "".join(json.dumps(asdict(pair), ensure_ascii=False) + "\n" for pair in pairs).encode()
