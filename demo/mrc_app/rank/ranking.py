"""A ranking on the page: beside BM25's, and before and after an edit."""

import pandas as pd
import streamlit as st

from mrc_app.state import keys
from mrc_app.state.session import digest, put, tie
from mrc_app.widgets.display import palette, presenting
from mrc_app.widgets.models import bank_of
from mrc_core.figures.export.handout import Table
from mrc_core.figures.prose import html_table
from mrc_core.language import translatable, translate
from mrc_core.trace.results import Ranking

_VISIBLE_ROWS, _ROW_HEIGHT = 5, 30
_PROJECTED_ROWS = 3
state = st.session_state


def _scores(ranking: Ranking) -> pd.Series:
    """By each candidate's index, best first."""
    return pd.Series({candidate.index: candidate.score for candidate in ranking.ranking})


def _places_by(scores: pd.Series) -> pd.Series:
    """Equal scores share a place."""
    return scores.rank(ascending=False, method="min").astype(int)


def places(ranking: Ranking) -> pd.Series:
    return _places_by(_scores(ranking))


def beside_bm25(ranking: Ranking, question: str, candidates: tuple[str, ...]) -> pd.DataFrame:
    """A row for each candidate, best first, under its index."""
    scores = _scores(ranking)
    bm25 = pd.Series(bank_of(candidates).scores(question))
    columns = {
        translatable("Place"): _places_by(scores),
        translatable("Score"): scores,
        translatable("BM25 place"): _places_by(bm25),
        "BM25": bm25,
        translatable("Candidate"): pd.Series(candidates),
    }
    return pd.DataFrame(columns).loc[scores.index]


def _show_projected(table: pd.DataFrame, chosen: int) -> None:
    """The best few and the chosen one, in type that a projector can enlarge."""
    listed = list(dict.fromkeys([*table.index[:_PROJECTED_ROWS], chosen]))
    _, header, rows = handout_table(table.loc[listed], len(listed))
    marked = [
        ["▶" if index == chosen else "", *row] for index, row in zip(listed, rows, strict=True)
    ]
    st.html(f'<div class="mrc-ranking">{html_table(["", *header], marked)}</div>')


def choose_candidate(table: pd.DataFrame, question: str, candidates: tuple[str, ...]) -> int:
    """The index of the candidate whose row is ticked. The tick follows it if the order changes."""
    order = table.index.tolist()
    tie(keys.CANDIDATE, question, candidates)
    chosen = state[keys.CANDIDATE] if state.get(keys.CANDIDATE) in order else order[0]
    if presenting():
        _show_projected(table, chosen)
        return int(chosen)
    key = f"ranking-{digest(question, candidates, order)}"

    def ticked() -> None:
        for row in state[key]["selection"]["rows"]:
            put(keys.CANDIDATE, order[row])

    number = st.column_config.NumberColumn
    on_a_phone = ("Candidate", "Place", "Score", "BM25 place", "BM25")
    st.dataframe(
        table,
        hide_index=True,
        height=min(len(order), _VISIBLE_ROWS) * _ROW_HEIGHT + 38,
        row_height=_ROW_HEIGHT,
        column_order=on_a_phone if palette().narrow else None,
        column_config={
            "Place": number(translate("Place"), width=48),
            "Score": number(translate("Score"), format="%.2f", width=52),
            "BM25 place": number(translate("BM25 place"), width=84),
            "Candidate": translate("Candidate"),
            "BM25": number(format="%.2f", width=52),
        },
        key=key,
        on_select=ticked,
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [order.index(chosen)]}},
    )
    return int(chosen)


def _titled(title: str, shown: int, total: int) -> str:
    if shown >= total:
        return title
    return translate(
        "{title}: the best {shown:,} of {total:,}", title=title, shown=shown, total=total
    )


def handout_table(table: pd.DataFrame, most: int) -> Table:
    """`beside_bm25`, for a handout."""
    rows = [
        (place, f"{score:z.2f}", bm25_place, f"{bm25:.2f}", text)
        for place, score, bm25_place, bm25, text in table.head(most).itertuples(index=False)
    ]
    header = [translate(column) for column in table.columns]
    return _titled(translate("Ranking"), most, len(table)), header, rows


def edited_table(before: Ranking, after: Ranking, most: int) -> Table:
    old_places, new_places, old_scores = places(before), places(after), _scores(before)
    rows = [
        (
            candidate.text,
            f"{old_places[candidate.index]} ({old_scores[candidate.index]:z.2f})",
            f"{new_places[candidate.index]} ({candidate.score:z.2f})",
        )
        for candidate in after.ranking[:most]
    ]
    title = _titled(translate("Ranking with the edits"), most, len(after.ranking))
    return (
        title,
        (translate("Candidate"), translate("Place before"), translate("Place after")),
        rows,
    )
