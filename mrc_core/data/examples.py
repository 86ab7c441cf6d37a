"""Checked examples, and the loop that makes them: a bad row is reported and spares the rest."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from mrc_core.data.answers import Gold, Report
from mrc_core.data.formats.tables import Data, open_table
from mrc_core.data.headers import Columns
from mrc_core.data.records import Record, Records, records_of
from mrc_core.errors import InputError
from mrc_core.files import Source
from mrc_core.language import Message
from mrc_core.text import mended, occurrences
from mrc_core.work import paced

Example = TypeVar("Example")
UNLABELLED = -1
_BLANK = re.compile(r"The (.+) has no text\. Type at least one word\.")


@dataclass(frozen=True)
class Problem:
    row: int
    message: str


@dataclass(frozen=True)
class Dataset(Generic[Example]):
    examples: list[Example]
    problems: list[Problem]
    skipped: int
    notices: list[str] = field(default_factory=list)  # on how the file as a whole was read


@dataclass(frozen=True)
class Question:
    """A question about a passage.

    Attributes:
        context: The passage, or several as `text.passages.join_passages` joins them.
        golds: Empty for an unanswerable question, and None where the file gives no answer.
        extras: The user's own further columns.
        retrieved: True if the file gave a list of passages, which need not hold the answer.
        evidence: The positions of the passages that the file says support the answer.
        response: What another system answered, where the file is its log.
    """

    row: int
    id: str
    question: str
    context: str
    golds: tuple[Gold, ...] | None
    title: str = ""
    extras: dict[str, str] = field(default_factory=dict, compare=False)
    retrieved: bool = False
    evidence: tuple[int, ...] = ()
    response: str | None = None

    @property
    def gold_ranges(self) -> list[tuple[int, int]]:
        """The characters of each gold answer that is in the passage."""
        return [
            (gold.start, gold.start + len(gold.text))
            for gold in self.golds or ()
            if gold.start is not None
        ]

    @property
    def gold_places(self) -> list[tuple[int, int]]:
        """`gold_ranges`, and each other occurrence of an answer whose offset was not given."""
        places = self.gold_ranges
        for gold in self.golds or ():
            if gold.guessed and self.context.count(gold.text) > 1:
                places += occurrences(gold.text, self.context)
        return places


@dataclass(frozen=True)
class Pair:
    row: int
    text_a: str
    text_b: str
    label: int  # UNLABELLED where the file gives none
    extras: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Document:
    domain: str
    text: str


def _as_message(text: str) -> Message:
    """Also mended, since a broken character could not be shown."""
    if isinstance(text, Message) and mended(text) == text:
        return text
    return Message(mended(text))


def _said_of_a_row(error: InputError) -> str:
    """The checks of a text speak to someone who is typing it."""
    if blank := _BLANK.fullmatch(str(error)):
        part = Message(blank[1])
        return Message("The {part} has no text. The row is left out.", part=part)
    messages = [argument for argument in error.args if isinstance(argument, Message)]
    return messages[0] if messages else str(error)


def examples_of(records: Records, build: Callable[[Record, Report], Example]) -> Dataset[Example]:
    """`build` makes a row's example. It reports a doubt, or raises `InputError` to skip the row."""
    examples = []
    problems = []
    first_message = ""
    for record in paced(records.rows):
        messages = [record.warning] if record.warning else []
        if record.fault:
            messages.append(record.fault)
        else:
            try:
                examples.append(build(record, messages.append))
            except InputError as error:
                messages.append(_said_of_a_row(error))
        for message in dict.fromkeys(messages):
            if record.sheet:
                message = Message(
                    "Sheet {sheet!r}: {sentence}", sheet=record.sheet, sentence=_as_message(message)
                )
            problems.append(Problem(record.row, mended(str(message))))
            first_message = first_message or message
    if not examples:
        raise InputError(
            "{file} has no usable row. Row {row}: {sentence}",
            file=records.name,
            row=problems[0].row,
            sentence=_as_message(first_message),
        )
    return Dataset(examples, problems, len(records.rows) - len(examples), list(records.notices))


def load_examples(
    path: Data, columns: Columns, build: Callable[[int, Mapping[str, Any], Report], Example]
) -> Dataset[Example]:
    """Examples of your own kind. `build` is given a row's number and values."""
    return examples_of(records_of(open_table(path), columns), _from_record(build))


def checked_examples(
    path: Source,
    records: Sequence[Record],
    build: Callable[[int, Mapping[str, Any], Report], Example],
) -> Dataset[Example]:
    """`load_examples` for rows that are already read."""
    return examples_of(Records(str(path), list(records), []), _from_record(build))


def _from_record(
    build: Callable[[int, Mapping[str, Any], Report], Example],
) -> Callable[[Record, Report], Example]:
    def build_with_extras(record: Record, report: Report) -> Example:
        example: Any = build(record.row, record.values, report)
        if record.extras and hasattr(example, "extras"):
            return replace(example, extras=record.extras)
        return example

    return build_with_extras


def seeded_sample(items: Sequence[Example], count: int | None) -> list[Example]:
    """The same `count` items on every call, in their original order; all of them for None."""
    if count is None or count >= len(items):
        return list(items)
    return [items[i] for i in sorted(random.Random(0).sample(range(len(items)), count))]
