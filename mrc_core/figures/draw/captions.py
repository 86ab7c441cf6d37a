"""Sentences of a caption that are worked out from the numbers drawn, so that they stay true."""

import html
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from mrc_core.figures.draw.theme import axis_title
from mrc_core.language import Message, current_language, speaking_of_characters, translate
from mrc_core.text import language_of
from mrc_core.trace import Field, Trace
from mrc_core.trace.attention import Heads


def paragraph(*parts: str) -> str:
    """Sentences as one paragraph. No blank follows a Chinese full stop."""
    text = ""
    for part in filter(None, (part.strip() for part in parts)):
        text += part if not text or text[-1] in "。！？" else f" {part}"
    return text


def with_commas(items: Iterable[str]) -> str:
    return ("、" if current_language() == "zh" else ", ").join(items)


def wording_for(trace: Trace[Any]) -> AbstractContextManager[None]:
    """Inside this block, Chinese calls the trace's tokens characters if its text is Chinese."""
    return speaking_of_characters(language_of(trace.texts[0][1]) == "Chinese")


def edit_lines(trace: Trace[Any]) -> list[str]:
    """What a reader of a saved trace or figure must know before trusting it."""
    if not trace.edits:
        return []
    edits = "; ".join(translate(edit.describe(dict(trace.texts))) for edit in trace.edits)
    return [translate("This model was edited. {edits}.", edits=edits)]


def with_edits(title: str, trace: Trace[Any]) -> str:
    """What a saved figure is headed with: its title, and the edits of its pass."""
    if not trace.edits:
        return title
    return paragraph(translate("{title}.", title=title), *edit_lines(trace))


def bold_lead(title: str) -> str:
    """HTML of a title that opens a paragraph."""
    return f"<b>{html.escape(translate('{title}.', title=translate(title)))}</b>"


def qualified(title: str, detail: str) -> str:
    return translate("{title} ({detail})", title=translate(title), detail=detail)


def titled(name: str, text: str) -> str:
    return translate("{name}: {text}", name=name, text=text)


def layer_title(layer: int | None) -> str:
    if layer is None:
        return translate("mean of all layers")
    return translate("layer {number}", number=layer + 1)


def head_title(head: int | None) -> str:
    if head is None:
        return translate("mean of all heads")
    return translate("head {number}", number=head + 1)


def heads_title(heads: Heads) -> str:
    return translate(heads.description)


def percent(share: float) -> str:
    """As common.js writes it: never a flat 0% or 100% for what is not."""
    if share < 0.001:
        return "<0.1%"
    if share > 0.999:
        return ">99.9%"
    return f"{share:.1%}"


def sums_note(
    field: Field, shown: Field | None = None, turned: bool = False, name: str = ""
) -> str:
    """Which direction of a figure adds up to one.

    Args:
        shown: The part of `field` that is drawn, if not all of it is.
        turned: True if its first axis runs down, as in `grids`. In `strips` it runs across.
        name: What the bars are called, where the figure holds others too.
    """
    summed = field.point.sums_over
    if summed is None:
        is_raw = field.point.kind == "scores"
        return translate("These are raw scores; nothing sums to one.") if is_raw else ""
    shown = shown or field
    axis = axis_title(field.axes[summed].name).lower()
    is_cut = len(shown.axes[summed]) < len(field.axes[summed])
    if field.values.ndim == 1:
        name = f"{name} " if name else ""
        total = float(np.nansum(field.values))
        if not _is_one(total):
            return translate(
                "The {name}bars sum to {total:.2g}, not to one.", name=name, total=total
            )
        if is_cut:
            return translate(
                "Over the whole {axis} the {name}bars sum to one; those drawn hold {drawn}.",
                axis=axis,
                name=name,
                drawn=percent(float(np.nansum(shown.values))),
            )
        return translate("The {name}bars sum to one.", name=name)

    line = Message("row") if (summed == 1) == turned else Message("column")
    totals = np.nansum((field if is_cut else shown).values, summed)
    filled = totals[totals != 0]
    if not filled.size:
        return translate("Every {line} is empty.", line=line)
    if not all(map(_is_one, filled)):
        return translate(
            "A {line} sums to between {low:.2g} and {high:.2g}.",
            line=line,
            low=totals.min(),
            high=totals.max(),
        )
    some_are_empty = filled.size < totals.size
    if is_cut and some_are_empty:
        return translate(
            "Each {line} sums to one over the whole {axis}, or is empty.", line=line, axis=axis
        )
    if is_cut:
        return translate("Each {line} sums to one over the whole {axis}.", line=line, axis=axis)
    if some_are_empty:
        return translate("Each {line} sums to one, or is empty.", line=line)
    return translate("Each {line} sums to one.", line=line)


def _is_one(total: float) -> bool:
    return abs(total - 1) < 0.005


def stretch_note(field: Field, shown: Field) -> str:
    """Which positions of the first axis are drawn; nothing if all are."""
    whole, part = field.axes[0].tokens, shown.axes[0].tokens
    if len(part) == len(whole):
        return ""
    first = whole.index(part[0])
    return translate(
        "Shown: words {first:,} to {last:,} of {count:,}.",
        first=first + 1,
        last=first + len(part),
        count=len(whole),
    )
