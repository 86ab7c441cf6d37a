"""Putting results on the page: linked prose, figures and messages."""

import html
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mrc_app.state import keys
from mrc_app.state.language import in_this_language
from mrc_app.state.session import keep, kept
from mrc_core import InputError
from mrc_core.figures.browser import browser_script, browser_styles
from mrc_core.figures.draw import captions
from mrc_core.figures.draw.adjusting import enlarged
from mrc_core.figures.draw.panel import Panel, Views
from mrc_core.figures.draw.theme import DARK, LIGHT, Palette
from mrc_core.figures.export.handout import PLOT_CONFIG, file_stem, heading_html, saved_titles
from mrc_core.language import translatable, translate
from mrc_core.notices import code_of
from mrc_core.trace import Trace

PROJECTED = 1.35  # how much larger presentation mode draws figures
PROJECTED_WHOLE = 1.2  # and the whole model
SMALLEST_PROJECTED = 0.86  # at which labels still have 12 pixels
PROJECTED_ROOM = (1232, 400)  # for a figure, in a window of 1280 by 720
HALF_WIDTH = 590  # half of a page that is 1,280 pixels wide
_NARROWEST = 280
_STACKED_UP_TO = 820  # a window of 900 pixels, without its margins
# Notices that explain a sound result, and warn of nothing.
_ONLY_EXPLAINING = ("yes-no-question", "embedder-verdict", "embedder-prompts")
_SCREEN = "screen"
_SHARED_SCRIPTS = {"prose": "prose", "whole": "whole", "page": "export"}  # see `browser_script`
state = st.session_state


class Stopped(InputError):
    """The user cancelled something. It is shown as a message, not as a fault."""


@st.cache_resource(show_spinner=False)
def _browser_file(name: str) -> str:
    return (Path(__file__).parents[2] / "browser" / name).read_text("utf-8")


@st.cache_resource(show_spinner=False)
def component(name: str) -> Callable[..., Any]:
    """One of the scripts in browser/, after the scripts that it shares with handouts."""
    shared = browser_script(_SHARED_SCRIPTS[name]) if name in _SHARED_SCRIPTS else ""
    script = shared + _browser_file("prose.js" if name == "whole" else f"{name}.js")
    return st.components.v2.component(name, html="<div></div>", js=script, isolate_styles=False)


def prepare_page() -> None:
    """What every page needs: styles, the buttons' scripts, and word of the theme and the width."""
    styles = browser_styles() + _browser_file("page.css")
    if presenting():
        styles += _browser_file("presenting.css")
    st.html(f"<style>{styles}</style>")

    def note_screen() -> None:
        state[_SCREEN] = state["page"]["screen"]

    component("page")(data=_screen(), key="page", on_screen_change=note_screen)


def _screen() -> dict[str, Any]:
    """Whether the theme is dark, and the page's width if it is narrower than a laptop's."""
    return state.get(_SCREEN) or {"dark": st.context.theme.type == "dark", "width": None}


def palette(width: int = LIGHT.width) -> Palette:
    """For figures that have `width` pixels. On a projector they are built small and enlarged."""
    screen = _screen()
    if isinstance(screen.get("width"), int):
        width = min(width, max(screen["width"], _NARROWEST))
    if presenting():
        width = round(width / PROJECTED)
    return replace(DARK if screen.get("dark") else LIGHT, width=width, projected=presenting())


def columns_are_stacked() -> bool:
    """Whether page.css sets columns one under the other, as on a phone or a tablet."""
    width = _screen().get("width")
    return isinstance(width, int) and width <= _STACKED_UP_TO


def presenting() -> bool:
    return bool(state.get(keys.PRESENTING))


def controls(name: str, **layout: Any) -> Any:
    """A container that presentation mode hides. Its widgets still run, and so keep their values."""
    return st.container(key=f"controls-{name}", **layout)


def show_prose(data: dict[str, Any], on_pick: Callable[[list[str]], None] | None = None) -> None:
    """`on_pick` is given the key of a clicked word, in a list."""

    def picked() -> None:
        if on_pick and (words := state["prose"].get("asked")):
            on_pick([str(words[0])])

    component("prose")(
        data=data | {"picks": bool(on_pick), "listens": True}, key="prose", on_asked_change=picked
    )


def show_whole(
    data: dict[str, Any],
    key: str = "whole",
    on_request: Callable[[dict[str, Any]], None] | None = None,
    on_stage: Callable[[str], None] | None = None,
    height: int | None = None,
) -> None:
    """The picture that `figures.whole` describes.

    Args:
        on_request: Is given {"open": a view's id}, {"edit": its spelling} or {"focus": an offset}.
        on_stage: In its place, is given the name of the field whose stage was clicked.
        height: In pixels. By default the picture reaches to the bottom of the window.
    """

    def asked() -> None:
        request = state[key].get("asked")
        if isinstance(request, dict) and on_request:
            on_request(request)
        elif isinstance(request, dict) and on_stage:
            on_stage(str(request.get("open")))

    look = {
        "listens": bool(on_request or on_stage),
        "sendsStages": bool(on_stage),
        "height": height,
        "zoom": PROJECTED_WHOLE if presenting() else 1,
        "keptFree": 44 if presenting() else 8,  # pixels under it, for Back and Next
        "dark": palette().dark,  # so that a change of theme draws it again
    }
    component("whole")(data=data | look, key=key, on_asked_change=asked)


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, for messages that quote the user."""
    text = re.sub(r"([\\`*_\[\]<>$~#|&])", r"\\\1", " ".join(text.split()))
    # Streamlit rewrites arrows, :emoji: and addresses even when escaped; a word joiner stops it.
    return re.sub(r"(:(?=\S)|-(?=-|\\>)|(?<=[<>])(?=[-=])|@|(?<=www)(?=\.))", "\\1\u2060", text)


def said(sentences: Iterable[str]) -> str:
    """The app's own sentences, translated, as one paragraph."""
    return captions.paragraph(*map(translate, sentences))


