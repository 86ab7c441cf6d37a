"""What a page or a handout shows for one view of a trace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go

from mrc_core.figures.strips import strips
from mrc_core.figures.theme import AXIS_TITLES, Palette
from mrc_core.files.spreadsheet import csv_bytes, fields_csv
from mrc_core.trace import Field

MOST_WORDS = 400  # a figure of a longer passage shows one stretch of it
STRETCH = 120
SCROLL_NOTE = " Scroll sideways for more words."

Stretch = tuple[int, int] | None  # characters of the passage; None is all of it


@dataclass(frozen=True)
class Panel:
    """A figure, how to read it, and the numbers behind it."""

    title: str
    caption: str
    figure: go.Figure
    fields: tuple[Field, ...]
    tints: tuple[Field, ...] = ()  # one weight for each word, to tint the texts with
    pointing: Field | None = None  # word-to-word weights, shown when a word is pointed at
    table: tuple[Sequence[Any], ...] = ()  # the numbers of a figure that draws no fields

    def csv(self) -> bytes:
        return csv_bytes(self.table) if self.table else fields_csv(self.fields)


Views = dict[str, Callable[[], Panel]]  # by title; a view is built only when it is called


def within(field: Field, stretch: Stretch) -> Field:
    """The part of a long field that lies in the stretch."""
    tokens = field.axes[0].tokens
    if stretch is None or len(tokens) <= MOST_WORDS:
        return field
    return field.take(
        [i for i, token in enumerate(tokens) if stretch[0] <= token.start < stretch[1]]
    )


def stretch_around(field: Field, offset: int) -> Stretch:
    """STRETCH words around a character offset, or None if the whole field can be drawn."""
    tokens = field.axes[0].tokens
    if len(tokens) <= MOST_WORDS:
        return None
    centre = sum(token.start < offset for token in tokens)
    first = max(min(centre - STRETCH // 2, len(tokens) - STRETCH), 0)
    return tokens[first].start, tokens[first + STRETCH - 1].end


def sums_note(field: Field) -> str:
    """Which direction of a `strips` figure adds up to one."""
    if field.point.sums_over is None:
        return "These are raw scores; nothing sums to one." if field.point.kind == "scores" else ""
    if field.values.ndim == 2:
        return "Each column sums to one."
    return (
        f"The bars sum to one over the whole {AXIS_TITLES.get(field.axes[0].name, 'text').lower()}."
    )


def strip_panel(
    title: str,
    fields: Sequence[Field],
    palette: Palette,
    stretch: Stretch,
    caption: str | None = None,
    tints: Sequence[Field] = (),
    pointing: Field | None = None,
) -> Panel:
    """A panel of `strips`, cut to the stretch. The first field gives the caption by default."""
    caption = caption or f"{fields[0].point.reading} {sums_note(fields[0])}".strip()
    shown = tuple(within(field, stretch) for field in fields)
    linked = None if pointing is None else within(pointing, stretch)
    tinted = tuple(within(field, stretch) for field in tints)
    figure = strips(shown, palette)
    if figure.layout.width > palette.width + 100:
        caption += SCROLL_NOTE
    return Panel(title, caption, figure, shown, tinted, linked)
