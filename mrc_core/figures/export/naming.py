"""Finding a trace's view by the English title or the id that a user gives."""

from typing import Any

import plotly.graph_objects as go

from mrc_core.errors import InputError
from mrc_core.figures.views import views_of
from mrc_core.figures.whole.description import TITLE, WHOLE_MODEL
from mrc_core.trace import Trace


def view_titles(trace: Trace[Any]) -> dict[str, str]:
    """The English title of each view by its id, the whole model first."""
    return {WHOLE_MODEL: TITLE, **views_of(trace).titles()}


def view_id(trace: Trace[Any], view: str | None) -> str:
    """The id of the view with this title or id. None is the whole model."""
    titles = view_titles(trace)
    for code, title in titles.items():
        if view in (None, code, title):
            return code
    raise InputError(
        "{model} has no view {view!r}. It has: {choices}.",
        model=trace.model,
        view=view,
        choices=", ".join(titles.values()),
    )


def plotly_figure(trace: Trace[Any], view: str | None) -> go.Figure:
    """See `Trace.figure`."""
    views = views_of(trace)
    code = next(iter(views), WHOLE_MODEL) if view is None else view_id(trace, view)
    if code == WHOLE_MODEL:
        raise InputError(
            "“Whole model” is drawn as SVG and is no Plotly figure. Use trace.show() or "
            "trace.save_figure(path) for it. The Plotly figures are: {choices}.",
            choices=", ".join(views.titles().values()) or "–",
        )
    return views[code]().figure
