"""Rows on their way out of the program, which must then speak for themselves."""

from collections.abc import Sequence

import pandas as pd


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
