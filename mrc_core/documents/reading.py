"""A PDF, a Word document, a web page or a text file as one text, with its pages or lines."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePath
from typing import Literal

from mrc_core.errors import InputError
from mrc_core.files import FileOrUpload, Upload, first_few, read_unpacked, zip_members
from mrc_core.files.child import read_in_child
from mrc_core.files.encodings import decode
from mrc_core.language import translatable
from mrc_core.notices import Notice
from mrc_core.text import has_text, mended

Unit = Literal["page", "line", "paragraph"]

MAX_DOCUMENT_BYTES = 50_000_000
MAX_CHARACTERS = 5_000_000  # in all the documents together
MAX_SECONDS = 20  # of the processor, for one PDF, Word file or web page
_HTML_NAME = re.compile(r"\.x?html?(\.gz)?$", re.IGNORECASE)
_HTML_START = re.compile(
    r"(?:\s|<\?xml[^>]*>|<!--.*?-->)*+"
    r"<(?:!doctype html|html|head|body|meta|div|p|h[1-6]|article)[\s>]",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Document:
    """A file's text.

    Attributes:
        unit: What a place in it is named by: a PDF's page, a text file's line, or else a paragraph.
        starts: The offset in `text` at which each of those begins.
    """

    name: str
    text: str
    unit: Unit
    starts: Sequence[int]
    notices: tuple[str, ...] = ()

    @property
    def nbytes(self) -> int:
        """About how much memory it holds, for caches."""
        return 2 * len(self.text) + 8 * len(self.starts)


def check_characters(name: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            "{name}: more than {limit:,} characters. Leave some text out.",
            name=name,
            limit=MAX_CHARACTERS,
        )


def read_document(file: FileOrUpload, encoding: str | None = None) -> Document:
    """A PDF, a Word document, or a web page or text file in `encoding`, which is otherwise guessed.

    Raises:
        InputError: If the file is scanned, locked, damaged, empty or past a limit, and says which.
    """
    upload = read_unpacked(file, encoding)
    name = mended(PurePath(upload.name).name)
    if len(upload.data) > MAX_DOCUMENT_BYTES:
        raise InputError(
            "{name} holds more than {limit} MB. Split it.",
            name=name,
            limit=MAX_DOCUMENT_BYTES // 10**6,
        )
    if upload.data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-"):
        document = _pdf_document(upload.data, name)
    elif "word/document.xml" in zip_members(upload.data, name):
        from mrc_core.documents.markup import word_text

        text = read_in_child(word_text, upload.data, name, MAX_SECONDS)
        document = Document(name, text, "paragraph", _starts(text, "\n\n"))
    else:
        document = _text_document(upload, name)
    check_characters(name, len(document.text))
    if not has_text(document.text):
        raise InputError("{name} has no text.", name=name)
    return document


def _starts(text: str, border: str) -> Sequence[int]:
    return array("q", [0]) + array("q", (match.end() for match in re.finditer(border, text)))


def _text_document(upload: Upload, name: str) -> Document:
    decoded = decode(upload.data, name, upload.encoding)
    if _HTML_NAME.search(name) or _HTML_START.match(decoded.text[:2000]):
        from mrc_core.documents.markup import html_text

        text = read_in_child(html_text, mended(decoded.text).encode(), name, MAX_SECONDS)
        return Document(name, text, "paragraph", _starts(text, "\n\n"), decoded.notices)
    check_characters(name, len(decoded.text))
    starts = _starts(decoded.text, r"\r\n|\r|\n")
    return Document(name, decoded.text, "line", starts, decoded.notices)


def _pdf_document(data: bytes, name: str) -> Document:
    from mrc_core.documents.pdf import pdf_pages

    pages, scanned = read_in_child(pdf_pages, data, name, MAX_SECONDS)
    text = "".join(pages)
    if scanned and (len(scanned) == len(pages) or not has_text(text)):
        raise InputError(
            "{name} is a scanned PDF: its pages are pictures, with no text to read. Run text "
            "recognition (OCR) on it first.",
            name=name,
        )
    notices: tuple[str, ...] = ()
    if scanned:
        numbers = first_few([str(number) for number in scanned])
        template = translatable(
            "{name} has pages that are scans or pictures, which cannot be searched: {pages}."
        )
        notices = (Notice("scanned-pages", template, name=name, pages=numbers),)
    return Document(name, text, "page", [0, *accumulate(map(len, pages[:-1]))], notices)
