"""Turning a table of results into the rows of a CSV file, a workbook or a LaTeX table."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from mrc_core.analysis.columns import WHOLE_NUMBERS
from mrc_core.work import pause

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **dict.fromkeys(map(chr, range(32)), " "),
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a row, these two would be read as options of the line break
        "*": "{*}",
    }
)


def labelled(
    table: pd.DataFrame, model: str, other: str | None = None, remarks: Sequence[str] = ()
) -> pd.DataFrame:
    """The table with columns that name its `model` and the `other_model` that it is compared with.

    `remarks` say what the rows leave out. They fill the column `scope`, as a CSV file has no other
    place for them. A column of the user's with one of these names gets the prefix `file_`.
    """
    labels = {"model": model}
    if other:
        labels["other_model"] = other
    if remarks:
        labels["scope"] = " ".join(remarks)
    return table.rename(columns={name: f"file_{name}" for name in labels}).assign(**labels)


def _cell(value: Any) -> Any:
    """A list is written as JSON, which the data loaders read back. One plain text stays plain."""
    if not isinstance(value, list):
        return value
    if len(value) > 1 or (value and value[0].startswith("[")):
        return json.dumps(value, ensure_ascii=False)
    return "".join(value)


def table_rows(table: pd.DataFrame) -> Iterator[Sequence[Any]]:
    """A DataFrame's header and rows. Missing values are None, and counts are whole numbers."""
    table = table.drop(columns="claims", errors="ignore")  # offsets, which only the page uses
    yield list(table.columns)
    counts = [name for name in table if name in WHOLE_NUMBERS]
    for first in range(0, len(table), 200):
        pause()
        part = table.iloc[first : first + 200].astype(dict.fromkeys(counts, "Int64")).astype(object)
        for row in part.where(part.notna(), None).to_numpy().tolist():
            yield [_cell(value) for value in row]


def _latex_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.1f}" if abs(value) >= 1 or not value else f"{value:.2f}"
    return "" if value is None else str(value).translate(_LATEX)


def latex_bytes(rows: Iterable[Sequence[Any]], caption: str) -> bytes:
    """A `table` that needs no package, from a header and rows. Numbers are set to the right."""
    header, *body = rows
    alignment = "".join(
        "l" if any(isinstance(row[i], str) for row in body) else "r" for i in range(len(header))
    )
    header_line, *lines = (" & ".join(map(_latex_cell, row)) + r" \\" for row in (header, *body))
    parts = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\hline", header_line, r"\hline", *lines, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "".join(f"{part}\n" for part in parts).encode(errors="backslashreplace")
