"""Sentences of a caption that are worked out from the numbers drawn, so that they stay true."""

import numpy as np

from mrc_core.figures.theme import axis_title
from mrc_core.trace import Field


def percent(share: float) -> str:
    """As prose.js writes it: never a flat 0% or 100% for what is not."""
    if share < 0.001:
        return "<0.1%"
    if share > 0.999:
        return ">99.9%"
    return f"{share:.1%}"


def sums_note(field: Field, shown: Field | None = None, turned: bool = False) -> str:
    """Which direction of a figure adds up to one.

    Args:
        shown: The part of `field` that is drawn, if not all of it is.
        turned: True if its first axis runs down, as in `grids`. In `strips` it runs across.
    """
    summed = field.point.sums_over
    if summed is None:
        return "These are raw scores; nothing sums to one." if field.point.kind == "scores" else ""
    shown = shown or field
    whole = f"the whole {axis_title(field.axes[summed].name).lower()}"
    is_cut = len(shown.axes[summed]) < len(field.axes[summed])
    if field.values.ndim == 1:
        total = float(np.nansum(field.values))
        if not _is_one(total):
            return f"The bars sum to {total:.2g}, not to one."
        if is_cut:
            drawn = percent(float(np.nansum(shown.values)))
            return f"Over {whole} the bars sum to one; those drawn hold {drawn}."
        return "The bars sum to one."

    line = "row" if (summed == 1) == turned else "column"
    totals = np.nansum((field if is_cut else shown).values, summed)
    filled = totals[totals != 0]
    if not filled.size:
        return f"Every {line} is empty."
    if not all(map(_is_one, filled)):
        return f"A {line} sums to between {totals.min():.2g} and {totals.max():.2g}."
    note = f"Each {line} sums to one"
    if is_cut:
        note += f" over {whole}"
    if filled.size < totals.size:
        note += ", or is empty"
    return note + "."


def _is_one(total: float) -> bool:
    return abs(total - 1) < 0.005


def stretch_note(field: Field, shown: Field) -> str:
    """Which positions of the first axis are drawn; nothing if all are."""
    whole, part = field.axes[0].tokens, shown.axes[0].tokens
    if len(part) == len(whole):
        return ""
    first = whole.index(part[0])
    return f"Shown: words {first + 1:,} to {first + len(part):,} of {len(whole):,}."
