"""What a second reading does to each word: how far it moves, and what its gate lets through."""

from dataclasses import replace
from typing import Any

import numpy as np

from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.panel import Panel, ViewSettings, stretch_around, strip_panel, within
from mrc_core.figures.draw.theme import axis_title
from mrc_core.language import Message, translatable, translate
from mrc_core.trace import Field, Trace

UNITS_SHOWN = 10


def gate_fields(trace: Trace[Any], part: str) -> list[Field]:
    """What a trace records of one text's gate: the movement, the mean gate and its units."""
    gates = trace.with_role("gate", part)[:1]
    if not gates:
        return []
    fields = [*trace.with_role("movement", part)[:1], *gates]
    fields += trace.with_role("gate", part, "unit")[:1]
    return [field for field in fields if field.axes[0] == gates[0].axes[0]]


def rewritten(gate: Field, title: str) -> Field:
    """One minus a gate. Gates lie near 1, where a scale from 0 to 1 would hide what differs."""
    point = replace(gate.point, name=f"one_minus_{gate.name}", kind="distribution", title=title)
    return Field(point, 1 - gate.values, gate.axes)


def liveliest_units(units: Field) -> Field:
    """The units that differ most from word to word, in their own order."""
    spread = units.values.std(0)
    return units.take(sorted(np.argsort(-spread, kind="stable")[:UNITS_SHOWN].tolist()), 1)


def gate_panel(trace: Trace[Any], part: str, settings: ViewSettings) -> Panel:
    """The gate of the text `part`, "context" or "question"."""
    recorded = gate_fields(trace, part)
    stretch = stretch_around(recorded[0], settings.centre(trace))
    fields, notes = [], []
    for field in recorded:
        values = within(field, stretch).values
        if field.role == "movement":
            title = translatable("How far its encoding moved, for its length")
            fields.append(field.described(title=title))
            notes.append(
                translate(
                    "The second reading moved these words by {low:.1%} to {high:.1%} of their "
                    "length.",
                    low=values.min(),
                    high=values.max(),
                )
            )
        elif field.values.ndim == 1:
            title = translatable("Share rewritten: 1 minus the mean gate")
            fields.append(rewritten(field, title))
            notes.append(
                translate(
                    "A gate of 1 keeps a word as first read; these run from {low:.3f} to "
                    "{high:.3f}, so what they lack of 1 is drawn.",
                    low=values.min(),
                    high=values.max(),
                )
            )
        else:
            units = liveliest_units(field)
            title = Message(
                "Share rewritten in the {shown} of {count} units that vary most",
                shown=len(units.axes[1]),
                count=len(field.axes[1]),
            )
            fields.append(rewritten(units, title))

    tints = []
    for text in ("context", "question"):
        for field in gate_fields(trace, text)[:1]:
            if field.role == "movement":
                title = translatable("How far each word's encoding moved")
                tints.append(field.described(title=title))
            else:
                title = translatable("The share of each word that is rewritten")
                tints.append(rewritten(field, title))
    title = translate("Ruminate gates: the {text}", text=axis_title(part).lower())
    return strip_panel(title, fields, settings.palette, stretch, paragraph(*notes), tints)
