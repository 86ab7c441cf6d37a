"""Small rewritings of one text that change its meaning, and matching ones that keep it.

A matcher that met only the first kind would learn that any small change alters the meaning.
Each rule gives None where it cannot be sure of both the grammar and the meaning.
"""

import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from babel import Locale

from mrc_core.keywords import word_lists
from mrc_core.keywords.function_words import FUNCTION_WORDS, QUESTION_CHARACTERS
from mrc_core.language import Message, translatable
from mrc_core.text import is_unspaced, words_of
from mrc_core.text.tagging import english_tag, may_be_verb, plain_chinese, tagged

_COMPOUND_JOINT = re.compile(r"[-.,/:][A-Za-z0-9]")
_ARTICLE = re.compile(r"\b([Aa])n? $")
_END_MARKS = ".?!。？！ "
_NAME_KINDS = {"NNP": "name", "nr": "person", "ns": "city"}
NAME_KINDS = ("name", "person", "city", "country", "abbreviation")
NOUN_KINDS = ("NN", "NNS", "n")
_TIME = rf"(?:in|on|during|since|before|after) (?:1\d{{3}}|20\d\d|{word_lists.TIMES})"
_TIME_FIRST = re.compile(rf"({_TIME}), ([^,]+)", re.IGNORECASE)
_TIME_LAST = re.compile(rf"([^,]+) ({_TIME})")
# A sentence with one of these may relate two things both ways, or each to a thing of its own.
_UNSAFE_TO_EXCHANGE = re.compile(
    r"\b(far|distance|respectively|not|neither)\b|多远|距离|多少公里|分别|不是", re.IGNORECASE
)


@dataclass(frozen=True)
class Rewriting:
    text: str
    reason: str


@dataclass(frozen=True)
class Term:
    """A word, or a name of several words, that can be taken out of its sentence whole.

    Attributes:
        kind: One of `NAME_KINDS`, or else the word's tag.
        before: The word before it, in lower case; "" at the start.
        after: The word after it, likewise.
    """

    text: str
    start: int
    end: int
    kind: str
    before: str
    after: str


@cache
def _places() -> dict[str, str]:
    """The countries and large cities that Babel knows, in both languages."""
    places = {}
    for locale in (Locale("en"), Locale("zh")):
        for zone, names in Locale("zh").time_zones.items():
            city = names.get("city", "") if locale.language == "zh" else zone.rpartition("/")[2]
            places[city.replace("_", " ")] = "city"
        places |= dict.fromkeys(locale.territories.values(), "country")
    return places | dict.fromkeys(("America", "England", "Britain", "Korea", "Scotland"), "country")


def terms_of(text: str) -> list[Term]:
    """The sentence's terms. A part of a compound, such as "stand" in "stand-up", is none."""
    spans: list[tuple[int, int, str]] = []
    for token, tag in tagged(text):
        kind = _NAME_KINDS.get(tag, tag)
        if spans and tag == "NNP" and spans[-1][2] == kind:
            spans[-1] = (spans[-1][0], token.end, kind)
        elif token.text.strip():
            spans.append((token.start, token.end, kind))
    words = ["", *(text[start:end] for start, end, _ in spans), ""]
    terms = []
    for place, (start, end, kind) in enumerate(spans):
        before, word, after = words[place : place + 3]
        if kind in NAME_KINDS:
            kind = _places().get(plain_chinese(word), "abbreviation" if word.isupper() else kind)
        sides = (text[max(start - 2, 0) : start][::-1], text[end : end + 2])
        if not any(map(_COMPOUND_JOINT.fullmatch, sides)):
            terms.append(Term(word, start, end, kind, before.lower(), after.lower()))
    return terms


def is_exchangeable(text: str, name: Term) -> bool:
    """True for a name that another of its kind can replace: not one that describes a noun."""
    if name.kind == "country":
        return True
    if is_unspaced(name.text):  # jieba takes many other words for names of people
        following = tagged(text[name.end :][:8])[:1]
        return name.kind == "city" and not any(tag.startswith("n") for _, tag in following)
    is_before_noun = bool(name.after) and english_tag(name.after).startswith(("NN", "JJ", "?"))
    return name.kind in ("name", "city") and not is_before_noun


