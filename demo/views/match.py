"""Match: do these two questions mean the same, and which keywords decided it?"""

import streamlit as st

from demo_display import choose_view, palette, show_error, show_notices, show_panel, show_prose
from demo_inputs import KEPT, example_picker
from demo_models import is_private, match, offered
from mrc_core import InputError
from mrc_core.figures.matching import MatchingViews
from mrc_core.figures.prose import prose
from mrc_core.results import Match
from mrc_core.text import is_word, tokenize
from mrc_core.trace import Trace

state = st.session_state


def choose_keywords(mined: Trace[Match]) -> tuple[str, ...] | None:
    """The user's keywords, or None while they are the dictionary's."""
    verdict = mined.prediction
    found = list(
        {k.text.lower(): k.text for k in (*verdict.keywords_a, *verdict.keywords_b)}.values()
    )

    def reset() -> None:
        state["keywords"], state["keywords-for"] = found, (mined.model, mined.texts)

    if state.get("keywords-for") != (mined.model, mined.texts) or "keywords" not in state:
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


def choose_head(count: int) -> int | None:
    if state.get("match-head", 0) > count:
        state["match-head"] = 0
    number = st.selectbox(
        "Head",
        range(count + 1),
        format_func=lambda n: f"Head {n}" if n else "Mean of heads",
        key="match-head",
        width=165,
        label_visibility="collapsed",
        **KEPT,
    )
    return number - 1 if number else None


input_column, result_column = st.columns([5, 7], gap="large")
with input_column.container(gap="xsmall"):
    with st.container(horizontal=True, wrap=False):
        example_picker("matching", ("text_a", "text_b"))
        model = st.selectbox(
            "Model",
            offered("matching"),
            key="matcher",
            accept_new_options=is_private(),
            width=170,
            **KEPT,
        )
    text_a = st.text_input("First question", key="text_a", **KEPT) or ""
    text_b = st.text_input("Second question", key="text_b", **KEPT) or ""

result_box = result_column.container(gap="xsmall")
try:
    with result_box:
        mined = match(model or "keyword-bert", text_a, text_b)
        prose_box = st.container()
        keywords = choose_keywords(mined)
        trace = mined if keywords is None else match(mined.model, text_a, text_b, keywords)
except InputError as error:
    with result_box:
        show_error(error)
else:
    with st.container(horizontal=True, vertical_alignment="center"):
        view = choose_view(MatchingViews(trace).all(), "match-view")
        head = choose_head(len(trace["keyword_attention"].axes[0])) if view == "Attention" else None
    panel = MatchingViews(trace, palette(), head).all()[view]()
    with prose_box:
        show_prose(prose(trace, panel))
    with result_box:
        if keywords is not None:
            before, after = mined.prediction.score, trace.prediction.score
            st.caption(
                f"Probability of the same meaning: {before:.2%} with the dictionary's "
                f"keywords, {after:.2%} with yours."
            )
        show_notices(trace.prediction.notices)
    show_panel(panel)
    st.caption(
        "The keyword layer is one of two branches: the ordinary layers also read every word, "
        "so a change of keywords may move the verdict only a little."
    )
