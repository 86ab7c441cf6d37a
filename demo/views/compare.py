"""Compare: where do two or three readers part ways on one input?"""

import streamlit as st

from mrc_app.display import (
    choose_view,
    controls,
    inputs_and_result,
    palette,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.inputs import (
    KEPT,
    example_picker,
    focus,
    long_passage_overview,
    passage_and_question,
    use_passage_file,
)
from mrc_app.models import is_private, offered, read
from mrc_core import InputError
from mrc_core.figures.comparing import ComparingViews
from mrc_core.figures.prose import prose

input_box, result_box = inputs_and_result()
with input_box:
    use_passage_file()
    example_picker("reading")
    question, passage = passage_and_question()

with result_box:
    st.session_state.setdefault("compared", offered("reading")[:2])
    models = controls("readers").multiselect(
        "Readers (two or three)",
        offered("reading"),
        key="compared",
        max_selections=3,
        accept_new_options=is_private(),
        select_all=False,
        **KEPT,
    )
    traces = []
    failures = {}
    for model in models:
        try:
            traces.append(read(model, question, passage)[0])
        except InputError as error:
            failures[str(error)] = error
    for failure in failures.values():
        show_error(failure)
    if len(models) < 2:
        st.info("Choose at least two readers to compare.")

if len(traces) >= 2:
    views = ComparingViews(traces, palette(), focus()).all()
    with controls("views"):
        view = choose_view(views, "compare-view")
    panel = views[view]()
    with result_box:
        show_prose(prose(traces[0], panel, traces[1:]))
        show_notices(
            dict.fromkeys(notice for trace in traces for notice in trace.prediction.notices)
        )
    show_panel(panel)
    long_passage_overview(traces[0])
