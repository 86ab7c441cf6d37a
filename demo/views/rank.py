"""Rank: which candidate answers best, and which word pairs earned the score?"""

import html
from dataclasses import replace

import pandas as pd
import streamlit as st

from demo_display import choose_view, palette, show_error, show_notices, show_panel, show_prose
from demo_inputs import KEPT, example_picker, list_upload
from demo_models import bank_of, is_private, offered, open_model, rank, traced
from mrc_core import InputError
from mrc_core.figures.prose import prose
from mrc_core.figures.ranking import RankingViews
from mrc_core.results import Ranking
from mrc_core.text import lines_of

FORMS = {"Cosine": "mv-lstm-cosine", "Bilinear": "mv-lstm-bilinear", "Tensor": "mv-lstm"}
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
        views = RankingViews(trace, palette(), width=410)
        place = places(rank(name, question, candidates, own_k))[chosen]
        caption = f"Place {place} of {len(candidates)}, score {trace.prediction.score:.2f}."
        with column:
            title += f" (slice 1 of {views.slices})" if views.slices > 1 else ""
            show_panel(replace(views.interaction(), title=title, caption=caption), name)
            show_pairs(views, 0)
    st.caption("Each form has its own units, so compare places and patterns, not colours.")


input_column, result_column = st.columns([5, 7], gap="large")
with input_column.container(gap="xsmall"):
    with st.container(horizontal=True, wrap=False):
        example_picker("ranking", ("rank_question", "candidates"))
        model = st.selectbox(
            "Model", offered("ranking"), key="ranker", accept_new_options=is_private(), **KEPT
        )
    text = st.text_area("Candidates, one on each line", key="candidates", height=126, **KEPT)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        question = st.text_input("Question", key="rank_question", **KEPT) or ""
        list_upload("candidates", "candidates")

model, candidates = model or "mv-lstm", tuple(lines_of(text or ""))
result_box = result_column.container(gap="xsmall")
try:
    with result_box:
        most = open_model(model, "ranking").k
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        view_row = st.container()
        st.markdown("Cells pooled (k)", width="content")
        k = (
            most
            if most == 1
            else st.slider(
                "Cells pooled (k)",
                1,
                most,
                most,
                key=f"k-{most}",
                width=180,
                label_visibility="collapsed",
                **KEPT,
            )
        )
    with result_box:
        ranked = rank(model, question, candidates, k)
        chosen = choose_candidate(ranked, question, candidates)
        trace = traced(model, "ranking", question, candidates[chosen], k)
except InputError as error:
    with result_box:
        show_error(error)
else:
    views = RankingViews(trace, palette(), width=960)
    titles = list(views.all())
    with view_row:
        view = choose_view([*titles, "Three forms"], "rank-view")
    index = titles.index(view) if view in titles else 0
    panel = views.interaction(index)
    with result_box:
        show_prose(prose(trace, panel))
        show_notices(ranked.notices)
    if view == "Three forms":
        show_three_forms(question, candidates, chosen, k)
    else:
        figure_column, pairs_column = st.columns([4, 1])
        with figure_column:
            show_panel(panel)
        with pairs_column:
            show_pairs(views, index)
    if k < most:
        st.caption(
            "A lower k feeds zeros in place of the dropped cells. The model is not retrained."
        )
