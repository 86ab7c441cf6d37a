"""A model's result as the commands print it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from mrc_core.notices import code_of
from mrc_core.predictors.yes_no import YES_OR_NO
from mrc_core.trace.results import Match, Prediction, Ranking


def as_json(result: Prediction | Match | Ranking, notices: Sequence[str] = ()) -> dict[str, Any]:
    """`notices` about the input go before the model's."""
    notices = [*notices, *result.notices]
    fields = asdict(result)
    fields.update(notices=notices, notice_codes=list(map(code_of, notices)))
    if isinstance(result, Prediction):
        for span, printed in zip(result.answers, fields["answers"], strict=True):
            if not span.in_passage:
                printed.update(start=None, end=None)
        return {"abstains": result.abstains, **fields}
    return fields


def one_line(text: str) -> str:
    return " ".join(text.split())


def notice_lines(result: dict[str, Any]) -> list[str]:
    """The headline already says what the notice on a yes-or-no question does."""
    notices = [notice for notice in result["notices"] if code_of(notice) != YES_OR_NO.code]
    return [f"Note: {notice}" for notice in notices]
