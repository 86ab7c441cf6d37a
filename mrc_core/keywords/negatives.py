"""Hard negatives as in Miao et al. 2020, section 3.3: look-alikes that mean something else.

Beside the paper's two rules stand those of `rewriting`, some of which make positives. A rule
passes over a question that it might turn into nonsense or label wrongly.
"""

import json
import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from functools import cached_property
from itertools import chain, islice

from mrc_core.errors import InputError
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.keywords import rewriting
from mrc_core.keywords.dictionary import Dictionary, phrase_text
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.keywords.rewriting import (
    NAME_KINDS,
    NOUN_KINDS,
    Term,
    are_about_other_things,
    is_exchangeable,
    replaced,
    terms_of,
)
from mrc_core.keywords.search import Bank, best_of
from mrc_core.keywords.word_lists import SYNONYMS
from mrc_core.language import Message
from mrc_core.notices import listed
from mrc_core.text import is_unspaced, words_of
from mrc_core.text.tagging import english_tag
from mrc_core.trace.results import Keyword

ALPHA, BETA = 0.6, 0.2
RETRIEVED = 10
_TRIED = 20  # words that might take another's place
SEARCHED = 4_000  # a question is looked for among so many others, which keeps the time linear

Rewrite = Callable[[str, random.Random], rewriting.Rewriting | None]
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

    @cached_property
    def _terms(self) -> list[list[Term]]:
        """For each question, the names that hold a keyword and the nouns that are one."""
        terms = []
        for text, keywords in zip(self.bank.texts, self.keywords, strict=True):
            starts = {keyword.start for keyword in keywords}
            extents = {(keyword.start, keyword.end) for keyword in keywords}
            terms.append(
                [
                    term
                    for term in terms_of(text)
                    if (term.kind in NOUN_KINDS and (term.start, term.end) in extents)
                    or (
                        term.kind in NAME_KINDS
                        and term.start in starts
                        and is_exchangeable(text, term)
                    )
                ]
            )
        return terms

    def _role(self, name: Term) -> tuple[object, ...]:
        """Names of one role stand in for each other. One of no known kind must be used alike."""
        role = (name.kind, is_unspaced(name.text), name.before == "the")
        if name.kind in ("country", "city"):
            return role
        entry = self.dictionary.entry(name.text)
        is_verb = bool(name.before) and english_tag(name.before).startswith("VB")
        is_object = is_verb and name.before not in FUNCTION_WORDS
        return (*role, entry.domain if entry else "", is_object or name.before)

    @cached_property
    def _by_role(self) -> dict[tuple[object, ...], list[Term]]:
        names = defaultdict(list)
        for term in chain.from_iterable(self._terms):
            if term.kind in NAME_KINDS:
                names[self._role(term)].append(term)
        return names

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
        """The best search result that is unlike the question in score, keywords and subject."""
        question = self.bank.texts[i]
        bank, members, place = self._searches[i]
        scores = bank.scores(question, self.dictionary)
        asked = set(map(_key, self.keywords[i]))
        for hit, score in best_of(scores, RETRIEVED + 1):
            j = members[hit]
            other = set(map(_key, self.keywords[j]))
            similarity, distance = score / float(scores[place]), keyword_distance(asked, other)
            is_unlike = similarity < self.alpha and distance is not None and distance > self.beta
            if is_unlike and distance and are_about_other_things(question, self.bank.texts[j]):
                written = (
                    format(distance, ".2f") if math.isfinite(distance) else Message("infinite")
                )
                reason = Message(
                    "Search score {score:.2f} of the question's own (below {alpha:g}); keyword "
                    "distance {distance} (above {beta:g}). Shared: {shared}. Not shared: "
                    "{unshared}.",
                    score=similarity,
                    alpha=self.alpha,
                    distance=written,
                    beta=self.beta,
                    shared=listed(sorted(asked & other)) or Message("none"),
                    unshared=listed(sorted(asked ^ other)),
                )
                return Negative(question, self.bank.texts[j], "overlap", reason)
        return None

    def _replacing(
        self, i: int, old: Term, others: Sequence[Term], rng: random.Random
    ) -> tuple[str, str] | None:
        """Question `i` with one of `others` that is new to it in place of `old`, and that one."""
        question = self.bank.texts[i]
        asked = set(words_of(question))
        for new in rng.sample(others, min(len(others), _TRIED)):
            is_same = new.text.lower()[:4] == old.text.lower()[:4]
            is_same = is_same or new.text.lower() in SYNONYMS.get(old.text.lower(), ())
            if asked.isdisjoint(words_of(new.text)) and not is_same:
                return replaced(question, old, new.text), new.text
        return None

    def by_swap(self, i: int, rng: random.Random) -> Negative | None:
        """The question with one name replaced by another of its kind from the bank."""
        names = [term for term in self._terms[i] if term.kind in NAME_KINDS]
        for old in rng.sample(names, len(names)):
            if made := self._replacing(i, old, self._by_role[self._role(old)], rng):
                reason = Message("“{old}” replaced by “{new}”.", old=old.text, new=made[1])
                return Negative(self.bank.texts[i], made[0], "swap", reason)
        return None

    def _setting(self, i: int, term: Term) -> tuple[str, ...]:
        """A term's kind, the three tokens before it and the two after it."""
        text = self.bank.texts[i]
        before = words_of(text[max(term.start - 60, 0) : term.start])[-3:]
        return (*before, f"<{term.kind}>", *words_of(text[term.end : term.end + 40])[:2])

    @cached_property
    def _by_setting(self) -> dict[tuple[str, ...], list[Term]]:
        seen = defaultdict(list)
        for i, terms in enumerate(self._terms):
            for term in terms:
                seen[self._setting(i, term)].append(term)
        return seen

    def by_neighbour(self, i: int, rng: random.Random) -> Negative | None:
        """The question with a keyword replaced by one that the bank has between the same words."""
        for old in rng.sample(self._terms[i], len(self._terms[i])):
            if old.after == "of" or old.before == "什么":  # such a noun shapes the whole question
                continue
            if made := self._replacing(i, old, self._by_setting[self._setting(i, old)], rng):
                reason = Message(
                    "“{old}” replaced by “{new}”, seen between the same words.",
                    old=old.text,
                    new=made[1],
                )
                return Negative(self.bank.texts[i], made[0], "neighbour", reason)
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
        rewritten = rewrite(question, rng)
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
