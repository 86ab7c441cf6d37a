"""Which of a file's columns is which. `layouts.py` has the names; this file has the rules."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mrc_core.errors import InputError
from mrc_core.language import Message
from mrc_core.notices import Notice
from mrc_core.text import mended


class UnclearColumns(InputError):
    """It takes the user to say which of the file's columns, `header`, is which."""

    def __init__(self, message: str, header: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.header = [mended(cell) for cell in header if cell.strip()]


class MissingColumns(UnclearColumns):
    """The file is a table, but not of the kind that was asked for."""


@dataclass(frozen=True)
class Layout:
    """A data set's or an exporter's layout, known by the names that its header has and lacks.

    Attributes:
        columns: Where it keeps those of our columns that their names alone would not settle.
        notice: What the user should know about a file in this layout.
        refusal: For a layout that cannot be read, a template that says why, and what to do.
    """

    name: str
    has: Sequence[str]
    lacks: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    notice: Notice | None = None
    refusal: str = ""

    def fits(self, keys: Iterable[str]) -> bool:
        names = set(keys)
        return names.issuperset(self.has) and names.isdisjoint(self.lacks)


@dataclass(frozen=True)
class Headerless:
    """The order of the columns in a file with no header. `spaced` texts are already tokenised."""

    columns: Sequence[str]
    spaced: bool = False


@dataclass(frozen=True)
class Columns:
    """The columns of one kind of file, each with the other names it usually goes by.

    A column is found by the first of: the user's choice, a layout that fits, its own name, a
    usual other name, a rarer name.

    Attributes:
        chosen: The user's choice of a column for each of our names; "" is "none".
        rarer: Names that are tried in order, and only if the file has no usual one.
        implied: Columns of particular data sets, which are read under their own names only.
    """

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]]
    chosen: Mapping[str, str] = field(default_factory=dict)
    rarer: Mapping[str, Sequence[str]] = field(default_factory=dict)
    implied: Sequence[str] = ()
    layouts: Sequence[Layout] = ()
    headerless: Sequence[Headerless] = ()

    @property
    def names(self) -> list[str]:
        return [*self.required, *self.optional]

    def usual_names(self, column: str) -> tuple[str, ...]:
        aliases = self.required[column] if column in self.required else self.optional[column]
        return (column, *aliases)

    def all_names(self, column: str) -> tuple[str, ...]:
        return (*self.usual_names(column), *self.rarer.get(column, ()))

    def choosing(self, chosen: Mapping[str, str] | None) -> "Columns":
        if not isinstance(chosen, Mapping | None):
            raise InputError('Give the columns as a mapping, such as {"answer": "Gold"}.')
        for column in chosen or ():
            if column not in self.names:
                raise InputError(
                    "There is no {column!r} here. Use {names}.",
                    column=column,
                    names=", ".join(self.names),
                )
        return replace(self, chosen={ours: str(theirs) for ours, theirs in (chosen or {}).items()})

    def layouts_of(self, header: Iterable[str]) -> list[Layout]:
        """The layouts that fit a header, but for those that the user's choice goes against."""
        keys = [key_of(cell) for cell in header]
        return [
            layout for layout in self.layouts if layout.fits(keys) and not self._overrules(layout)
        ]

    def _overrules(self, layout: Layout) -> bool:
        for ours, theirs in self.chosen.items():
            if ours in layout.columns and key_of(theirs) != layout.columns[ours]:
                return True
            if ours not in layout.columns and key_of(theirs) in layout.columns.values():
                return True
        return False

    def guess(self, column: str, header: Sequence[str]) -> str | None:
        """The likeliest of the file's names to stand for a column."""
        layouts = self.layouts_of(header)
        names = [layout.columns[column] for layout in layouts if column in layout.columns]
        for name in (*names, *self.all_names(column)):
            for cell in header:
                if key_of(cell) == name:
                    return cell
        return None

    def match(self, header: Iterable[str], name: str) -> dict[str, str]:
        """Which of the file's names stands for each column. `name` is the file's."""
        header = list(header)
        settled: dict[str, str] = {}
        for layout in self.layouts_of(header):
            if layout.refusal:
                raise InputError(layout.refusal, file=name)
            settled = {**layout.columns, **settled}
        settled.update(self.chosen)

        free = {cell: key_of(cell) for cell in header}
        matched: dict[str, str] = {}

        def take(column: str, names: Sequence[str]) -> None:
            cells = [cell for cell, key in free.items() if key in names]
            if column in matched or not cells:
                return
            if len(cells) > 1:
                message = Message(
                    "{file}: the columns {others} and {last!r} could each be '{column}'. "
                    "Say which one it is.",
                    file=name,
                    others=" and ".join(map(repr, cells[:-1])),
                    last=cells[-1],
                    column=column,
                )
                raise UnclearColumns(message, header)
            matched[column] = cells[0]
            del free[cells[0]]

        for column, cell in settled.items():
            if cell and cell in header:
                matched[column] = cell
                free.pop(cell, None)
            elif cell:
                take(column, [key_of(cell)])
        unsettled = [column for column in self.names if column not in settled]
        for column in unsettled:
            take(column, [column])
            take(column, self.usual_names(column))
        for column in unsettled:
            for rarer_name in self.rarer.get(column, ()):
                take(column, [rarer_name])
        for column in self.implied:
            take(column, [column])
        return matched

    def missing(self, found: Mapping[str, str]) -> list[str]:
        """The required or chosen columns that are not among those that `match` found."""
        asked_for = [column for column, cell in self.chosen.items() if cell]
        needed = dict.fromkeys([*self.required, *asked_for])
        return [self.chosen.get(column) or column for column in needed if column not in found]


def key_of(cell: str) -> str:
    """A column's name without its case, its punctuation, or the number that `distinct` gave it."""
    name = re.sub(r" \(\d+\)$", "", cell[:200])
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def distinct(header: Sequence[str]) -> list[str]:
    """A name that repeats gets a number, so that either column can be chosen."""
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        seen[cell] += 1
        if seen[cell] > 1 and cell.strip():
            names.append(f"{cell} ({seen[cell]})")
        else:
            names.append(cell)
    return names
