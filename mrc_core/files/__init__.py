"""Reading and writing files so that every failure is an `InputError` that names the file."""

import codecs
import errno
import gzip
import io
import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import regex

from mrc_core.errors import InputError

MAX_FILE_BYTES = 200_000_000

# The newest version of each stored format. Every older one must stay readable.
FORMAT_VERSIONS = {
    "model": 1,
    "vectors": 1,
    "dictionary": 1,
    "trace": 1,
    "training": 1,
    "notes": 1,
    "link": 1,
}

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory. It stands wherever a path to read may."""

    name: str
    data: bytes

    def __str__(self) -> str:
        return self.name


Source = Path | Upload
FileOrUpload = str | os.PathLike[str] | Upload


def as_source(file: FileOrUpload) -> Source:
    return file if isinstance(file, Upload) else Path(file)


def read_bytes(path: Source, limit: int = -1) -> bytes:
    if isinstance(path, Upload):
        return path.data
    try:
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def write_bytes(path: Path, data: bytes) -> None:
    """Write all or nothing: a kill or a full disk leaves the old file as it was."""
    partial = path.parent / f"{path.name}.partial"
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = "Free some space" if full else "Name a file in a folder that you may write to"
        raise InputError(f"Cannot write {path}: {error.strerror}. {advice}.") from error


def check_writable(path: Path) -> None:
    """Fail before long work, not after it."""
    nearest = next(folder for folder in (path, *path.absolute().parents) if os.path.exists(folder))
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {path}. Name a file in a folder that you may write to.")


def unpacked(data: bytes, name: str) -> bytes:
    """A file's bytes, gunzipped if need be, and refused as soon as they pass the limit."""
    if data[:2] == b"\x1f\x8b" and len(data) <= MAX_FILE_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{name} is a damaged gzip file ({error}).") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} holds more than {MAX_FILE_BYTES // 10**6} MB. Split it.")
    return data


def _legacy_encoding(data: bytes) -> str:
    """GB18030 if the bytes read as runs of common Chinese characters, else Windows-1252."""
    try:
        text = data.decode("gb18030")
    except UnicodeDecodeError:
        return "cp1252"
    # Western accents read as GB18030 give lone, rare characters inside Latin words.
    wide = regex.sub(r"[\x00-\x7f]+", "", text)
    in_runs = "".join(regex.findall(r"[^\x00-\x7f]{2,}", text))
    common = len(in_runs.encode("gb2312", errors="ignore")) // 2
    return "gb18030" if common > 0.7 * len(wide) or b"\x81\x30" in data else "cp1252"


def decode_text(data: bytes, name: str) -> str:
    """Text from UTF-8, UTF-16, UTF-32, GB18030 or Windows-1252. Line ends are kept."""
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    head = data[:4096]
    if encoding is None and head.count(0) * 4 > len(head):
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        try:
            text = data.decode(encoding or "utf-8")
        except UnicodeDecodeError:
            text = data.decode(encoding or _legacy_encoding(data))
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or data.startswith((b"%PDF-", b"PK\x03\x04")):
        raise InputError(f"{name} is not a text file. Save it as plain text in UTF-8.")
    return text


def read_text(path: Source) -> str:
    """A user's text file, gzipped or not."""
    return decode_text(unpacked(read_bytes(path, MAX_FILE_BYTES + 1), str(path)), str(path))


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Stream a text file that may be far larger than memory, gzipped or not."""
    head = read_bytes(path, 4)
    encoding = next((encoding for mark, encoding in _MARKS if head.startswith(mark)), "utf-8")
    opener: Any = gzip.open if head[:2] == b"\x1f\x8b" else open
    try:
        with opener(path, "rt", encoding=encoding, errors="replace") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error


def parse_json(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from error


def stamped(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    """`content` under the name and version of its stored format."""
    return {"format": f"mrc-lens-{kind}", "format_version": FORMAT_VERSIONS[kind], **content}


def check_stamp(stored: Any, kind: str, name: str) -> dict[str, Any]:
    """Refuse what is not this format, or is a newer version than this release knows."""
    if not isinstance(stored, dict) or stored.get("format") != f"mrc-lens-{kind}":
        raise InputError(f"{name} is not an MRC Lens {kind} file.")
    version = stored.get("format_version")
    if not isinstance(version, int | float):
        raise InputError(f"{name} is damaged: its format version is {version!r}, not a number.")
    if version not in range(1, FORMAT_VERSIONS[kind] + 1):
        raise InputError(
            f"{name} has format version {version}; this release reads up to "
            f"{FORMAT_VERSIONS[kind]}. Upgrade MRC Lens."
        )
    return stored


def read_stored(path: Source, kind: str) -> dict[str, Any]:
    return check_stamp(parse_json(read_text(path), str(path)), kind, str(path))


def stored_bytes(kind: str, content: Mapping[str, Any], indent: int | None = 2) -> bytes:
    text = json.dumps(stamped(kind, content), indent=indent, ensure_ascii=False, allow_nan=False)
    return (text + "\n").encode(errors="backslashreplace")


def write_stored(path: Path, kind: str, content: Mapping[str, Any], indent: int | None = 2) -> None:
    write_bytes(path, stored_bytes(kind, content, indent))
