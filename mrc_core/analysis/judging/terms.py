"""A text as the terms that the judge compares: word stems, Chinese words and values."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex
from Stemmer import Stemmer

from mrc_core.analysis.judging.values import Value, split_values
from mrc_core.analysis.judging.weights import CUES, cue
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.text import is_unspaced
from mrc_core.text.spelling import plain_spelling
from mrc_core.text.traditional import simplified

_SKIPPED = FUNCTION_WORDS | {*CUES["framing"].split(), "s", "t", "d", "m"}
_SIGNS = str.maketrans("−–‑’‘", "---''")
_ACCENT = regex.compile(r"(?<=\p{Latin})\p{M}+")
_INITIALS = regex.compile(r"(?<=\b\p{Lu})\.(?=\p{Lu}\b)")  # U.S. is US
_QUOTED = regex.compile(r'"[^"]{1,80}"|“[^”]{1,80}”|《[^》]{1,80}》')
_ONLY_A_NAME = regex.compile(r"\s*(?:$|[,.;(]|\p{Lu}|(?:or|and)\s\p{Lu})")
_WORD = regex.compile(r"\p{Han}+|[[\p{L}\p{N}\p{M}]--\p{Han}]+", regex.V1)
_LETTER_AS_LABEL = regex.compile(r"\s*(?:$|[^\w\s'-]|\p{Han}|(?:is|was|and|or)\b)")
_GRAMMAR_TAGS = ("u", "p", "c", "y", "r", "e", "x")  # of jieba: particles, pronouns and the like
_NAME_TAGS = ("nr", "ns", "nt", "nz")


@dataclass(frozen=True)
class Term:
    """A word's stem, or else a value."""

    stem: str = ""
    value: Value | None = None
    is_name: bool = False

    @property
    def is_specific(self) -> bool:
        """True for a name or a value, which other words cannot replace. "One" is often neither."""
        return self.is_name or (self.value is not None and not self.is_one)

    @property
    def is_label(self) -> bool:
        """True for a name of one or two letters, as of a gate or a blood group."""
        return self.is_name and len(self.stem) <= 2 and self.stem.isascii()

    @property
    def is_one(self) -> bool:
        return self.value is not None and (self.value.kind, self.value.written) == ("", 1)


class Terms:
    """The terms of a text, in order, and the means to look others up among them."""

    def __init__(self, terms: Iterable[Term], letters: str) -> None:
        self.all = tuple(terms)
        self.letters = letters  # the text in lower case, without blanks and punctuation
        self.stems = {term.stem for term in self.all if term.stem}
        self.values = [term.value for term in self.all if term.value]

    @classmethod
    def joined(cls, texts: Iterable[str]) -> "Terms":
        each = [terms_of(text) for text in texts]
        return cls((t for terms in each for t in terms.all), " ".join(t.letters for t in each))

    def holds(self, term: Term) -> bool:
        if term.value:
            return any(term.value.equals(value) for value in self.values)
        # Where Chinese words begin and end depends on their neighbours.
        return term.stem in self.stems or (term.stem >= "一" and term.stem in self.letters)

    def likeness(self, term: Term) -> float:
        """1 for a term that is held, and a part of that for one that is spelt much like one."""
        if self.holds(term) or term.value:
            return float(self.holds(term))
        if is_unspaced(term.stem):
            return sum(character in self.letters for character in term.stem) / len(term.stem)
        is_long = len(term.stem) > 4
        if is_long and term.stem in self.letters:
            return 0.9
        return 0.8 if is_long and difflib.get_close_matches(term.stem, self.stems, 1, 0.8) else 0

    def share(self, terms: Sequence[Term]) -> float:
        """The share of the terms that are held."""
        return sum(map(self.holds, terms)) / max(len(terms), 1)

    def lacking(self, terms: Iterable[Term]) -> list[Term]:
        return [term for term in terms if not self.holds(term)]

    def added_to(self, question: str) -> list[Term]:
        """The terms that the question does not have; all of them if it has them all."""
        added = terms_of(question).lacking(self.all) or self.all
        return list(dict.fromkeys([term for term in added if not term.is_one] or added))


def plain(text: str) -> str:
    """One spelling: Simplified characters, and no accents, full-width forms or typeset signs."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", plain_spelling(text)))
        text = "".join(map(simplified, unicodedata.normalize("NFC", text))).translate(_SIGNS)
    return _INITIALS.sub("", text)


def unquoted(text: str) -> str:
    """The text without the titles and quotations inside it, whose words are not its own."""
    return _QUOTED.sub(" ", text) if not _QUOTED.fullmatch(text.strip(" .")) else text


def is_negative(text: str) -> bool:
    """True if the text has a negation, other than one that sets a limit: "no more than 5"."""
    text = unquoted(text)
    return bool(cue("negation").search(text)) and not cue("limit").search(text)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return str(Stemmer("english").stemWord(word.lower()))  # threads cannot share a stemmer


def _chinese_terms(text: str) -> Iterator[Term]:
    import rjieba  # its dictionary takes a moment to load, which English text is spared

    for word, tag in rjieba.tag(text):
        is_grammar = tag.startswith(_GRAMMAR_TAGS) and (tag != "x" or len(word) == 1)
        if word not in _SKIPPED and not is_grammar:
            yield Term(word, is_name=tag.startswith(_NAME_TAGS) or tag == "x")


def _word_terms(text: str, opens: bool) -> Iterator[Term]:
    """`opens` says that the stretch begins a sentence, so that its first capital means little."""
    for match in _WORD.finditer(text):
        word = match[0]
        before = text[max(match.start() - 4, 0) : match.start()].rstrip(" \"'(")
        is_first = before[-1] in ".?!:" if before else opens
        if is_unspaced(word):
            yield from _chinese_terms(word)
        elif word in ("A", "a", "I"):  # "vitamin A" and "Henry I", but not "a gate" or "I see"
            if _LETTER_AS_LABEL.match(text, match.end()) or (word == "A" and not is_first):
                yield Term(word.lower(), is_name=True)
        elif word.lower() not in _SKIPPED or word.isupper():
            has_cause = not is_first or word.isupper() or _ONLY_A_NAME.match(text, match.end())
            is_name = (word[0].isupper() and bool(has_cause)) or not word.isalpha()
            yield Term(_stem(word), is_name=is_name)


@lru_cache(maxsize=20_000)
def terms_of(text: str) -> Terms:
    """A text's terms. Function words count only in a text that has nothing else: "The Who"."""
    text = plain(text)
    terms: list[Term] = []
    for number, piece in enumerate(split_values(text)):
        terms += (
            [Term(value=piece)] if isinstance(piece, Value) else _word_terms(piece, number == 0)
        )
    words = _WORD.findall(text.lower())
    return Terms(terms or [Term(_stem(word)) for word in words], "".join(words))
