"""From printed lines to running text, as if there were no columns, margins or page breaks."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import regex

from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.text import count_tokens, is_unspaced, tokenize
from mrc_core.text.sentences import ends_sentence, sentence_extents
from mrc_core.text.spelling import RAISED_DIGITS, is_compound

_SHORT_LINE = 0.7  # a line with less than this share of a full line ends its paragraph
_EDGE_LINES = 2  # at the top and at the bottom of a page, which may be a running head
_NARROWEST_COLUMN = 100  # points
_WIDEST_LEADING = 22  # points from one line of a paragraph to the next
_SLACK = 4  # points by which the left edges of a column's lines may differ
_PROSE = 4  # words in a line of prose, which few cells of a table have
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(r"\W*(?:page |第 ?)?(\d{1,4})(?: ?(?:of|/) ?\d+| ?页)?\W*", re.IGNORECASE)
_WORD = regex.compile(r"\p{L}++(?:-\p{L}++)?")
_NOTE_NUMBER = re.compile(r"[\d⁰¹²³⁴-⁹]{1,3}(?!\d)|[*†]")
# Raised digits after a short word are a power, as in m² or 10³.
_MARK = regex.compile(r"(?<=\S{3}|\p{Han}|[.,;:)。，]) ?([⁰¹²³⁴-⁹]++)")
_BEFORE_HYPHEN = regex.compile(r"(?r)(\p{L}*)[-\u2010]$")


class Piece(NamedTuple):
    """Words with no wide gap between them. `left` and `right` are in points."""

    text: str
    left: float
    right: float


class PrintedLine(NamedTuple):
    """The pieces on one line of a page. `top`, from the page's bottom, and `size` are in points."""

    pieces: list[Piece]
    top: float
    size: float = 0

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)


