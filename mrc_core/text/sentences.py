"""Sentences, as ranges of a text's tokens."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import regex
from sentencex import get_sentence_boundaries

from mrc_core.text import Token
from mrc_core.text.passages import passage_extents

# A footnote's number between a sentence's full stop and the next sentence: "a mill.2 It is".
_FOOTNOTE_MARK = regex.compile(
    r"""
    (?<=(?:\p{Ll}{4}|\b(?:1\d|20)\d\d|[)”"])\.)  # after a word or a year, so not "Fig.2" or "3.5"
    (?:\d{1,2}(?:[,–]\d{1,2})*)(?=\s+\p{Lu})
    | (?<=[.!?])[⁰¹²³⁴-⁹]+(?=\s)
    """,
    regex.VERBOSE,
)
_SENTENCE_END = regex.compile(r"""(?r)[.!?。！？…]['"’”)）\]]*$""")
_BREAK_IN_SENTENCE = regex.compile(r"(?<=[\p{L}\p{N},，、-])[^\S\f]*+\f\s*+")


def ends_sentence(text: str) -> bool:
    """True if the text ends with a full stop or the like, perhaps within quotes."""
    return _SENTENCE_END.search(text[-10:]) is not None


def without_page_breaks(text: str) -> str:
    """The text, at the same length, with spaces for each form feed inside a sentence."""
    if "\f" not in text:
        return text
    return _BREAK_IN_SENTENCE.sub(lambda blanks: " " * len(blanks[0]), text)


def _without_false_signs(text: str, starts: set[int]) -> str:
    """The text with footnote marks and inch marks blanked out, at the same length.

    The splitter never ends a sentence inside what it takes for a quotation or a number.
    """

    def blank_mark(mark: regex.Match) -> str:
        ends_a_number = mark.start() not in starts
        return mark[0] if ends_a_number else " " * len(mark[0])

    stretches = _FOOTNOTE_MARK.sub(blank_mark, without_page_breaks(text)).split('"')
    pieces = [stretches[0]]
    in_quotation = False
    for before, after in pairwise(stretches):
        if before[-1:].isdigit() and not in_quotation:
            pieces += [" ", after]
        else:
            pieces += ['"', after]
            in_quotation = not in_quotation
    return "".join(pieces)


def split_sentences(text: str, tokens: Sequence[Token]) -> list[range]:
    """Every token is in exactly one range. Chinese and Japanese punctuation splits too."""
    starts = [token.start for token in tokens]
    firsts = set()
    for start, end in passage_extents(text):
        inside = starts[bisect_left(starts, start) : bisect_left(starts, end)]
        passage = _without_false_signs(text[start:end], {offset - start for offset in inside})
        offsets = [sentence["start_index"] for sentence in get_sentence_boundaries("en", passage)]
        firsts |= {bisect_left(starts, start + offset) for offset in (0, *offsets)}
    return [range(a, b) for a, b in pairwise(sorted({0, *firsts, len(tokens)}))]


def extent(tokens: Sequence[Token], positions: range) -> tuple[int, int]:
    """The characters that a range of tokens covers."""
    return tokens[positions[0]].start, tokens[positions[-1]].end


def sentence_extents(text: str, tokens: Sequence[Token]) -> list[tuple[int, int]]:
    """The characters that each sentence covers."""
    return [extent(tokens, positions) for positions in split_sentences(text, tokens)]


def overlaps(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return first[0] < second[1] and second[0] < first[1]
