"""The views of a cross-encoder's attention and of an embedder's terms."""

from functools import partial
from typing import Any

import numpy as np

from mrc_core.figures.draw.captions import heads_title, paragraph, qualified, with_commas
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import Panel, View, ViewSettings, scroll_note
from mrc_core.figures.draw.theme import Palette, axis_title, shortened
from mrc_core.language import translatable, translate
from mrc_core.trace import Field, Point, Trace
from mrc_core.trace.pairs import between, pair_attention, pair_terms, parts_of, word_totals

_DIRECTIONS = {  # by the first text, the titles of the views to the second and back
    "a": (translatable("First to second"), translatable("Second to first")),
    "question": (translatable("Question to candidate"), translatable("Candidate to question")),
}
_PAIRS_NAMED = 3
CROSSING = Point(
    "crossing",
    ("layer", "head"),
    "distribution",
    translatable("Attention between the texts"),
    translatable(
        "For each head, the share of a word's attention that goes to the other text, on average."
    ),
)


def views(trace: Trace[Any], settings: ViewSettings) -> list[View]:
    parts = parts_of(trace)
    if terms := pair_terms(trace):
        build = partial(terms_panel, terms, parts, settings.palette)
        return [View("terms", translatable("Word-by-word terms"), build, (terms.name,))]
    attention = pair_attention(trace)
    if attention is None:
        return []
    there, back = _DIRECTIONS[parts[0]]
    drawn = (attention.name,)
    forward = partial(_attention_panel, attention, parts, settings, False)
    backward = partial(_attention_panel, attention, parts, settings, True)
    by_head = partial(_heads_panel, attention, parts, settings.palette)
    return [
        View("first-to-second", there, forward, drawn, attention),
        View("second-to-first", back, backward, drawn, attention),
        View("heads", translatable("Heads"), by_head, drawn),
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
    caption = paragraph(caption, scroll_note(figure, palette))
    return Panel(translate(title), caption, figure, (matrix,), tints=tints, pointing=matrix)


def terms_panel(terms: Field, parts: tuple[str, str], palette: Palette) -> Panel:
    down, across = terms.axes
    rows, columns = down.positions(parts[0]), across.positions(parts[1])
    of_words = terms.values[np.ix_(rows, columns)]
    total = float(terms.values.sum())
    if of_words.any():
        special = total - float(of_words.sum())
        strongest = []
        for place in np.argsort(-of_words, axis=None, kind="stable")[:_PAIRS_NAMED]:
            row, column = divmod(int(place), len(columns))
            words = (down.tokens[rows[row]].text, across.tokens[columns[column]].text)
            strongest.append(" – ".join(map(shortened, words)))
        note = translate(
            "The cells add up to the score, {total:z.3f}; those of special tokens give "
            "{special:z.3f} of it. The largest between words: {pairs}. A word's vector also "
            "holds its context.",
            total=total,
            special=special,
            pairs=with_commas(strongest),
        )
    else:
        note = translate(
            "The cells add up to the score, {total:z.3f}. This model pools one special "
            "token alone, so no word has a term.",
            total=total,
        )
    caption = paragraph(translate(terms.point.reading), note)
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
    received = block.arranged(target).described(
        title=translatable("The mean attention that each word receives")
    )
    title = qualified(block.point.title, heads_title(settings.heads))
    matrix = block.arranged(*parts)
    caption = translate(block.point.reading)
    return _pair_panel(title, caption, matrix, parts, (received,), settings.palette)


def _heads_panel(attention: Field, parts: tuple[str, str], palette: Palette) -> Panel:
    first, second = (attention.axes[2].positions(part) for part in parts)
    crossing = attention.values[:, :, first][..., second].sum((2, 3))
    crossing += attention.values[:, :, second][..., first].sum((2, 3))
    shares = CROSSING.field(crossing / (len(first) + len(second)), attention.axes)
    layer, head = np.unravel_index(shares.values.argmax(), shares.values.shape)
    most = translate(
        "Layer {layer}, head {head} gives it most: {share:.0%}.",
        layer=layer + 1,
        head=head + 1,
        share=shares.values.max(),
    )
    caption = paragraph(translate(CROSSING.reading), most)
    figure = grids([shares], ("Layer", "Head"), palette)
    return Panel(
        translate(CROSSING.title), caption, figure, (shares,), clicks_open="first-to-second"
    )
