"""Small rewritings of one text that change its meaning, and matching ones that keep it.

A matcher that met only the first kind would learn that any small change alters the meaning.
"""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from mrc_core.keywords import word_lists
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.language import Message, translatable
from mrc_core.text import is_unspaced, is_word, tokenize, words_of
from mrc_core.trace.results import Keyword

_LONGEST_LISTED = 4  # tokens in an entry of the word lists
_MOST_TERMS = 20  # of a text's terms are tried for an exchange
_ARTICLES = ("a", "an", "the")
_COMPOUND_JOINT = re.compile(r"[-.,][A-Za-z0-9]")
_END_MARKS = ".?!。？！ "


@dataclass(frozen=True)
class Rewriting:
    text: str
    reason: str


@dataclass(frozen=True)
class Term:
    """A number, a name, or neighbouring keywords: something that can change places."""

    start: int
    end: int
    kind: str


def _replaced(text: str, start: int, end: int, new: str) -> str:
    if text[start].isupper():
        new = new[0].upper() + new[1:]
    return text[:start] + new + text[end:]


def _listed_places(
    text: str, listed: Mapping[str, list[str]], keywords: Sequence[Keyword]
) -> Iterator[tuple[int, int]]:
    """Where a listed word stands, the longest first. None is a part of a Chinese keyword."""
    tokens = tokenize(text)
    inside = {i for k in keywords if is_unspaced(k.text) for i in range(k.start + 1, k.end)}
    covered_to = 0
    for first, token in enumerate(tokens):
        if token.start < covered_to or token.start in inside:
            continue
        for last in reversed(tokens[first : first + _LONGEST_LISTED]):
            if text[token.start : last.end].lower() in listed and last.end not in inside:
                covered_to = last.end
                yield token.start, last.end
                break


def _by_list(
    text: str,
    keywords: Sequence[Keyword],
    listed: Mapping[str, list[str]],
    reason: str,
    rng: random.Random,
) -> Rewriting | None:
    places = list(_listed_places(text, listed, keywords))
    if not places:
        return None
    start, end = rng.choice(places)
    old = text[start:end]
    new = rng.choice(listed[old.lower()])
    return Rewriting(_replaced(text, start, end, new), Message(reason, old=old, new=new))


def antonym(text: str, keywords: Sequence[Keyword], rng: random.Random) -> Rewriting | None:
    """One word becomes its opposite."""
    reason = translatable("“{old}” replaced by its opposite “{new}”.")
    rewriting = _by_list(text, keywords, word_lists.ANTONYMS, reason, rng)
    # "pros and cons" must not become "cons and cons".
    if rewriting and len(set(words_of(rewriting.text))) < len(set(words_of(text))):
        return None
    return rewriting


def synonym(text: str, keywords: Sequence[Keyword], rng: random.Random) -> Rewriting | None:
    """One word becomes another of like meaning."""
    reason = translatable("“{old}” replaced by its synonym “{new}”.")
    return _by_list(text, keywords, word_lists.SYNONYMS, reason, rng)


def number(text: str, keywords: Sequence[Keyword], rng: random.Random) -> Rewriting | None:
    """One number becomes another."""
    numbers = [token for token in tokenize(text) if token.text.isdecimal() and len(token.text) < 7]
    if not numbers:
        return None
    old = rng.choice(numbers)
    new = str(int(old.text) + rng.randint(1, 9))
    return Rewriting(
        _replaced(text, old.start, old.end, new),
        Message("{old} replaced by {new}.", old=old.text, new=new),
    )


def _terms(text: str, keywords: Sequence[Keyword]) -> list[Term]:
    terms: list[Term] = []
    for keyword in keywords:
        start, is_name = keyword.start, keyword.text[0].isupper()
        kind = "name" if is_name else "word"
        if terms and terms[-1].kind == kind and not text[terms[-1].end : start].strip(" -"):
            start = terms.pop().start
        terms.append(Term(start, keyword.end, kind))
    for token in tokenize(text):
        is_free = all(token.end <= term.start or term.end <= token.start for term in terms)
        if token.text.isdecimal() and is_free:
            terms.append(Term(token.start, token.end, "number"))
    whole_terms = [term for term in terms if not _is_part_of_compound(text, term)]
    return sorted(whole_terms, key=lambda term: term.start)[:_MOST_TERMS]


def _is_part_of_compound(text: str, term: Term) -> bool:
    """True for "stand" in "stand-up", for the letters of "U.S." and for the halves of "3,500"."""
    before, after = text[max(term.start - 2, 0) : term.start], text[term.end : term.end + 2]
    return any(_COMPOUND_JOINT.fullmatch(side) for side in (before[::-1], after))


