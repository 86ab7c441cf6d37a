"""The printed lines of a PDF's pages, with their places, as PDFium gives them."""

from contextlib import closing
from itertools import pairwise

import pypdfium2 as pdfium
import regex

from mrc_core.documents.printed import Piece, PrintedLine, running_text
from mrc_core.errors import InputError
from mrc_core.text import has_text, is_unspaced, mended
from mrc_core.text.spelling import RAISED_DIGITS

MAX_PAGES = 2_000
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
_HYPHEN_MARKS = "\ufffe\x02"  # PDFium's, in place of a hyphen and the end of its line
_LINE = regex.compile(rf"[^\r\n{_HYPHEN_MARKS}]+[{_HYPHEN_MARKS}]?")
_CONTROL = regex.compile(r"\p{Cc}")
_LETTER = regex.compile(r"\p{L}")
_LAST_DIGIT = regex.compile(r"[0-9](?=[0-9]{0,2}(?![0-9]))")  # the last three of a number
_LONGEST_WORD = 100  # points; a longer step to the left begins a new line
_FEW_CHARACTERS = 100  # a scan may still have a page number or a stamp as text


def pdf_pages(data: bytes, name: str) -> tuple[list[str], list[int]]:
    """The running text of each page, and the numbers of the pages that are only pictures."""
    pages = []
    scanned = []
    try:
        document = pdfium.PdfDocument(data)
        if len(document) > MAX_PAGES:
            raise InputError(
                "{name} has {count:,} pages; the limit is {limit:,}.",
                name=name,
                count=len(document),
                limit=MAX_PAGES,
            )
        for index in range(len(document)):
            with closing(document[index]) as page, closing(page.get_textpage()) as letters:
                text = letters.get_text_range()
                pages.append(_lines(letters, text))
                if len(text.strip()) < _FEW_CHARACTERS and _is_picture(page, text):
                    scanned.append(index + 1)
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise InputError(
                "{name} is a locked PDF. Open it with its password, and save a copy without one.",
                name=name,
            ) from error
        raise InputError(
            "{name} is a damaged PDF. Download or export it again.", name=name
        ) from error
    return running_text(pages), scanned


def _is_picture(page: pdfium.PdfPage, text: str) -> bool:
    width, height = page.get_size()
    area = 0.0
    for picture in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        area += (right - left) * (top - bottom)
    return area > width * height / 2 or (area > 0 and not text.strip())


def _lines(letters: pdfium.PdfTextPage, text: str) -> list[PrintedLine]:
    lines: list[PrintedLine] = []
    counted_to = 0
    units = 0  # PDFium counts a character beyond the first 65,536 as two
    for match in _LINE.finditer(text):
        units += _units(text[counted_to : match.start()])
        counted_to = match.start()
        if has_text(_plain(match[0])):
            first = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(letters, units)
            for line in _cut_at_gaps(letters, match[0], max(first, 0)):
                _add_line(lines, line)
    return lines


def _add_line(lines: list[PrintedLine], line: PrintedLine) -> None:
    """PDFium may end a line at a raised number. What goes on beside it is the same line."""
    if lines and abs(lines[-1].top - line.top) < line.size / 2:
        pieces, first = lines[-1].pieces, line.pieces[0]
        if abs(first.left - pieces[-1].right) < line.size:
            gap = "" if first.text[0] in ".,;:)" or is_unspaced(first.text[0]) else " "
            joined = Piece(pieces[-1].text + gap + first.text, pieces[-1].left, first.right)
            pieces[-1:] = [joined, *line.pieces[1:]]
            return
    lines.append(line)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _box(letters: pdfium.PdfTextPage, index: int) -> tuple[float, float, float, float]:
    """A character's left, bottom, right and top. Its height is that of its font."""
    return letters.get_charbox(min(index, letters.count_chars() - 1), loose=True)


def _cut_at_gaps(letters: pdfium.PdfTextPage, text: str, first: int) -> list[PrintedLine]:
    """What PDFium takes for one line, whose first character has the index `first`.

    It runs columns together, and even their rows if those are not level with each other.
    """
    count = letters.count_rects(first, _units(text))
    boxes = [letters.get_rect(number) for number in range(count)] or [(0, 0, 0, 0)]
    height = max(top - bottom for _, bottom, _, top in boxes)
    letter = _LETTER.search(text)
    line_box = _box(letters, first + _units(text[: letter.start() if letter else 0]))
    size = line_box[3] - line_box[1]

    def raised(digit: regex.Match) -> str:
        _, bottom, _, top = _box(letters, first + _units(text[: digit.start()]))
        is_raised = top - bottom < 0.85 * size and 0.2 * size < bottom - line_box[1] < size
        return digit[0].translate(RAISED_DIGITS) if is_raised else digit[0]

    if len(boxes) > 1:  # or else all of the line has one size
        text = _LAST_DIGIT.sub(raised, text)
    if all(-_LONGEST_WORD < after[0] - box[2] <= height for box, after in pairwise(boxes)):
        whole = Piece(_plain(text), boxes[0][0], boxes[-1][2])
        return [PrintedLine([whole], max(box[3] for box in boxes), size)]
    lines: list[PrintedLine] = []
    for word in regex.finditer(r"(\S+)\s*|\s+", text):
        if spelled := _plain(word[1] or ""):
            left, _, _, top = _box(letters, first)
            right = _box(letters, first + _units(word[1]) - 1)[2]
            if not lines or left < lines[-1].pieces[-1].right - _LONGEST_WORD:
                lines.append(PrintedLine([], top, size))
            pieces = lines[-1].pieces
            if pieces and left - pieces[-1].right <= height:
                pieces[-1] = Piece(f"{pieces[-1].text} {spelled}", pieces[-1].left, right)
            else:
                pieces.append(Piece(spelled, left, right))
        first += _units(word[0])
    return lines


def _plain(text: str) -> str:
    if text.endswith(tuple(_HYPHEN_MARKS)):
        text = text[:-1] + "-"
    return _CONTROL.sub(" ", mended(text)).strip()
