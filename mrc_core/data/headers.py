"""Which of a file's columns is which."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mrc_core.errors import InputError
from mrc_core.text import mended


class UnclearColumns(InputError):
    """It takes the user to say which of the file's columns, `header`, is which."""

    def __init__(self, message: str, header: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.header = [mended(cell) for cell in header if cell.strip()]


class MissingColumns(UnclearColumns):
    """The file is a table, but not of the kind that was asked for."""


@dataclass(frozen=True)
class Columns:
    """The columns of one kind of file, each with the other names it usually goes by."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]]
    chosen: Mapping[str, str] = field(default_factory=dict)  # the user's word; "" is "none"

    @property
    def names(self) -> list[str]:
        return [*self.required, *self.optional]

    def choosing(self, chosen: Mapping[str, str] | None) -> "Columns":
        for column in chosen or ():
            if column not in self.names:
                raise InputError(f"There is no {column!r} here. Use {', '.join(self.names)}.")
        return Columns(self.required, self.optional, chosen or {})

    def guess(self, column: str, header: Sequence[str]) -> str | None:
        """The first of the file's names that could stand for a column."""
        names = (column, *{**self.required, **self.optional}[column])
        return next((cell for name in names for cell in header if _key(cell) == name), None)

    def match(self, header: Iterable[str], name: str) -> dict[str, str]:
        """Which of the file's names stands for each column. A column's own name wins."""
        header = list(header)
        spoken_for = set(self.chosen.values())
        keys = [(_key(cell), cell) for cell in header if cell not in spoken_for]
        found = {}
        for column, aliases in {**self.required, **self.optional}.items():
            cells = [cell for key, cell in keys if key == column]
            cells = cells or [cell for key, cell in keys if key in aliases]
            if (wanted := self.chosen.get(column)) is not None:
                cells = [wanted] if wanted in header else [c for k, c in keys if k == _key(wanted)]
                cells = cells if wanted else []
            if len(cells) > 1:
                raise UnclearColumns(
                    f"{name}: the columns {' and '.join(map(repr, cells))} could each be "
                    f"'{column}'. Say which one it is.",
                    header,
                )
            if cells:
                found[column] = cells[0]
        return found

    def missing(self, found: Mapping[str, str]) -> list[str]:
        needed = dict.fromkeys([*self.required, *(c for c, own in self.chosen.items() if own)])
        return [self.chosen.get(column) or column for column in needed if column not in found]


def _key(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r" \(\d+\)$", "", cell).lower()).strip("_")


def distinct(header: Sequence[str]) -> list[str]:
    """A name that repeats gets a number, so that either column can be chosen."""
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        seen[cell] += 1
        names.append(f"{cell} ({seen[cell]})" if seen[cell] > 1 and cell.strip() else cell)
    return names
