"""A PDF or a text file as pages of text."""

from dataclasses import dataclass
from pathlib import PurePath

from mrc_core.errors import InputError
from mrc_core.files import FileOrUpload, Upload, read_unpacked, with_encoding
from mrc_core.files.encodings import decode
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice, listed
from mrc_core.text import has_text, mended

MAX_DOCUMENT_BYTES = 50_000_000
MAX_PAGES = 2_000  # in one PDF
MAX_CHARACTERS = 5_000_000  # in all the documents together
_PAGES_NAMED = 10


@dataclass(frozen=True)
class Document:
    """A PDF has the text of each page. A text file is one page, and is not `paged`."""

    name: str
    pages: tuple[str, ...]
    paged: bool = False
    notices: tuple[str, ...] = ()

    @property
    def characters(self) -> int:
        return sum(map(len, self.pages))

    @property
    def nbytes(self) -> int:
        """About how much memory it holds, for caches."""
        return 2 * self.characters


def is_pdf(file: Upload) -> bool:
    return file.data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-")


def check_characters(name: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            "{name}: more than {limit:,} characters. Leave some text out.",
            name=name,
            limit=MAX_CHARACTERS,
        )


def read_document(file: FileOrUpload, encoding: str | None = None) -> Document:
    """A PDF, or a text file in `encoding`, which is otherwise guessed.

    Raises:
        InputError: If the file is scanned, locked, damaged, empty or past a limit, and says which.
    """
    upload = read_unpacked(with_encoding(file, encoding))
    name = mended(PurePath(upload.name).name)
    if len(upload.data) > MAX_DOCUMENT_BYTES:
        raise InputError(
            "{name} holds more than {limit} MB. Split it.",
            name=name,
            limit=MAX_DOCUMENT_BYTES // 10**6,
        )
    if is_pdf(upload):
        return _pdf_document(upload.data, name)
    check_characters(name, len(upload.data) // 4)  # no encoding has longer characters
    decoded = decode(upload.data, name, upload.encoding)
    check_characters(name, len(decoded.text))
    if not has_text(decoded.text):
        raise InputError("{name} has no text.", name=name)
    return Document(name, (decoded.text,), notices=decoded.notices)


def _pdf_document(data: bytes, name: str) -> Document:
    from mrc_core.documents.pdf import pdf_pages

    texts = []
    scanned = []
    characters = 0
    for number, page in enumerate(pdf_pages(data, name, MAX_PAGES, MAX_CHARACTERS), 1):
        texts.append(page.text)
        characters += len(page.text)
        check_characters(name, characters)
        if page.is_picture:
            scanned.append(number)
    if scanned and len(scanned) == len(texts):
        raise _scanned(name)
    if not any(map(has_text, texts)):
        raise _scanned(name) if scanned else InputError("{name} has no text.", name=name)
    notices: tuple[str, ...] = ()
    if scanned:
        numbers = listed([str(number) for number in scanned[:_PAGES_NAMED]])
        if len(scanned) > _PAGES_NAMED:
            more = len(scanned) - _PAGES_NAMED
            numbers = Message("{pages} and {count:,} more", pages=numbers, count=more)
        template = translatable(
            "{name} has pages that are scans or pictures, which cannot be searched: {pages}."
        )
        notices = (Notice("scanned-pages", template, name=name, pages=numbers),)
    return Document(name, tuple(texts), paged=True, notices=notices)


def _scanned(name: str) -> InputError:
    return InputError(
        "{name} is a scanned PDF: its pages are pictures, with no text to read. Run text "
        "recognition (OCR) on it first.",
        name=name,
    )
