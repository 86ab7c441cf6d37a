"""A keyword dictionary, its file format, and looking its words up in a text."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from mrc_core.errors import InputError
from mrc_core.files import Source, check_stamp, parse_json, read_text, stored_bytes, write_bytes
from mrc_core.files.paths import bundled
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.text import Token, is_unspaced, tokenize, words_of
from mrc_core.text.traditional import simplified
from mrc_core.trace.results import Keyword

Phrase = tuple[str, ...]


def phrase_text(phrase: Phrase) -> str:
    """A phrase as it is written: with spaces, unless its script has none."""
    return ("" if all(map(is_unspaced, phrase)) else " ").join(phrase)


@dataclass(frozen=True)
class Entry:
    """Why a word is a keyword: the domain it is most typical of, and its diff-idf there."""

    domain: str = ""
    score: float = 0.0


@dataclass(frozen=True, eq=False)
class Dictionary:
    """With `names`, a capitalised word inside a sentence is a keyword even if it is not listed."""

    entries: Mapping[Phrase, Entry]
    names: bool = False
    method: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_words(cls, words: Iterable[str]) -> "Dictionary":
        return cls({phrase: Entry() for word in words if (phrase := tuple(words_of(word)))})

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.entries), default=1)

    @cached_property
    def _simplified(self) -> dict[Phrase, Entry]:
        """The entries in Simplified characters, so that either script finds them."""
        return {tuple(map(simplified, phrase)): entry for phrase, entry in self.entries.items()}

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    def entry(self, text: str) -> Entry | None:
        return self._simplified.get(tuple(map(simplified, words_of(text))))

    def find(self, text: str) -> tuple[Keyword, ...]:
        """The keywords of a text, from left to right; the longest listed phrase wins."""
        tokens = tokenize(text)
        words = [simplified(word) for word in words_of(text)]
        keywords, i = [], 0
        while i < len(words):
            sizes = range(min(self._longest, len(words) - i), 0, -1)
            size = next((n for n in sizes if tuple(words[i : i + n]) in self._simplified), 0)
            if size or (self.names and _is_name(tokens, i)):
                start, end = tokens[i].start, tokens[i + max(size, 1) - 1].end
                keywords.append(Keyword(text[start:end], start, end))
            i += max(size, 1)
        return tuple(keywords)

    def to_bytes(self) -> bytes:
        rows = {" ".join(k): [e.domain, round(e.score, 2)] for k, e in sorted(self.entries.items())}
        content = {"method": dict(self.method), "names": self.names, "keywords": rows}
        return stored_bytes("dictionary", content, indent=None)

    def save(self, path: Path) -> None:
        write_bytes(path, self.to_bytes())

    @classmethod
    def load(cls, path: Source) -> "Dictionary":
        """A dictionary file, or a plain list with one keyword on each line."""
        text, name = read_text(path), str(path)
        if not text.lstrip().startswith(("{", "[")) and '"format_version"' not in text:
            listed = cls.of_words(text.splitlines())
            if not listed.entries:
                raise InputError("{name} lists no keywords. Put one on each line.", name=name)
            return listed
        stored = check_stamp(parse_json(text, name), "dictionary", name)
        try:
            entries = {
                tuple(phrase.split(" ")): Entry(str(domain), float(score))
                for phrase, (domain, score) in stored["keywords"].items()
            }
            dictionary = cls(entries, bool(stored["names"]), dict(stored["method"]))
            _ = dictionary.fingerprint  # which fails on numbers that could not be saved again
            return dictionary
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(
                "{name} is a damaged dictionary file: its keywords, names or method are missing "
                "or not as they were saved.",
                name=name,
            ) from error


@cache
def shipped_dictionary(model: str) -> Dictionary:
    """The dictionary of keyword-bert or keyword-bert-zh, without loading the model."""
    return Dictionary.load(bundled("assets") / model / "dictionary.json")


def _is_name(tokens: tuple[Token, ...], i: int) -> bool:
    word = tokens[i].text
    opens_sentence = i == 0 or tokens[i - 1].text in ".?!:"
    return word[0].isupper() and not opens_sentence and word.lower() not in FUNCTION_WORDS
