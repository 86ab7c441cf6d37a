"""The printed lines of a PDF's pages, with their places, as PDFium gives them."""

from contextlib import closing
from itertools import pairwise

import pypdfium2 as pdfium
import regex

from mrc_core.documents.printed import Piece, PrintedLine, running_text
from mrc_core.errors import InputError
from mrc_core.text import has_text, mended

MAX_PAGES = 2_000
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
_HYPHEN_MARKS = "\ufffe\x02"  # PDFium's, in place of a hyphen and the end of its line
_LINE = regex.compile(rf"[^\r\n{_HYPHEN_MARKS}]+[{_HYPHEN_MARKS}]?")
_CONTROL = regex.compile(r"\p{Cc}")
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
    lines = []
    counted_to = 0
    units = 0  # PDFium counts a character beyond the first 65,536 as two
    for match in _LINE.finditer(text):
        units += _units(text[counted_to : match.start()])
        counted_to = match.start()
        if has_text(_plain(match[0])):
            first = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(letters, units)
            lines += _cut_at_gaps(letters, match[0], max(first, 0))
    return lines


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _cut_at_gaps(letters: pdfium.PdfTextPage, text: str, first: int) -> list[PrintedLine]:
    """What PDFium takes for one line, whose first character has the index `first`.

    It runs columns together, and even their rows if those are not level with each other.
    """
    count = letters.count_rects(first, _units(text))
    boxes = [letters.get_rect(number) for number in range(count)] or [(0, 0, 0, 0)]
    height = max(top - bottom for _, bottom, _, top in boxes)
    if all(-_LONGEST_WORD < after[0] - box[2] <= height for box, after in pairwise(boxes)):
        whole = Piece(_plain(text), boxes[0][0], boxes[-1][2])
        return [PrintedLine([whole], max(box[3] for box in boxes))]
    lines: list[PrintedLine] = []
    last_index = letters.count_chars() - 1
    for word in regex.finditer(r"(\S+)\s*|\s+", text):
        if spelled := _plain(word[1] or ""):
            left, _, _, top = letters.get_charbox(min(first, last_index), loose=True)
            right = letters.get_charbox(min(first + _units(word[1]) - 1, last_index))[2]
            if not lines or left < lines[-1].pieces[-1].right - _LONGEST_WORD:
                lines.append(PrintedLine([], top))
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
