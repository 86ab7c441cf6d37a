"""One visitor's kept work on disk: each tab's values, earlier texts, and uploaded files."""

import hashlib
import json
import re
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

from mrc_app.state.migration import with_ids
from mrc_core import InputError
from mrc_core.analysis.store.analyses import data_folder
from mrc_core.files import read_bytes, read_stored, write_bytes, write_stored

FORMAT = "work"
MOST_TABS = 30
# Of the files that no tab uses, the newest are kept up to this number and size.
MOST_FILES, MOST_FILE_BYTES = 30, 600_000_000

Values = dict[str, Any]
_writing = threading.Lock()  # two tabs of one visitor are two threads


def is_name(text: object) -> bool:
    """True for what may name a tab or a kept file. Both come from outside, and go into a path."""
    return isinstance(text, str) and re.fullmatch(r"[0-9a-f]{16,64}", text) is not None


def files_named_in(values: Mapping[str, Any]) -> set[str]:
    """The names of the kept files that a tab's values refer to."""
    return set(re.findall(r'"([0-9a-f]{64})"', json.dumps(values)))


class Workspace:
    """Reading never fails: what is missing or damaged is empty. Writing raises `InputError`."""

    def __init__(self, token: str) -> None:
        self.folder = data_folder() / "work" / hashlib.sha256(token.encode()).hexdigest()[:32]

    def tab(self, name: str) -> Values | None:
        values = _read(self.folder / "tabs" / f"{name}.json").get("values")
        return with_ids(values) if isinstance(values, dict) else None

    def count_tabs(self) -> int:
        return len(self._newest_first("tabs"))

    def latest_tab(self) -> Values:
        """The values of the tab that changed last."""
        for path in self._newest_first("tabs"):
            if values := self.tab(path.stem):
                return values
        return {}

    def save_tab(self, name: str, values: Mapping[str, Any]) -> None:
        with _writing:
            write_stored(self._place("tabs", f"{name}.json"), FORMAT, {"values": values}, None)
            _remove(self._newest_first("tabs")[MOST_TABS:])

    def remove_tab(self, name: str) -> None:
        _remove([self.folder / "tabs" / f"{name}.json"])

    def history(self, group: str) -> list[Values]:
        entries = _read(self.folder / "history" / f"{group}.json").get("entries")
        if not isinstance(entries, list):
            return []
        return [entry for entry in entries if isinstance(entry, dict)]

    def save_history(self, group: str, entries: list[Values]) -> None:
        with _writing:
            path = self._place("history", f"{group}.json")
            write_stored(path, FORMAT, {"entries": entries}, None)

    def file(self, name: str) -> bytes | None:
        try:
            return read_bytes(self.folder / "files" / name) if is_name(name) else None
        except InputError:
            return None

    def save_file(self, name: str, data: bytes, in_use: Mapping[str, Any]) -> None:
        """Keep a file, and remove old ones that neither a saved tab nor `in_use` refers to."""
        with _writing:
            write_bytes(self._place("files", name), data)
            used = files_named_in(in_use) | {name}
            for path in self._newest_first("tabs"):
                used |= files_named_in(_read(path))
            unused = [path for path in self._newest_first("files") if path.name not in used]
            with suppress(OSError):  # another process has just removed one
                sizes = accumulate(path.stat().st_size for path in unused[:MOST_FILES])
                _remove(unused[sum(size <= MOST_FILE_BYTES for size in sizes) :])

    def remove_all_but(self, names: Collection[str]) -> dict[Path, bytes]:
        """Remove the tabs and files that are not named. Gives what `put_back` takes."""
        paths = [*self._newest_first("tabs"), *self._newest_first("files")]
        removed = {path: read_bytes(path) for path in paths if path.stem not in names}
        _remove(removed)
        return removed

    def put_back(self, removed: Mapping[Path, bytes]) -> None:
        with _writing:
            for path, data in reversed(list(removed.items())):
                if not path.exists():
                    write_bytes(path, data)

    def _place(self, kind: str, name: str) -> Path:
        """A path to write, in folders that other users of this machine cannot read."""
        with suppress(OSError):  # the write says what is wrong
            for folder in (data_folder(), self.folder.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder / kind / name

    def _newest_first(self, kind: str) -> list[Path]:
        times = {}
        with suppress(OSError):
            for path in (self.folder / kind).iterdir():
                with suppress(OSError):  # another tab has just removed it
                    times[path] = path.stat().st_mtime_ns
        return sorted(times, key=times.__getitem__, reverse=True)


def _read(path: Path) -> Values:
    try:
        return read_stored(path, FORMAT)
    except InputError:
        return {}


def _remove(paths: Collection[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
