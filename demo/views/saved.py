"""A saved trace, drawn from its file alone."""

from typing import Any

import streamlit as st

from mrc_app.flow.picture import show_trace
from mrc_app.shell.share import offer, saved_trace
from mrc_app.state import settings
from mrc_app.state.settings import Setting
from mrc_app.widgets.display import (
    choose_view,
    controls,
    literal,
    show_notices,
)
from mrc_core.figures.draw.captions import edit_lines
from mrc_core.figures.export.handout import HandoutOptions
from mrc_core.figures.export.naming import view_titles
from mrc_core.figures.whole.description import WholeModel
from mrc_core.language import translatable, translate
from mrc_core.trace import Trace

PAGE = "saved"
VIEW = Setting("saved-view")


def show_saved(name: str, trace: Trace[Any]) -> None:
    def on_request(request: dict[str, Any]) -> None:
        if "open" in request:
            VIEW.put(str(request["open"]))
        elif "focus" in request:
            settings.FOCUS.put(request["focus"])

    template = translatable("{file}: a saved forward pass of {model}. No model is running.")
    with controls("bar", horizontal=True, vertical_alignment="center"):
        code = choose_view(view_titles(trace), VIEW.key, as_list=True)
        st.caption(literal(translate(template, file=name, model=trace.model)))
    show_notices([*edit_lines(trace), *trace.prediction.notices])
    settings.FOCUS.tie(trace.texts)
    picture = WholeModel(trace.joined(), focus=settings.FOCUS.value)
    heads = show_trace(PAGE, picture, code, on_request)
    offer(trace, handout=HandoutOptions(heads, picture.focus))


def main() -> None:
    entry = settings.SAVED_TRACE.value
    if entry is None:
        st.markdown(translate("To see a saved trace without its model, open it under **Share**."))
    else:
        show_saved(entry[0], saved_trace(entry))


main()
