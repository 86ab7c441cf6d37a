"""A table of results as it is exported: with the name of its model, and as plain rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from mrc_core.analysis.columns import WHOLE_NUMBERS
from mrc_core.work import pause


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


def table_rows(table: pd.DataFrame) -> Iterator[Sequence[Any]]:
    """A DataFrame's header and rows. Missing values are None, and counts are whole numbers."""
    yield list(table.columns)
    counts = [name for name in table if name in WHOLE_NUMBERS]
    for first in range(0, len(table), 200):
        pause()
        part = table.iloc[first : first + 200].astype(dict.fromkeys(counts, "Int64")).astype(object)
        yield from part.where(part.notna(), None).to_numpy().tolist()
