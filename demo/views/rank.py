"""Rank: which candidate answers best, and which word pairs earned the score?"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from mrc_app.flow import remarks
from mrc_app.flow.page import Outcome, OwnView, Places, show_page
from mrc_app.rank import rankers
from mrc_app.rank.ranking import Standings, open_candidate, show_standings
from mrc_app.state import history, settings
from mrc_app.what_if import Subject
from mrc_app.widgets.display import show_notices
from mrc_app.widgets.inputs import example_of, example_picker, line_box, text_box, use_list_file
from mrc_app.widgets.models import choose_model, open_model, rank, traced
from mrc_app.widgets.uploads import take_for_parsing
from mrc_core.figures.export.handout import Table
from mrc_core.figures.views.ranking import FORMS
from mrc_core.language import translatable, translate
from mrc_core.predictors.limits import check_candidates
from mrc_core.predictors.protocols import Ability, RankingModel
from mrc_core.tasks import Task
from mrc_core.text import MAX_CANDIDATE_LENGTH, check_ranking_input, lines_of
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edit
from mrc_core.trace.results import Ranking, Relevance


def show_boxes(places: Places) -> tuple[str, tuple[str, ...]]:
    """Draws the inputs, and gives the question and the candidates."""
    use_list_file(history.TEXTS[Task.RANKING], settings.CANDIDATES.key)
    with places.example:
        example_picker(Task.RANKING, "rank")
    with places.inputs:
        question = line_box(translate("Question"), settings.RANK_QUESTION)
        text = text_box(translate("Candidates, one on each line"), settings.CANDIDATES)
    with places.options:
        label = translatable("Take the candidates from a text file or a table")
        take_for_parsing(settings.CANDIDATES.key, label)
    return question, tuple(lines_of(text))


def choose_k(ranker: RankingModel) -> dict[str, Any]:
    """The keyword arguments for a model that pools fewer cells than it can."""
    most = ranker.k
    if not ranker.can(Ability.POOL) or most not in settings.POOLED_CELLS:
        return {}
    k = settings.POOLED_CELLS[most].slider(translate("Cells pooled (k)"))
    return {"k": k} if k < most else {}


def remark_on(subject: Subject, ranking: Ranking) -> str:
    if k := subject.settings.get("k"):
        return translate(
            "With k at {k}, it gets zeros in place of the dropped cells, without retraining.", k=k
        )
    example = example_of(Task.RANKING, subject.question, subject.others)
    return remarks.on_ranking(example, subject.name, ranking) if example else ""


def run(places: Places) -> Outcome:
    question, candidates = show_boxes(places)
    with places.model:
        name = choose_model(Task.RANKING, settings.RANKER, question, *candidates[:100])
    check_candidates(candidates)
    check_ranking_input(question, candidates, MAX_CANDIDATE_LENGTH)
    ranker = open_model(name, Task.RANKING)
    with places.options:
        options = choose_k(ranker)
    ranking = rank(name, question, candidates, **options)
    chosen = open_candidate(ranking, question, candidates)
    trace = traced(name, Task.RANKING, question, candidates[chosen], **options)
    subject = Subject(name, Task.RANKING, question, candidates, trace, None, options, chosen)

    def show_summary(shown: Trace[Relevance], edits: Sequence[Edit]) -> list[Table]:
        if edits:
            edited = rank(name, question, candidates, edits=tuple(edits), **options)
            standings = Standings.of(edited, question, candidates, before=ranking)
        else:
            standings = Standings.of(ranking, question, candidates)
        with places.beside:
            show_standings(standings, chosen)
        label = translate("Download the whole ranking")
        with places.options:
            st.download_button(label, standings.csv, "ranking.csv", "text/csv", on_click="ignore")
        show_notices(notice for notice in ranking.notices if notice not in shown.prediction.notices)
        return [standings.table()]

    views = {}
    if name in FORMS.values():
        views["forms"] = OwnView(translatable("Three forms"), partial(rankers.show_forms, subject))
    draw = partial(rankers.show_side_by_side, subject, ranking)
    views["side-by-side"] = OwnView(translatable("Side by side"), draw, with_result=False)
    return Outcome(
        subject,
        [remark_on(subject, ranking)],
        views=views,
        show_summary=show_summary,
        link_values={settings.CANDIDATE.key: chosen},
    )


show_page(Task.RANKING, run)
