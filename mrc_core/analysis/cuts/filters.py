"""The user's own slices: conditions on rows, written as `question has who and distance > 5`."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mrc_core.errors import InputError
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.language import translatable
from mrc_core.notices import listed
from mrc_core.text import is_word, tokenize, words_of
from mrc_core.whatif.changes import compiled
from mrc_core.whatif.perturb import answer_type
from mrc_core.work import paced

SLICE_PREFIX = "slice:"  # begins the name of the column that says which rows are in a slice
OPERATORS = {
    "has": translatable("has the word"),
    "contains": translatable("contains the text"),
    "matches": translatable("matches the pattern"),
    "=": translatable("equals"),
    "!=": translatable("does not equal"),
    "<": "<",
    "<=": "≤",
    ">": ">",
    ">=": "≥",
}
LONGEST_FILTER = 1_000
_OTHER_SPELLINGS = {"==": "=", "is": "=", "~": "matches"}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OTHER_NAMES = {
    "passage": "context",
    "response": "prediction",
    "reference": "gold",
    "answer": "gold",
    "tag": "tags",
}
_TRUTH = {"true": 1.0, "false": 0.0}
_QUOTED = r""" "(?:[^"]|"")*" | '(?:[^']|'')*' """  # a quote inside is written twice
_CONDITION = re.compile(
    rf"""
    (?P<negated> not \s+ )?
    (?P<column> {_QUOTED} | [^\s=!<>~"']++ )
    (?: \s*+ (?P<operator> [=!<>]= | [=<>~] | (?:is|has|contains|matches) \b )
        \s*+ (?P<value> {_QUOTED} | [^"'=<>] .*? ) )?
    (?: \s++ (?P<joint> and | or ) \s++ | $ )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w.%-]+", text) and text.lower() not in ("and", "or", "not"):
        return text
    return '"' + text.replace('"', '""') + '"'


def _unquoted(text: str) -> str:
    quote = text[0]
    return text[1:-1].replace(2 * quote, quote) if quote in "\"'" else text


def _number(text: str) -> float | None:
    """The value of "0.5", "50%", "true" or "false". None for any other text."""
    text = text.strip().lower()
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return _TRUTH.get(text)


def _distance(question: str, passage: str, start: float, end: float) -> int | None:
    """How many words lie between the prediction and the nearest content word of the question."""
    if pd.isna(start):
        return None
    asked = {word for word in words_of(question) if word not in FUNCTION_WORDS}
    words = [token for token in tokenize(passage) if is_word(token.text)]
    before = [word for word in reversed(words) if word.end <= start]
    after = [word for word in words if word.start >= end]
    distances = [
        count
        for side in (before, after)
        for count, word in enumerate(side)
        if word.plain.lower() in asked
    ]
    return min(distances, default=None)


def column_names(table: pd.DataFrame) -> list[str]:
    """What a condition can test: the table's columns, and two that are computed when needed."""
    names = [name for name in table if not name.startswith(SLICE_PREFIX)]
    return [*names, "prediction_type", "distance"] if "exact_match" in table else names


def _column(table: pd.DataFrame, written: str) -> pd.Series:
    names = column_names(table)
    by_lower_case = {name.lower(): name for name in names}
    name = written if written in names else by_lower_case.get(written.lower())
    name = name or by_lower_case.get(_OTHER_NAMES.get(written.lower(), ""))
    if name is None:
        raise InputError(
            "The rows have no column {column!r}. They have: {names}.",
            column=written,
            names=listed(names),
        )
    if name in table:
        return table[name]
    if name == "prediction_type":
        return pd.Series(map(answer_type, paced(table["prediction"])))
    rows = table[["question", "context", "start", "end"]].itertuples(index=False)
    return pd.Series([_distance(*row) for row in paced(rows, 20)], dtype=float)


@dataclass(frozen=True)
class Condition:
    """A test of one column. A cell that holds a list, as tags do, passes if any of it does."""

    column: str
    operator: str  # one of OPERATORS
    value: str
    negated: bool = False

    def __post_init__(self) -> None:
        if self.operator == "matches":
            compiled(self.value)
        if self.operator in _ORDERINGS and _number(self.value) is None:
            raise InputError(
                "{operator} needs a number after it, not {value!r}.",
                operator=self.operator,
                value=self.value,
            )

    def __str__(self) -> str:
        text = f"{_quoted(self.column)} {self.operator} {_quoted(self.value)}"
        return f"not {text}" if self.negated else text

    def _test(self) -> Callable[[str], Any]:
        """The function that says whether a cell's text passes. Only a pattern minds case."""
        wanted, number = self.value.casefold(), _number(self.value)
        if self.operator == "matches":
            return compiled(self.value).search
        if self.operator == "contains":
            return lambda text: wanted in text.casefold()
        if self.operator == "has":
            words = " ".join(words_of(self.value))
            return lambda text: f" {words} " in f" {' '.join(words_of(text))} "
        if number is None:
            return lambda text: text.strip().casefold() == wanted
        holds = _ORDERINGS.get(self.operator, operator.eq)
        return lambda text: (cell := _number(text)) is not None and holds(cell, number)

    def rows(self, table: pd.DataFrame) -> pd.Series:
        """True for each row that meets the condition. The table's index must count from 0."""
        cells = _column(table, self.column).astype(object).explode()
        texts = ["" if pd.isna(cell) else str(cell) for cell in cells]
        test = self._test()
        passes = {text: bool(test(text)) for text in paced(set(texts), 20)}
        passing = pd.Series([passes[text] for text in texts], cells.index).groupby(level=0).any()
        return passing != (self.negated != (self.operator == "!="))


@dataclass(frozen=True)
class Filter:
    """A row passes if it meets every condition of any one alternative."""

    alternatives: tuple[tuple[Condition, ...], ...]

    @classmethod
    def parse(cls, text: str) -> "Filter":
        """Read conditions joined by `and` and `or`. A column alone stands for `column = true`."""
        if len(text) > LONGEST_FILTER:
            raise InputError("A filter may have {most:,} characters.", most=LONGEST_FILTER)
        alternatives: list[list[Condition]] = [[]]
        rest = text.strip()
        while found := _CONDITION.match(rest):
            sign = (found["operator"] or "=").lower()
            column, value = _unquoted(found["column"]), _unquoted(found["value"] or "true")
            condition = Condition(
                column, _OTHER_SPELLINGS.get(sign, sign), value, bool(found["negated"])
            )
            alternatives[-1].append(condition)
            if not found["joint"]:
                return cls(tuple(map(tuple, alternatives)))
            if found["joint"].lower() == "or":
                alternatives.append([])
            rest = rest[found.end() :]
        raise InputError(
            "Cannot read the filter at {text!r}. Write a column, one of {operators}, and a value, "
            "as in: question has who and passage_length > 100",
            text=rest,
            operators=" ".join(OPERATORS),
        )

    def __str__(self) -> str:
        return " or ".join(" and ".join(map(str, each)) for each in self.alternatives)

    def rows(self, table: pd.DataFrame) -> pd.Series:
        """True for each row of the table that passes."""
        numbered = table.reset_index(drop=True)
        passing = pd.Series(False, numbered.index)
        for conditions in self.alternatives if len(table) else ():
            meets = pd.concat([condition.rows(numbered) for condition in conditions], axis=1)
            passing |= meets.all(axis=1)
        return passing.set_axis(table.index)


def parse_slices(slices: Mapping[str, str] | Sequence[str] | None) -> dict[str, Filter]:
    """Filters by name, from a mapping of names to filters or from texts like "NAME=FILTER"."""
    if isinstance(slices, Mapping):
        return {str(name): Filter.parse(str(text)) for name, text in slices.items()}
    filters = {}
    for text in [slices] if isinstance(slices, str) else slices or ():
        name, sign, written = (part.strip() for part in str(text).partition("="))
        if not name or not sign or written.startswith("=") or name.endswith(("<", ">", "!")):
            raise InputError(
                "Write a slice as NAME=FILTER, as in long=passage_length > 150, not {text!r}.",
                text=text,
            )
        if name in filters:
            raise InputError("Two slices are named {name!r}.", name=name)
        filters[name] = Filter.parse(written)
    return filters


def with_slices(table: pd.DataFrame, slices: Mapping[str, Filter]) -> pd.DataFrame:
    """The table with a column "slice:NAME" for each slice, which is True for the rows in it."""
    columns = {SLICE_PREFIX + name: wanted.rows(table) for name, wanted in slices.items()}
    return table.assign(**columns)


def own_slices(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that `with_slices` added, by the name of their slice."""
    return {
        name.removeprefix(SLICE_PREFIX): table[name]
        for name in table.select_dtypes(bool)
        if name.startswith(SLICE_PREFIX)
    }
