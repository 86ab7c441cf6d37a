"""Rank's table of each candidate's place under several rankers and BM25."""

import pandas as pd
import streamlit as st

from mrc_app.rank.ranking import beside_bm25
from mrc_app.state import keys
from mrc_app.state.session import keep, kept, put
from mrc_app.what_if import Subject
from mrc_app.widgets.display import controls, said, show_notices
from mrc_app.widgets.models import model_title, offered, rank
from mrc_core.figures.draw.theme import shortened
from mrc_core.figures.prose import html_table
from mrc_core.language import translatable, translate
from mrc_core.predictors.catalog import default_model
from mrc_core.tasks import Task
from mrc_core.trace.results import Ranking

SIDE_BY_SIDE = translatable("Side by side")
MOST_OTHERS = 3
BEST_OF_EACH = 5
_LONGEST_SHOWN = 240  # characters of a candidate


def _choose_others(subject: Subject) -> list[str]:
    """At first only the shipped ranker, so that nothing is downloaded unasked."""
    names = offered(Task.RANKING)
    chosen = keep(keys.BESIDE, [default_model(Task.RANKING, subject.question)])
    if not set(chosen) <= set(names):
        put(keys.BESIDE, [name for name in chosen if name in names])
    with controls("beside"):
        others = st.multiselect(
            translate("Rankers to set beside it"),
            names,
            format_func=_column_title,
            max_selections=MOST_OTHERS,
            placeholder=translate("Choose"),
            **kept(keys.BESIDE),
        )
    return [name for name in others if name != subject.name]


def _column_title(name: str) -> str:
    return model_title(name).rstrip("/").rpartition("/")[2]


def _cells(places: pd.Series, scores: pd.Series) -> pd.Series:
    return places.astype(str) + scores.map(" ({:z.2f})".format)


def show_side_by_side(subject: Subject, ranking: Ranking) -> None:
    """`ranking` is that of the page's own model, whose order the rows follow."""
    question, candidates = subject.question, subject.others
    rankings = {subject.name: ranking}
    for name in _choose_others(subject):
        rankings[name] = rank(name, question, candidates)
    tables = [beside_bm25(each, question, candidates) for each in rankings.values()]
    first = tables[0]
    columns = [_cells(table["Place"], table["Score"]) for table in tables]
    columns.append(_cells(first["BM25 place"], first["BM25"]))

    best = set(first["BM25"].nlargest(BEST_OF_EACH).index)
    for table in tables:
        best.update(table.index[:BEST_OF_EACH])
    rows = [
        (shortened(candidates[index], _LONGEST_SHOWN), *(column[index] for column in columns))
        for index in first.index
        if index in best
    ]
    header = (translate("Candidate"), *map(_column_title, rankings), "BM25")
    st.html(f'<div class="mrc-scroll mrc-beside" tabindex="0">{html_table(header, rows)}</div>')
    notes = [
        translate(
            "Each cell is a place, with its score. Every model has its own units: compare places."
        )
    ]
    if len(rows) < len(candidates):
        notes.append(
            translate(
                "Of the {total:,} candidates, each one's best {count} are listed.",
                total=len(candidates),
                count=BEST_OF_EACH,
            )
        )
    st.caption(said(notes))
    _, *others = rankings.values()
    show_notices(notice for other in others for notice in other.notices)
