"""Bytes to text. chardet guesses the encoding, unless the user has named it."""

import codecs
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
_CANDIDATES = (
    *("ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *ENCODINGS,
)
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
    notices: tuple[Notice, ...] = ()


def _guessed_encoding(data: bytes) -> str:
    """chardet's guess. It has none for a text that begins like a picture does, with "BM"."""
    import chardet

    guess = chardet.detect(
        data,
        include_encodings=_CANDIDATES,
        max_bytes=max(len(data), 1),
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return guess["encoding"] or "utf-8"


def _is_damaged_utf8(data: bytes) -> bool:
    """True if UTF-8's characters outnumber the bytes that break it: a guess would garble them."""
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    whole = len(text) - broken - len(text.encode("ascii", "ignore"))
    return 0 < 2 * broken <= whole + 1


def decode(data: bytes, name: str, encoding: str | None = None) -> Decoded:
    """Text without its byte-order mark. Line ends are kept, and no byte is ever replaced."""
    for signature, refusal in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(refusal, file=name)
    codec = encoding or ("utf-8" if _is_damaged_utf8(data) else _guessed_encoding(data))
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
    is_plain = text.isascii() and len(text) == len(data)  # the same in any of them
    if encoding or is_plain or codec in ("utf-8", "utf-8-sig"):
        return Decoded(text)
    notice = Notice(
        "encoding-guessed",
        "{file} is not UTF-8, so its encoding was guessed: {encoding}. If its text looks wrong, "
        "name the encoding or save the file as UTF-8.",
        file=name,
        encoding=Message(ENCODINGS.get(codec, codec.upper())),
    )
    return Decoded(text, (notice,))
