"""Words with character offsets into the text as typed, and the checks every text passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice, as_message
from mrc_core.text.spelling import (
    BROKEN_WORD,
    FULL_WIDTH_SIGNS,
    plain_spelling,
    with_compounds_apart,
)

MAX_PASSAGE_CHARACTERS = 200_000
MAX_QUESTION_CHARACTERS = 1_000
MAX_CANDIDATE_LENGTH = 10_000  # in characters, for rerankers; MV-LSTM takes a question's length

# Scripts written without spaces give one token per character, marks included.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_BLANK = r"\s\p{Z}\p{Cc}\p{Cf}"
# The mark of a footnote after a year that ends a sentence, as in "closed in 1901.3 It is now".
_OPENERS = "The|This|These|That|There|It|Its|He|His|She|Her|They|Their|We|An?|In|But|However"
_FOOTNOTE = rf"\.\d{{1,2}}\s+(?:{_OPENERS})\b"
_TOKEN = regex.compile(
    rf"""
      (?:1\d|20)\d\d(?={_FOOTNOTE})
    | \d+(?:[.,]\d+)+                                     # 3.50 and 1,000 stay whole
    | [０-９]+．[０-９]+
    | (?<={_LETTER})['’](?i:s|t|d|m|re|ve|ll)(?!{_LETTER})  # China + 's
    | {_LETTER}(?:{_LETTER}|\p{{M}}|[\u00ad\u200c\u200d](?={_LETTER})|{BROKEN_WORD})*
    | \p{{Regional_Indicator}}{{2}}\p{{M}}*                   # a flag: \X would count all before it
    | (?![{_BLANK}])\X                                    # anything else: one visible character
    """,
    regex.VERBOSE | regex.V1,
)
_VISIBLE = regex.compile(rf"[^{_BLANK}]")
_SURROGATE = regex.compile(r"[\ud800-\udfff]")
_ANY_LETTER = regex.compile(r"\p{L}")
_HAN = regex.compile(r"\p{Han}")
_HANGUL = regex.compile(r"\p{Hangul}")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[[\p{L}\p{Han}]--\p{Latin}]", regex.VERSION1)
_UNSPACED_CHARACTER = regex.compile(rf"[{_UNSPACED}]")


@dataclass(frozen=True, slots=True)
class Token:
    """A stretch of the user's text: `text == source[start:end]`.

    `part` names the source where an axis mixes two texts. A model's own markers, such as [CLS],
    have the part "special" and an empty range.
    """

    text: str
    start: int
    end: int
    part: str = ""

    @property
    def plain(self) -> str:
        """What a model should read: `text` without a PDF's ligatures and line breaks."""
        return plain_spelling(self.text)


def tokenize(text: str, part: str = "") -> tuple[Token, ...]:
    """Split into words, numbers and single other characters. Only blanks are left out."""
    matches = _TOKEN.finditer(with_compounds_apart(text))
    return tuple(Token(m.group(), m.start(), m.end(), part) for m in matches)


def count_tokens(text: str) -> int:
    """How many tokens `tokenize` would give, without the cost of making them."""
    return len(_TOKEN.findall(with_compounds_apart(text)))


def words_of(text: str) -> list[str]:
    """The same tokens as `tokenize`, in one spelling (plain, lower case) and without offsets."""
    words = _TOKEN.findall(with_compounds_apart(text))
    return [plain_spelling(word).lower().replace("’", "'") for word in words]


def plain_words(words: Sequence[str]) -> Sequence[str]:
    """The tokens of one text as a model should read them, one for one.

    Full-width punctuation is made plain too, unless the text is in a script that uses it.
    """
    joined = "".join(words)
    if joined.isascii() and "\n" not in joined and "\r" not in joined:
        return words
    plain = [plain_spelling(word) for word in words]
    if is_unspaced(joined):
        return plain
    return [word.translate(FULL_WIDTH_SIGNS) for word in plain]


def respelled(text: str, tokens: Sequence[Token]) -> tuple[str, Sequence[Token]]:
    """A text in plain spelling and its tokens there, one for one, for a subword tokenizer."""
    words = [token.text for token in tokens]
    plain = plain_words(words)
    if plain == words:
        return text, tokens
    pieces: list[str] = []
    plain_tokens = []
    copied_to = 0
    length = 0
    for token, word in zip(tokens, plain, strict=True):
        gap = text[copied_to : token.start].replace("\u3000", " ")
        start = length + len(gap)
        length = start + len(word)
        pieces += [gap, word]
        plain_tokens.append(Token(word, start, length, token.part))
        copied_to = token.end
    return "".join(pieces), tuple(plain_tokens)


@lru_cache(maxsize=4)
def _tokens_and_words(text: str) -> tuple[tuple[Token, ...], str]:
    """A text's tokens, and its words on a line each, so that `str.find` can find a phrase."""
    return tokenize(text), "\n{}\n".format("\n".join(words_of(text)))


@lru_cache(maxsize=16)
def occurrences(phrase: str, text: str) -> tuple[tuple[int, int], ...]:
    """The characters of each place where a phrase stands as whole words, in any case.

    Of two places that overlap, the first counts.
    """
    wanted = words_of(phrase)
    if not wanted:
        return ()
    tokens, words = _tokens_and_words(text)
    sought = "\n{}\n".format("\n".join(wanted))
    places = []
    first = counted_to = 0
    found = words.find(sought)
    while found >= 0:
        first += words.count("\n", counted_to, found)
        counted_to = found
        places.append((tokens[first].start, tokens[first + len(wanted) - 1].end))
        found = words.find(sought, found + len(sought) - 1)
    return tuple(places)


def mended(text: str) -> str:
    """The text with each broken character replaced, so that it can be stored and sent."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_word(token: str) -> bool:
    """True for a token that starts with a letter or a digit."""
    return token[:1].isalnum()


def has_text(text: str) -> bool:
    """True if anything in the text is visible."""
    return _VISIBLE.search(text) is not None


def is_unspaced(text: str) -> bool:
    """True if the text holds a script that is written without spaces, such as Chinese."""
    return _UNSPACED_CHARACTER.search(text) is not None


def is_korean(text: str) -> bool:
    """True if the text holds Hangul."""
    return _HANGUL.search(text) is not None


def is_mostly_latin(text: str) -> bool:
    """False when over a third of the letters are in another script."""
    if text.isascii():
        return True
    return 3 * len(_LATIN.findall(text)) >= 2 * len(_ANY_LETTER.findall(text))


def language_of(text: str) -> str | None:
    """A guess from the script alone: "Chinese", "English" for Latin letters, or None."""
    if text.isascii() or not _OTHER_SCRIPT.search(text):
        return translatable("English")
    # One Chinese character says about as much as three Latin letters, so a quarter is enough.
    if 4 * len(_HAN.findall(text)) > len(_ANY_LETTER.findall(text)):
        return translatable("Chinese")
    return translatable("English") if is_mostly_latin(text) else None


def check_text(text: str, name: str, limit: int) -> None:
    """Refuse a text that is blank, broken or over its limit. `name` is how messages call it."""
    name = as_message(name)
    if not isinstance(text, str):
        raise InputError(
            "The {name} must be text, not {kind}.", name=name, kind=type(text).__name__
        )
    if len(text) > limit:
        raise InputError(
            "The {name} has {count:,} characters; the limit is {limit:,}. Shorten it.",
            name=name,
            count=len(text),
            limit=limit,
        )
    if not has_text(text):
        raise InputError(
            Notice("no-text", "The {name} has no text. Type at least one word.", name=name)
        )
    if broken := _SURROGATE.search(text):
        raise InputError(
            "The {name} has a broken character at position {position:,}. Retype it, or save the "
            "text as UTF-8.",
            name=name,
            position=broken.start(),
        )


def check_reading_input(question: str, context: str) -> None:
    """The checks shared by everything that takes a question and a passage."""
    check_text(context, translatable("passage"), MAX_PASSAGE_CHARACTERS)
    check_text(question, translatable("question"), MAX_QUESTION_CHARACTERS)


def covering(tokens: tuple[Token, ...], start: int, end: int) -> range:
    """Positions of the tokens that overlap the character range."""
    hits = [i for i, token in enumerate(tokens) if token.end > start and token.start < end]
    return range(hits[0], hits[-1] + 1) if hits else range(0)


def check_pair_input(text_a: str, text_b: str) -> None:
    """The checks shared by everything that takes two texts to compare."""
    check_text(text_a, translatable("first text"), MAX_QUESTION_CHARACTERS)
    check_text(text_b, translatable("second text"), MAX_QUESTION_CHARACTERS)


def check_ranking_input(
    question: str, candidates: Sequence[str], longest: int = MAX_QUESTION_CHARACTERS
) -> None:
    """The checks shared by everything that ranks or searches texts for a question."""
    check_text(question, translatable("question"), MAX_QUESTION_CHARACTERS)
    if isinstance(candidates, str) or not len(candidates):
        raise InputError("There are no candidates. Give a list of them, one on each line.")
    for number, candidate in enumerate(candidates, 1):
        check_text(candidate, Message("text number {number:,}", number=number), longest)


def split_lines(text: str) -> list[str]:
    """Split at line ends alone; `str.splitlines` also splits at characters that a text may hold."""
    return regex.split(r"\r\n|\r|\n", text)


def lines_of(text: str) -> list[str]:
    """The lines of a list that hold something, without the blanks around them."""
    return [line.strip() for line in split_lines(text) if has_text(line)]
