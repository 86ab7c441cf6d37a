"""Bytes to text. chardet guesses the encoding, unless the user has named it."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from mrc_core.errors import InputError
from mrc_core.notices import Notice

# What is guessed among, and offered to the user, who may also name any other that Python knows.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252 (Western European)",
    "gb18030": "GB18030 (Simplified Chinese)",
    "big5hkscs": "Big5 (Traditional Chinese)",
    "cp932": "Shift-JIS (Japanese)",
    "cp949": "EUC-KR (Korean)",
    "cp1251": "Windows-1251 (Cyrillic)",
}
UNICODE = (
    *("utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be"),
)
_CANDIDATES = ("ascii", *UNICODE, *ENCODINGS)
_AS_TEXT = "Save it as plain text in UTF-8."
# Files that people take for text, by their first bytes.
_OTHER_FORMATS = {
    b"%PDF-": f"a PDF. Ask about it under Documents on Read, or with `mrc ask`. {_AS_TEXT}",
    b"{\\rtf": f"an RTF document. {_AS_TEXT}",
    b"PK\x03\x04": f"a zip archive, such as a Word document or a workbook. {_AS_TEXT}",
    b"\xd0\xcf\x11\xe0": "an old or locked Office file. Save it as .xlsx, CSV or plain text.",
    b"PAR1\x15": "a Parquet table. Give it where a data file is asked for.",
    b"ARROW1\x00": "an Arrow table. Save it as Parquet.",
    b"\xff\xff\xff\xff": "an Arrow stream. Save it as Parquet.",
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
    for signature, description in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"{name} is not a text file but {description}")
    codec = encoding or detected_encoding(data)
    try:
        text = data.decode(codec).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not a text file in the encoding {codec}: line {line:,} has a byte that "
            f"does not fit. Name another encoding (--encoding), or mend that line. {_AS_TEXT}"
        ) from error
    except (LookupError, TypeError, ValueError) as error:
        known = ", ".join(ENCODINGS)
        raise InputError(
            f"There is no text encoding {codec!r}. Use one such as {known}."
        ) from error
    if "\0" in text:
        raise InputError(f"{name} is not a text file in the encoding {codec}. {_AS_TEXT}")
    codec = codecs.lookup(codec).name
    if encoding or codec in ("ascii", "utf-8", "utf-8-sig"):
        return Decoded(text, codec)
    notice = Notice(
        "encoding-guessed",
        "{name} is not UTF-8, so its encoding was guessed: {encoding}. If its text looks wrong, "
        "name the encoding or save the file as UTF-8.",
        name=name,
        encoding=ENCODINGS.get(codec, codec.upper()),
    )
    return Decoded(text, codec, (notice,))
