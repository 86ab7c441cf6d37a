"""A trace's views as one HTML file that works offline, with the same pointing as the app."""

import html
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import Any

from plotly.offline import get_plotlyjs

from mrc_core.errors import InputError
from mrc_core.figures.matching import MatchingViews
from mrc_core.figures.panel import Panel, Views
from mrc_core.figures.prose import before_and_after, prose, static
from mrc_core.figures.ranking import RankingViews
from mrc_core.figures.reading import ReadingViews
from mrc_core.figures.theme import FONT, LIGHT, Palette
from mrc_core.files import write_bytes
from mrc_core.trace import Trace
from mrc_core.trace.results import Match, Prediction, Relevance

# Only the camera button, which prose.js presses to save a figure.
PLOT_CONFIG = {
    "displaylogo": False,
    "displayModeBar": True,
    "modeBarButtons": [["toImage"]],
    "responsive": False,
}


def views_of(trace: Trace[Any], palette: Palette = LIGHT) -> Views:
    """Every view of any trace, by title. `views_of(trace)["Span grid"]().figure` is Plotly's."""
    kinds: dict[type, Any] = {
        Prediction: ReadingViews,
        Match: MatchingViews,
        Relevance: RankingViews,
    }
    return kinds[type(trace.prediction)](trace, palette).all()


def file_stem(panel: Panel) -> str:
    return re.sub(r"[^a-z0-9]+", "-", panel.title.lower()).strip("-")


def heading_html(panel: Panel) -> str:
    """A panel's title and caption, with the buttons that save its figure."""
    buttons = "".join(
        f'<button data-save="{kind}" data-name="{file_stem(panel)}" '
        f'title="Save the figure">{kind.upper()}</button>'
        for kind in ("svg", "png")
    )
    text = f"<b>{html.escape(panel.title)}.</b> {html.escape(panel.caption)}"
    return f'<div class="mrc-heading"><p>{text}</p>{buttons}</div>'


def edit_lines(trace: Trace[Any]) -> list[str]:
    """What a reader of a saved trace must know before trusting its picture."""
    if not trace.edits:
        return []
    edits = "; ".join(edit.describe(dict(trace.texts)) for edit in trace.edits)
    return [f"This model was edited. {edits}."]


@contextmanager
def _drawing() -> Iterator[None]:
    """Refuses a stored trace whose parts, though each is well formed, do not make a picture."""
    try:
        yield
    except (LookupError, ValueError, TypeError, ArithmeticError, AttributeError) as error:
        raise InputError(f"This trace is damaged and cannot be drawn ({error!r}).") from error


def view_titles(trace: Trace[Any]) -> list[str]:
    with _drawing():
        titles = list(views_of(trace))
    if not titles:
        raise InputError("This trace holds nothing that can be drawn.")
    return titles


def drawn(
    trace: Trace[Any], view: str | None = None, palette: Palette = LIGHT
) -> dict[str, tuple[Panel, dict[str, Any]]]:
    """Each view's panel and prose, or only those of the view named."""
    titles = [title for title in view_titles(trace) if view in (None, title)]
    with _drawing():
        views = views_of(trace, palette)
        panels = {title: views[title]() for title in titles}
        return {title: (panel, prose(trace, panel)) for title, panel in panels.items()}


def handout_html(trace: Trace[Any], before: Trace[Any] | None = None) -> str:
    """`before` is the same input without the trace's edits; its result is shown above."""
    shown = [
        (panel, before_and_after(before, trace, panel) if before else data)
        for panel, data in drawn(trace).values()
    ]
    views = [{"figure": json.loads(p.figure.to_json()), "prose": data} for p, data in shown]
    notices = (*edit_lines(trace), *trace.prediction.notices)
    return Template(static("handout.html")).substitute(
        model=html.escape(trace.model),
        font=FONT,
        css=static("prose.css"),
        plotly=get_plotlyjs(),
        notices="".join(f"<p>{html.escape(notice)}</p>" for notice in notices),
        sections="".join(
            f'<section class="mrc-panel"><div></div>{heading_html(panel)}'
            '<div class="mrc-scroll"><div></div></div></section>'
            for panel, _ in shown
        ),
        script=static("prose.js") + static("save.js"),
        views=json.dumps(views).replace("<", "\\u003c"),  # no text can close the script
        config=json.dumps(PLOT_CONFIG),
    )


def save_html(
    trace: Trace[Any], path: str | os.PathLike[str], before: Trace[Any] | None = None
) -> None:
    write_bytes(Path(path), handout_html(trace, before).encode(errors="backslashreplace"))


def notebook_html(trace: Trace[Any]) -> str:
    """The handout in a frame, which keeps its scripts and styles apart from the notebook's."""
    page = html.escape(handout_html(trace))
    style = "width:100%;height:640px;border:0;background:#fff"
    return f'<iframe title="MRC Lens" style="{style}" srcdoc="{page}"></iframe>'
