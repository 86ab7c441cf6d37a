"""The views of a cross-encoder's attention and of an embedder's terms."""

from functools import partial
from typing import Any

import numpy as np

from mrc_core.figures.grids import grids
from mrc_core.figures.panel import SCROLL_NOTE, Panel, View, ViewSettings
from mrc_core.figures.theme import Palette, axis_title, shortened
from mrc_core.trace import Field, Point, Trace
from mrc_core.trace.pairs import between, pair_attention, pair_terms, parts_of, word_totals

_SHORT_NAMES = {"a": "first", "b": "second"}
_PAIRS_NAMED = 3
CROSSING = Point(
    "crossing",
    ("layer", "head"),
    "distribution",
    "Attention between the texts",
    "For each head, the share of a word's attention that goes to the other text, on average.",
)


def views(trace: Trace[Any], settings: ViewSettings) -> list[View]:
    parts = parts_of(trace)
    if terms := pair_terms(trace):
        build = partial(terms_panel, terms, parts, settings.palette)
        return [View("terms", "Word-by-word terms", build, (terms.name,))]
    attention = pair_attention(trace)
    if attention is None:
        return []
    first, second = (_SHORT_NAMES.get(part, part) for part in parts)
    drawn = (attention.name,)
    forward = partial(_attention_panel, attention, parts, settings, False)
    backward = partial(_attention_panel, attention, parts, settings, True)
    by_head = partial(_heads_panel, attention, parts, settings.palette)
    return [
        View("first-to-second", f"{first.capitalize()} to {second}", forward, drawn, attention),
        View(
            "second-to-first",
            f"{second.capitalize()} to {first}",
            backward,
            drawn,
            attention,
            attending="columns",
        ),
        View("heads", "Heads", by_head, drawn),
    ]


def _pair_panel(
    title: str,
    caption: str,
    matrix: Field,
    parts: tuple[str, str],
    tints: tuple[Field, ...],
    palette: Palette,
) -> Panel:
    """The first text runs down and the second across."""
    titles = (axis_title(parts[0]), axis_title(parts[1]))
    figure = grids([matrix], titles, palette, height=230)
    if figure.layout.width > 1.08 * palette.width:
        caption += SCROLL_NOTE
    return Panel(title, caption, figure, (matrix,), tints=tints, pointing=matrix)


def terms_panel(terms: Field, parts: tuple[str, str], palette: Palette) -> Panel:
    down, across = terms.axes
    rows, columns = down.positions(parts[0]), across.positions(parts[1])
    of_words = terms.values[np.ix_(rows, columns)]
    total = float(terms.values.sum())
    caption = f"{terms.point.reading} The cells add up to the score, {total:z.3f}"
    if of_words.any():
        special = total - float(of_words.sum())
        strongest = []
        for place in np.argsort(-of_words, axis=None, kind="stable")[:_PAIRS_NAMED]:
            row, column = divmod(int(place), len(columns))
            words = (down.tokens[rows[row]].text, across.tokens[columns[column]].text)
            strongest.append(" – ".join(map(shortened, words)))
        caption += (
            f"; those of special tokens give {special:z.3f} of it. The largest between words: "
            f"{', '.join(strongest)}. A word's vector also holds its context."
        )
    else:
        caption += ". This model pools one special token alone, so no word has a term."
    totals = (
        word_totals(terms, 1).take(columns),
        word_totals(terms, 0).take(rows),
    )
    return _pair_panel(terms.point.title, caption, terms, parts, totals, palette)


def _attention_panel(
    attention: Field, parts: tuple[str, str], settings: ViewSettings, backward: bool
) -> Panel:
    source, target = parts[::-1] if backward else parts
    block = between(settings.heads.of(attention), source, target)
    received = block.arranged(target).described(title="The mean attention that each word receives")
    title = f"{block.point.title} ({settings.heads})"
    matrix = block.arranged(*parts)
    return _pair_panel(title, block.point.reading, matrix, parts, (received,), settings.palette)


def _heads_panel(attention: Field, parts: tuple[str, str], palette: Palette) -> Panel:
    first, second = (attention.axes[2].positions(part) for part in parts)
    crossing = attention.values[:, :, first][..., second].sum((2, 3))
    crossing += attention.values[:, :, second][..., first].sum((2, 3))
    shares = CROSSING.field(crossing / (len(first) + len(second)), attention.axes)
    layer, head = np.unravel_index(shares.values.argmax(), shares.values.shape)
    caption = (
        f"{CROSSING.reading} Layer {layer + 1}, head {head + 1} gives it most: "
        f"{shares.values.max():.0%}."
    )
    figure = grids([shares], ("Layer", "Head"), palette)
    return Panel(CROSSING.title, caption, figure, (shares,), clicks_open="first-to-second")
