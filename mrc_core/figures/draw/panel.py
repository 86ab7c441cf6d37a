"""What a page or a handout shows for one view of a trace."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import plotly.graph_objects as go

from mrc_core.figures.draw.captions import paragraph, stretch_note, sums_note
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.strips import strips
from mrc_core.figures.draw.theme import LIGHT, Palette, axis_title
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.language import translate
from mrc_core.trace import Field, Trace
from mrc_core.trace.attention import Heads

MOST_WORDS = 400  # a figure of a longer passage shows one stretch of it
STRETCH = 120
MOST_TURNED = 60  # on a phone, a matrix of so many passage words is turned on its side

Stretch = tuple[int, int] | None  # characters of the passage; None is all of it
Mark = tuple[int, int, str]  # characters of a text, and the CSS class that they get


@dataclass(frozen=True)
class Panel:
    """A figure, how to read it, and the numbers behind it. Its words are in the current language.

    Attributes:
        fields: What the figure draws. They share their first axis, and make up the CSV.
        tints: Fields with one weight for each word, to tint the texts with.
        pointing: Word-to-word weights. Hovering over a word tints the words of the other axis.
        table: The CSV of a figure that draws no fields, header first.
        notes: For a word's `token_key`, a line to show while it is hovered over.
        marks: For a text's name, ranges to mark: "source" and "absent" have a style.
        clicks_open: For a (layer, head) figure, the code of the view that shows one head.
    """

    title: str
    caption: str
    figure: go.Figure
    fields: tuple[Field, ...]
    tints: tuple[Field, ...] = ()
    pointing: Field | None = None
    table: tuple[Sequence[Any], ...] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    marks: Mapping[str, Sequence[Mark]] = field(default_factory=dict)
    clicks_open: str | None = None

    @property
    def stretch(self) -> Stretch:
        """The characters of the passage that the figure draws. None if it draws no words of it."""
        words = [
            token
            for drawn in self.fields[:1]
            for axis in drawn.axes
            if axis.name != "sentence"
            for token in axis.tokens
            if token.part == "context"
        ]
        if not words:
            return None
        return min(word.start for word in words), max(word.end for word in words)

    def csv(self) -> bytes:
        if self.table:
            return csv_bytes(self.table)
        if len({drawn.name for drawn in self.fields}) == len(self.fields):
            return fields_csv(self.fields)
        return fields_csv([drawn.described(name=drawn.point.title) for drawn in self.fields])


@dataclass(frozen=True)
class ViewSettings:
    """What the user has chosen about every view.

    Attributes:
        heads: The layer and head, for a view that has `by_head`.
        focus: The character that a long passage is shown around. None is the answer.
    """

    palette: Palette = LIGHT
    heads: Heads = Heads()
    focus: int | None = None

    def centre(self, trace: Trace[Any]) -> int:
        return trace.anchor if self.focus is None else self.focus


@dataclass(frozen=True)
class View:
    """One way to look at a trace. Calling it builds its panel; nothing is computed before.

    Attributes:
        code: Its id, which state, links and saved work hold.
        title: In English. Whoever shows it translates it.
        draws: The names of the fields that it shows, which then get no view of their own.
        by_head: The field among whose "layer" and "head" axes the user may choose.
    """

    code: str
    title: str
    build: Callable[[], Panel]
    draws: tuple[str, ...] = ()
    by_head: Field | None = None

    def __call__(self) -> Panel:
        return self.build()


class Views(dict[str, View]):
    """Views by id, in the order in which they are offered. An English title finds one too."""

    def __missing__(self, title: str) -> View:
        for view in self.values():
            if view.title == title:
                return view
        raise KeyError(title)

    def titles(self) -> dict[str, str]:
        """Each view's English title, by id."""
        return {code: view.title for code, view in self.items()}


def within(field: Field, stretch: Stretch) -> Field:
    """The part of a field that lies in the stretch, on each passage axis too long to draw."""
    if stretch is None:
        return field
    for number, axis in enumerate(field.axes):
        if axis.name == "context" and len(axis) > MOST_WORDS:
            starts = (token.start for token in axis.tokens)
            inside = [i for i, start in enumerate(starts) if stretch[0] <= start < stretch[1]]
            field = field.take(inside or range(STRETCH), number)
    return field


def positions_around(field: Field, offset: int, count: int, axis: int = 0) -> range:
    """At most `count` neighbouring positions of an axis, around a character of the passage."""
    tokens = field.axes[axis].tokens
    before = [
        i for i, token in enumerate(tokens) if token.part == "context" and token.start < offset
    ]
    centre = before[-1] + 1 if before else 0
    first = max(min(centre - count // 2, len(tokens) - count), 0)
    return range(len(tokens))[first : first + count]


def stretch_around(field: Field, offset: int) -> Stretch:
    """STRETCH words around a character offset, or None if the whole field can be drawn."""
    for number, axis in enumerate(field.axes):
        if axis.name == "context" and len(axis) > MOST_WORDS:
            positions = positions_around(field, offset, STRETCH, number)
            return axis.tokens[positions[0]].start, axis.tokens[positions[-1]].end
    return None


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
    shown = tuple(within(whole, stretch) for whole in fields)
    figure = strips(shown, palette)
    turned = caption is None and _fits_only_on_its_side(shown, figure, palette)
    if turned:
        down, across = shown[0].axes
        titles = (axis_title(down.name), axis_title(across.name))
        figure = grids(shown, titles, palette, height=24 * len(down))
    if caption is None:
        reading = translate(fields[0].point.reading)
        caption = paragraph(reading, sums_note(fields[0], shown[0], turned))
    caption = paragraph(caption, stretch_note(fields[0], shown[0]), scroll_note(figure, palette))
    panel = Panel(translate(title), caption, figure, shown)
    return linked(panel, stretch, tints, pointing)


def scroll_note(figure: go.Figure, palette: Palette) -> str:
    is_wide = figure.layout.width > 1.08 * palette.width
    return translate("Scroll sideways for more words.") if is_wide else ""


def linked(panel: Panel, stretch: Stretch, tints: Sequence[Field], pointing: Field | None) -> Panel:
    """The panel with what tints the texts, cut to the stretch."""
    return replace(
        panel,
        tints=tuple(within(tint, stretch) for tint in tints),
        pointing=None if pointing is None else within(pointing, stretch),
    )


def _fits_only_on_its_side(fields: Sequence[Field], figure: go.Figure, palette: Palette) -> bool:
    if not palette.narrow or len(fields) > 1 or fields[0].values.ndim != 2:
        return False
    across, down = fields[0].axes
    return bool(figure.layout.width > palette.width) and len(down) < len(across) <= MOST_TURNED


def fields_csv(fields: Sequence[Field]) -> bytes:
    """Fields that share their first axis, side by side, with one row for each of its tokens."""
    first = fields[0].axes[0]
    header = [first.name, "start_offset", "end_offset"]
    for column in fields:
        if len(column.axes) == 1:
            header.append(column.name)
        else:
            prefix = f"{column.point.title}: " if len(fields) > 1 else ""
            header += [prefix + token.text for token in column.axes[1].tokens]
    rows: list[Sequence[Any]] = [header]
    for i, token in enumerate(first.tokens):
        values = [float(f"{value:.7g}") for column in fields for value in column.values[i].ravel()]
        rows.append([token.text, token.start, token.end, *values])
    return csv_bytes(rows)
