"""Rank: which candidate answers best, and which word pairs earned the score?"""

import html
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app import history
from mrc_app.display import (
    HALF_WIDTH,
    choose_view,
    controls,
    inputs_and_result,
    palette,
    show_before_and_after,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.inputs import KEPT, example_picker, list_upload, use_list_file
from mrc_app.models import bank_of, choose_model, open_model, rank, traced
from mrc_app.share import offer
from mrc_app.what_if import EDIT, Subject, choose_mode, prose_settings, show_caveat
from mrc_app.what_if.edits import edit_controls, show_edits, word_picker
from mrc_app.what_if.trials import show_test
from mrc_core import InputError
from mrc_core.figures.prose import html_table, prose
from mrc_core.figures.ranking import FORMS, RankingViews
from mrc_core.tasks import Task
from mrc_core.text import lines_of
from mrc_core.trace.edits import for_line
from mrc_core.trace.results import Ranking

MOST_LISTED = 10
state = st.session_state


def places(ranked: Ranking) -> pd.Series:
    """Each candidate's place. Equal scores share one."""
    scores = pd.Series({own.index: own.score for own in ranked.ranking})
    return scores.rank(ascending=False, method="min").astype(int)


def choose_candidate(ranked: Ranking, question: str, candidates: tuple[str, ...]) -> int:
    """The ranking beside BM25's. Gives the index of the candidate whose row is ticked."""
    bm25 = pd.Series(bank_of(candidates).scores(question))
    order = [own.index for own in ranked.ranking]
    table = pd.DataFrame(
        {
            "Place": places(ranked),
            "Score": {own.index: own.score for own in ranked.ranking},
            "BM25 place": bm25.rank(ascending=False, method="min").astype(int),
            "BM25": bm25,
            "Candidate": dict(enumerate(candidates)),
        }
    ).loc[order]
    # The choice follows the candidate, not the row, when a new k or model reorders them.
    if state.get("own-candidate") in order:  # from a link, or from Errors
        state["candidate"] = ((question, candidates), state["own-candidate"])
    state.pop("own-candidate", None)
    asked, chosen = state.get("candidate", (None, 0))
    chosen = chosen if asked == (question, candidates) else order[0]
    key = f"ranking-{hash((question, candidates, tuple(order)))}"

    def keep() -> None:
        for row in state[key]["selection"]["rows"]:
            state["candidate"] = ((question, candidates), order[row])

    number = st.column_config.NumberColumn
    st.dataframe(
        table,
        hide_index=True,
        height=min(len(order), 5) * 30 + 38,
        row_height=30,
        column_config={
            "Place": number(width=48),
            "Score": number(format="%.2f", width=52),
            "BM25 place": number(width=84),
            "BM25": number(format="%.2f", width=52),
        },
        key=key,
        on_select=keep,
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [order.index(chosen)]}},
    )
    return int(chosen)


def show_pairs(views: RankingViews, index: int) -> None:
    pooled, dropped = views.cells(index)
    items = [
        f"<li class='{'' if cell in pooled else 'mrc-gone'}'>{html.escape(views.word_pair(cell))} "
        f"<small>{cell.value:.2f}{'' if cell in pooled else ', dropped'}</small></li>"
        for cell in (*pooled, *dropped)
    ]
    st.html(f"<div class='mrc-pairs'><b>Pooled word pairs</b><ol>{''.join(items)}</ol></div>")


def show_three_forms(question: str, candidates: tuple[str, ...], chosen: int, k: int) -> None:
    for column, (title, name) in zip(st.columns(3), FORMS.items(), strict=True):
        own_k = min(k, open_model(name, "ranking").k)
        trace = traced(name, "ranking", question, candidates[chosen], own_k)
        views = RankingViews(trace, palette(410))
        place = places(rank(name, question, candidates, own_k))[chosen]
        caption = f"Place {place} of {len(candidates)}, score {trace.prediction.score:.2f}."
        with column:
            title += f" (slice 1 of {views.slices})" if views.slices > 1 else ""
            show_panel(replace(views.interaction(), title=title, caption=caption), name)
            show_pairs(views, 0)
    st.caption("Each form has its own units, so compare places and patterns, not colours.")


