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
from itertools import islice

from mrc_core.errors import InputError
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.keywords import rewriting
from mrc_core.keywords.dictionary import Dictionary, phrase_text
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.keywords.rewriting import NAME_KINDS, Rewriting, Term
from mrc_core.keywords.search import Bank, best_of
from mrc_core.keywords.word_lists import SYNONYMS
from mrc_core.language import Message, translatable
from mrc_core.notices import listed
from mrc_core.text import is_unspaced, words_of
from mrc_core.trace.results import Keyword

ALPHA, BETA = 0.6, 0.2
RETRIEVED = 10
_TRIED = 20  # words that might take another's place
SEARCHED = 4_000  # a question is looked for among so many others, which keeps the time linear

#: The rules that need only the question itself, each with the label of its pairs.
REWRITINGS: dict[str, tuple[Callable[[str], Iterator[Rewriting]], int]] = {
    "antonym": (rewriting.antonym, 0),
    "order": (rewriting.order, 0),
    "number": (rewriting.number, 0),
    "synonym": (rewriting.synonym, 1),
    "symmetric": (rewriting.symmetric, 1),
    "moved": (rewriting.moved, 1),
    "polite": (rewriting.polite, 1),
}
#: The rules that put a keyword of another question in place of one, each with its reason.
_REPLACING = {
    "swap": translatable("“{old}” replaced by “{new}”."),
    "neighbour": translatable("“{old}” replaced by “{new}”, seen between the same words."),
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
        """For each question, the names and nouns that are keywords and that can be replaced."""
        terms = []
        for text, keywords in zip(self.bank.texts, self.keywords, strict=True):
            starts = {keyword.start for keyword in keywords}
            marked = [term for term in rewriting.terms_of(text) if term.start in starts]
            terms.append(list(filter(rewriting.is_exchangeable, marked)))
        return terms

    def _group(self, rule: str, text: str, term: Term) -> tuple[object, ...]:
        """What a term must share with another for "swap" or "neighbour" to exchange them."""
        group = (rule, term.kind, is_unspaced(term.text), term.before == "the")
        if rule == "neighbour":
            before = words_of(text[max(term.start - 60, 0) : term.start])[-3:]
            return (*group, *before, "", *words_of(text[term.end : term.end + 40])[:2])
        if term.kind in ("country", "city"):
            return group
        entry = self.dictionary.entry(term.text)
        is_object = term.tag_before.startswith("VB") and term.before not in FUNCTION_WORDS
        return (*group, entry.domain if entry else "", is_object or term.before)

    @cached_property
    def _by_group(self) -> dict[tuple[object, ...], list[Term]]:
        groups = defaultdict(list)
        for text, terms in zip(self.bank.texts, self._terms, strict=True):
            for term in terms:
                for rule in _REPLACING:
                    groups[self._group(rule, text, term)].append(term)
        return groups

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
            text, other = bank.texts[hit], set(map(_key, self.keywords[members[hit]]))
            similarity, distance = score / float(scores[place]), keyword_distance(asked, other)
            is_unlike = similarity < self.alpha and distance is not None and distance > self.beta
            if is_unlike and distance and rewriting.are_about_other_things(question, text):
                written = f"{distance:.2f}" if math.isfinite(distance) else Message("infinite")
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
                return Negative(question, text, "overlap", reason)
        return None

    def _replacements(self, rule: str, i: int, rng: random.Random) -> Iterator[Rewriting]:
        """Question `i` with a keyword replaced by another of its group. "swap" takes only names."""
        question = self.bank.texts[i]
        asked = set(words_of(question))
        for old in self._terms[i]:
            if rule == "swap" and old.kind not in NAME_KINDS:
                continue
            others = self._by_group[self._group(rule, question, old)]
            for new in rng.sample(others, min(len(others), _TRIED)):
                is_same = new.text.lower()[:4] == old.text.lower()[:4]
                is_same = is_same or new.text.lower() in SYNONYMS.get(old.text.lower(), ())
                if asked.isdisjoint(words_of(new.text)) and not is_same:
                    reason = Message(_REPLACING[rule], old=old.text, new=new.text)
                    yield Rewriting(rewriting.replaced(question, old, new.text), reason)
                    break

    def by_rule(self, rule: str, i: int, rng: random.Random) -> Negative | None:
        """A pair that one of RULES makes from question `i`, if the rule applies to it."""
        question = self.bank.texts[i]
        if rule == "overlap":
            return self.by_overlap(i)
        if rule in _REPLACING:
            options, label = list(self._replacements(rule, i, rng)), 0
        else:
            rewrite, label = REWRITINGS[rule]
            options = list(rewrite(question))
        if not options:
            return None
        text, reason = rng.choice(options)
        return Negative(question, text, rule, reason, label)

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
            template = translatable("There is no rule {rule!r}. Use {choices}.")
            raise InputError(template, rule=unknown[0], choices=", ".join(RULES))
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
