"""Another system's answers, by question id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mrc_core.data.cells import as_id, as_text, message_text
from mrc_core.data.examples import Question
from mrc_core.data.formats.sheets import MAX_COLUMNS
from mrc_core.data.formats.tables import Data, Table, open_table
from mrc_core.data.headers import MissingColumns, Sample, Taken, UnclearColumns, key_of
from mrc_core.data.layouts import NO_ANSWER_MARKERS, PREDICTIONS
from mrc_core.data.records import records_of, sample_of
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice
from mrc_core.text import mended

_PLAIN_NAMES = ("answer", "text", "答案")  # a table of gold answers has these too
_FROM_ZERO = Notice(
    "ids-from-zero",
    "The predictions count the rows from 0, so the one with the id 0 answers the first row.",
)


@dataclass(frozen=True)
class Predictions:
    """Answers by question id, and the column that they are from if the file is a table."""

    answers: dict[str, str]
    column: Taken | None = None
    notices: tuple[str, ...] = ()


def _forms_of(table: Table) -> Message:
    return Message(
        "{file} must be one JSON object of the form {example}, or a table or JSON list with the "
        "columns id and prediction.",
        file=table.name,
        example='{"question id": "answer"}',
    )


def predictions_for(
    source: "Data | Mapping[str, str]", questions: Sequence[Question], column: str | None = None
) -> Predictions:
    """Another system's answers under the ids of these questions.

    Args:
        source: A predictions file, a DataFrame, or a mapping from ids to answers.
        questions: Every question of the data file.
        column: The table's column that holds the answers, where its name does not say so.
    """
    if isinstance(source, Mapping):
        by_id = {str(key): answer for key, answer in source.items()}
        source = Table("the predictions", values=[(None, by_id)])
    table = open_table(source)
    read = _read(table, column)
    answers, notices = read.answers, [*table.notices]
    if _counts_from_zero(answers, questions):
        answers = {str(int(key) + 1): answer for key, answer in answers.items()}
        notices.append(_FROM_ZERO)
    notices += _unused_predictions(answers, questions)
    if read.column and column is None and key_of(read.column.name) in _PLAIN_NAMES:
        _check_not_the_golds(table, read.column.name, answers, questions)
    return replace(read, answers=answers, notices=tuple(notices))


def _counts_from_zero(answers: Mapping[str, str], questions: Sequence[Question]) -> bool:
    """True if the predictions' ids are places from 0, and the questions' are places from 1."""
    ids = [item.id for item in questions]
    if "0" not in answers or "0" in ids:
        return False
    if not all(key.isdecimal() and len(key) < 10 for key in (*answers, *ids)):
        return False
    return max(map(int, answers)) < max(len(answers), *map(int, ids)) and "1" in ids


def _unused_predictions(answers: Mapping[str, str], questions: Sequence[Question]) -> list[str]:
    """A notice on predictions whose id no question has. Raises `InputError` if that is all."""
    unused = answers.keys() - {item.id for item in questions}
    if not unused:
        return []
    example = next(key for key in answers if key in unused)[:60]
    if len(unused) < len(answers):
        template = translatable(
            "Predictions that meet no question of the file: {count:,}, such as {id!r}."
        )
        return [Notice("unused-predictions", template, count=len(unused), id=example)]
    advice = Message(
        "Its ids are like {id!r}, and the predictions' like {other!r}.",
        id=questions[0].id[:60],
        other=example,
    )
    for column, value in questions[0].extras.items():
        if value.strip() in answers:
            advice = Message(
                "Its column {column!r} has them: choose that one (--column id={column}).",
                column=column,
            )
    raise InputError(
        "None of the file's question ids is in the predictions file. {advice}", advice=advice
    )


def _check_not_the_golds(
    table: Table, column: str, answers: Mapping[str, str], questions: Sequence[Question]
) -> None:
    """A column called `answer` that repeats every gold, beside other columns, may be their copy."""
    sample = sample_of(table, PREDICTIONS)
    others = [
        name for name in sample.names if name != column and not PREDICTIONS.guess("id", [name])
    ]
    scored = [item for item in questions if item.golds and item.id in answers]
    is_copy = all(
        answers[item.id].strip().lower() in [gold.text.lower() for gold in item.golds or ()]
        for item in scored
    )
    if scored and is_copy and others:
        message = Message(
            "{file}: the column {name!r} repeats the gold answers. Say which column holds the "
            "predictions.",
            file=table.name,
            name=column,
        )
        raise UnclearColumns(message, sample, {"prediction": [*others[::-1][:5], column]})


def load_predictions(path: Data) -> dict[str, str]:
    """SQuAD's {id: answer}, the same with n-best lists, or a table with a row for each id."""
    return _read(open_table(path), None).answers


