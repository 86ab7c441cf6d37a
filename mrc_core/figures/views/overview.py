"""A long passage at a glance: where the answer might lie, and which stretch is drawn."""

from typing import Any

from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.grids import overview
from mrc_core.figures.draw.panel import MOST_WORDS, Panel, Stretch
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.language import translatable, translate
from mrc_core.text import count_tokens
from mrc_core.trace import Trace
from mrc_core.trace.attention import word_attention


def overview_panel(
    trace: Trace[Any], stretch: Stretch, palette: Palette = LIGHT, focus: int | None = None
) -> Panel | None:
    """None if the passage is drawn whole, or the view draws none of it.

    A bar's `x` is the number, from 1, of its first token in the panel's one field.

    Args:
        stretch: `Panel.stretch` of the view that is on screen.
        focus: The character that the user asked to see.
    """
    starts = trace.with_role("start", "context")
    along = starts[-1] if starts else word_attention(trace)
    if along is None or stretch is None or len(along.axes[0]) <= MOST_WORDS:
        return None
    read, total = len(along.axes[0]), count_tokens(trace.text("context"))
    extent = translatable("All {read:,} words were read; the figure above shows the green stretch.")
    if read < total:
        extent = translatable(
            "The reader was given {read:,} of the {total:,} words; the figure above shows "
            "the green stretch."
        )
    if focus is None or stretch[0] <= focus < stretch[1]:
        hint = translate("Click a bar to open another.")
    else:
        hint = translate(
            "This view is recorded only where the answer was read; other views can move."
        )
    caption = paragraph(translate(extent, read=read, total=total), hint)
    title = (
        translate("Start probability along the passage")
        if starts
        else translate("Attention along the passage")
    )
    return Panel(title, caption, overview(along, stretch, palette), (along,))
