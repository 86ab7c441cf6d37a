"""Cutting a document into passages of about a paragraph, each of which knows its place."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from mrc_core.documents.reading import Document, Unit
from mrc_core.language import Message, translatable
from mrc_core.text import has_text, language_of, tokenize
from mrc_core.text.sentences import sentence_extents, without_page_breaks

PASSAGE_CHARACTERS = 900
CHINESE_PASSAGE_CHARACTERS = 400
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n")
_NOT_BLANK = re.compile(r"\S")
_LOOK_AHEAD = 60  # characters past the limit, to tell whether a sentence ends just before it

_LABELS = {
    "page": translatable("{file}, page {number}"),
    "line": translatable("{file}, line {number}"),
    "paragraph": translatable("{file}, paragraph {number}"),
}


@dataclass(frozen=True)
class Place:
    """A page, a line or a paragraph of a file, counted from 1."""

    file: str
    unit: Unit
    number: int

    @property
    def label(self) -> str:
        return Message(_LABELS[self.unit], file=self.file, number=self.number)

    @property
    def fields(self) -> dict[str, str | int | None]:
        """`file`, `page` and `line` for JSON and CSV. A unit that the file lacks is None."""
        numbers = {unit: self.number if unit == self.unit else None for unit in ("page", "line")}
        return {"file": self.file, **numbers}


@dataclass(frozen=True)
class Passage:
    """A stretch of a document.

    Attributes:
        place: Where it begins.
        breaks: The offsets in `text` at which a further page, line or paragraph begins.
    """

    text: str
    place: Place
    breaks: tuple[int, ...] = ()

    @property
    def label(self) -> str:
        file, first = self.place.file, self.place.number
        if self.place.unit == "page" and self.breaks:
            last = first + len(self.breaks)
            return Message("{file}, pages {first} to {last}", file=file, first=first, last=last)
        return self.place.label

    def place_at(self, offset: int) -> Place:
        """Where a character of `text` stands in the file."""
        number = self.place.number + bisect_right(self.breaks, offset)
        return Place(self.place.file, self.place.unit, number)


def passages_of(document: Document) -> Iterator[Passage]:
    """A passage goes on to another page only if its last paragraph does."""
    text, starts = document.text, document.starts
    borders = [0, len(text)]
    if document.unit == "page":
        borders[1:1] = [start for start in starts if text.endswith("\n\n", 0, start)]
    for first, last in pairwise(borders):
        for start, end in _extents(without_page_breaks(text[first:last])):
            start += first
            passage = text[start : first + end].rstrip()
            if has_text(passage):
                number = bisect_right(starts, start)
                inside = starts[number : bisect_left(starts, start + len(passage))]
                breaks = tuple(offset - start for offset in inside)
                yield Passage(passage, Place(document.name, document.unit, number), breaks)


def _extents(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while visible := _NOT_BLANK.search(text, end):
        start = visible.start()
        end = start + _passage_length(text[start : start + PASSAGE_CHARACTERS + _LOOK_AHEAD])
        yield start, end


def _passage_length(text: str) -> int:
    """The length of the text's first passage, which ends with a paragraph or else a sentence."""
    is_chinese = language_of(text[:200]) == "Chinese"
    limit = CHINESE_PASSAGE_CHARACTERS if is_chinese else PASSAGE_CHARACTERS
    shortest = limit // 4  # so a heading stays with what follows it
    if paragraph_end := _PARAGRAPH_END.search(text, shortest, limit):
        return paragraph_end.start()
    if len(text) <= limit:
        return len(text)
    window = text[: limit + _LOOK_AHEAD]
    sentence_ends = [end for _, end in sentence_extents(window, tokenize(window))]
    word_ends = [match.start() for match in re.finditer(r"\s", window)]
    for ends in (sentence_ends, word_ends):
        if fitting := [end for end in ends if shortest <= end <= limit]:
            return fitting[-1]
    return limit