def _read(table: Table, column: str | None) -> Predictions:
    answers, taken = _object_by_id(table), None
    if answers is None:
        answers, taken = _rows_by_id(table, column)
    numbers = [answer for answer in answers.values() if isinstance(answer, int | float)]
    if len(numbers) == len(answers) and any(isinstance(number, float) for number in numbers):
        raise InputError(
            "{file} holds numbers, not answers, as null_odds.json does. Give the file of "
            "predictions, with each answer as text.",
            file=str(table),
        )
    try:
        texts = {as_id(key): predicted_text(answer) for key, answer in answers.items()}
    except InputError as error:
        raise InputError("{forms} {cause}", forms=_forms_of(table), cause=error) from error
    return Predictions(texts, taken)


def predicted_text(answer: Any) -> str:
    """An answer's text. Of an n-best list, the likeliest, or else the first."""
    match answer:
        case [{"type": "text" | "output_text" | "thinking" | "reasoning"}, *_] | str():
            answer = message_text(answer)
        case list():
            return predicted_text(max(answer, key=_probability, default=""))
        case {"parts": list(parts)}:
            answer = message_text(parts)
        case dict():
            keys = PREDICTIONS.candidates(Sample(list(answer)), {}).get("prediction", [])
            keys += [key for key in ("content", "data", "candidates") if key in answer]
            if not keys:
                raise InputError("A prediction is an object with no text.")
            return predicted_text(answer[keys[0]])
    text = mended(as_text(answer, "prediction"))
    return "" if text.strip().lower() in NO_ANSWER_MARKERS else text


def _probability(answer: Any) -> float:
    score = answer.get("probability", answer.get("score")) if isinstance(answer, dict) else None
    return score if isinstance(score, int | float) else float("-inf")


def _object_by_id(table: Table) -> dict[str, Any] | None:
    """The file's one object, if its keys are question ids and not the names of columns."""
    match table.values:
        case [(None, {"answer": dict(answers), "sp": _})]:  # HotpotQA
            return answers
        case [(None, {"columns": list(), "data": list()})]:  # pandas
            return None
        case [(None, {"predictions": dict(answers), **others})] if "id" not in others:
            return answers
        case [(None, dict(answers))]:
            is_row = len(answers) <= MAX_COLUMNS and PREDICTIONS.guess("id", list(answers))
            return None if is_row else answers
    return None


def _rows_by_id(table: Table, column: str | None) -> tuple[dict[str, Any], Taken | None]:
    try:
        records = records_of(table, PREDICTIONS.choosing({"prediction": column} if column else {}))
    except MissingColumns as error:
        if "id" in error.taken:
            raise
        raise InputError(_forms_of(table)) from error
    answers: dict[str, Any] = {}
    for record in records.rows:
        key, answer = as_id(record.values.get("id")), record.values.get("prediction")
        cause = record.fault or record.warning
        if not cause and (not key or "prediction" not in record.values):
            cause = Message("It lacks its id or its prediction.")
        if not cause and answers.setdefault(key, answer) != answer:
            cause = Message("The id {id!r} already has another prediction.", id=key)
        if not record.values:
            template = translatable("{forms} Row {row}: {cause}")
            raise InputError(template, forms=_forms_of(table), row=record.row, cause=cause)
        if cause:
            template = translatable("{file}, row {row}: {cause} Mend that row.")
            raise InputError(template, file=table.name, row=record.row, cause=cause)
    return answers, records.columns.get("prediction")
