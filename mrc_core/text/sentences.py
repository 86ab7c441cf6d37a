"""Sentences, as ranges of a text's tokens."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from sentencex import get_sentence_boundaries

from mrc_core.text import Token


def split_sentences(text: str, tokens: Sequence[Token]) -> list[range]:
    """Every token is in exactly one range. Chinese and Japanese punctuation splits too."""
    starts = [token.start for token in tokens]
    firsts = {bisect_left(starts, s["start_index"]) for s in get_sentence_boundaries("en", text)}
    return [range(a, b) for a, b in pairwise(sorted({0, *firsts, len(tokens)}))]


def extent(tokens: Sequence[Token], positions: range) -> tuple[int, int]:
    """The characters that a range of tokens covers."""
    return tokens[positions[0]].start, tokens[positions[-1]].end


def sentence_extents(text: str, tokens: Sequence[Token]) -> list[tuple[int, int]]:
    """The characters that each sentence covers."""
    return [extent(tokens, positions) for positions in split_sentences(text, tokens)]


def overlaps(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return first[0] < second[1] and second[0] < first[1]
