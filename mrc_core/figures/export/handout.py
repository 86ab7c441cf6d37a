"""A trace's views as one HTML file that works offline, with the same hovering as the app."""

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
from mrc_core.figures.draw.captions import bold_lead, listed, titled
from mrc_core.figures.draw.panel import MOST_WORDS, Panel
from mrc_core.figures.draw.theme import FONT, LIGHT, Palette
from mrc_core.figures.headlines import headlines
from mrc_core.figures.prose import before_and_after, html_table, page_language, prose, static
from mrc_core.figures.views import before_after_panels, checked_trace, views_of
from mrc_core.files import write_bytes
from mrc_core.language import translate
from mrc_core.trace import Trace
from mrc_core.trace.attention import Heads
from mrc_core.trace.results import Relevance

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


def file_stem(panel: Panel) -> str:
    return re.sub(r"[\W_]+", "-", panel.title.lower()).strip("-") or "figure"


def heading_html(panel: Panel) -> str:
    """A panel's title and caption, with the buttons that save its figure."""
    hint = translate("Save the figure")
    labels = {
        "open": translate("For a paper…"),
        "width": translate("Width in mm"),
        "from": translate("From"),
        "to": translate("To"),
        "texts": translate("Result and tinted text"),
        "figure": translate("Figure"),
        "type": translate("At this width the type is {points} pt."),
        "framed": translate("{title} (framed: “{word}”)"),
        "close": translate("Close"),
    }
    kinds = {"svg": "SVG", "png": "PNG", "paper": labels["open"]}
    buttons = "".join(
        f'<button data-save="{kind}" title="{hint}">{label}</button>'
        for kind, label in kinds.items()
    )
    data = f'data-name="{file_stem(panel)}" data-labels="{html.escape(json.dumps(labels))}"'
    text = f"{bold_lead(panel.title)} {html.escape(panel.caption)}"
    return f'<div class="mrc-heading" {data}><p>{text}</p>{buttons}</div>'


def edit_lines(trace: Trace[Any]) -> list[str]:
    """What a reader of a saved trace must know before trusting its picture."""
    if not trace.edits:
        return []
    edits = "; ".join(translate(edit.describe(dict(trace.texts))) for edit in trace.edits)
    return [translate("This model was edited. {edits}.", edits=edits)]


def view_titles(trace: Trace[Any]) -> list[str]:
    titles = list(views_of(trace).titles().values())
    if not titles:
        raise InputError("This trace holds nothing that can be drawn.")
    return titles


def _prose_alone(trace: Trace[Any], panel: Panel) -> dict[str, Any]:
    """With no ranking beside it, a candidate's prose states its score."""
    data = prose(trace, panel)
    if isinstance(trace.prediction, Relevance):
        data |= headlines([(trace, None)])
    return data


def drawn(
    trace: Trace[Any], view: str | None = None, palette: Palette = LIGHT
) -> dict[str, tuple[Panel, dict[str, Any]]]:
    """Each view's panel and prose, or only those of the view named."""
    views = views_of(trace, palette)
    panels = {title: views[title]() for title in view_titles(trace) if view in (None, title)}
    return {title: (panel, _prose_alone(trace, panel)) for title, panel in panels.items()}


def _panels(
    trace: Trace[Any],
    before: Trace[Any] | None,
    title: str,
    palette: Palette,
    options: HandoutOptions,
) -> list[Panel]:
    """One view; of an edited pass, before and after."""
    if before is None or title not in views_of(before):
        return [views_of(trace, palette, options.heads, options.focus)[title]()]
    pair = before_after_panels(before, trace, title, palette, options.heads, options.focus)
    return [
        replace(panel, title=titled(when, panel.title))
        for when, panel in zip((translate("Before"), translate("After")), pair, strict=True)
        if panel is not None
    ]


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
            names = listed(map(translate, skipped))
            lines.append(
                translate("With these edits there is nothing to draw for: {views}.", views=names)
            )
    elif trace.edits:
        lines.append(translate("The pass without the edits is not included."))
    return lines


def _panel_html(panel: Panel) -> str:
    figure = '<div class="mrc-scroll" tabindex="0"><div></div></div>'
    return f'<div class="mrc-panel">{heading_html(panel)}{figure}</div>'


def handout_html(
    trace: Trace[Any], before: Trace[Any] | None = None, options: HandoutOptions | None = None
) -> str:
    """`before` is the same input without the trace's edits; it is shown beside each view."""
    trace = checked_trace(trace)
    before = None if before is None else checked_trace(before)
    options = options or HandoutOptions()
    sections = []
    views = []
    for title in views_of(trace):
        section = '<div class="mrc-prose"></div>'
        view: dict[str, Any] = {}
        for screen, palette in _SCREENS.items():
            panels = _panels(trace, before, title, palette, options)
            section += f'<div class="mrc-{screen}">{"".join(map(_panel_html, panels))}</div>'
            view[screen] = [json.loads(panel.figure.to_json()) for panel in panels]
        if before is None:
            view["prose"] = _prose_alone(trace, panels[-1])
        else:
            view["prose"] = before_and_after(before, trace, panels[-1])
        sections.append(f'<section class="mrc-view">{section}</section>')
        views.append(view)
    notices = [*edit_lines(trace), *trace.prediction.notices, *_omissions(trace, before, options)]
    return Template(static("handout.html")).substitute(
        model=html.escape(trace.model),
        language=page_language(),
        font=FONT,
        css=static("prose.css"),
        plotly=get_plotlyjs(),
        notices="".join(f"<p>{html.escape(translate(notice))}</p>" for notice in notices),
        tables="".join(
            f"<h2>{html.escape(title)}</h2>{html_table(header, rows)}"
            for title, header, rows in options.tables
        ),
        sections="".join(sections),
        script=static("prose.js") + static("picture.js") + static("save.js"),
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