def running_text(pages: Sequence[Sequence[PrintedLine]]) -> list[str]:
    """The text of each page, with a blank line after each paragraph or heading.

    A page ends with what joins it to the next: nothing at all, if a word goes on there.
    """
    parts = [_body_and_footnotes(page) for page in _without_running_heads(pages)]
    bodies = [body for body, _ in parts]
    words = {word.lower() for body in bodies for line in body for word in _WORD.findall(line)}
    texts = []
    following = ""
    for body, notes in reversed(parts):
        lengths = sorted(map(_width, body)) or [0]
        full_line = lengths[len(lengths) * 4 // 5]
        lines = [_joined(line, after, full_line, words) for line, after in pairwise(body)]
        if body:
            goes_on = not ends_sentence(body[-1]) and count_tokens(body[-1]) >= _PROSE
            shortest = 0 if goes_on else 2 * _width(body[-1])
            lines.append(_joined(body[-1], following, shortest, words) if following else body[-1])
            following = body[0]
        texts.append(_with_footnotes("".join(lines), notes, words))
    return texts[::-1]


def _body_and_footnotes(page: Sequence[PrintedLine]) -> tuple[list[str], list[str]]:
    """The lines of a page's text, without the marks of its footnotes, and the footnotes' lines.

    Footnotes are in smaller type, below all the rest, and begin with a number.
    """
    small = 0.93 * median([line.size for line in page[: len(page) // 2 + 1]] or [0])
    lowest = min((line.top for line in page if line.size >= small), default=0)
    notes = [line for line in page if line.top < lowest]
    numbers = [_NOTE_NUMBER.match(line.text) for line in notes]
    if not notes or not numbers[0]:
        return _by_columns(page), []
    marks = {number[0].translate(RAISED_DIGITS) for number in numbers if number}
    body = _by_columns([line for line in page if line.top >= lowest])
    body = [_MARK.sub(lambda mark: "" if mark[1] in marks else mark[0], line) for line in body]
    return body, _by_columns(notes)


def _with_footnotes(text: str, notes: Sequence[str], words: set[str]) -> str:
    """The footnotes follow a page's last whole sentence, so that they interrupt none."""
    if not notes:
        return text
    lines = [
        f"{line}\n\n" if ends_sentence(line) else _joined(line, after, 0, words)
        for line, after in pairwise(notes)
    ]
    end = len(text)
    if not ends_sentence(text.rstrip()):
        end = sentence_extents(text, tokenize(text))[-1][0]
    return f"{text[:end].rstrip()}\n\n{''.join(lines)}{notes[-1]}\n\n{text[end:]}"


def _width(line: str) -> int:
    """In Latin letters, of which a Chinese character takes the room of two."""
    return len(line.encode("gb18030", "replace")) if is_unspaced(line) else len(line)


def _joined(line: str, following: str, full_line: float, words: set[str]) -> str:
    """A line with what stands between it and the next. `words` are the whole document's."""
    broken = _BEFORE_HYPHEN.search(line)
    if broken and not line[:-1].endswith(" "):
        rest = regex.match(r"\p{Ll}\p{L}*", following)
        if rest and rest[0] in ("and", "or"):  # "pre- and post-war"
            return f"{line} "
        if not rest or not broken[1] or f"{broken[1]}-{rest[0]}".lower() in words:
            return line
        is_whole = (broken[1] + rest[0]).lower() in words or not is_compound(broken[1], rest[0])
        return line[:-1] if is_whole else line
    last_word = line.rpartition(" ")[2]
    is_unfinished = following[0].islower() or last_word in FUNCTION_WORDS or line[-1] in ",，、"
    if _width(line) < _SHORT_LINE * full_line and not is_unfinished:
        return f"{line}\n\n"
    return line if is_unspaced(line[-1] + following[0]) else f"{line} "


def _without_running_heads(pages: Sequence[Sequence[PrintedLine]]) -> list[list[PrintedLine]]:
    """Drops page numbers, and lines at a page's edge that a page nearby has at the same height."""
    edges = [_edge_lines(page) for page in pages]
    kept = []
    for index, page in enumerate(pages):
        nearby = range(max(index - 2, 0), min(index + 3, len(pages)))
        others = [
            (line, other - index) for other in nearby if other != index for line in edges[other]
        ]
        heads = [line for line in edges[index] if any(_repeats(line, *other) for other in others)]
        if index == 0 and heads and heads[0] is edges[0][0] and not _page_number(heads[0]):
            del heads[0]  # it interrupts nothing, and may be the title
        heads += [line for line in edges[index] if _page_number(line) == index + 1]
        kept.append([line for line in page if line not in heads])
    return kept


def _edge_lines(page: Sequence[PrintedLine]) -> list[PrintedLine]:
    """The lines at the top and the bottom that are short, or stand apart from the others."""
    downwards = sorted(page, key=lambda line: -line.top)
    count = min(_EDGE_LINES, len(page) // 2)
    widest = max((_width(line.text) for line in page), default=0)
    return [
        line
        for line in downwards[:count] + downwards[len(page) - count :]
        if _width(line.text) < _SHORT_LINE * widest
        or not any(_SLACK < abs(line.top - other.top) < _WIDEST_LEADING for other in page)
    ]


def _page_number(line: PrintedLine) -> int | None:
    match = _PAGE_NUMBER.fullmatch(line.text[:40])
    return int(match[1]) if match else None


def _repeats(line: PrintedLine, other: PrintedLine, pages_apart: int) -> bool:
    """True for the same words, with numbers that stay or count the pages."""
    text, other_text = line.text, other.text
    if abs(line.top - other.top) > _SLACK:
        return False
    if number := _page_number(line):  # as on a chapter's first page, which has no other head
        return str(number + pages_apart) in _NUMBER.findall(other_text)
    if _NUMBER.sub("0", text) != _NUMBER.sub("0", other_text):
        return False
    numbers = zip(_NUMBER.findall(text), _NUMBER.findall(other_text), strict=True)
    steps = {int(theirs) - int(ours) for ours, theirs in numbers}
    return steps <= {0} or (steps <= {0, pages_apart} and not ends_sentence(text))


def _by_columns(lines: Sequence[PrintedLine]) -> list[str]:
    """Columns of prose are read one after the other, whatever order they were drawn in."""
    edges = _column_edges(lines)
    texts: list[str] = []
    block: list[PrintedLine] = []
    for line in lines:
        if any(piece.left < edge < piece.right for piece in line.pieces for edge in edges):
            texts += [*_block_texts(block, edges), line.text]  # such as a title above the columns
            block = []
        else:
            block.append(line)
    return texts + _block_texts(block, edges)


def _column_edges(lines: Sequence[PrintedLine]) -> list[float]:
    """Just left of where many pieces begin, for each column but the first."""
    lefts = sorted(piece.left for line in lines for piece in line.pieces)
    edges: list[float] = []
    for position, left in enumerate(lefts):
        aligned = bisect_right(lefts, left + _SLACK) - position
        is_apart = left - (edges[-1] if edges else lefts[0]) >= _NARROWEST_COLUMN
        if is_apart and aligned >= max(2, len(lines) / 6):
            edges.append(left - _SLACK)
    return edges


def _block_texts(block: Sequence[PrintedLine], edges: Sequence[float]) -> list[str]:
    """Column by column if the lines run on as prose does. A table is read row by row."""
    cells: dict[tuple[int, int], list[str]] = {}
    for row, line in enumerate(block):
        for piece in line.pieces:
            cells.setdefault((bisect_right(edges, piece.left), row), []).append(piece.text)
    texts = {place: " ".join(cells[place]) for place in sorted(cells)}
    rows = Counter(column for column, _ in texts)
    long_rows = Counter(column for (column, _), text in texts.items() if _is_prose(text))
    runs_on = any(text[0].islower() or is_unspaced(text[0]) for text in texts.values())
    if runs_on and all(2 * long_rows[column] > count > 1 for column, count in rows.items()):
        return list(texts.values())
    return [line.text for line in block]


def _is_prose(text: str) -> bool:
    return count_tokens(text) >= (3 * _PROSE if is_unspaced(text) else _PROSE)
