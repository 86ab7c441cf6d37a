"""Reading and writing files so that every failure is an `InputError` that names the file."""

import errno
import gzip
import io
import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from mrc_core.errors import InputError
from mrc_core.files.encodings import Decoded, decode
from mrc_core.language import Message, translatable
from mrc_core.notices import listed

MAX_FILE_BYTES = 200_000_000
MAX_JSON_VALUES = 20_000_000

# The newest version of each stored format. Every older one must stay readable.
FORMAT_VERSIONS = {
    "model": 1,
    "vectors": 1,
    "dictionary": 1,
    "trace": 1,
    "training": 1,
    "notes": 2,
    "link": 1,
    "work": 1,
}


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory. It stands wherever a path to read may.

    `encoding` names the encoding of its text, which is otherwise guessed.
    """

    name: str
    data: bytes
    encoding: str | None = None

    def __str__(self) -> str:
        return self.name


Source = Path | Upload
FileOrUpload = str | os.PathLike[str] | Upload


def as_source(file: FileOrUpload) -> Source:
    if isinstance(file, Upload):
        return file
    if not isinstance(file, str | os.PathLike):
        raise InputError("Expected the path of a file, not {kind}.", kind=type(file).__name__)
    return Path(file)


def first_few(names: Sequence[str]) -> str:
    """A file's pages, sheets or columns for a message: the first 20, and a count of the rest."""
    if len(names) <= 20:
        return listed(names)
    return Message("{names} and {count:,} more", names=listed(names[:20]), count=len(names) - 20)


def unreadable(name: str, error: Exception) -> InputError:
    cause = error.strerror if isinstance(error, OSError) else None
    return InputError("Cannot read {path}: {cause}.", path=name, cause=cause or str(error))


def read_bytes(path: Source, limit: int = -1) -> bytes:
    if isinstance(path, Upload):
        return path.data
    try:
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError as error:
        raise unreadable(str(path), error) from error
    except ValueError as error:  # the name has a character that no path can have
        raise unreadable(repr(str(path)), error) from error


def write_bytes(path: Path, data: bytes) -> None:
    """Write all or nothing: a kill or a full disk leaves the old file as it was."""
    partial = path.parent / f".{uuid.uuid4().hex}.partial"  # of its own, for each writer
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
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            template = translatable("Cannot write {path}: {cause}. Free some space.")
        else:
            template = translatable(
                "Cannot write {path}: {cause}. Name a file in a folder that you may write to."
            )
        raise InputError(template, path=str(path), cause=error.strerror) from error


def check_writable(path: Path) -> None:
    """Refuse a path that cannot be written, so that long work is not started in vain."""
    nearest = next(folder for folder in (path, *path.absolute().parents) if os.path.exists(folder))
    # What exists must be a file to replace, or else a folder to make the file in.
    usable = not nearest.is_dir() if nearest == path else nearest.is_dir()
    if not usable or not os.access(nearest, os.W_OK):
        raise InputError(
            "Cannot write {path}. Name a file in a folder that you may write to.", path=str(path)
        )


def read_unpacked(file: FileOrUpload, encoding: str | None = None) -> Upload:
    """A file in memory, gunzipped if need be, and refused as soon as it passes the limit."""
    source = as_source(file)
    name, data = str(source), read_bytes(source, MAX_FILE_BYTES + 1)
    if data[:2] == b"\x1f\x8b" and len(data) <= MAX_FILE_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                "{file} is a damaged gzip file ({cause}).", file=name, cause=str(error)
            ) from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(
            "{file} holds more than {limit} MB. Split it.", file=name, limit=MAX_FILE_BYTES // 10**6
        )
    if encoding is None and isinstance(source, Upload):
        encoding = source.encoding
    return Upload(name, data, encoding)


def check_unpacked_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            "{file} unpacks to more than {limit} MB.", file=name, limit=MAX_FILE_BYTES // 10**6
        )


def zip_members(data: bytes, name: str) -> list[str]:
    """The names in a zip archive, which must not unpack past the limit. Empty for other bytes."""
    if not data.startswith(b"PK\x03\x04"):
        return []
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError("{file} is damaged. Download or export it again.", file=name) from error
    check_unpacked_size(sum(member.file_size for member in members), name)
    return [member.filename for member in members]


def read_decoded(path: Source) -> Decoded:
    """A user's text file, gzipped or not, with a notice if its encoding was a guess."""
    file = read_unpacked(path)
    return decode(file.data, file.name, file.encoding)


def read_text(path: Source) -> str:
    return read_decoded(path).text


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Stream a UTF-8 text file that may be far larger than memory, gzipped or not."""
    opener: Any = gzip.open if read_bytes(path, 2) == b"\x1f\x8b" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(str(path), error) from error


def check_json_size(text: str, name: str) -> None:
    """Refuse what would take gigabytes once parsed. An object takes as much as three values."""
    if text.count(",") + text.count("[") + 3 * text.count("{") > MAX_JSON_VALUES:
        raise InputError(
            "{file} has more than {limit:,} values. Split it, or drop columns.",
            file=name,
            limit=MAX_JSON_VALUES,
        )


def parse_json(text: str | bytes, name: str) -> Any:
    """A bare NaN, which Python and pandas write for a gap, is read as None."""
    check_json_size(text if isinstance(text, str) else text.decode("latin-1"), name)
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        raise InputError(
            "{file} is not valid JSON: {cause}.", file=name, cause=str(error)
        ) from error


def stamped(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    """`content` under the name and version of its stored format."""
    return {"format": f"mrc-lens-{kind}", "format_version": FORMAT_VERSIONS[kind], **content}


def check_stamp(stored: Any, kind: str, name: str) -> dict[str, Any]:
    """Refuse what is not this format, or is a newer version than this release knows."""
    if not isinstance(stored, dict) or stored.get("format") != f"mrc-lens-{kind}":
        raise InputError("{file} is not an MRC Lens {kind} file.", file=name, kind=kind)
    version = stored.get("format_version")
    if not isinstance(version, int | float):
        raise InputError(
            "{file} is damaged: its format version is {version!r}, not a number.",
            file=name,
            version=version,
        )
    if version not in range(1, FORMAT_VERSIONS[kind] + 1):
        raise InputError(
            "{file} has format version {version}; this release reads up to {newest}. "
            "Upgrade MRC Lens.",
            file=name,
            version=version,
            newest=FORMAT_VERSIONS[kind],
        )
    return stored


def read_stored(path: Source, kind: str) -> dict[str, Any]:
    return check_stamp(parse_json(read_unpacked(path).data, str(path)), kind, str(path))


def stored_bytes(kind: str, content: Mapping[str, Any], indent: int | None = 2) -> bytes:
    text = json.dumps(stamped(kind, content), indent=indent, ensure_ascii=False, allow_nan=False)
    return (text + "\n").encode(errors="backslashreplace")


def write_stored(path: Path, kind: str, content: Mapping[str, Any], indent: int | None = 2) -> None:
    write_bytes(path, stored_bytes(kind, content, indent))