def are_about_other_things(first: str, second: str) -> bool:
    """True if each has a name that the other lacks, or each ends on a noun that the other lacks.

    Two wordings of one question may share few keywords, but they do share its subject.
    """
    has_own_name, has_own_subject = [], []
    for text, other in ((first, second.lower()), (second, first.lower())):
        things = [
            term for term in terms_of(text) if term.kind in (*NAME_KINDS, *NOUN_KINDS, "eng", "?")
        ]
        own = [term for term in things if term.text.lower()[:5] not in other]
        has_own_name.append(any(term.kind in NAME_KINDS for term in own))
        has_own_subject.append(not things or things[-1] in own)
    return all(has_own_name) or all(has_own_subject)


def replaced(text: str, term: Term, new: str) -> str:
    """The text with another word for a term, with the capital and the "a" or "an" that it needs."""
    if term.start == 0 and term.text[0].isupper():
        new = new[0].upper() + new[1:]
    has_vowel = re.match(r"(?!uni|use|eu|one)[aeiou]|hour|honest", new, re.IGNORECASE)
    before = _ARTICLE.sub(r"\1n " if has_vowel else r"\1 ", text[: term.start])
    return before + new + text[term.end :]


def _fits(text: str, term: Term, new: str) -> bool:
    """True if another word can stand where a term does."""
    if term.before in ("how", "多") or term.kind in NAME_KINDS:
        return False
    if is_unspaced(term.text):
        return len(term.text) > 1 or term.kind in ("a", "v")
    is_verb = term.kind.startswith("VB")
    has_particle = term.after and english_tag(term.after) in ("IN", "TO", "RP", "WRB")
    if is_verb and (has_particle or {"to", "from"}.intersection(text[term.end :].split())):
        return False  # the other verb would need other words after it
    if term.kind.startswith("NN") and term.before in ("i", "you", "we", "they", "to"):
        return False  # here it may be a verb
    if term.kind in ("VB", "VBP"):
        return may_be_verb(new)
    kinds = {english_tag(new)[:2], term.kind[:2]}
    return (len(kinds) == 1 or kinds == {"JJ", "RB"}) and term.after != "of"


def _by_list(
    text: str, listed: Mapping[str, list[str]], reason: str, rng: random.Random
) -> Rewriting | None:
    present = {term.text.lower() for term in terms_of(text)}
    options = [
        (term, new)
        for term in terms_of(text)
        for new in listed.get(term.text.lower(), [])[:1]  # the others belong to rarer senses
        if new not in present and _fits(text, term, new)  # "pros and cons" is not "cons and cons"
    ]
    if not options:
        return None
    term, new = rng.choice(options)
    return Rewriting(replaced(text, term, new), Message(reason, old=term.text, new=new))


def antonym(text: str, rng: random.Random) -> Rewriting | None:
    """One word becomes its opposite."""
    reason = translatable("“{old}” replaced by its opposite “{new}”.")
    return _by_list(text, word_lists.ANTONYMS, reason, rng)


def synonym(text: str, rng: random.Random) -> Rewriting | None:
    """One word becomes another of like meaning."""
    reason = translatable("“{old}” replaced by its synonym “{new}”.")
    return _by_list(text, word_lists.SYNONYMS, reason, rng)


def number(text: str, rng: random.Random) -> Rewriting | None:
    """One number becomes another. A 1 stays, since its noun is singular."""
    terms = [term for term in terms_of(text) if re.fullmatch(r"[2-9]|[1-9][0-9]{1,5}", term.text)]
    if not terms:
        return None
    old = rng.choice(terms)
    new = str(int(old.text) + rng.randint(1, 9))
    reason = Message("{old} replaced by {new}.", old=old.text, new=new)
    return Rewriting(replaced(text, old, new), reason)


def _stand_alone(left: Term, right: Term) -> bool:
    """False if a word outside belongs to one of two terms, as "loss" in "sleep and weight loss"."""
    if is_unspaced(left.text):
        return "的" not in (left.before, right.after) or left.kind in NAME_KINDS
    before, after = (english_tag(word) if word else "." for word in (left.before, right.after))
    if {left.before, right.after} & {"of", "'s", "’s"} or "CC" in (before, after):
        return False
    if left.before in ("from", "to") and right.after in ("from", "to"):
        return False
    is_free_before = before.startswith(("IN", "TO", "VB", "MD", "PRP", ".")) and before != "PRP$"
    return is_free_before and not after.startswith(("NN", "CD", "?"))


