"""Checked examples from a data file. A bad row is reported and never stops the rest."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from mrc_core.data.records import Columns, Record, read_list, read_records
from mrc_core.errors import InputError
from mrc_core.files import Source, parse_json, read_text
from mrc_core.text import (
    MAX_PASSAGE_CHARACTERS,
    MAX_QUESTION_CHARACTERS,
    check_pair_input,
    check_reading_input,
    check_text,
    mended,
    occurrences,
)
from mrc_core.work import paced

Example = TypeVar("Example")
Report = Callable[[str], None]

READING = Columns(
    required={"context": ("passage", "paragraph"), "question": ("query",)},
    optional={
        "answer": ("answers", "answer_text", "gold", "gold_answer", "gold_answers"),
        "answer_start": ("start",),
        "id": ("qid", "question_id"),
        "title": (),
        "is_impossible": ("unanswerable",),
    },
)
PAIRS = Columns(
    required={
        "text_a": ("question1", "sentence1", "text1"),
        "text_b": ("question2", "sentence2", "text2"),
        "label": ("is_duplicate",),
    },
    optional={},
)
UNLABELLED_PAIRS = Columns(
    {name: PAIRS.required[name] for name in ("text_a", "text_b")},
    {"label": PAIRS.required["label"]},
)
CORPUS = Columns(
    required={"domain": ("category", "topic", "title"), "text": ("document", "question")},
    optional={},
)
# A list of texts is in the first of these that a table has.
TEXTS = [
    Columns(UNLABELLED_PAIRS.required, {}),
    *(Columns({name: (f"{name}s",)}, {}) for name in ("candidate", "question", "text")),
]
UNLABELLED = -1
_LABELS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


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
class Gold:
    text: str
    start: int | None  # None if the text is not in the passage
    guessed: bool = field(default=False, compare=False)  # the file gave no offset


@dataclass(frozen=True)
class Question:
    """`golds` is empty for an unanswerable question, and None where the file gives no answer."""

    row: int
    id: str
    question: str
    context: str
    golds: tuple[Gold, ...] | None
    title: str = ""
    extras: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def gold_ranges(self) -> list[tuple[int, int]]:
        located = [(gold.start, gold.text) for gold in self.golds or ()]
        return [(start, start + len(text)) for start, text in located if start is not None]

    @property
    def gold_places(self) -> list[tuple[int, int]]:
        """`gold_ranges`, and each other occurrence of an answer whose offset was not given."""
        guessed = [g.text for g in self.golds or () if g.guessed and self.context.count(g.text) > 1]
        return self.gold_ranges + [
            own for text in guessed for own in occurrences(text, self.context)
        ]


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


def load_examples(
    path: Source, columns: Columns, build: Callable[[int, Mapping[str, Any], Report], Example]
) -> Dataset[Example]:
    return checked_examples(path, read_records(path, columns), build)


def checked_examples(
    path: Source,
    records: Sequence[Record],
    build: Callable[[int, Mapping[str, Any], Report], Example],
) -> Dataset[Example]:
    examples, problems = [], []
    for record in paced(records):
        messages = [record.fault] if record.fault else []
        try:
            if not record.fault:
                example: Any = build(record.row, record.values, messages.append)
                if record.extras and hasattr(example, "extras"):
                    example = replace(example, extras=record.extras)
                examples.append(example)
        except InputError as error:
            messages.append(str(error).replace("Type at least one word.", "The row is left out."))
        problems += [Problem(record.row, mended(message)) for message in dict.fromkeys(messages)]
    if not examples:
        raise InputError(f"{path} has no usable row. Row {problems[0].row}: {problems[0].message}")
    return Dataset(examples, problems, len(records) - len(examples))


def as_text(value: Any, name: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"The {name} must be text, not a list or an object.")
    return "" if value is None else str(value)


def as_label(value: Any) -> int:
    label = as_text(value, "label")
    with suppress(ValueError):
        if (number := float(_LABELS.get(label.strip().lower(), label))) in (0, 1):
            return int(number)
    raise InputError(f"The label is {label!r}; it must be 1 or 0.")


def _gold(text: str, given: Any, context: str, report: Report) -> Gold:
    """Check an answer against its passage, and move a wrong offset to the nearest match."""
    digits = re.fullmatch(r"(\d{1,9})(\.0+)?", str(given).strip())
    start = int(digits[1]) + len(text) - len(text.lstrip()) if digits else None
    text = mended(text.strip())
    if not digits and str(given).strip() not in ("", "None", "-1"):
        report(f"The offset {str(given)[:20]!r} is not a whole number, so it was ignored.")
    if start is not None and context.startswith(text, start):
        return Gold(text, start)
    places = [match.start() for match in re.finditer(re.escape(text), context)]
    if not places:
        report(f"Label problem: the gold answer {text!r} is not in the passage.")
        return Gold(text, None)
    nearest = min(places, key=lambda place: abs(place - (start or 0)))
    if start is not None:
        report(f"The gold answer {text!r} is not at {start}; moved to {nearest}.")
    return Gold(text, nearest, guessed=start is None)


def _golds(values: Mapping[str, Any], context: str, report: Report) -> tuple[Gold, ...] | None:
    answers: Any = values.get("answer")
    starts = values.get("answer_start")
    if isinstance(answers, dict):  # Hugging Face: parallel lists
        answers, starts = answers.get("text"), answers.get("answer_start")
    impossible = str(values.get("is_impossible")).strip().lower()
    if answers == [] or _LABELS.get(impossible, impossible) == "1":
        return ()
    starts = starts if isinstance(starts, list) else [starts]
    golds = []
    for i, answer in enumerate(answers if isinstance(answers, list) else [answers]):
        start = starts[i] if i < len(starts) else None
        if isinstance(answer, dict):  # SQuAD
            start = answer.get("answer_start")
            answer = answer.get("text")
        if (text := as_text(answer, "answer")).strip():
            golds.append(_gold(text, start, context, report))
    if not golds and "answer" in values:
        report("The gold answer is empty, so the row is not scored.")
    return tuple(golds) or None


def load_questions(
    path: Source, columns: Mapping[str, str] | None = None, trim: bool = False
) -> Dataset[Question]:
    """Passages and questions, with gold answers if the file has them.

    `columns` says which of the file's columns is which, where their names do not. With `trim`, a
    question that is over the limit only by the blanks around it is kept, without them.
    """
    first_rows: dict[str, int] = {}

    def build(row: int, values: Mapping[str, Any], report: Report) -> Question:
        context = as_text(values.get("context"), "passage")
        question = as_text(values.get("question"), "question")
        if trim and len(question) > MAX_QUESTION_CHARACTERS >= len(question.strip()):
            report(f"The question had {len(question) - len(question.strip()):,} blanks around it.")
            question = question.strip()
        check_reading_input(question, context)
        key = mended(as_text(values.get("id"), "id")).strip() or str(len(first_rows) + 1)
        if key in first_rows:
            report(f"The id {key!r} was already used in row {first_rows[key]}.")
        first_rows.setdefault(key, row)
        title = mended(str(values.get("title") or ""))
        return Question(row, key, question, context, _golds(values, context, report), title)

    return load_examples(path, READING.choosing(columns), build)


def load_pairs(
    path: Source, columns: Mapping[str, str] | None = None, labelled: bool = True
) -> Dataset[Pair]:
    """Pairs of texts, labelled 1 where they mean the same. Unless `labelled`, labels may lack."""

    def build(row: int, values: Mapping[str, Any], report: Report) -> Pair:
        text_a, text_b = (as_text(values.get(name), name) for name in ("text_a", "text_b"))
        check_pair_input(text_a, text_b)
        if labelled or as_text(values.get("label"), "label").strip():
            return Pair(row, text_a, text_b, as_label(values.get("label")))
        if "label" in values:
            report("The label is empty, so the row is not scored.")
        return Pair(row, text_a, text_b, UNLABELLED)

    return load_examples(path, (PAIRS if labelled else UNLABELLED_PAIRS).choosing(columns), build)


def load_corpus(path: Source) -> Dataset[Document]:
    """Documents with a domain each. In a reading file, each titled article is a domain."""

    def build(row: int, values: Mapping[str, Any], report: Report) -> Document:
        domain, text = as_text(values.get("domain"), "domain"), as_text(values.get("text"), "text")
        check_text(domain, "domain", MAX_QUESTION_CHARACTERS)
        check_text(text, "document", MAX_PASSAGE_CHARACTERS)
        return Document(domain.strip(), text)

    return load_examples(path, CORPUS, build)


def load_texts(path: Source) -> Dataset[str]:
    """A list of short texts: a table's text columns, or else a text file's lines."""

    def build(row: int, values: Mapping[str, Any], report: Report) -> list[str]:
        texts = [as_text(value, "text").strip() for value in values.values()]
        for text in texts:
            check_text(text, "text", MAX_QUESTION_CHARACTERS)
        return texts

    data = checked_examples(path, read_list(path, TEXTS), build)
    return Dataset([text for own in data.examples for text in own], data.problems, data.skipped)


def load_predictions(path: Source) -> dict[str, str]:
    """SQuAD's {id: answer} file."""
    answers = parse_json(read_text(path), str(path))
    if not isinstance(answers, dict) or any(isinstance(a, list | dict) for a in answers.values()):
        raise InputError(f'{path} must be one JSON object of the form {{"question id": "answer"}}.')
    return {key: mended(as_text(answer, "answer")) for key, answer in answers.items()}


def seeded_sample(items: Sequence[Example], count: int | None) -> list[Example]:
    """The same `count` items on every call, in their original order; all of them for None."""
    if count is None or count >= len(items):
        return list(items)
    return [items[i] for i in sorted(random.Random(0).sample(range(len(items)), count))]
