"""Every view of any trace. Pages, handouts and notebooks all ask here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from mrc_core.errors import InputError
from mrc_core.figures.draw.adjusting import mark_borders, share_scales
from mrc_core.figures.draw.captions import wording_for
from mrc_core.figures.draw.panel import Panel, View, Views, ViewSettings
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.figures.views import generating, matching, pairs, ranking, reading
from mrc_core.figures.views.declared import with_declared_views
from mrc_core.trace import Trace
from mrc_core.trace.attention import Heads
from mrc_core.trace.results import Prediction

Source = Callable[[Trace[Any], ViewSettings], list[View]]

# Each gives the views that it has for a trace, or none. A kind of model that draws its fields in
# a way of its own adds a function here; every other field gets its view from `declared`.
SOURCES: list[Source] = [
    generating.views,
    reading.views,
    matching.views,
    ranking.views,
    pairs.views,
]


def views_of(
    trace: Trace[Any],
    palette: Palette = LIGHT,
    heads: Heads | None = None,
    focus: int | None = None,
) -> Views:
    """The views by id. `views_of(trace)["spans"]().figure` is a Plotly figure.

    `heads` and `focus` are as in `ViewSettings`.
    """
    trace = checked_trace(trace)
    settings = ViewSettings(palette, heads or Heads(), focus)
    views = [view for source in SOURCES for view in source(trace, settings)]
    by_id = with_declared_views(trace, settings, views)
    for code, view in by_id.items():
        by_id[code] = replace(view, build=partial(_finished, view, trace))
    return by_id


def _finished(view: View, trace: Trace[Any]) -> Panel:
    with wording_for(trace):
        panel = view()
    if isinstance(trace.prediction, Prediction) and trace.prediction.passages:
        mark_borders(panel.figure, trace.prediction.passages)
    return panel


def checked_trace(trace: Trace[Any]) -> Trace[Any]:
    """What a user passed as a trace, ready to be drawn."""
    if not isinstance(trace, Trace):
        raise InputError(
            "Give a trace, as from model.trace(...) or load_trace, not a {kind}.",
            kind=type(trace).__name__,
        )
    return trace.joined()


def before_after_panels(
    before: Trace[Any],
    after: Trace[Any],
    code: str,
    palette: Palette = LIGHT,
    heads: Heads | None = None,
    focus: int | None = None,
) -> tuple[Panel, Panel | None]:
    """One view of a pass without and with edits, on the same words and the same scale.

    The second is None if the edits kept that part of the model from running.
    """
    if focus is None:
        focus = checked_trace(before).anchor
    unedited = views_of(before, palette, heads, focus)[code]()
    view = views_of(after, palette, heads, focus).get(code)
    if view is None:
        return unedited, None
    edited = view()
    share_scales([unedited.figure, edited.figure], palette)
    return unedited, edited
