"""Rank: which candidate answers best, and which word pairs earned the score?"""

import html
from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.flow.picture import Bar, Picture, choose, show_bar
from mrc_app.rank.ranking import beside_bm25, choose_candidate, edited_table, handout_table, places
from mrc_app.rank.side_by_side import SIDE_BY_SIDE, show_side_by_side
from mrc_app.state import history, keys
from mrc_app.state.session import kept
from mrc_app.what_if import EDIT, Subject, show_caveat
from mrc_app.what_if.edits import edit_controls, show_edits
from mrc_app.what_if.trials import show_test
from mrc_app.widgets import remarks
from mrc_app.widgets.display import (
    inputs_and_result,
    literal,
    palette,
    said,
    show_error,
    show_notices,
    show_panel,
)
from mrc_app.widgets.inputs import (
    example_of,
    example_picker,
    label_row,
    list_upload,
    question_box,
    use_list_file,
)
from mrc_app.widgets.models import choose_model, model_for, model_title, open_model, rank, traced
from mrc_core import InputError
from mrc_core.figures.draw.theme import PAGE_WIDTH
from mrc_core.figures.export.handout import Table
from mrc_core.figures.prose import html_table
from mrc_core.figures.views.ranking import FORMS, RankingViews
from mrc_core.language import translatable, translate
from mrc_core.predictors.limits import check_candidates
from mrc_core.tasks import Task
from mrc_core.text import MAX_CANDIDATE_LENGTH, check_ranking_input, lines_of
from mrc_core.trace.edits import for_line
from mrc_core.trace.results import Ranking

PAGE = "rank"
THREE_FORMS = translatable("Three forms")
MOST_LISTED, MOST_IN_A_HANDOUT = 10, 200
BESIDE_PAIRS, A_THIRD = 940, 385  # widths of figures


def choose_k(most: int) -> int | None:
    """How many cells to pool. None for a model that has no choice."""
    if most <= 1:
        return None
    st.markdown(translate("Cells pooled (k)"), width="content")
    return st.slider(
        translate("Cells pooled (k)"),
        1,
        most,
        width=180,
        label_visibility="collapsed",
        **kept(keys.pooled_cells(most), most),
    )


def show_pairs(views: RankingViews, slice_index: int) -> None:
    pooled, dropped = views.cells(slice_index)
    title, gone = translate("Pooled word pairs"), translate("{value:.2f}, dropped")
    items = [
        f"<li>{html.escape(views.word_pair(cell))} <small>{cell.value:.2f}</small></li>"
        for cell in pooled
    ]
    items += [
        f"<li class='mrc-gone'>{html.escape(views.word_pair(cell))} "
        f"<small>{gone.format(value=cell.value)}</small></li>"
        for cell in dropped
    ]
    st.html(f"<div class='mrc-pairs'><b>{title}</b><ol>{''.join(items)}</ol></div>")


def show_three_forms(subject: Subject) -> None:
    question, candidates = subject.question, subject.others
    for column, (form, name) in zip(st.columns(3), FORMS.items(), strict=True):
        most = open_model(name, Task.RANKING).k
        k = min(subject.settings.get("k", most), most)
        trace = traced(name, Task.RANKING, question, candidates[subject.chosen], k=k)
        views = RankingViews(trace, palette(A_THIRD))
        place = places(rank(name, question, candidates, k))[subject.chosen]
        caption = translate(
            "Place {place} of {count}, score {score:z.2f}.",
            place=place,
            count=len(candidates),
            score=trace.prediction.score,
        )
        title = translate(form)
        if views.slices > 1:
            title = translate("{form} (slice 1 of {count})", form=title, count=views.slices)
        with column:
            show_panel(replace(views.interaction(), title=title, caption=caption), name)
            show_pairs(views, 0)
    st.caption(
        translate("Each form has its own units, so compare places and patterns, not colours.")
    )


def describe_run(subject: Subject, ranking: Ranking) -> str:
    sentences = [translate("Model: {model}.", model=model_title(subject.name))]
    if subject.settings.get("k", subject.model.k) < subject.model.k:
        sentences.append(
            translate("A lower k feeds it zeros in place of the dropped cells, without retraining.")
        )
    elif example := example_of(Task.RANKING, subject.question, subject.others):
        sentences.append(remarks.on_ranking(example, subject.name, ranking))
    return said(sentences)


