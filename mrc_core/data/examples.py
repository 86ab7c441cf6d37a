"""The examples of a file, and the loop that makes them. A bad row is skipped and reported."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from mrc_core.data.answers import Gold, Report
from mrc_core.data.headers import Taken
from mrc_core.data.records import Record, Records
from mrc_core.errors import InputError
from mrc_core.language import Message
from mrc_core.notices import Notice
from mrc_core.text import mended, occurrences
from mrc_core.work import paced

Example = TypeVar("Example")
Other = TypeVar("Other")
UNLABELLED = -1


@dataclass(frozen=True)
class Problem:
    """What is wrong with a row. A loader's `message` is a `Message`, which can be translated."""

    row: int
    message: str


@dataclass(frozen=True)
class Dataset(Generic[Example]):
    """What a loader made of a file.

    Attributes:
        skipped: How many rows gave no example. Each has an entry in `problems`.
        notices: On how the file as a whole was read.
        columns: The file's column that was taken for each role, with its first value.
        header: Every column of the file that could be chosen for a role.
    """

    examples: list[Example]
    problems: list[Problem]
    skipped: int
    notices: list[str] = field(default_factory=list)
    columns: dict[str, Taken] = field(default_factory=dict)
    header: list[str] = field(default_factory=list)

    def with_examples(self, examples: list[Other]) -> "Dataset[Other]":
        """The same report on the file, for other examples made from it."""
        return Dataset(
            examples, self.problems, self.skipped, self.notices, self.columns, self.header
        )


@dataclass(frozen=True)
class Question:
    """A question about a passage.

    Attributes:
        question: Empty in a log that has no questions.
        context: The passage, or several as `text.passages.join_passages` joins them. Empty in a
            log that has no passages.
        golds: Empty for an unanswerable question, and None where the file gives no answer.
        extras: The user's own further columns.
        retrieved: True if the passages are a list, or are those of a log, and so need
            not hold the answer.
        evidence: The positions of the passages that the file says support the answer.
        response: What another system answered, where the file is its log.
        parts: For a reference of several parts that are all needed, the spellings of each part.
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
    parts: tuple[tuple[str, ...], ...] = ()

    @property
    def has_passages(self) -> bool:
        return bool(self.context)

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


def _problem(record: Record, message: str) -> Problem:
    """A broken character in the message is mended, since it could not be shown."""
    if isinstance(message, Notice) and message.code == "no-text":  # worded for someone who types
        message = Message(
            "The {part} has no text. The row is left out.", part=message.values["name"]
        )
    if not isinstance(message, Message) or mended(message) != message:
        message = Message(mended(message))
    if record.sheet:
        message = Message("Sheet {sheet!r}: {sentence}", sheet=record.sheet, sentence=message)
    return Problem(record.row, message)


def examples_of(records: Records, build: Callable[[Record, Report], Example]) -> Dataset[Example]:
    """`build` makes a row's example. It reports a doubt, or raises `InputError` to skip the row."""
    examples = []
    problems = []
    for record in paced(records.rows):
        messages = [record.warning] if record.warning else []
        if record.fault:
            messages.append(record.fault)
        else:
            try:
                examples.append(build(record, messages.append))
            except InputError as error:
                messages.append(error.args[0])
        problems += [_problem(record, message) for message in dict.fromkeys(messages)]
    if not examples:
        raise InputError(
            "{file} has no usable row. Row {row}: {sentence}",
            file=records.name,
            row=problems[0].row,
            sentence=problems[0].message,
        )
    skipped = len(records.rows) - len(examples)
    notices = list(records.notices)
    return Dataset(examples, problems, skipped, notices, records.columns, records.header)


def seeded_sample(items: Sequence[Example], count: int | None) -> list[Example]:
    """The same `count` items on every call, in their original order; all of them for None."""
    if count is None or count >= len(items):
        return list(items)
    return [items[i] for i in sorted(random.Random(0).sample(range(len(items)), count))]
