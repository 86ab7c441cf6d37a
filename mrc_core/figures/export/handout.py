"""A trace's views as one HTML file that works offline, linked as they are in the app."""

import html
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template
from typing import Any

from plotly.offline import get_plotlyjs

from mrc_core.errors import InputError
from mrc_core.figures.browser import browser_script, browser_styles, static
from mrc_core.figures.draw.captions import bold_lead, edit_lines, titled, with_commas, with_edits
from mrc_core.figures.draw.panel import MOST_WORDS, Panel
from mrc_core.figures.draw.theme import FONT, LIGHT, Palette
from mrc_core.figures.prose import before_and_after, html_table, page_language, prose
from mrc_core.figures.views import before_after_panels, checked_trace, views_of
from mrc_core.figures.whole.description import WHOLE_MODEL, WholeModel
from mrc_core.files import write_bytes
from mrc_core.language import translate
from mrc_core.trace import Trace
from mrc_core.trace.attention import Heads

PLOT_CONFIG = {"displaylogo": False, "displayModeBar": False, "responsive": False}
# A handout holds each figure twice, and the browser keeps the one for its screen.
_SCREENS = {"wide": LIGHT, "narrow": replace(LIGHT, width=358)}

Table = tuple[str, Sequence[str], Iterable[Sequence[Any]]]  # title, header, rows


@dataclass(frozen=True)
class HandoutOptions:
    """What a screen showed beyond its trace.

    Attributes:
        heads: The layer and head that were chosen.
        focus: The character that a long passage was shown around.
        tables: Results that no one trace holds, such as the ranking of all candidates.
        left_out: Sentences that name what the screen showed and the handout does not.
    """

    heads: Heads = Heads()
    focus: int | None = None
    tables: Sequence[Table] = ()
    left_out: Sequence[str] = ()


def file_stem(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.lower())[:80].strip("-") or "figure"


def export_button(name: str, title: str, csv: bool = False, unedited: bool = False) -> str:
    """HTML of the button that opens a figure's Export menu. See static/save.js.

    Args:
        name: The saved file's name, without its ending.
        title: What a saved picture is headed with.
        csv: Whether the panel holds a hidden download button for the figure's numbers.
        unedited: True for the figure of a pass without the edits that the texts show.
    """
    labels = {
        "paper": translate("For a paper…"),
        "width": translate("Width in mm"),
        "from": translate("From"),
        "to": translate("To"),
        "texts": translate("Result and tinted text"),
        "figure": translate("Figure"),
        "type": translate("At this width the type is {points} pt."),
        "framed": translate("{title} (framed: “{word}”)"),
        "close": translate("Close"),
    }
    about = {"name": name, "title": title, "csv": csv, "unedited": unedited, "labels": labels}
    data = html.escape(json.dumps(about))
    label = translate("Export")
    return f'<button class="mrc-export" data-export="{data}">{label}</button>'


def heading_html(
    panel: Panel,
    saved_title: str | None = None,
    csv: bool = False,
    unedited: bool = False,
) -> str:
    """A panel's title and caption, with its Export menu. See `export_button` for the rest."""
    title = saved_title or panel.title
    text = f"{bold_lead(panel.title)} {html.escape(panel.caption)}"
    button = export_button(file_stem(title), title, csv, unedited)
    return f'<div class="mrc-heading"><p>{text}</p>{button}</div>'


def whole_data(picture: WholeModel, csv: bool = False) -> dict[str, Any]:
    """What `mountWhole` draws, with an Export menu."""
    described = picture.description()
    return described | {"exporter": export_button(WHOLE_MODEL, described["title"], csv)}


def saved_titles(panel: Panel, edited: Trace[Any]) -> tuple[str, str]:
    """What saved pictures of one view are headed with, without the trace's edits and with them."""
    before, after = (
        titled(when, panel.title) for when in (translate("Before"), translate("After"))
    )
    return before, with_edits(after, edited)


def texts_beside(trace: Trace[Any], before: Trace[Any] | None, *panels: Panel) -> dict[str, Any]:
    """The result and the tinted texts that go with a view's panel, or its two: before and after."""
    if before is None:
        return prose(trace, panels[-1], with_score=True)
    return before_and_after(before, trace, panels[-1], panels[0])