def _like_neighbours(text: str) -> Iterator[tuple[Term, Term, str]]:
    """Each two names or nouns of a kind that can change places, with the words between them."""
    if _UNSAFE_TO_EXCHANGE.search(plain_chinese(text)):
        return
    things = [term for term in terms_of(text) if term.kind in (*NAME_KINDS, *NOUN_KINDS)]
    for left, right in pairwise(things):
        kinds = {left.kind, right.kind}
        is_alike = len(kinds) == 1 or kinds == {"name", "city"}
        is_title = left.kind == "name" and english_tag(left.text.lower()).startswith("NN")
        if is_alike and not is_title and left.text != right.text and _stand_alone(left, right):
            yield left, right, text[left.end : right.start].strip()


def _gives_roles(left: Term, between: str) -> bool:
    """True if what stands between two things tells them apart, as "to" and "bigger than" do."""
    if between in word_lists.DIRECTED:
        is_between_nouns = between in ("before", "after", "比", "喜欢")
        return left.kind in NAME_KINDS or is_between_nouns or left.before in ("from", "convert")
    return bool(re.fullmatch(r"(is |are )?(\w+er|(more|less) \w+) than", between)) and (
        "rather" not in between and "other" not in between
    )


def _exchanged(
    text: str, pairs: list[tuple[Term, Term]], reason: str, rng: random.Random
) -> Rewriting | None:
    pairs = [(left, right) for left, right in pairs if left.start or left.kind not in ("NN", "NNS")]
    if not pairs:
        return None
    left, right = rng.choice(pairs)
    exchanged = replaced(replaced(text, right, left.text), left, right.text)
    return Rewriting(exchanged, Message(reason, first=left.text, second=right.text))


def order(text: str, rng: random.Random) -> Rewriting | None:
    """Two terms exchange their roles, as in "from Lima to Quito"."""
    pairs = [(a, b) for a, b, between in _like_neighbours(text) if _gives_roles(a, between)]
    reason = translatable("“{first}” and “{second}” exchanged, and with them their roles.")
    return _exchanged(text, pairs, reason, rng)


def symmetric(text: str, rng: random.Random) -> Rewriting | None:
    """Two terms change places around "and", "or" or the like."""
    pairs = [(a, b) for a, b, between in _like_neighbours(text) if between in word_lists.SYMMETRIC]
    reason = translatable("“{first}” and “{second}” exchanged; both have the same role.")
    return _exchanged(text, pairs, reason, rng)


def _continued(text: str) -> str:
    """A sentence as it is written after a comma."""
    first = text.partition(" ")[0]
    return text[0].lower() + text[1:] if first != "I" and first.lower() in FUNCTION_WORDS else text


def moved(text: str, rng: random.Random) -> Rewriting | None:
    """A time such as "in 1990" moves between the start and the end of a simple English sentence."""
    body = text.rstrip(_END_MARKS)
    mark = text[len(body) :]
    tags = [tag for _, tag in tagged(body)]
    if "." in tags[3:] or {"CC", "WP", "WDT", "WRB", "TO"}.intersection(tags[4:]):
        return None  # the time may belong to one clause of several
    if match := _TIME_FIRST.fullmatch(body):
        phrase, rest = match.groups()
        rewritten = f"{rest[0].upper()}{rest[1:]} {phrase[0].lower()}{phrase[1:]}{mark}"
        return Rewriting(rewritten, Message("“{phrase}” moved to the end.", phrase=phrase))
    match = _TIME_LAST.fullmatch(body)
    if match is None or not tags[0].startswith("W") or "IN" in tags[:-2]:
        return None
    rest, phrase = match.groups()
    rewritten = f"{phrase[0].upper()}{phrase[1:]}, {_continued(rest)}{mark}"
    return Rewriting(rewritten, Message("“{phrase}” moved to the start.", phrase=phrase))


def polite(text: str, rng: random.Random) -> Rewriting | None:
    """Words that add nothing but manners come before or after a question."""
    is_question = text.rstrip().endswith(("?", "？")) or QUESTION_CHARACTERS.intersection(text)
    if not is_question or {"请", "谢", "please", "thanks", "hi"}.intersection(words_of(text)):
        return None
    pattern = rng.choice(
        word_lists.POLITE_CHINESE if is_unspaced(text) else word_lists.POLITE_ENGLISH
    )
    rewritten = pattern.format(text if pattern.startswith("{}") else _continued(text))
    added = pattern.replace("{}", "").strip(" ,，")
    return Rewriting(rewritten, Message("“{added}” added.", added=added))