def show_results(
    subject: Subject, ranking: Ranking, table: Table, bar: Bar, result_box: Any
) -> None:
    name, question, candidates = subject.name, subject.question, subject.others
    tables_of_models = [THREE_FORMS, SIDE_BY_SIDE] if name in FORMS.values() else [SIDE_BY_SIDE]
    choice = choose(subject, bar, last=tables_of_models)
    edits = edit_controls(subject) if bar.mode == EDIT else ()
    edited = edited_ranking = None
    tables = [table]
    if edits:
        text = candidates[subject.chosen]
        its_edits = for_line(edits, subject.chosen + 1, text)
        edited = traced(name, Task.RANKING, question, text, edits=its_edits, **subject.settings)
        edited_ranking = rank(name, question, candidates, edits=edits, **subject.settings)
        tables.append(edited_table(ranking, edited_ranking, MOST_IN_A_HANDOUT))
    slices = [view.code for view in RankingViews(subject.trace).offered()]
    has_pairs = choice.view.code in slices and not edits
    picture = Picture.of(subject, choice, edited, width=BESIDE_PAIRS if has_pairs else PAGE_WIDTH)
    picture.share(bar.mode, {keys.CANDIDATE: subject.chosen}, tables=tables)
    with result_box:
        picture.show_texts(bar.mode)
        if not edits:
            st.caption(literal(describe_run(subject, ranking)))
        show_notices(ranking.notices)
    if bar.mode == EDIT:
        show_edits(subject)

    if not bar.shows_views:
        show_test(subject, bar.mode)
        return
    if choice.title == THREE_FORMS:
        show_three_forms(subject)
    elif choice.title == SIDE_BY_SIDE:
        try:
            show_side_by_side(subject, ranking)
        except InputError as error:
            show_error(error)
        return
    elif has_pairs:
        figure_column, pairs_column = st.columns([4, 1])
        with figure_column:
            picture.show_figures()
        with pairs_column:
            show_pairs(RankingViews(subject.trace), slices.index(choice.view.code))
    else:
        picture.show_figures()
    if edited_ranking:
        title, header, rows = edited_table(ranking, edited_ranking, MOST_LISTED)
        st.html(f"<b>{title}</b>{html_table(header, rows)}")
    show_caveat(subject, bar.mode)


def main() -> None:
    input_box, result_box = inputs_and_result()
    with input_box:
        use_list_file(history.TEXTS[Task.RANKING], keys.CANDIDATES)
        with st.container(horizontal=True, wrap=False):
            example_picker(Task.RANKING)
            chosen_model = choose_model(Task.RANKING, keys.RANKER)
        label = translate("Candidates, one on each line")
        with label_row(label):
            list_upload(keys.CANDIDATES, translatable("candidates"), type="tertiary")
        text = st.text_area(
            label, height=126, label_visibility="collapsed", **kept(keys.CANDIDATES)
        )
        question = question_box(keys.RANK_QUESTION)
    bar = show_bar(PAGE)
    candidates = tuple(lines_of(text or ""))
    with result_box:
        try:
            check_candidates(candidates)
            check_ranking_input(question, candidates, MAX_CANDIDATE_LENGTH)
            name = model_for(chosen_model, Task.RANKING, question, *candidates[:100])
            most = open_model(name, Task.RANKING).k
            with bar.options:
                k = choose_k(most)
            ranking = rank(name, question, candidates, k)
            table = beside_bm25(ranking, question, candidates)
            chosen = choose_candidate(table, question, candidates)
            trace = traced(name, Task.RANKING, question, candidates[chosen], k=k)
        except InputError as error:
            show_error(error)
            return
    settings = {} if k is None else {"k": k}
    subject = Subject(PAGE, name, Task.RANKING, question, candidates, trace, None, settings, chosen)
    show_results(subject, ranking, handout_table(table, MOST_IN_A_HANDOUT), bar, result_box)


main()