def show_error(error: Exception) -> None:
    (st.info if isinstance(error, Stopped) else st.error)(literal(translate(error)))


def show_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        show = st.caption if code_of(notice) in _ONLY_EXPLAINING else st.warning
        show(literal(translate(notice)))


def choose_view(views: Mapping[str, str] | Views, key: str, as_list: bool = False) -> str:
    """Tabs, or with `as_list` a drop-down list, of English titles by id. Gives the chosen id.

    The choice is kept for as long as the model on screen has that view.
    """
    titles = views.titles() if isinstance(views, Views) else views
    ids = list(titles)
    state.setdefault(keys.STEPPABLE, (key, ids))  # the page's first choice of views
    if (stored := keep(key)) not in ids:  # an old link names a plug-in's view by its title
        state[key] = next((code for code in ids if titles[code] == stored), ids[0])
    look: dict[str, Any] = {
        "format_func": lambda code: translate(titles[code]),
        "label_visibility": "collapsed",
        **kept(key),
    }
    if as_list:
        return str(st.selectbox(translate("View"), ids, width=210, **look))
    return str(st.segmented_control(translate("View"), ids, required=True, wrap=True, **look))


def _spare_second_drawing(figure: go.Figure) -> None:
    """Streamlit gives Plotly each new figure twice, the second time as a copy.

    Plotly leaves a heatmap as it is if it can see that the copy is the same. With a revision it
    does not compare lists; but a template, or a `meta` outside a list, always counts as changed.
    """
    figure.layout.datarevision = 0  # a changed figure gets a new chart, so this never has to grow
    figure.layout.template = None
    if isinstance(figure.layout.meta, dict):
        figure.layout.meta = [figure.layout.meta]


def show_figure(
    figure: go.Figure,
    name: str,
    alt: str,
    on_click: Callable[[dict[str, Any]], None] | None = None,
    room: tuple[int, int] = PROJECTED_ROOM,
) -> None:
    """A figure at its own size, scrolling sideways if the page is narrower.

    In Present it is scaled to `room`, a width and a height, as far as it stays legible.
    """

    def selected() -> None:
        if on_click and (points := state[name]["selection"]["points"]):
            on_click(points[0])

    clicks: dict[str, Any] = {"on_select": selected, "selection_mode": "points"} if on_click else {}
    if presenting():
        fitting = min(room[0] / figure.layout.width, room[1] / figure.layout.height)
        figure = enlarged(figure, min(max(fitting, SMALLEST_PROJECTED), PROJECTED))
    _spare_second_drawing(figure)
    with st.container(key=f"scroll-{name}"):
        size = {"width": figure.layout.width, "height": figure.layout.height}
        st.plotly_chart(figure, theme=None, config=PLOT_CONFIG, key=name, alt=alt, **size, **clicks)


def hidden_csv(name: str, title: str, numbers: Callable[[], bytes]) -> None:
    """The download button that the Export menu of the same container presses."""
    file_name = f"{file_stem(title)}.csv"
    data = in_this_language(numbers)
    st.download_button("CSV", data, file_name, "text/csv", key=f"csv-{name}", on_click="ignore")


def show_panel(
    panel: Panel,
    name: str = "figure",
    on_click: Callable[[dict[str, Any]], None] | None = None,
    saved_title: str | None = None,
    room: tuple[int, int] = PROJECTED_ROOM,
) -> None:
    """A figure under its caption. Its exports are named by `saved_title`, or else by its title."""
    with st.container(key=f"panel-{name}", gap="xsmall"):
        st.html(heading_html(panel, saved_title, csv=True, unedited=name == "before"))
        hidden_csv(name, saved_title or panel.title, panel.csv)
        show_figure(panel.figure, name, panel.title, on_click, room)


def show_before_and_after(before: Panel, after: Panel, edited: Trace[Any]) -> None:
    """Two panels on one scale. If their captions are the same, that is said once, above both."""
    common = before.caption if before.caption == after.caption else ""
    caption = html.escape(captions.paragraph(common, translate("Both are on one scale.")))
    st.html(f'<div class="mrc-heading"><p>{captions.bold_lead(before.title)} {caption}</p></div>')
    panels = {translatable("Before"): before, translatable("After"): after}
    for column, (name, panel), title in zip(
        st.columns(2), panels.items(), saved_titles(before, edited), strict=True
    ):
        own = replace(panel, title=translate(name), caption="" if common else panel.caption)
        with column:
            show_panel(own, name.lower(), saved_title=title, room=(HALF_WIDTH, 320))
