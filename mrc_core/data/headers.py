"""Which of a file's columns has which role. `layouts.py` has the names; this file has the rules."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from mrc_core.data.cells import first_text, is_blank
from mrc_core.errors import InputError
from mrc_core.files import first_few
from mrc_core.language import Message
from mrc_core.notices import either
from mrc_core.text import mended

_LONGEST_VALUE_SHOWN = 80
_TOP_LEVEL_ROLES = ("id", "title")  # metadata.id is no id of the row


@dataclass(frozen=True)
class Taken:
    """The file's column that was taken for a role, and the beginning of its first value."""

    name: str
    first: str


@dataclass(frozen=True)
class Sample:
    """The names of a table's columns, and its top rows. A nested column has a dotted name."""

    header: Sequence[str]
    rows: Sequence[Mapping[str, Any]] = ()

    @property
    def names(self) -> list[str]:
        """The columns that a user can choose among."""
        return [mended(column) for column in self.header if column.strip()]

    def values(self, column: str) -> list[Any]:
        """The column's values that are not blank."""
        return [row[column] for row in self.rows if not is_blank(row.get(column))]

    def taken(self, column: str) -> Taken:
        value = next(iter(self.values(column)), "")
        text = " ".join(first_text(value)[: 4 * _LONGEST_VALUE_SHOWN].split())
        if len(text) > _LONGEST_VALUE_SHOWN:
            text = text[: _LONGEST_VALUE_SHOWN - 1] + "…"
        return Taken(mended(column), mended(text))


