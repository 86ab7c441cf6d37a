"""The text of a PDF's pages, read by PDFium, with printed lines joined into paragraphs."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

import pypdfium2 as pdfium
import regex

from mrc_core.errors import InputError
from mrc_core.text import is_unspaced, lines_of, mended
from mrc_core.text.spelling import BROKEN_WORD
from mrc_core.work import report

_pdfium_lock = threading.Lock()  # PDFium must never be called from two threads at once
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
_HYPHEN_MARK = regex.compile("[\ufffe\x02](?:\r\n)?")  # PDFium's, for a hyphen that ends a line
_CONTROL = regex.compile(r"[^\P{Cc}\t\r\n]")
_BROKEN_WORD = regex.compile(BROKEN_WORD)
_HYPHEN_KEPT = regex.compile(r"(?<! )-\n(?=(\p{Ll})?)")  # "Anglo-Saxon", but "pre- and post-war"
_SHORT_LINE = 0.7  # a line with less than this share of a full line ends its paragraph
_FEW_CHARACTERS = 100  # a scan may still have a page number or a stamp as text


@dataclass(frozen=True)
class Page:
    text: str
    is_picture: bool


def pdf_pages(data: bytes, name: str, most_pages: int, most_characters: int) -> Iterator[Page]:
    """Each page in turn. Of one page, no more than `most_characters` + 1 are read."""
    try:
        with _pdfium_lock:
            document = pdfium.PdfDocument(data)
            count = len(document)
        try:
            if count > most_pages:
                raise InputError(
                    "{name} has {count:,} pages; the limit is {limit:,}.",
                    name=name,
                    count=count,
                    limit=most_pages,
                )
            for index in range(count):
                report(index, count)
                with _pdfium_lock:
                    text, is_picture = _read_page(document, index, most_characters)
                yield Page(paragraphs_of(text), is_picture)
        finally:
            with _pdfium_lock:
                document.close()
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise InputError(
                "{name} is a locked PDF. Open it with its password, and save a copy without one.",
                name=name,
            ) from error
        raise InputError(
            "{name} is a damaged PDF. Download or export it again.", name=name
        ) from error


def _read_page(document: pdfium.PdfDocument, index: int, most_characters: int) -> tuple[str, bool]:
    with closing(document[index]) as page, closing(page.get_textpage()) as characters:
        text = characters.get_text_range(0, min(characters.count_chars(), most_characters + 1))
        if len(text.strip()) >= _FEW_CHARACTERS:
            return text, False
        width, height = page.get_size()
        picture_area = 0.0
        for picture in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
            left, bottom, right, top = picture.get_bounds()
            picture_area += (right - left) * (top - bottom)
    covers_page = picture_area > width * height / 2
    return text, covers_page or (picture_area > 0 and not text.strip())


def paragraphs_of(printed: str) -> str:
    """A page's lines as running text, with a blank line after each paragraph or heading."""
    text = _CONTROL.sub(" ", _HYPHEN_MARK.sub("-\n", mended(printed)))
    lines = lines_of(text)
    if not lines:
        return ""
    lengths = sorted(map(len, lines))
    full_line = lengths[len(lengths) * 4 // 5]
    pieces = [lines[0]]
    for line, following in pairwise(lines):
        if line.endswith("-") and not line.endswith(" -"):
            joint = "\n"  # left for the rule on broken words
        elif len(line) < _SHORT_LINE * full_line and not following[0].islower():
            joint = "\n\n"
        elif is_unspaced(line[-1] + following[0]):
            joint = ""
        else:
            joint = " "
        pieces += [joint, following]
    text = _BROKEN_WORD.sub("", "".join(pieces))
    return _HYPHEN_KEPT.sub(lambda match: "- " if match[1] else "-", text)
