"""Match: do these two questions mean the same, and which keywords decided it?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.bank import bank_input, show_negatives, show_search
from mrc_app.display import (
    HALF_WIDTH,
    choose_view,
    controls,
    inputs_and_result,
    literal,
    palette,
    presenting,
    show_before_and_after,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.inputs import (
    BY_SCRIPT,
    KEPT,
    choose_number,
    example_picker,
    take_upload,
    use_dictionary,
)
from mrc_app.models import choose_model, offered, open_model, traced
from mrc_app.share import offer
from mrc_app.what_if import EDIT, Subject, choose_mode, prose_settings, show_caveat
from mrc_app.what_if.edits import edit_controls, show_edits, word_picker
from mrc_app.what_if.trials import show_test
from mrc_core import InputError
from mrc_core.figures.matching import MatchingViews
from mrc_core.figures.prose import before_and_after, prose
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.predictors.catalog import matcher_for
from mrc_core.text import check_pair_input, is_word, tokenize
from mrc_core.trace import Trace
from mrc_core.trace.results import Match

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
    if "own-keywords" in state:  # from a link
        state["keywords"] = list(dict.fromkeys(state.pop("own-keywords")))
    words = [
        token.text for _, text in mined.texts for token in tokenize(text) if is_word(token.text)
    ]
    options = {word.lower(): word for word in (*words, *found)}
    with controls("keywords", horizontal=True, vertical_alignment="bottom", wrap=False):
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


def show_results(subject: Subject, mined: Trace[Match], dictionary: Dictionary) -> None:
    before = trace = subject.trace
    testing, titles = mode not in (None, EDIT), list(MatchingViews(before).all())
    with view_row:
        more = [] if mode else [SEARCH, NEGATIVES]
        view = titles[0] if testing else choose_view([*titles, *more], "match-view")
        heads = len(trace["last_attention"].axes[0])
        head = (
            choose_number("head", heads, "match-head")
            if view == "Attention" and not testing
            else None
        )
        bank = bank_input() if view in (SEARCH, NEGATIVES) else ()
    edits = edit_controls(subject) if mode == EDIT else ()
    if edits:
        trace = traced(subject.name, "matching", text_a, text_b, **subject.settings, edits=edits)
    views = MatchingViews(before, palette(HALF_WIDTH) if edits else palette(), head)
    title = view if view in titles else titles[0]
    panel = views.all()[title]()
    edited = replace(views, trace=trace).all()[title]() if edits else panel
    found = (*before.prediction.keywords_a, *before.prediction.keywords_b)
    own = {"own-keywords": [k.text for k in found]} if own_dictionary or before is not mined else {}
    offer(trace, before if edits else None, own)
    with prose_box:
        data = before_and_after(before, trace, edited) if edits else prose(trace, panel)
        picking = word_picker(subject) if mode == EDIT else None
        show_prose(data | {"linked": view in titles} | prose_settings(mode), picking)
    with result_box:
        if before is not mined:
            st.caption(
                f"Probability of the same meaning: {mined.prediction.score:.2%} with the "
                f"dictionary's keywords, {before.prediction.score:.2%} with yours."
            )
        show_notices(trace.prediction.notices)
    if mode == EDIT:
        with st.container() if presenting() else input_box:
            show_edits(subject)

    if testing:
        show_test(subject, mode)
    elif view == SEARCH:
        show_search(subject.name, text_a, bank, dictionary)
    elif view == NEGATIVES:
        show_negatives(text_a, bank, dictionary)
    elif edits:
        show_before_and_after(panel, edited)
    else:
        show_panel(panel)
        st.caption(
            literal(f"Model: {subject.name}.") + " The keyword layer is one of two branches: the "
            "ordinary layers also read every word, so a change of keywords may move the verdict "
            "only a little."
        )
        show_caveat(subject, mode)


input_box, result_box = inputs_and_result()
with input_box:
    with st.container(horizontal=True, wrap=False):
        example_picker("matching")
        model = choose_model("matching", "matcher", [BY_SCRIPT], width=190)
    text_a = st.text_input("First question", key="text_a", **KEPT) or ""
    text_b = st.text_input("Second question", key="text_b", **KEPT) or ""
if model in (None, BY_SCRIPT):
    model = matcher_for(text_a, text_b)
    model = model if model in offered("matching") else "keyword-bert"

with controls("bar", horizontal=True, vertical_alignment="center", wrap=False):
    view_row = st.container(horizontal=True, vertical_alignment="center")
    mode = choose_mode("match")
    own_dictionary = choose_dictionary()

try:
    with result_box:
        check_pair_input(text_a, text_b)
        dictionary = own_dictionary or open_model(model, "matching").dictionary
        settings: dict[str, Any] = {"dictionary": dictionary}
        trace = mined = traced(model, "matching", text_a, text_b, **settings)
        prose_box = st.container()
        if (keywords := choose_keywords(mined)) is not None:
            settings = {"keywords": keywords}
            trace = traced(model, "matching", text_a, text_b, **settings)
except InputError as error:
    with result_box:
        show_error(error)
else:
    subject = Subject("match", model, "matching", text_a, (text_b,), trace, settings=settings)
    show_results(subject, mined, dictionary)
