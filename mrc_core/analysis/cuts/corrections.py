"""The user's last word on a row: a verdict or a cause that every score then follows."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from mrc_core.analysis import columns, summary
from mrc_core.analysis.columns import Row
from mrc_core.language import translatable

MARKED_WRONG = translatable("marked wrong")
#: Every cause, with the rule that gives it.
RULES = columns.CAUSES | {MARKED_WRONG: translatable("You marked it wrong, and chose no cause.")}
_SCORES = ("exact_match", "f1", "accuracy", "top1", "map", "mrr", "p_at_1")


@dataclass(frozen=True)
class Correction:
    correct: bool
    cause: str = ""  # of a wrong row; without one, it keeps the cause that it has


#: By the row's position in its file, and the result that was judged, as `summary.said` gives it.
#: So a correction holds for every system that gives this result, and for no other result.
Corrections = Mapping[tuple[int, str], Correction]


def is_failure(cause: str) -> bool:
    return cause not in ("", columns.OTHER_WORDS, columns.UNDECIDED)


def _cause(row: Row, correction: Correction) -> str:
    if correction.correct:
        return ""
    if correction.cause:
        return correction.cause
    if "text_a" in row:
        return columns.FALSE_MATCH if row["prediction"] else columns.MISSED_MATCH
    return row["cause"] if is_failure(row["cause"]) else MARKED_WRONG


def _scores(row: Row, right: bool, metric: str) -> Row:
    """The values that change when a row's verdict is overturned."""
    if metric == "correct":  # the literal measures of a written answer stay literal
        return {"correct": right}
    if metric == "supported":
        return {"support": float(right), "unsupported": [] if right else [row["prediction"]]}
    scores = {name: float(right) for name in _SCORES if name in row}
    if "text_a" in row:
        scores["label"] = row["prediction"] if right else 1 - row["prediction"]
    return scores


def corrected(table: pd.DataFrame, corrections: Corrections) -> pd.DataFrame:
    """The table with the corrections applied. Its index must hold the rows' positions.

    If any applies, the column `corrected` says where, and `uncorrected` keeps each row's first
    verdict. A row whose verdict is overturned scores 1 or 0.
    """
    results = summary.said(table) if len(table) else {}
    applying = {
        position: correction
        for (position, result), correction in corrections.items()
        if results.get(position) == result
    }
    if not applying:
        return table
    before, metric = summary.correctness(table), summary.main_metric(table)
    changes: dict[str, dict[int, object]] = {}
    for position, correction in applying.items():
        row = table.loc[position].to_dict()
        new: Row = {"cause": _cause(row, correction)}
        if "undecided" in row:
            new["undecided"] = False
        if before[position] != correction.correct:
            new |= _scores(row, correction.correct, metric)
        for name, value in new.items():
            changes.setdefault(name, {})[position] = value
    if metric == "correct" and "correct" not in table:  # rows that no judge has seen
        table = table.assign(correct=before)
    new_columns = {
        name: [values.get(position, old) for position, old in table[name].items()]
        for name, values in changes.items()
    }
    return table.assign(**new_columns, corrected=table.index.isin(applying), uncorrected=before)


def agreement(table: pd.DataFrame) -> tuple[int, int]:
    """Of the `corrected` rows that had a verdict: how many kept it, and how many there are."""
    if "corrected" not in table:
        return 0, 0
    rows = table["corrected"] & table["uncorrected"].notna()
    return int(summary.correctness(table).eq(table["uncorrected"])[rows].sum()), int(rows.sum())
