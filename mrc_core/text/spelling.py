"""The plain spelling of a word pasted from a PDF. Models read it; labels keep the text as given."""

from collections.abc import Mapping
from functools import cache
from unicodedata import normalize

import regex

# A hyphen at the end of a line, and the blanks up to the rest of the word.
LINE_END_HYPHEN = r"[-\u2010\u00ad][ \t]*(?:\r\n|\r|\n)[ \t]*"
# "har-", new line, "bour" is one word. "Anglo-", "Saxon" and "pre-", "and post-war" are not.
BROKEN_WORD = rf"(?<=\p{{L}}){LINE_END_HYPHEN}(?=\p{{Ll}})(?!(?:and|or)\s)"

_HALVES = regex.compile(rf"(?<!\p{{L}})(\p{{L}}++)({BROKEN_WORD})(?=(\p{{L}}++))")
_MANY_MARKS = regex.compile(r"\p{M}{31}")  # no language has them, and sorting them is quadratic
# Words that are joined to another by a hyphen, even where the two are also written as one.
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_HYPHENATED = ("first", "second", "third", "half", "well", "ill", "self", *_TENS)
# How often the spelling dictionary's source has a word.
_COMMON = 1_000
_VERY_COMMON = 3_000
_INSIDE_WORD = regex.compile(rf"{LINE_END_HYPHEN}|\u00ad")
_PRINTED_FORMS = regex.compile(
    r"""
      [\ufb00-\ufb06]+            # ligatures
    | [Ａ-Ｚａ-ｚ０-９]+           # full-width letters and digits
    | (?<=\d)．(?=\d)             # the point of a full-width number
    | [\u2f00-\u2fd5]+            # radicals, which PDFs give for the characters they look like
    | [\U0001d400-\U0001d7ff]+    # the bold and italic letters of formulas
    """,
    regex.VERBOSE,
)
# Chinese is normally written with these, so they are made plain only in other text.
FULL_WIDTH_SIGNS = {code: code - 0xFEE0 for code in range(ord("！"), ord("～") + 1)}
RAISED_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain_spelling(word: str) -> str:
    """One token as it would be typed. Ordinary English and Chinese come back unchanged.

    >>> plain_spelling("oﬃce"), plain_spelling("Ｔｏｍ"), plain_spelling("har-\\nbour")
    ('office', 'Tom', 'harbour')
    """
    if word.isascii() and "-" not in word:
        return word
    word = _INSIDE_WORD.sub("", word) or word
    word = _PRINTED_FORMS.sub(lambda match: normalize("NFKC", match[0]), word)
    return word if _MANY_MARKS.search(word) else normalize("NFC", word)


@cache
def english_words() -> Mapping[str, int]:
    """English words in lower case, each with a count of how often it is used."""
    from spellchecker import SpellChecker

    return SpellChecker("en").word_frequency.dictionary


def is_compound(first: str, second: str) -> bool:
    """True if a hyphen at the end of a line, between these halves, is part of the spelling.

    >>> is_compound("coal", "fired"), is_compound("light", "house"), is_compound("har", "bour")
    (True, False, False)
    """
    counts = english_words()
    if min(counts.get(half.lower(), 0) for half in (first, second)) < _COMMON:
        return False
    as_one = counts.get((first + second).lower(), 0)
    if first.lower() in _HYPHENATED:
        return as_one < _VERY_COMMON
    return first.islower() and not as_one  # a name, such as Blackwood, is in no dictionary


def with_compounds_apart(text: str) -> str:
    """The text, at the same length, with spaces for each line end inside a compound."""

    def apart(match: regex.Match) -> str:
        first, hyphen, second = match.groups()
        if hyphen[0] == "\u00ad" or not is_compound(first, second):
            return match[0]
        return first + hyphen[0].ljust(len(hyphen))

    return _HALVES.sub(apart, text) if "\n" in text or "\r" in text else text
