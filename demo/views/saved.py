"""A saved trace, drawn from its file alone."""

from typing import Any

import streamlit as st
from mrc_app.flow.picture import show_trace
from mrc_app.state import settings
from mrc_core.figures.draw.captions import edit_lines
from mrc_core.figures.export.naming import view_titles
from mrc_core.figures.whole.description import WholeModel

from mrc_app.shell.share import offer, open_file
from mrc_app.state import keys
from mrc_app.state.session import keep
from mrc_app.widgets.display import (
    choose_view,
    controls,
    literal,
    palette,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.widgets.heads import choose_heads
from mrc_app.widgets.uploads import FileEntry, stored_file, take_upload
from mrc_app.widgets.work import computed, parsing
from mrc_core.figures.export.handout import HandoutOptions
from mrc_core.figures.headlines import headlines
from mrc_core.figures.prose import prose
from mrc_core.figures.views import views_of
from mrc_core.language import translatable, translate
from mrc_core.trace import Trace
from mrc_core.trace.attention import Heads
from mrc_core.trace.file import load_trace
from mrc_core.trace.results import Relevance

PAGE = "saved"


def opened_trace(entry: FileEntry) -> Trace[Any]:
    upload = stored_file(entry)
    return computed(
        ("saved", *entry), lambda: load_trace(upload), parsing, translate("Reading the file")
    )


def show_saved(name: str, trace: Trace[Any]) -> None:
    def on_request(request: dict[str, Any]) -> None:
        if "open" in request:
            settings.VIEW[PAGE].put(str(request["open"]))
        elif "focus" in request:
            settings.FOCUS.put(request["focus"])

    template = translatable("{file}: a saved forward pass of {model}. No model is running.")
    with controls("bar", horizontal=True, vertical_alignment="center"):
        code = choose_view(view_titles(trace), settings.VIEW[PAGE].key, as_list=True)
        st.caption(literal(translate(template, file=name, model=trace.model)))
    show_notices([*edit_lines(trace), *trace.prediction.notices])
    settings.FOCUS.tie(trace.texts)
    picture = WholeModel(trace.joined(), focus=settings.FOCUS.value)
    heads = show_trace(PAGE, picture, code, on_request)
    offer(trace, handout=HandoutOptions(heads, picture.focus))


def main() -> None:
    entry = keep(keys.SAVED_TRACE)
    if entry is None:
        st.markdown(
            translate(
                "A trace saved from **Share**, or by `--trace`, opens here without its model."
            )
        )
        take_upload(
            "saved-trace", translate("A saved trace"), open_file, megabytes=200, is_text=False
        )
    else:
        show_saved(entry[0], opened_trace(entry))


main()
