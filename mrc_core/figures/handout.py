"""A trace's views as one HTML file that works offline, with the same pointing as the app."""

import html
import json
import os
import re
from pathlib import Path
from string import Template
from typing import Any

from plotly.offline import get_plotlyjs

from mrc_core.figures.matching import MatchingViews
from mrc_core.figures.panel import Panel, Views
from mrc_core.figures.prose import prose, static
from mrc_core.figures.ranking import RankingViews
from mrc_core.figures.reading import ReadingViews
from mrc_core.figures.theme import FONT
from mrc_core.files import write_bytes
from mrc_core.results import Match, Prediction, Relevance
from mrc_core.trace import Trace

# Only the camera button, which prose.js presses to save a figure.
PLOT_CONFIG = {
    "displaylogo": False,
    "displayModeBar": True,
    "modeBarButtons": [["toImage"]],
    "responsive": False,
}


def views_of(trace: Trace[Any]) -> Views:
    """Every view of any trace, by title. `views_of(trace)["Span grid"]().figure` is Plotly's."""
    kinds: dict[type, Any] = {
        Prediction: ReadingViews,
        Match: MatchingViews,
        Relevance: RankingViews,
    }
    return kinds[type(trace.prediction)](trace).all()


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


def save_html(trace: Trace[Any], path: str | os.PathLike[str]) -> None:
    panels = [build() for build in views_of(trace).values()]
    views = [{"figure": json.loads(p.figure.to_json()), "prose": prose(trace, p)} for p in panels]
    page = Template(static("handout.html")).substitute(
        model=html.escape(trace.model),
        font=FONT,
        css=static("prose.css"),
        plotly=get_plotlyjs(),
        notices="".join(f"<p>{html.escape(notice)}</p>" for notice in trace.prediction.notices),
        sections="".join(
            f'<section class="mrc-panel"><div></div>{heading_html(panel)}'
            '<div class="mrc-scroll"><div></div></div></section>'
            for panel in panels
        ),
        script=static("prose.js") + static("save.js"),
        views=json.dumps(views).replace("<", "\\u003c"),  # no text can close the script
        config=json.dumps(PLOT_CONFIG),
    )
    write_bytes(Path(path), page.encode(errors="backslashreplace"))