class UnclearColumns(InputError):
    """The user must say which of the file's columns has which role.

    Attributes:
        header: Every column of the file.
        samples: The first value of each column.
        choices: For each role in doubt, the columns that could have it. The list is empty where
            no column suggests itself.
        taken: The column of each role that is not in doubt.
    """

    def __init__(
        self,
        message: str,
        sample: Sample,
        choices: Mapping[str, Sequence[str]] | None = None,
        taken: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.header = sample.names
        self.samples = {mended(column): sample.taken(column).first for column in sample.header}
        self.choices = {role: list(map(mended, names)) for role, names in (choices or {}).items()}
        self.taken = dict(taken or {})

    @property
    def advice(self) -> str:
        """A sentence for the command line that names the flags to give."""
        flags = []
        for role, columns in self.choices.items():
            options = [_flag(role, column) for column in columns] or [f"--column {role}=COLUMN"]
            if len(columns) == 1 and role != "prediction":
                options.append(f"--column {role}= for none")
            flags.append(" or ".join(options))
        names = first_few([" ".join(name[:40].split()) for name in self.header])
        is_one_column = len({tuple(columns) for columns in self.choices.values()}) == 1
        joint = ", or else " if is_one_column and all(self.choices.values()) else "; and "
        return f"Use {joint.join(flags) or '--column NAME=COLUMN'}; the file has: {names}."


def _flag(role: str, column: str) -> str:
    is_one_word = re.fullmatch(r"[\w.-]+", column)
    return f"--column {role}={column}" if is_one_word else f'--column {role}="{column}"'


class MissingColumns(UnclearColumns):
    """The file is a table, but not of the kind that was asked for."""


@dataclass(frozen=True)
class Layout:
    """A data set's or an exporter's layout, known by the names that its header has and lacks.

    Attributes:
        columns: Its column for each role that names alone would not settle.
        refusal: For a layout that cannot be read, a template that says why, and what to do.
    """

    name: str
    has: Sequence[str]
    lacks: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    refusal: str = ""


@dataclass(frozen=True)
class Columns:
    """The roles in one kind of file, and the names that their columns go by.

    A role's column is the user's choice, or else that of a layout that fits, or else the one with
    the best name. Two different columns with equally good names are never chosen between.

    Attributes:
        patterns: For each role, regular expressions for `key_of` a column, from the best name to
            the worst. A role that is neither required nor optional cannot be chosen by the user.
        headerless: The orders of the columns that are recognised in a file with no header.
        chosen: The user's choice of a column for each role; "" is "none".
    """

    required: Sequence[str]
    optional: Sequence[str]
    patterns: Mapping[str, Sequence[str]]
    layouts: Sequence[Layout] = ()
    headerless: Sequence[Sequence[str]] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.required, *self.optional]

    def choosing(self, chosen: Mapping[str, str] | None) -> Self:
        if not isinstance(chosen, Mapping | None):
            raise InputError('Give the columns as a mapping, such as {"answer": "Gold"}.')
        for role in chosen or ():
            if role not in self.names:
                raise InputError(
                    "There is no {column!r} here. Use {names}.",
                    column=role,
                    names=", ".join(self.names),
                )
        return replace(self, chosen={role: str(name) for role, name in (chosen or {}).items()})

    def _applies(self, layout: Layout, keys: set[str]) -> bool:
        """True if a layout fits a header's keys, and the user's choice does not contradict it."""
        for role, column in self.chosen.items():
            if role in layout.columns and key_of(column) != layout.columns[role]:
                return False
            if role not in layout.columns and key_of(column) in layout.columns.values():
                return False
        return keys.issuperset(layout.has) and keys.isdisjoint(layout.lacks)

    def role_of(self, column: str) -> tuple[str, int] | None:
        """The role that a column's name suggests, with the place of the pattern that it fits.

        A dotted name is tried whole, and then without its first parts, one after the other.
        """
        parts = column[:200].split(".")
        for skipped in range(min(len(parts), 6)):
            key = key_of(".".join(parts[skipped:]))
            for role, patterns in self.patterns.items():
                for rank, pattern in enumerate(patterns):
                    if re.fullmatch(pattern, key) and not (skipped and role in _TOP_LEVEL_ROLES):
                        return role, rank
        return None

    def guess(self, role: str, header: Sequence[str]) -> str | None:
        """The likeliest column for a role, by the names alone."""
        return next(iter(self.candidates(Sample(header), {}).get(role, ())), None)

    def candidates(self, sample: Sample, settled: Mapping[str, str]) -> dict[str, list[str]]:
        """For each role that is not settled, the free columns that have the best name for it."""
        roles = {column: named for column in sample.header if (named := self.role_of(column))}
        # An object that holds the columns, such as `outputs`, is no column itself.
        holders = {
            holder
            for column, (role, _) in roles.items()
            if role != "answer_start" and not column.endswith(".text")
            for holder in holders_of(column)
        }
        ranked: dict[str, dict[str, tuple[bool, int, int]]] = {}
        for column, (role, rank) in roles.items():
            if role not in settled and column not in holders and column not in settled.values():
                is_empty = not sample.values(column)
                ranked.setdefault(role, {})[column] = (is_empty, rank, column.count("."))
        found = {}
        for role, ranks in ranked.items():
            best = min(ranks.values())
            found[role] = without_copies([name for name in ranks if ranks[name] == best], sample)
        return found

    def guesses(self, sample: Sample, found: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        """For each role, the columns that may have it, though no name says so for certain."""
        return {}

    def match(self, sample: Sample, file: str) -> dict[str, str]:
        """The column of each role that has one. Raises `UnclearColumns` rather than guess.

        If a needed role has no column at all, nothing is raised, and `missing` will name it.
        """
        settled = self._settled(sample, file)
        found = {role: [column] if column else [] for role, column in settled.items()}
        found |= self.candidates(sample, settled)
        doubts = {role: columns for role, columns in found.items() if len(columns) > 1}
        doubts |= self.guesses(sample, found)
        taken = {role: names[0] for role, names in found.items() if names and role not in doubts}
        if not doubts or self.missing({**taken, **doubts}):
            return taken
        role, columns = next(iter(doubts.items()))
        if len(columns) > 1:
            message = Message(
                "{file}: the columns {names} could each be '{column}'. Say which one it is.",
                file=file,
                names=first_few([repr(column) for column in columns]),
                column=role,
            )
        else:
            message = Message(
                "{file}: the column {name!r} may be {roles}, but its name does not say so for "
                "certain. Say what it is.",
                file=file,
                name=columns[0],
                roles=either([repr(other) for other in doubts if doubts[other] == columns]),
            )
        raise UnclearColumns(message, sample, doubts, taken)

    def _settled(self, sample: Sample, file: str) -> dict[str, str]:
        """The columns that a layout or the user names; "" for none, or for one that is absent."""
        wanted: dict[str, str] = {}
        keys = set(map(key_of, sample.header))
        for layout in [layout for layout in self.layouts if self._applies(layout, keys)]:
            if layout.refusal:
                raise InputError(layout.refusal, file=file)
            wanted = {**layout.columns, **wanted}
        settled: dict[str, str] = {}
        for role, name in (wanted | dict(self.chosen)).items():
            alike = [column for column in sample.header if name and key_of(column) == key_of(name)]
            column = name if name in alike else next(iter(alike), "")
            if column and column in settled.values():
                roles = [other for other in settled if settled[other] == column] + [role]
                message = Message(
                    "{file}: the column {name!r} cannot be both '{first}' and '{second}'.",
                    file=file,
                    name=column,
                    first=roles[0],
                    second=role,
                )
                raise UnclearColumns(message, sample, {other: [] for other in roles})
            settled[role] = column
        return settled

    def needed(self, found: Mapping[str, Any]) -> Sequence[str]:
        """The roles that a file must have, given those that it has."""
        return self.required

    def missing(self, found: Mapping[str, Any]) -> list[str]:
        """The roles that are needed, or were given a column by the user, and are not in `found`."""
        asked_for = [role for role, column in self.chosen.items() if column]
        needed = dict.fromkeys([*self.needed(found), *asked_for])
        return [role for role in needed if role not in found]


def without_copies(columns: Sequence[str], sample: Sample) -> list[str]:
    """Of several columns that hold the same values, the first stands for all."""
    if len(columns) < 2 or not sample.rows:
        return list(columns)
    first_with: dict[str, str] = {}
    for column in columns:
        first_with.setdefault(repr([row.get(column) for row in sample.rows]), column)
    return list(first_with.values())


def holders_of(column: str) -> list[str]:
    """The objects that a nested column lies in.

    >>> holders_of("outputs.result.answer")
    ['outputs', 'outputs.result']
    """
    return [column[: dot.start()] for dot in re.finditer(r"\.", column[:200])]


def key_of(column: str) -> str:
    """A column's name in one spelling, and without the number that `distinct` gave it.

    >>> key_of("Expected Output"), key_of("expectedOutput"), key_of("expected-output (2)")
    ('expected_output', 'expected_output', 'expected_output')
    """
    name = re.sub(r" \(\d+\)$", "", column[:200])
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", name)
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def distinct(header: Sequence[str]) -> list[str]:
    """A name that repeats gets a number, so that either column can be chosen."""
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        seen[cell] += 1
        names.append(f"{cell} ({seen[cell]})" if seen[cell] > 1 and cell.strip() else cell)
    return names
