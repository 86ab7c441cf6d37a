"""Bytes to text. chardet guesses the encoding, unless the user has named it."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice

# What is guessed among, and offered to the user, who may also name any other that Python knows.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": translatable("Windows-1252 (Western European)"),
    "gb18030": translatable("GB18030 (Simplified Chinese)"),
    "big5hkscs": translatable("Big5 (Traditional Chinese)"),
    "cp932": translatable("Shift-JIS (Japanese)"),
    "cp949": translatable("EUC-KR (Korean)"),
    "cp1251": translatable("Windows-1251 (Cyrillic)"),
}
UNICODE = (
    *("utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be"),
)
_CANDIDATES = ("ascii", *UNICODE, *ENCODINGS)
# Files that people take for text, by their first bytes.
_OTHER_FORMATS = {
    b"%PDF-": translatable(
        "{file} is not a text file but a PDF. Ask about it under Documents on Read, or with "
        "`mrc ask`. Save it as plain text in UTF-8."
    ),
    b"{\\rtf": translatable(
        "{file} is not a text file but an RTF document. Save it as plain text in UTF-8."
    ),
    b"PK\x03\x04": translatable(
        "{file} is not a text file but a zip archive, such as a Word document or a workbook. "
        "Save it as plain text in UTF-8."
    ),
    b"\xd0\xcf\x11\xe0": translatable(
        "{file} is not a text file but an old or locked Office file. "
        "Save it as .xlsx, CSV or plain text."
    ),
    b"PAR1\x15": translatable(
        "{file} is not a text file but a Parquet table. Give it where a data file is asked for."
    ),
    b"ARROW1\x00": translatable(
        "{file} is not a text file but an Arrow table. Save it as Parquet."
    ),
    b"\xff\xff\xff\xff": translatable(
        "{file} is not a text file but an Arrow stream. Save it as Parquet."
    ),
}


@dataclass(frozen=True)
class Decoded:
    """A file's text. `notices` states an encoding that was guessed and is not UTF-8."""

    text: str
    encoding: str
    notices: tuple[Notice, ...] = ()


def detected_encoding(data: bytes, candidates: Sequence[str] = _CANDIDATES) -> str:
    """chardet's guess. It has none for a text that begins like a picture does, with "BM"."""
    import chardet

    guess = chardet.detect(
        data,
        include_encodings=candidates,
        max_bytes=max(len(data), 1),
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return guess["encoding"] or "utf-8"


def decode(data: bytes, name: str, encoding: str | None = None) -> Decoded:
    """Text without its byte-order mark. Line ends are kept, and no byte is ever replaced."""
    for signature, refusal in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(refusal, file=name)
    codec = encoding or detected_encoding(data)
    try:
        text = data.decode(codec).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            "{file} is not a text file in the encoding {codec}: line {line:,} has a byte "
            "that does not fit. Name another encoding (--encoding), or mend that line. "
            "Save it as plain text in UTF-8.",
            file=name,
            codec=codec,
            line=line,
        ) from error
    except (LookupError, TypeError, ValueError) as error:
        known = ", ".join(ENCODINGS)
        raise InputError(
            "There is no text encoding {codec!r}. Use one such as {known}.",
            codec=codec,
            known=known,
        ) from error
    if "\0" in text:
        raise InputError(
            "{file} is not a text file in the encoding {codec}. Save it as plain text in UTF-8.",
            file=name,
            codec=codec,
        )
    codec = codecs.lookup(codec).name
    if encoding or codec in ("ascii", "utf-8", "utf-8-sig"):
        return Decoded(text, codec)
    notice = Notice(
        "encoding-guessed",
        "{file} is not UTF-8, so its encoding was guessed: {encoding}. If its text looks wrong, "
        "name the encoding or save the file as UTF-8.",
        file=name,
        encoding=Message(ENCODINGS.get(codec, codec.upper())),
    )
    return Decoded(text, codec, (notice,))
