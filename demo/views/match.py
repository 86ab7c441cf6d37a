"""Match: do these two questions mean the same, and which keywords decided it?"""

import streamlit as st

from demo_bank import bank_input, show_negatives, show_search
from demo_display import (
    choose_view,
    literal,
    palette,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from demo_inputs import KEPT, choose_number, example_picker, take_upload, use_dictionary
from demo_models import is_private, offered, open_model, traced
from mrc_core import InputError
from mrc_core.figures.matching import MatchingViews
from mrc_core.figures.prose import prose
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.readers.catalog import matcher_for
from mrc_core.results import Match
from mrc_core.text import check_pair_input, is_word, tokenize
from mrc_core.trace import Trace

BY_SCRIPT = "Choose by script"
SEARCH, NEGATIVES = "Search a bank", "Hard negatives"
state = st.session_state


def choose_dictionary() -> Dictionary | None:
    """The user's dictionary, from a file or the Keywords page; None for the model's own."""
    name, dictionary = state.get("dictionary", ("the model's own", None))
    with st.popover(literal(f"Dictionary: {name[:40]}")):
        take_upload(
            "dictionary",
            "A dictionary from Keywords, or a list with one keyword on each line",
            lambda upload: use_dictionary(upload.name, Dictionary.load(upload)),
        )
        st.button(
            "Use the model's own",
            on_click=state.pop,
            args=("dictionary", None),
            disabled=not dictionary,
        )
    return dictionary


def choose_keywords(mined: Trace[Match]) -> tuple[str, ...] | None:
    """The user's keywords, or None while they are the dictionary's."""
    verdict = mined.prediction
    found = list(
        {k.text.lower(): k.text for k in (*verdict.keywords_a, *verdict.keywords_b)}.values()
    )

    def reset() -> None:
        state["keywords"], state["keywords-for"] = found, (mined.texts, found)

    if state.get("keywords-for") != (mined.texts, found) or "keywords" not in state:
        reset()
    words = [
        token.text for _, text in mined.texts for token in tokenize(text) if is_word(token.text)
    ]
    options = {word.lower(): word for word in (*words, *found)}
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        chosen = st.multiselect(
            "Keywords: add or remove one, and the model runs again",
            list(options.values()),
            key="keywords",
            accept_new_options=True,
            placeholder="No keywords",
            **KEPT,
        )
        st.button("Reset", on_click=reset, disabled=set(chosen) == set(found))
    return None if set(chosen) == set(found) else tuple(sorted(chosen))


input_column, result_column = st.columns([5, 7], gap="large")
with input_column.container(gap="xsmall"):
    with st.container(horizontal=True, wrap=False):
        example_picker("matching", ("text_a", "text_b"))
        model = st.selectbox(
            "Model",
            [BY_SCRIPT, *offered("matching")],
            key="matcher",
            accept_new_options=is_private(),
            width=190,
            **KEPT,
        )
    text_a = st.text_input("First question", key="text_a", **KEPT) or ""
    text_b = st.text_input("Second question", key="text_b", **KEPT) or ""
if model in (None, BY_SCRIPT):
    model = matcher_for(text_a, text_b)
    model = model if model in offered("matching") else "keyword-bert"

with st.container(horizontal=True, vertical_alignment="center", wrap=False):
    view_row = st.container(horizontal=True, vertical_alignment="center")
    own_dictionary = choose_dictionary()

result_box = result_column.container(gap="xsmall")
try:
    with result_box:
        check_pair_input(text_a, text_b)
        dictionary = own_dictionary or open_model(model, "matching").dictionary
        mined = traced(model, "matching", text_a, text_b, None, dictionary)
        prose_box = st.container()
        keywords = choose_keywords(mined)
        trace = mined if keywords is None else traced(model, "matching", text_a, text_b, keywords)
except InputError as error:
    with result_box:
        show_error(error)
    st.stop()

with view_row:
    view = choose_view([*MatchingViews(trace).all(), SEARCH, NEGATIVES], "match-view")
    heads = len(trace["last_attention"].axes[0])
    head = choose_number("head", heads, "match-head") if view == "Attention" else None
    bank = bank_input() if view in (SEARCH, NEGATIVES) else ()
views = MatchingViews(trace, palette(), head).all()
panel = views.get(view, next(iter(views.values())))()
with prose_box:
    show_prose(prose(trace, panel) | {"linked": view in views})
with result_box:
    if keywords is not None:
        st.caption(
            f"Probability of the same meaning: {mined.prediction.score:.2%} with the dictionary's "
            f"keywords, {trace.prediction.score:.2%} with yours."
        )
    show_notices(trace.prediction.notices)

if view == SEARCH:
    show_search(model, text_a, bank, dictionary)
elif view == NEGATIVES:
    show_negatives(text_a, bank, dictionary)
else:
    show_panel(panel)
    st.caption(
        literal(f"Model: {model}.") + " The keyword layer is one of two branches: the ordinary "
        "layers also read every word, so a change of keywords may move the verdict only a little."
    )
