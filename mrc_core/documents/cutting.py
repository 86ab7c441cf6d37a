"""Cutting a document into passages of about a paragraph, none of which crosses a page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mrc_core.documents.reading import Document
from mrc_core.language import Message
from mrc_core.text import has_text, language_of, tokenize
from mrc_core.text.sentences import sentence_extents

PASSAGE_CHARACTERS = 900
CHINESE_PASSAGE_CHARACTERS = 400
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n")
_BLANKS = re.compile(r"\s*")
_LOOK_AHEAD = 60  # characters past the limit, to tell whether a sentence ends just before it


@dataclass(frozen=True)
class Passage:
    """A stretch of a document. It has a `page` if from a PDF, and else its first `line`."""

    text: str
    file: str
    page: int | None = None
    line: int | None = None

    @property
    def label(self) -> str:
        if self.page is not None:
            return Message("{file}, page {page}", file=self.file, page=self.page)
        return Message("{file}, line {line}", file=self.file, line=self.line)


def passages_of(document: Document) -> Iterator[Passage]:
    for number, text in enumerate(document.pages, 1):
        line = 1
        counted_to = 0
        for start, end in _extents(text):
            line += text.count("\n", counted_to, start)
            counted_to = start
            passage = text[start:end].rstrip()
            if not has_text(passage):
                continue
            if document.paged:
                yield Passage(passage, document.name, page=number)
            else:
                yield Passage(passage, document.name, line=line)


def _extents(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while True:
        blanks = _BLANKS.match(text, start)
        start = blanks.end() if blanks else start
        if start == len(text):
            return
        end = start + _passage_length(text[start : start + PASSAGE_CHARACTERS + _LOOK_AHEAD])
        yield start, end
        start = end


def _passage_length(text: str) -> int:
    """To the first end of a paragraph that leaves it long enough, or else the last sentence's."""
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