def _panels(
    trace: Trace[Any],
    before: Trace[Any] | None,
    code: str,
    palette: Palette,
    options: HandoutOptions,
) -> tuple[list[Panel], str]:
    """One view's panel, or of an edited pass its two, and the HTML that holds them."""
    place = '<div class="mrc-scroll" tabindex="0"><div></div></div>'
    if before is None or code not in views_of(before):
        panels = [views_of(trace, palette, options.heads, options.focus)[code]()]
        headings = [heading_html(panels[0], with_edits(panels[0].title, trace))]
    else:
        pair = before_after_panels(before, trace, code, palette, options.heads, options.focus)
        panels = [panel for panel in pair if panel]
        whens = (translate("Before"), translate("After"))
        headings = [
            heading_html(replace(panel, title=titled(when, panel.title)), title, False, is_first)
            for when, panel, title, is_first in zip(
                whens, panels, saved_titles(panels[0], trace), (True, False), strict=True
            )
        ]
    return panels, "".join(f'<div class="mrc-panel">{one}{place}</div>' for one in headings)


def _omissions(trace: Trace[Any], before: Trace[Any] | None, options: HandoutOptions) -> list[str]:
    """What the handout does not hold."""
    lines = list(options.left_out)
    axes = [axis for field in trace.fields for axis in field.axes]
    if any(axis.name == "context" and len(axis) > MOST_WORDS for axis in axes):
        lines.append(translate("The passage is long, so each figure holds one stretch of it."))
    if any(view.by_head for view in views_of(trace).values()):
        lines.append(
            translate("Figures by head hold only the layer and head that their titles name.")
        )
    if before is not None:
        if skipped := [v.title for v in views_of(before).values() if v.code not in views_of(trace)]:
            names = with_commas(map(translate, skipped))
            lines.append(
                translate("With these edits there is nothing to draw for: {views}.", views=names)
            )
    elif trace.edits:
        lines.append(translate("The pass without the edits is not included."))
    return lines


def handout_html(
    trace: Trace[Any], before: Trace[Any] | None = None, options: HandoutOptions | None = None
) -> str:
    """`before` is the same input without the trace's edits; it is shown beside each view."""
    trace = checked_trace(trace)
    before = None if before is None else checked_trace(before)
    options = options or HandoutOptions()
    picture = WholeModel(trace, before, options.focus)
    sections = ['<div class="mrc-panel"><div class="mrc-whole"></div></div>']
    texts = texts_beside(trace, before, picture.panel())
    views = [{"id": WHOLE_MODEL, "whole": whole_data(picture), "prose": texts}]
    for code in views_of(trace):
        section = ""
        view: dict[str, Any] = {"id": code}
        for screen, palette in _SCREENS.items():
            panels, markup = _panels(trace, before, code, palette, options)
            section += f'<div class="mrc-{screen}">{markup}</div>'
            view[screen] = [json.loads(panel.figure.to_json()) for panel in panels]
        sections.append(section)
        views.append(view | {"prose": texts_beside(trace, before, *panels)})
    notices = [*edit_lines(trace), *trace.prediction.notices, *_omissions(trace, before, options)]
    return Template(static("handout.html")).substitute(
        model=html.escape(trace.model),
        language=page_language(),
        font=FONT,
        css=browser_styles(),
        plotly=get_plotlyjs(),
        notices="".join(f"<p>{html.escape(translate(notice))}</p>" for notice in notices),
        tables="".join(
            f"<h2>{html.escape(title)}</h2>{html_table(header, rows)}"
            for title, header, rows in options.tables
        ),
        sections="".join(
            f'<section class="mrc-view"><div class="mrc-prose"></div>{section}</section>'
            for section in sections
        ),
        script=browser_script(),
        views=json.dumps(views).replace("<", "\\u003c"),  # no text can close the script
        config=json.dumps(PLOT_CONFIG),
    )


def save_html(
    trace: Trace[Any],
    path: str | os.PathLike[str],
    before: Trace[Any] | None = None,
    options: HandoutOptions | None = None,
) -> None:
    """Write every view of a trace as one interactive page. See `handout_html`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            "Give the name of a file to write, not a {kind}.", kind=type(path).__name__
        )
    page = handout_html(trace, before, options)
    write_bytes(Path(path), page.encode(errors="backslashreplace"))


def notebook_html(trace: Trace[Any]) -> str:
    """The handout in a frame, which keeps its scripts and styles apart from the notebook's."""
    page = html.escape(handout_html(trace))
    style = "width:100%;height:640px;border:0;background:#fff"
    return f'<iframe title="MRC Lens" style="{style}" srcdoc="{page}"></iframe>'
