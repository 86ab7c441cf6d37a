"""Rank's views of several rankers at once: MV-LSTM's three forms, and any models side by side."""

from dataclasses import replace

import streamlit as st

from mrc_app.rank.ranking import LONGEST_SHOWN, Order
from mrc_app.state import settings
from mrc_app.what_if import Subject
from mrc_app.widgets.display import controls, palette, said, show_notices, show_panel
from mrc_app.widgets.models import model_title, offered, open_model, rank, traced
from mrc_core.figures.draw.theme import shortened
from mrc_core.figures.prose import html_table
from mrc_core.figures.views.ranking import FORMS, RankingViews
from mrc_core.language import translate
from mrc_core.predictors.catalog import default_model
from mrc_core.tasks import Task
from mrc_core.trace.results import Ranking

MOST_OTHERS = 3
BEST_OF_EACH = 5
_A_THIRD = 400  # of the page's width


def show_forms(subject: Subject) -> None:
    """The open candidate's interaction under the cosine, the bilinear form and the tensor."""
    question, candidates = subject.question, subject.others
    for column, (form, name) in zip(st.columns(3), FORMS.items(), strict=True):
        most = open_model(name, Task.RANKING).k
        k = min(subject.settings.get("k", most), most)
        trace = traced(name, Task.RANKING, question, candidates[subject.chosen], k=k)
        views = RankingViews(trace, palette(_A_THIRD))
        strongest = views.strongest_first[0]
        caption = translate(
            "Place {place} of {count}, score {score:z.2f}.",
            place=Order.of(rank(name, question, candidates, k)).places[subject.chosen],
            count=len(candidates),
            score=trace.prediction.score,
        )
        title = translate(form)
        if views.slices > 1:
            title = translate("{form}, slice {number}", form=title, number=strongest + 1)
        with column:
            show_panel(replace(views.interaction(strongest), title=title, caption=caption), name)
    st.caption(
        translate("Each form has its own units, so compare places and patterns, not colours.")
    )


def _column_title(name: str) -> str:
    return model_title(name).rstrip("/").rpartition("/")[2]


def _choose_others(subject: Subject) -> list[str]:
    """At first only the shipped ranker, so that nothing is downloaded unasked."""
    names = offered(Task.RANKING)
    chosen = settings.BESIDE.value
    if chosen and not set(chosen) <= set(names):
        settings.BESIDE.put([name for name in chosen if name in names])
    others = controls("beside").multiselect(
        translate("Rankers to set beside it"),
        names,
        format_func=_column_title,
        max_selections=MOST_OTHERS,
        select_all=False,
        placeholder=translate("Choose"),
        **settings.BESIDE.widget([default_model(Task.RANKING, subject.question)]),
    )
    return [name for name in others if name != subject.name]


def show_side_by_side(subject: Subject, ranking: Ranking) -> None:
    """`ranking` is that of the page's own model, whose order the rows follow."""
    question, candidates = subject.question, subject.others
    others = {name: rank(name, question, candidates) for name in _choose_others(subject)}
    orders = [*map(Order.of, (ranking, *others.values())), Order.by_bm25(question, candidates)]
    best = {index for order in orders for index in order.best_first[:BEST_OF_EACH]}
    rows = [
        (shortened(candidates[index], LONGEST_SHOWN), *(order.cell(index) for order in orders))
        for index in orders[0].best_first
        if index in best
    ]
    header = (translate("Candidate"), *map(_column_title, (subject.name, *others)), "BM25")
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
    show_notices(notice for other in others.values() for notice in other.notices)
