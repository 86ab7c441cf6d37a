"""Another system's answers, by question id."""

from typing import Any

from mrc_core.data.cells import as_text
from mrc_core.data.formats.tables import Data, Table, open_table
from mrc_core.data.headers import MissingColumns, key_of
from mrc_core.data.layouts import NO_ANSWER_MARKERS, PREDICTIONS
from mrc_core.data.records import records_of
from mrc_core.errors import InputError
from mrc_core.language import Message
from mrc_core.text import mended

_TEXT_KEYS = PREDICTIONS.all_names("prediction")
_ID_KEYS = PREDICTIONS.all_names("id")
_EXAMPLE = '{"question id": "answer"}'


def _forms_of(table: Table) -> Message:
    return Message(
        "{file} must be one JSON object of the form {example}, or a table or JSON list with the "
        "columns id and prediction.",
        file=table.name,
        example=_EXAMPLE,
    )


def load_predictions(path: Data) -> dict[str, str]:
    """SQuAD's {id: answer}, the same with n-best lists, or a table with a row for each id."""
    table = open_table(path)
    answers = _object_by_id(table)
    if answers is None:
        answers = _rows_by_id(table)
    numbers = [answer for answer in answers.values() if isinstance(answer, int | float)]
    if len(numbers) == len(answers) and any(isinstance(number, float) for number in numbers):
        raise InputError(
            "{file} holds numbers, not answers, as null_odds.json does. Give the file of "
            "predictions, with each answer as text.",
            file=str(table),
        )
    try:
        return {key.strip(): predicted_text(answer) for key, answer in answers.items()}
    except InputError as error:
        raise InputError("{forms} {cause}", forms=_forms_of(table), cause=error) from error


def predicted_text(answer: Any) -> str:
    """An answer's text. Of an n-best list, the likeliest, or else the first."""
    if isinstance(answer, list):
        answer = max(answer, key=_probability, default="")
    if isinstance(answer, dict):
        keys = [key for key in _TEXT_KEYS if key in answer]
        if not keys:
            raise InputError("A prediction is an object with no text.")
        answer = answer[keys[0]]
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
        case [(None, dict(answers))] if not any(key_of(key) in _ID_KEYS for key in answers):
            return answers
    return None


def _rows_by_id(table: Table) -> dict[str, Any]:
    try:
        records = records_of(table, PREDICTIONS).rows
    except MissingColumns as error:
        raise InputError(_forms_of(table)) from error
    answers: dict[str, Any] = {}
    for record in records:
        if not record.values:
            raise InputError(
                "{forms} Row {row}: {cause}",
                forms=_forms_of(table),
                row=record.row,
                cause=record.fault,
            )
        key = str(record.values.get("id", "")).strip()
        if record.warning or not key or "prediction" not in record.values:
            cause = record.warning or Message("It lacks its id or its prediction.")
            raise InputError(
                "{file}, row {row}: {cause} Mend that row.",
                file=str(table),
                row=record.row,
                cause=cause,
            )
        if answers.setdefault(key, record.values["prediction"]) != record.values["prediction"]:
            raise InputError(
                "{file}, row {row}: the id {id!r} already has another prediction. "
                "Keep one for each id.",
                file=str(table),
                row=record.row,
                id=key,
            )
    return answers
