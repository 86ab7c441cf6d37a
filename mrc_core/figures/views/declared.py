"""A view for any field, chosen from what its `Point` declares: axes, kind and role."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from mrc_core.figures.draw.captions import (
    head_title,
    layer_title,
    paragraph,
    qualified,
    stretch_note,
    sums_note,
    with_commas,
)
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import (
    Panel,
    View,
    Views,
    ViewSettings,
    linked,
    positions_around,
    stretch_around,
    strip_panel,
)
from mrc_core.figures.draw.theme import axis_title
from mrc_core.language import Message, translate
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.attention import Heads, by_passage_word, word_links

SECOND_HOP = "hop2."
MOST_STACKED = 4  # positions of a numbered axis that each get a strip
MOST_ROWS = 24  # of a numbered axis in a heatmap
SQUARE_WORDS = 40
_ACROSS = ("context", "candidate", "b")  # of two texts, the one that runs across
_CHOSEN = ("layer", "head")
# These follow the views of what the model attended to.
_LAST = ("start-and-end", "spans", "passages", "selector-attention", "sentences")


def with_declared_views(trace: Trace[Any], settings: ViewSettings, views: Sequence[View]) -> Views:
    """`views`, and one more for each field that none of them draws."""
    covered = {name for view in views for name in view.draws}
    ordered = [view for view in views if view.code not in _LAST]
    for field in trace.fields:
        if field.name in covered or field.role == "detail" or not field.axes:
            continue
        names = tuple(hop.name for hop in hops_of(trace, field))
        covered.update(names)
        build = partial(declared_panel, trace, field, settings)
        by_head = field if _chosen_axes(field) else None
        ordered.append(View(f"field:{field.name}", field.point.title, build, names, by_head))
    ordered += [view for view in views if view.code in _LAST]

    by_id = Views()
    for view in ordered:
        if view.title in by_id.titles().values() or not view.title.strip():
            view = replace(view, title=f"{view.title} ({view.code.removeprefix('field:')})".strip())
        by_id[view.code] = view
    return by_id


def hops_of(trace: Trace[Any], field: Field) -> list[Field]:
    """A field, and its namesake of the second hop if there is one."""
    name = SECOND_HOP + field.name
    if name in trace and trace[name].axes == field.axes:
        return [field, trace[name]]
    return [field]


def difference(first: Field, second: Field, title: str) -> Field:
    point = replace(
        first.point, name=f"difference.{first.name}", kind="scores", title=title, sums_over=None
    )
    return Field(point, first.values - second.values, first.axes)


def beside(hops: Sequence[Field]) -> list[Field]:
    """One field as it is, or both hops' and their difference."""
    if len(hops) == 1:
        return list(hops)
    first, second = hops
    change = difference(second, first, Message("Hop 2 minus hop 1"))
    return [
        first.described(title=Message("Hop 1")),
        second.described(title=Message("Hop 2")),
        change,
    ]


def holds_words(axis: Axis) -> bool:
    """False for an axis of numbers or labels, such as layers."""
    return any(token.end > token.start for token in axis.tokens)


def _chosen_axes(field: Field) -> list[str]:
    """The axes that the user picks one position of. Without words, they are drawn instead."""
    if not any(map(holds_words, field.axes)):
        return []
    return [axis.name for axis in field.axes if axis.name in _CHOSEN and not holds_words(axis)]


def _of_heads(field: Field, heads: Heads) -> tuple[Field, str]:
    """The field without its layer and head axes, and what was taken of them."""
    taken = []
    for name in _chosen_axes(field):
        others = list(field.point.axes)
        others.remove(name)
        field = field.arranged(name, *others)
        position = heads.layer if name == "layer" else heads.head
        if position is not None and position >= len(field.axes[0]):
            position = None
        field = field.at(position)
        taken.append(layer_title(position) if name == "layer" else head_title(position))
    return field, with_commas(taken)


def drawable(field: Field) -> tuple[Field, str]:
    """The field on the axes that a figure has room for, words first, and what was averaged."""
    words = [axis for axis in field.axes if holds_words(axis)]
    words.sort(key=lambda axis: axis.name not in _ACROSS)
    numbered = [axis for axis in field.axes if not holds_words(axis)]
    if not words:
        kept = numbered[-2:]
    elif len(words) == 1:
        kept = [*words, *numbered[:1]]
    else:
        kept = [*words[:2], *(axis for axis in numbered[:1] if len(axis) <= MOST_STACKED)]
    averaged = [axis_title(axis.name).lower() for axis in field.axes if axis not in kept]
    note = ""
    if averaged:
        names = translate(" and ").join(averaged)
        note = translate("This is the mean over each {axes}.", axes=names)
    return field.arranged(*(axis.name for axis in kept)), note