def show_edited_places(before: Ranking, after: Ranking) -> None:
    was, now = places(before), places(after)
    scores = {own.index: own.score for own in before.ranking}
    rows = [
        (
            own.text,
            f"{was[own.index]} ({scores[own.index]:.2f})",
            f"{now[own.index]} ({own.score:.2f})",
        )
        for own in after.ranking[:MOST_LISTED]
    ]
    st.html(html_table(("Candidate", "Place before", "Place after"), rows))


def show_results(subject: Subject, ranked: Ranking) -> None:
    before = trace = subject.trace
    testing, titles = mode not in (None, EDIT), list(RankingViews(before).all())
    with view_row:
        more = [] if mode else ["Three forms"]
        view = titles[0] if testing else choose_view([*titles, *more], "rank-view")
    index = titles.index(view) if view in titles else 0
    edits = edit_controls(subject) if mode == EDIT else ()
    text = candidates[subject.chosen]
    if own := for_line(edits, subject.chosen + 1, text):
        trace = traced(model, "ranking", question, text, k, edits=own)
    views = RankingViews(before, palette(HALF_WIDTH if edits else 960))
    panel = views.interaction(index)
    edited = replace(views, trace=trace).interaction(index) if edits else panel
    offer(trace, None, {"own-candidate": subject.chosen})
    with result_box:
        show_prose(
            prose(trace, edited) | prose_settings(mode),
            word_picker(subject) if mode == EDIT else None,
        )
        show_notices(ranked.notices)
    if mode == EDIT:
        show_edits(subject)
    if testing:
        show_test(subject, mode)
    elif edits:
        scores = f"{before.prediction.score:.2f} before and {trace.prediction.score:.2f} after"
        show_before_and_after(replace(panel, caption=f"This candidate scores {scores}."), edited)
        show_edited_places(ranked, rank(model, question, candidates, k, edits=edits))
    elif view == "Three forms":
        show_three_forms(question, candidates, subject.chosen, k)
    else:
        figure_column, pairs_column = st.columns([4, 1])
        with figure_column:
            show_panel(panel)
        with pairs_column:
            show_pairs(views, index)
        show_caveat(subject, mode)
    if k < most:
        st.caption(
            "A lower k feeds zeros in place of the dropped cells. The model is not retrained."
        )


input_box, result_box = inputs_and_result()
with input_box:
    use_list_file(history.TEXTS[Task.RANKING], "candidates")
    with st.container(horizontal=True, wrap=False):
        example_picker("ranking")
        named = choose_model("ranking", "ranker")
    text = st.text_area("Candidates, one on each line", key="candidates", height=126, **KEPT)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        question = st.text_input("Question", key="rank_question", **KEPT) or ""
        list_upload("candidates", "candidates")

model, candidates = named or "mv-lstm", tuple(lines_of(text or ""))
try:
    with result_box:
        k = most = open_model(model, "ranking").k
    with controls("bar", horizontal=True, vertical_alignment="center", wrap=False):
        view_row = st.container()
        mode = choose_mode("rank")
        if most > 1:
            st.markdown("Cells pooled (k)", width="content")
            state.setdefault(f"k-{most}", most)
            hidden: Any = {"label_visibility": "collapsed", **KEPT}
            k = st.slider("Cells pooled (k)", 1, most, key=f"k-{most}", width=180, **hidden)
    with result_box:
        ranked = rank(model, question, candidates, k)
        chosen = choose_candidate(ranked, question, candidates)
        trace = traced(model, "ranking", question, candidates[chosen], k)
except InputError as error:
    with result_box:
        show_error(error)
else:
    show_results(
        Subject("rank", model, "ranking", question, candidates, trace, None, {"k": k}, chosen),
        ranked,
    )
