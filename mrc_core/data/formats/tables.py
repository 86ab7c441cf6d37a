"""Parsing a data file of any format into a `Table`, which every loader can take."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from mrc_core.data.formats.delimited import read_delimited
from mrc_core.data.formats.frames import frame_json, is_frame, parquet_json
from mrc_core.data.formats.nesting import JsonValue, json_rows, json_values, with_nested
from mrc_core.data.formats.sheets import Sheet, check_size
from mrc_core.errors import InputError
from mrc_core.files import FileOrUpload, Upload, check_json_size, read_unpacked, zip_members
from mrc_core.files.child import read_in_child
from mrc_core.files.encodings import decode
from mrc_core.language import translatable
from mrc_core.work import paced

if TYPE_CHECKING:
    from pandas import DataFrame

_WORKBOOK_SIGNATURE = b"PK\x03\x04"
_PARQUET_SIGNATURE = b"PAR1"
BINARY_SIGNATURES = (_WORKBOOK_SIGNATURE, _PARQUET_SIGNATURE)
_JSON_NAME = re.compile(r"\.jsonl?(\.gz)?$", re.IGNORECASE)
_JSON_START = re.compile(r"\s*(\{\s*[\"'}]|\[\s*[{\[\]\"]|[{\[]\s*$)")
_MOST_SECONDS = 120  # of the processor, for a workbook or a Parquet file
_OTHER_ARCHIVES = {
    "content.xml": translatable("{file} is an OpenDocument file. Save it as .xlsx or CSV."),
    "word/document.xml": translatable("{file} is a Word document. Save its table as .xlsx or CSV."),
}
_GIT_LFS_POINTER = "version https://git-lfs"


@dataclass(frozen=True, eq=False)
class Table:
    """A parsed file: grids of text in `sheets`, or else JSON's `values`. Every loader takes one."""

    name: str
    sheets: list[Sheet] = field(default_factory=list)
    values: list[JsonValue] = field(default_factory=list)
    notices: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name

    @cached_property
    def objects(self) -> list[tuple[int, Any]]:
        """The numbered rows of `values`."""
        rows = []
        keys: set[str] = set()
        try:
            for row, item in paced(json_rows(self.values)):
                if isinstance(item, dict):
                    keys.update(item)
                    item = with_nested(item)
                rows.append((row, item))
                check_size(self.name, len(rows), len(keys))
        except RecursionError as error:
            raise InputError(
                "{file} is nested too deeply to be a table.", file=self.name
            ) from error
        return rows


Data: TypeAlias = "FileOrUpload | Table | DataFrame"


def open_table(data: Data, encoding: str | None = None) -> Table:
    """A path, an upload or a DataFrame as a table. Its format is told by its content.

    `encoding` names the encoding of a text file, which is otherwise guessed.
    """
    if isinstance(data, Table):
        return data
    if is_frame(data):
        name = "The DataFrame"
        return Table(name, values=json_values(frame_json(data, name), name))
    file = read_unpacked(data, encoding)
    if file.data.startswith(_WORKBOOK_SIGNATURE):
        return Table(file.name, sheets=_sheets_of_workbook(file))
    if file.data.startswith(_PARQUET_SIGNATURE):
        text = read_in_child(parquet_json, file.data, file.name, _MOST_SECONDS)
        return Table(file.name, values=json_values(text, file.name))
    decoded = decode(file.data, file.name, file.encoding)
    text, name = decoded.text, file.name
    if not text or text.isspace():
        raise InputError("{file} has no rows.", file=name)
    if text.startswith(_GIT_LFS_POINTER):
        raise InputError(
            "{file} is only a Git LFS pointer. Download the file that it stands for.", file=name
        )
    check_json_size(text, name)
    if _JSON_START.match(text) or _JSON_NAME.search(name):
        return Table(name, values=json_values(text, name), notices=decoded.notices)
    sheet = read_delimited(text, name)
    return Table(name, sheets=[sheet] if sheet.lines else [], notices=decoded.notices)


def _sheets_of_workbook(file: Upload) -> list[Sheet]:
    from mrc_core.data.formats.workbook import read_workbook

    members = zip_members(file.data, file.name)
    for member, refusal in _OTHER_ARCHIVES.items():
        if member in members:
            raise InputError(refusal, file=file.name)
    if "[Content_Types].xml" not in members:
        raise InputError(
            "{file} is a zip archive, not a readable .xlsx workbook. Unpack it.", file=file.name
        )
    return read_in_child(read_workbook, file.data, file.name, _MOST_SECONDS)
