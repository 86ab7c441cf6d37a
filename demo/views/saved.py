"""A saved trace, drawn from its file alone."""

import streamlit as st

from mrc_app.display import (
    choose_view,
    controls,
    literal,
    palette,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.inputs import take_upload
from mrc_app.share import offer, open_file
from mrc_core.figures.handout import drawn, edit_lines, view_titles

if "saved" not in st.session_state:
    st.markdown("A trace saved from **Share**, or by `--trace`, opens here without its model.")
    take_upload("saved-trace", "A saved trace", open_file, megabytes=200)
else:
    name, trace = st.session_state["saved"]
    st.caption(literal(f"{name}: a saved forward pass of {trace.model}. No model is running."))
    text_box = st.container()
    with controls("bar"):
        view = choose_view(view_titles(trace), "saved-view")
    panel, data = drawn(trace, view, palette())[view]
    offer(trace)
    with text_box:
        show_prose(data)
        show_notices([*edit_lines(trace), *trace.prediction.notices])
    show_panel(panel)