def _stands_alone(text: str, left: Term, right: Term) -> bool:
    """False if a content word belongs to either term, as "weight" in "weight loss and sleep"."""
    outer = words_of(text[: left.start])[-1:] + words_of(text[right.end :])[:1]
    if "of" in outer:
        return False
    return all(word in FUNCTION_WORDS or not is_word(word) for word in outer)


def _relation(text: str, left: Term, right: Term) -> str | None:
    """ "symmetric" if the terms can change places freely, "directed" if not, None if unclear."""
    gap = text[left.end : right.start]
    between = [word for word in words_of(gap) if word not in _ARTICLES]
    joined = "".join(between).removeprefix(",")
    if is_unspaced(gap):
        if joined in word_lists.DIRECTED:
            return "directed"
        return "symmetric" if joined in word_lists.SYMMETRIC else None
    are_words = left.kind == "word"
    if are_words and not _stands_alone(text, left, right):
        return None
    if joined in word_lists.SYMMETRIC:
        return "symmetric"
    if not any(map(is_word, between)) or not word_lists.MUTUAL.isdisjoint(between):
        return None
    is_near = len(between) <= 3
    if is_near and not word_lists.SYMMETRIC.isdisjoint(between):
        return None
    return "directed" if is_near or not are_words else None


def _exchanged(
    text: str, keywords: Sequence[Keyword], relation: str, rng: random.Random
) -> tuple[str, str, str] | None:
    """The text with two like terms exchanged, and those terms."""
    pairs = [
        (left, right)
        for left, right in combinations(_terms(text, keywords), 2)
        if left.kind == right.kind
        and text[left.start : left.end].lower() != text[right.start : right.end].lower()
        and _relation(text, left, right) == relation
    ]
    if not pairs:
        return None
    left, right = rng.choice(pairs)
    first, second = text[left.start : left.end], text[right.start : right.end]
    between = text[left.end : right.start]
    return text[: left.start] + second + between + first + text[right.end :], first, second


def order(text: str, keywords: Sequence[Keyword], rng: random.Random) -> Rewriting | None:
    """Two terms exchange their roles, as in "from Lima to Quito"."""
    if (exchange := _exchanged(text, keywords, "directed", rng)) is None:
        return None
    rewritten, first, second = exchange
    return Rewriting(
        rewritten,
        Message(
            "“{first}” and “{second}” exchanged, and with them their roles.",
            first=first,
            second=second,
        ),
    )


def symmetric(text: str, keywords: Sequence[Keyword], rng: random.Random) -> Rewriting | None:
    """Two terms change places around "and", "or" or the like."""
    if (exchange := _exchanged(text, keywords, "symmetric", rng)) is None:
        return None
    rewritten, first, second = exchange
    return Rewriting(
        rewritten,
        Message(
            "“{first}” and “{second}” exchanged; both have the same role.",
            first=first,
            second=second,
        ),
    )


def moved(text: str, keywords: Sequence[Keyword], rng: random.Random) -> Rewriting | None:
    """A phrase such as "in 1990" moves between the start and the end of an English text."""
    body = text.rstrip(_END_MARKS)
    mark, tokens = text[len(body) :], tokenize(body)
    opening, comma, rest = body.partition(", ")
    if comma and tokens[0].text.lower() in word_lists.MOVABLE:
        rewritten = f"{rest[:1].upper()}{rest[1:]} {opening[0].lower()}{opening[1:]}{mark}"
        return Rewriting(rewritten, Message("“{phrase}” moved to the end.", phrase=opening))
    starts = [token.start for token in tokens[3:-1][-5:] if token.text in word_lists.MOVABLE]
    if not starts:
        return None
    phrase, rest = body[starts[-1] :], body[: starts[-1]].rstrip(", ")
    if tokens[0].text.lower() in FUNCTION_WORDS:
        rest = rest[0].lower() + rest[1:]
    rewritten = f"{phrase[0].upper()}{phrase[1:]}, {rest}{mark}"
    return Rewriting(rewritten, Message("“{phrase}” moved to the start.", phrase=phrase))


def polite(text: str, keywords: Sequence[Keyword], rng: random.Random) -> Rewriting | None:
    """Words that add nothing but manners come before or after the text."""
    patterns = word_lists.POLITE_CHINESE if is_unspaced(text) else word_lists.POLITE_ENGLISH
    pattern = rng.choice(patterns)
    added = pattern.replace("{}", "").strip(" ,，")
    return Rewriting(
        pattern.format(text.rstrip(_END_MARKS)), Message("“{added}” added.", added=added)
    )
