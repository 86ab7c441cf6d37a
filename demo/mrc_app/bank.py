"""The two panels of Match that work on a bank of questions: search, and hard negatives."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app import history, keys
from mrc_app.display import literal, palette, show_panel
from mrc_app.examples import built_in_bank
from mrc_app.inputs import KEPT, list_upload, use_list_file
from mrc_app.models import bank_of, open_model, traced
from mrc_app.session import keep
from mrc_app.work import computed, heavy
from mrc_core.figures.matching import MatchingViews
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.keywords.negatives import ALPHA, BETA, Negative, NegativeMaker, pairs_file
from mrc_core.text import check_ranking_input, lines_of

SHOWN, RERANKED, MOST_SOURCES = 5, 20, 500
state = st.session_state


def bank_input() -> tuple[str, ...]:
    keep(keys.BANK, built_in_bank())
    history.note_typing(history.BANKS)
    use_list_file(history.BANKS, keys.BANK)
    with st.popover("Question bank"):
        text = st.text_area(
            "Questions, one on each line", key="bank", height=260, width=520, **KEPT
        )
    list_upload("bank", "questions")
    return tuple(dict.fromkeys(lines_of(text or "")))


def _searched(
    matcher: Any, index: Any, query: str, bank: tuple[str, ...], dictionary: Dictionary
) -> dict[str, list[tuple[str, str]]]:
    """Each column's (question, score) rows."""
    boosted = index.search(query, RERANKED, dictionary)
    verdicts = matcher.predict_many(((query, bank[i]) for i, _ in boosted), dictionary)
    reranked = sorted(zip(boosted, verdicts, strict=True), key=lambda both: -both[1].score)
    return {
        "BM25": [(bank[i], f"{score:.2f}") for i, score in index.search(query, SHOWN)],
        "BM25, keywords counted twice": [(bank[i], f"{score:.2f}") for i, score in boosted[:SHOWN]],
        f"Its best {RERANKED}, reranked by Keyword-BERT": [
            (bank[i], f"{v.score:.1%}") for (i, _), v in reranked[:SHOWN]
        ],
    }


def show_search(model: str, query: str, bank: tuple[str, ...], dictionary: Dictionary) -> None:
    check_ranking_input(query, bank)
    matcher, index = open_model(model, "matching"), bank_of(bank)
    key = ("search", matcher.weights, query, bank, dictionary.fingerprint)
    columns = computed(
        key, lambda: _searched(matcher, index, query, bank, dictionary), heavy, "Searching"
    )
    found = [text for rows in reversed(columns.values()) for text, _ in rows]
    if not found:
        st.info("No question in the bank shares a word with the first question.")
        return
    opened = state["opened"] if state.get("opened") in found else found[0]
    st.markdown(
        f"**The first question, searched for among {len(bank):,}.** "
        "Click a result to open its mask below."
    )
    for number, (column, (title, rows)) in enumerate(
        zip(st.columns(3), columns.items(), strict=True)
    ):
        with column.container(border=True, gap=None, key=f"results-{number}"):
            st.markdown(f"**{title}**")
            for place, (text, score) in enumerate(rows):
                label = literal(text)
                st.button(
                    f":gray[{score}] &nbsp; "
                    + (f":primary[**{label}**]" if text == opened else label),
                    key=f"result-{number}-{place}",
                    type="tertiary",
                    on_click=state.update,
                    args=({"opened": text},),
                )
    trace = traced(model, "matching", query, opened, None, dictionary)
    show_panel(next(iter(MatchingViews(trace, palette()).all().values()))())


def _negatives(
    bank: tuple[str, ...], dictionary: Dictionary, alpha: float, beta: float
) -> Sequence[Negative]:
    def made() -> Sequence[Negative]:
        return tuple(NegativeMaker(bank, dictionary, alpha, beta).make(MOST_SOURCES))

    return computed(
        ("negatives", bank, dictionary.fingerprint, alpha, beta), made, heavy, "Generating"
    )


def show_negatives(query: str, bank: tuple[str, ...], dictionary: Dictionary) -> None:
    check_ranking_input(query, bank)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        alpha = st.slider(
            "Search score below (α)", 0.0, 1.0, ALPHA, 0.05, key="alpha", width=240, **KEPT
        )
        beta = st.slider(
            "Keyword distance above (β)", 0.0, 3.0, BETA, 0.1, key="beta", width=240, **KEPT
        )
        pairs = _negatives(tuple(dict.fromkeys((query, *bank))), dictionary, alpha, beta)
        st.download_button(
            "Download for training", lambda: pairs_file(pairs), "negatives.jsonl", on_click="ignore"
        )
    sample = (
        f" They start from a sample of {MOST_SOURCES} questions; `mrc negatives` takes all."
        if len(bank) >= MOST_SOURCES
        else ""
    )
    st.markdown(
        f"**{len(pairs):,} hard negatives:** pairs from the bank that look alike but, by rule, "
        f"mean something else. Keyword distance is the keywords not shared over those shared."
        f"{sample}"
    )
    rows = [(pair.text_a, pair.text_b, pair.reason) for pair in pairs]
    table = pd.DataFrame(rows, columns=["Question", "Look-alike", "Why it was chosen"])
    widths = dict(zip(table.columns, (330, 330, 600), strict=True))
    config = {name: st.column_config.TextColumn(width=width) for name, width in widths.items()}
    st.dataframe(table, hide_index=True, row_height=66, column_config=config)