def _stacked(field: Field) -> list[Field]:
    """One field for each position of a short numbered axis, such as each hop."""
    *others, last = field.axes
    if not others or not holds_words(others[0]) or holds_words(last) or len(last) > MOST_STACKED:
        return [field]
    field = field.arranged(last.name, *(axis.name for axis in others))
    return [
        field.at(i).described(title=f"{axis_title(last.name)} {token.text}")
        for i, token in enumerate(last.tokens)
    ]


def declared_panel(trace: Trace[Any], field: Field, settings: ViewSettings) -> Panel:
    """Bars for a word axis, a heatmap for two, and one of either for each of a few hops."""
    hops = []
    for hop in hops_of(trace, field):
        hop, which = _of_heads(hop, settings.heads)
        hop, averaging = drawable(hop)
        hops.append(hop)
    if len(hops) == 2 and hops[0].values.ndim < 3:
        fields, last = beside(hops), hops[1]
    else:
        fields = [part for hop in hops for part in _stacked(hop)]
        last = fields[-1]
    title = qualified(field.point.title, which) if which else translate(field.point.title)
    reading = paragraph(translate(field.point.reading), averaging)

    centre = settings.centre(trace)
    axes = last.axes
    between_words = len(axes) == 2 and all(map(holds_words, axes))
    if len(axes) == 2 and (axes[0].name == axes[1].name or not holds_words(axes[0])):
        shown = [part for part in fields if not part.name.startswith("difference.")]
        panel = _square_panel(title, reading, shown, settings, centre)
    else:
        panel = _strip_panel(title, reading, fields, settings, centre)

    tints = []
    if axes[0].name == "context":
        tints.append(by_passage_word(last.described(title=field.point.title)))
    elif len(axes) == 1 and holds_words(axes[0]):
        tints.append(last.described(title=field.point.title))
    if between_words:
        pointing: Field | None = last.described(title=title)
    else:
        pointing = word_links(trace)
    along_passage = [*tints, *([pointing] if pointing else [])]
    stretches = (stretch_around(part, centre) for part in along_passage)
    if between_words and axes[0].name == axes[1].name:
        pointing = panel.fields[-1].described(title=title)  # only what is drawn, to keep it small
    return linked(panel, next(filter(None, stretches), None), tints, pointing)


def _strip_panel(
    title: str, reading: str, fields: Sequence[Field], settings: ViewSettings, centre: int
) -> Panel:
    rows = fields[0].axes[-1]
    if fields[0].values.ndim == 2 and not holds_words(rows) and len(rows) > MOST_ROWS:
        note = translate(
            "Shown: the first {shown} of {count:,} rows.", shown=MOST_ROWS, count=len(rows)
        )
        reading = paragraph(reading, note)
        fields = [field.take(range(MOST_ROWS), 1) for field in fields]
    first = fields[0].described(reading=reading)
    stretch = stretch_around(first, centre)
    return strip_panel(title, [first, *fields[1:]], settings.palette, stretch)


def _square_panel(
    title: str, reading: str, fields: Sequence[Field], settings: ViewSettings, centre: int
) -> Panel:
    down, across = fields[0].axes
    rows = positions_around(fields[0], centre, SQUARE_WORDS)
    columns = positions_around(fields[0], centre, SQUARE_WORDS, axis=1)
    shown = [field.take(rows).take(columns, 1) for field in fields]
    titles = (axis_title(down.name), axis_title(across.name))
    figure = grids(shown, titles, settings.palette, height=300)
    notes = [reading, sums_note(fields[0], shown[0], turned=True)]
    if holds_words(down):
        notes.append(stretch_note(fields[0], shown[0]))
    elif shown[0].values.size < fields[0].values.size:
        part, whole = f"{len(rows)} × {len(columns)}", f"{len(down):,} × {len(across):,}"
        notes.append(translate("Shown: {part} of {whole}.", part=part, whole=whole))
    return Panel(title, paragraph(*notes), figure, tuple(shown))
