"""Small rewritings of one text that change its meaning, and matching ones that keep it.

A matcher that met only the first kind would learn that any small change alters the meaning.
A rule yields each rewriting for which it is sure of both the grammar and the meaning.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from babel import Locale

from mrc_core.keywords import word_lists
from mrc_core.keywords.function_words import FUNCTION_WORDS, QUESTION_CHARACTERS
from mrc_core.language import Message, translatable
from mrc_core.text import is_unspaced, words_of
from mrc_core.text.spelling import english_words
from mrc_core.text.tagging import english_tag, may_be_verb, tagged
from mrc_core.text.traditional import simplified

_COMPOUND_JOINT = re.compile(r"[-.,/:][A-Za-z0-9]")
_ARTICLE = re.compile(r"\b([Aa])n? $")
_END_MARKS = ".?!。？！ "
_NAME_TAGS = ("NNP", "nr", "ns")
_ORDINARY = 3_000  # a word that the spelling dictionary counts so often is no name
NAME_KINDS = ("name", "city", "country", "abbreviation")
_THINGS = (*NAME_KINDS, "NN", "NNS", "n")
_TIME = rf"(?:in|on|during|since|before|after) (?:1\d{{3}}|20\d\d|{word_lists.TIMES})"
_TIME_FIRST = re.compile(rf"({_TIME}), ([^,]+)", re.IGNORECASE)
_TIME_LAST = re.compile(rf"([^,]+) ({_TIME})")
# A sentence with one of these may relate two things both ways, or each to a thing of its own.
_UNSAFE_TO_EXCHANGE = re.compile(
    r"\b(far|distance|respectively|not|neither)\b|多远|距离|多少公里|分别|不是", re.IGNORECASE
)


class Rewriting(NamedTuple):
    text: str
    reason: str


@dataclass(frozen=True)
class Term:
    """A word, or a name of several words, that can be taken out of its sentence whole.

    Attributes:
        kind: One of `NAME_KINDS`, or else the word's tag.
        before: The word before it, in lower case; "" at the start.
        after: The word after it, likewise.
        tag_before: The kind of the word before it; "." for a sign, and at the start.
    """

    text: str
    start: int
    end: int
    kind: str
    before: str
    after: str
    tag_before: str
    tag_after: str


@cache
def _places() -> dict[str, str]:
    """The countries and large cities that Babel knows, in both languages."""
    places = dict.fromkeys(word_lists.CHINESE_CITIES.split(), "city")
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
        kind = "name" if tag in _NAME_TAGS else tag
        if spans and tag == "NNP" and spans[-1][2] == kind:
            spans[-1] = (spans[-1][0], token.end, kind)
        elif token.text.strip():
            spans.append((token.start, token.end, kind))
    words = ["", *(text[start:end] for start, end, _ in spans), ""]
    tags = [".", *(kind for _, _, kind in spans), "."]
    terms = []
    for place, (start, end, kind) in enumerate(spans):
        before, word, after = words[place : place + 3]
        if kind == "name":
            kind = _places().get(simplified(word), "abbreviation" if word.isupper() else kind)
        sides = (text[max(start - 2, 0) : start][::-1], text[end : end + 2])
        if not any(map(_COMPOUND_JOINT.fullmatch, sides)):
            around = (before.lower(), after.lower(), tags[place], tags[place + 2])
            terms.append(Term(word, start, end, kind, *around))
    return terms


def is_exchangeable(term: Term) -> bool:
    """True for a place, an English noun or a one-word name, which another of its kind can replace.

    A name of several words may be a person's, a firm's or a film's, and a capital may be a slip.
    """
    if term.kind == "country":
        return True
    if term.after == "of" or term.tag_after in ("CD", "n"):
        return False
    if term.kind in ("NN", "NNS"):
        return True
    is_one_name = term.text.isascii() and term.text.isalpha() and term.kind == "name"
    is_one_name = is_one_name and term.before not in ("a", "an")  # as for a people or a faith
    is_rare = is_one_name and english_words().get(term.text.lower(), 0) < _ORDINARY
    return (is_rare or term.kind == "city") and not term.tag_after.startswith(("NN", "JJ", "?"))


def are_about_other_things(first: str, second: str) -> bool:
    """True if each names a place that the other lacks, or ends on a noun that the other lacks.

    Two wordings of one question may share few keywords, but they do share its subject.
    """
    if any(re.search(r"[.?!] \w|[。？！]\w", text) for text in (first, second)):
        return False  # the subject of several sentences cannot be told
    has_own_place, has_own_subject = [], []
    for text, other in ((first, second.lower()), (second, first.lower())):
        things = [term for term in terms_of(text) if term.kind in (*_THINGS, "eng", "?")]
        own = [term for term in things if term.text.lower()[:5] not in other]
        has_own_place.append(any(term.kind in ("city", "country") for term in own))
        has_own_subject.append(bool(things) and things[-1] in own)
    return all(has_own_place) or all(has_own_subject)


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
    if term.text == "怎么":  # before anything but an action, it asks why
        return term.tag_after == "v" and term.after[0] not in "会是有能没不还"
    if is_unspaced(term.text):
        return len(term.text) > 1 or term.kind in ("a", "v")
    is_verb = term.kind.startswith("VB")
    has_particle = term.tag_after in ("IN", "TO", "RP", "WRB")
    if is_verb and (has_particle or {"to", "from"}.intersection(text[term.end :].split())):
        return False  # the other verb would need other words after it
    if term.kind.startswith("NN") and term.before in ("i", "you", "we", "they", "to"):
        return False  # here it may be a verb
    if term.kind in ("VB", "VBP"):
        return may_be_verb(new)
    kinds = {english_tag(new)[:2], term.kind[:2]}
    return (len(kinds) == 1 or kinds == {"JJ", "RB"}) and term.after != "of"


def _from_list(text: str, listed: dict[str, list[str]]) -> Iterator[tuple[Term, str]]:
    """Each term with the first word listed for it. The later ones belong to rarer senses."""
    terms = terms_of(text)
    present = {term.text.lower() for term in terms}  # "pros and cons" is not "cons and cons"
    for term in terms:
        for new in listed.get(term.text.lower(), [])[:1]:
            if new not in present and _fits(text, term, new):
                yield term, new


def antonym(text: str) -> Iterator[Rewriting]:
    """One word becomes its opposite."""
    for old, new in _from_list(text, word_lists.ANTONYMS):
        reason = Message("“{old}” replaced by its opposite “{new}”.", old=old.text, new=new)
        yield Rewriting(replaced(text, old, new), reason)


def synonym(text: str) -> Iterator[Rewriting]:
    """One word becomes another of like meaning."""
    for old, new in _from_list(text, word_lists.SYNONYMS):
        reason = Message("“{old}” replaced by its synonym “{new}”.", old=old.text, new=new)
        yield Rewriting(replaced(text, old, new), reason)


def number(text: str) -> Iterator[Rewriting]:
    """A number becomes a lower one, so a date stays a date. None becomes 1, which is singular."""
    for old in terms_of(text):
        if re.fullmatch(r"[2-9]|[1-9][0-9]{1,5}", old.text) and old.after not in ("'s", "’s"):
            for new in map(str, range(max(int(old.text) - 9, 2), int(old.text)) or [3]):
                reason = Message("{old} replaced by {new}.", old=old.text, new=new)
                yield Rewriting(replaced(text, old, new), reason)


def _stand_alone(left: Term, right: Term) -> bool:
    """False if a word outside belongs to one of two terms, as "loss" in "sleep and weight loss"."""
    before, after = left.tag_before, right.tag_after
    if is_unspaced(left.text):
        is_bound = any(tag.startswith(("n", "vn", "uj", "eng")) for tag in (before, after))
        return left.kind in NAME_KINDS or not is_bound
    if {left.before, right.after} & {"of", "'s", "’s"} or "CC" in (before, after):
        return False
    if before in ("IN", "TO") and right.after in (left.before, "from", "to"):
        return False  # as in "maths in Oslo and art in Rome"
    if left.start == 0:  # a noun would keep its capital
        return left.kind in NAME_KINDS and not after.startswith(("NN", "CD", "?"))
    is_free_before = before.startswith(("IN", "TO", "VB", "MD", "PRP", ".")) and before != "PRP$"
    return is_free_before and not after.startswith(("NN", "CD", "?"))


def _exchanges(text: str) -> Iterator[tuple[Term, str, Term, str]]:
    """Each two names or nouns that can change places, the words between them, and the new text."""
    if _UNSAFE_TO_EXCHANGE.search(simplified(text)):
        return
    for left, right in pairwise(term for term in terms_of(text) if term.kind in _THINGS):
        is_alike = left.kind == right.kind or {left.kind, right.kind} == {"name", "city"}
        is_title = left.kind == "name" and english_tag(left.text.lower()).startswith("NN")
        if is_alike and not is_title and left.text != right.text and _stand_alone(left, right):
            exchanged = replaced(replaced(text, right, left.text), left, right.text)
            yield left, text[left.end : right.start].strip(), right, exchanged


def _gives_roles(left: Term, between: str) -> bool:
    """True if what stands between two things tells them apart, as "to" and "bigger than" do."""
    if re.fullmatch(word_lists.DIRECTED, between):
        return left.kind in NAME_KINDS or left.before in ("from", "convert")
    comparing = r"比|喜欢|(is |are )?((?!rather|other)\w+er|(more|less) \w+) than"
    return bool(re.fullmatch(comparing, between))


def order(text: str) -> Iterator[Rewriting]:
    """Two terms exchange their roles, as in "from Lima to Quito"."""
    template = translatable("“{first}” and “{second}” exchanged, and with them their roles.")
    for left, between, right, exchanged in _exchanges(text):
        if _gives_roles(left, between):
            yield Rewriting(exchanged, Message(template, first=left.text, second=right.text))


def symmetric(text: str) -> Iterator[Rewriting]:
    """Two terms change places around "and", "or" or the like."""
    template = translatable("“{first}” and “{second}” exchanged; both have the same role.")
    for left, between, right, exchanged in _exchanges(text):
        if between in word_lists.SYMMETRIC:
            yield Rewriting(exchanged, Message(template, first=left.text, second=right.text))


def _continued(text: str) -> str:
    """A sentence as it is written after a comma."""
    first = text.partition(" ")[0]
    return text[0].lower() + text[1:] if first != "I" and first.lower() in FUNCTION_WORDS else text


def moved(text: str) -> Iterator[Rewriting]:
    """A time such as "in 1990" moves between the start and the end of a simple English sentence."""
    body = text.rstrip(_END_MARKS)
    mark = text[len(body) :]
    tags = [tag for _, tag in tagged(body)]
    if "." in tags[3:] or {"CC", "WP", "WDT", "WRB", "TO"}.intersection(tags[4:]):
        return  # the time may belong to one clause of several
    if match := _TIME_FIRST.fullmatch(body):
        phrase, rest = match.groups()
        rewritten = f"{rest[0].upper()}{rest[1:]} {phrase[0].lower()}{phrase[1:]}{mark}"
        yield Rewriting(rewritten, Message("“{phrase}” moved to the end.", phrase=phrase))
    elif (match := _TIME_LAST.fullmatch(body)) and tags[0][0] == "W" and "IN" not in tags[:-2]:
        rest, phrase = match.groups()
        rewritten = f"{phrase[0].upper()}{phrase[1:]}, {_continued(rest)}{mark}"
        yield Rewriting(rewritten, Message("“{phrase}” moved to the start.", phrase=phrase))


def polite(text: str) -> Iterator[Rewriting]:
    """A polite phrase comes before or after a question."""
    is_question = text.rstrip().endswith(("?", "？")) or QUESTION_CHARACTERS.intersection(text)
    if not is_question or {"请", "谢", "please", "thanks", "hi"}.intersection(words_of(text)):
        return
    for pattern in word_lists.POLITE_CHINESE if is_unspaced(text) else word_lists.POLITE_ENGLISH:
        rewritten = pattern.format(text if pattern.startswith("{}") else _continued(text))
        added = pattern.replace("{}", "").strip(" ,，")
        yield Rewriting(rewritten, Message("“{added}” added.", added=added))
