"""Taking files from the user: the picker, the choice of encoding, and keeping a file."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import streamlit as st

from mrc_app.state.saving import workspace, write
from mrc_app.state.session import snapshot
from mrc_app.state.workspace import MOST_FILES, Workspace
from mrc_app.widgets.display import Stopped, literal, show_error, show_notices
from mrc_app.widgets.work import computed, parsing, results
from mrc_core import InputError
from mrc_core.files import Upload
from mrc_core.files.encodings import ENCODINGS
from mrc_core.language import translatable, translate

Content = TypeVar("Content")
Parser = Callable[[Upload], tuple[Content, Iterable[str]]]  # gives notices too
FileEntry = list[str]  # a kept file's name, the digest of its bytes, and its encoding or ""

_LAST_PICKED = "last-picked-files"
_UNSAVED_FILES = "unsaved-files"
_HELD_BYTES = 50_000_000  # the last files, up to this size, can be read again in another encoding
_PARSED_SIZE = 20  # about how many times larger a file is in memory
state = st.session_state


def take_upload(
    key: str,
    label: str,
    use: Callable[[Upload], Iterable[str] | None],
    megabytes: int = 5,
    is_text: bool = True,
    several: bool = False,
) -> None:
    """A file picker that hands each file to `use`, and shows its notices or its refusal.

    The picker then empties itself, so that it never shows a file that is no longer in use. The
    last files are handed over again if the user chooses another encoding for them.
    """
    count_key, encoding_key = f"{key}-uploads", f"{key}-encoding"
    picker_key = f"{key}-upload-{state.get(count_key, 0)}"

    def hand_over(uploads: Sequence[Upload]) -> None:
        outcome: list[str | InputError] = []
        for upload in uploads:
            try:
                outcome += use(replace(upload, encoding=state[encoding_key])) or ()
            except InputError as error:
                outcome.append(error)
        state[_outcome_key(key)] = outcome

    def picked() -> None:
        files = state[picker_key] if several else [state[picker_key]]
        uploads = [Upload(file.name, file.getvalue()) for file in files if file]
        if uploads:
            state[count_key] = state.get(count_key, 0) + 1
            state[encoding_key] = None
            is_held = sum(len(upload.data) for upload in uploads) <= _HELD_BYTES
            state[_LAST_PICKED] = (key, uploads if is_held else [])
            hand_over(uploads)

    st.file_uploader(
        translate(label),
        key=picker_key,
        accept_multiple_files=several,
        max_upload_size=megabytes,
        on_change=picked,
    )
    show_outcome(key)
    last_key, last_uploads = state.get(_LAST_PICKED, (None, []))
    if is_text and last_key == key and last_uploads:
        names = ", ".join(upload.name for upload in last_uploads)
        st.selectbox(
            literal(translate("Encoding of {names}", names=names[:60])),
            list(ENCODINGS),
            index=None,
            format_func=lambda encoding: translate(ENCODINGS[encoding]),
            placeholder=translate("Detected; choose one if the text looks wrong"),
            key=encoding_key,
            persist_state="session",
            on_change=hand_over,
            args=[last_uploads],
        )


def _outcome_key(key: str) -> str:
    return f"{key}-outcome"


def show_outcome(key: str) -> None:
    """What became of the picker's last files."""
    for message in state.get(_outcome_key(key), ()):
        if isinstance(message, InputError):
            show_error(message)
        else:
            show_notices([message])


def take_for_parsing(key: str, label: str, megabytes: int = 5, is_text: bool = True) -> None:
    """A picker whose file waits for `parse_upload`."""

    def hold(upload: Upload) -> None:
        state[f"{key}-waiting"] = upload

    take_upload(key, label, hold, megabytes, is_text)


def parse_upload(
    key: str,
    parse: Parser[Content],
    use: Callable[[Upload, Content], None],
) -> None:
    """Parse the file that waits, if any, and use its content. This comes before its widgets.

    Every file goes through the queue for parsing: a small one may be packed, and hold much.
    The picker shows the notices of `parse`, or its refusal.
    """
    place = st.empty()  # on every run: a picker that moves down the page closes over its notices
    upload = state.get(f"{key}-waiting")
    if upload is None:
        return
    progress = place.container()
    try:
        with progress:
            content, notices = _parsed(key, _entry_of(upload), upload, parse)
        use(upload, content)
        state[_outcome_key(key)] = list(notices)
    except Stopped as stopped:
        with progress:
            show_error(stopped)
        return
    except InputError as error:
        state[_outcome_key(key)] = [error]
    place.empty()
    del state[f"{key}-waiting"]


def parsed_file(
    key: str,
    entry: FileEntry,
    parse: Parser[Content],
    on_notices: Callable[[Iterable[str]], None] = lambda notices: None,
) -> Content:
    """The content of a kept file. What `parse_upload` parsed under this key is used again."""
    cached = results.find(("upload", key, *entry))
    content, notices = cached[0] if cached else _parsed(key, entry, stored_file(entry), parse)
    on_notices(notices)
    return content


def _parsed(
    key: str, entry: FileEntry, upload: Upload, parse: Parser[Content]
) -> tuple[Content, Iterable[str]]:
    identity = ("upload", key, *entry)
    size = _PARSED_SIZE * len(upload.data)
    return computed(
        identity, lambda: parse(upload), parsing, translatable("Reading the file"), size
    )


def _entry_of(upload: Upload) -> FileEntry:
    return [upload.name, hashlib.sha256(upload.data).hexdigest(), upload.encoding or ""]


def store_file(upload: Upload) -> FileEntry:
    """Keep a file in the visitor's workspace. Until the disk takes it, the session holds it."""
    entry = _entry_of(upload)
    held: dict[str, bytes] = state.setdefault(_UNSAVED_FILES, {})
    held[entry[1]] = upload.data
    while len(held) > 1 and sum(map(len, held.values())) > 4 * _HELD_BYTES:
        del held[next(iter(held))]

    def save_held(disk: Workspace) -> None:
        for digest in list(held):
            disk.save_file(digest, held[digest], in_use=snapshot())
            del held[digest]

    write("files", save_held)
    return entry


def stored_file(entry: FileEntry) -> Upload:
    """This reads the disk, so cache what is made from the file under `tuple(entry)`."""
    name, digest, encoding = entry
    data = state.get(_UNSAVED_FILES, {}).get(digest) or workspace().file(digest)
    if data is None:
        raise InputError(
            "{name} is no longer on the server, which keeps the files in use and your last "
            "{count} others. Choose the file again.",
            name=name,
            count=MOST_FILES,
        )
    return Upload(name, data, encoding or None)
