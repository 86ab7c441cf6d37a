"""Putting results on the page: linked prose, figures and messages."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mrc_core.figures.handout import PLOT_CONFIG, file_stem, heading_html
from mrc_core.figures.panel import Panel
from mrc_core.figures.prose import static
from mrc_core.figures.theme import DARK, LIGHT, Palette

_PAGE_CSS = """
[data-testid="stMainBlockContainer"] { max-width: 1500px; padding: 4rem 2.5rem 3rem; }
[data-testid="stMainBlockContainer"] > [data-testid="stVerticalBlock"] { gap: 0.7rem; }
.st-key-theme { display: none; }
[class*="st-key-scroll"] > * { max-width: none; }
[class*="st-key-panel"] [data-testid="stDownloadButton"] button { min-height: 0; padding: 0 4px; }
[class*="st-key-panel"] [data-testid="stDownloadButton"] p { font-size: 14px; line-height: 22px; }
[class*="st-key-results"] button { min-height: 0; padding: 3px 0; text-align: left; }
.mrc-list { display: flex; flex-wrap: wrap; gap: 4px; margin: 2px 0 10px; }
.mrc-list .mrc-chip { flex: none; max-width: 100%; font-size: 15px; }
.mrc-pairs { overflow-wrap: anywhere; }
.mrc-pairs ol { margin: 4px 0 0; }
.mrc-gone { opacity: 0.55; }
"""

_PROSE_JS = """
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector("div");
  root.unlink?.();
  return (root.unlink = mountProse(root, data, document.body));
}
"""

# Streamlit does not rerun when the theme changes, so this reports it.
_THEME_JS = """
export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector("div");
  let dark = data;
  clearInterval(root.timer);
  const timer = (root.timer = setInterval(() => {
    const ink = parseInt(getComputedStyle(root).color.match(/\\d+/)?.[0]);
    if (root.isConnected && ink > 128 !== dark) setStateValue("dark", (dark = !dark));
  }, 300));
  return () => clearInterval(timer);
}
"""


@st.cache_resource(show_spinner=False)
def _component(name: str) -> Callable[..., Any]:
    script = {"prose": static("prose.js") + _PROSE_JS, "theme": static("save.js") + _THEME_JS}[name]
    return st.components.v2.component(name, html="<div></div>", js=script, isolate_styles=False)


def prepare_page() -> None:
    """What every page needs: styles, the saving buttons' script, and word of a change of theme."""

    def keep_theme() -> None:
        st.session_state["dark"] = st.session_state["theme"]["dark"]

    st.html(f"<style>{static('prose.css')}{_PAGE_CSS}</style>")
    _component("theme")(data=palette().dark, key="theme", on_dark_change=keep_theme)


def palette() -> Palette:
    return DARK if st.session_state.get("dark", st.context.theme.type == "dark") else LIGHT


def show_prose(data: dict[str, Any]) -> None:
    _component("prose")(data=data, key="prose")


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, for messages that quote the user."""
    text = re.sub(r"([\\`*_\[\]<>$~#|&])", r"\\\1", " ".join(text.split()))
    # Streamlit rewrites arrows, :emoji: and addresses even when escaped; a word joiner stops it.
    return re.sub(r"(:(?=\S)|-(?=-|\\>)|(?<=[<>])(?=[-=])|@|(?<=www)(?=\.))", "\\1\u2060", text)


def show_error(error: Exception) -> None:
    st.error(literal(str(error)))


def show_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        st.warning(literal(notice))


def choose_view(views: Collection[str], key: str) -> str:
    """The view bar. The choice is kept for as long as the model on screen has that view."""
    if st.session_state.get(key) not in views:
        st.session_state[key] = next(iter(views))
    return str(
        st.segmented_control(
            "View",
            list(views),
            key=key,
            required=True,
            label_visibility="collapsed",
            persist_state="session",
        )
    )


def show_figure(
    figure: go.Figure, name: str, alt: str, on_click: Callable[[dict[str, Any]], None] | None = None
) -> None:
    """A figure at its own size, scrolling sideways if the page is narrower."""

    def selected() -> None:
        if on_click and (points := st.session_state[name]["selection"]["points"]):
            on_click(points[0])

    clicks: dict[str, Any] = {"on_select": selected, "selection_mode": "points"} if on_click else {}
    with st.container(key=f"scroll-{name}"):
        size = {"width": figure.layout.width, "height": figure.layout.height}
        st.plotly_chart(figure, theme=None, config=PLOT_CONFIG, key=name, alt=alt, **size, **clicks)


def show_panel(
    panel: Panel, name: str = "figure", on_click: Callable[[dict[str, Any]], None] | None = None
) -> None:
    with st.container(key=f"panel-{name}", gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall", wrap=False):
            st.html(heading_html(panel))
            st.download_button(
                "CSV",
                panel.csv,
                f"{file_stem(panel)}.csv",
                "text/csv",
                key=f"csv-{name}",
                on_click="ignore",
                type="tertiary",
            )
        show_figure(panel.figure, name, panel.title, on_click)
