"""Match: do these two questions mean the same, and which keywords decided it?"""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from mrc_app.flow.picture import Bar, Picture, choose, show_bar
from mrc_app.match import bank
from mrc_app.match.keyword_choice import (
    choose_keywords,
    keywords_of,
    show_dictionary_menu,
    users_dictionary,
    with_changes,
)
from mrc_app.state import keys
from mrc_app.state.session import kept
from mrc_app.what_if import EDIT, Subject, show_caveat
from mrc_app.what_if.edits import edit_controls, show_edits
from mrc_app.what_if.trials import show_test
from mrc_app.widgets import remarks
from mrc_app.widgets.display import (
    inputs_and_result,
    literal,
    presenting,
    said,
    show_error,
    show_notices,
)
from mrc_app.widgets.inputs import example_of, example_picker
from mrc_app.widgets.models import choose_model, model_for, model_title, open_model, traced
from mrc_core import InputError
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.language import translatable, translate
from mrc_core.tasks import Task
from mrc_core.text import check_pair_input
from mrc_core.trace.results import Match

PAGE = "match"
SEARCH, NEGATIVES = translatable("Search a bank"), translatable("Hard negatives")


@dataclass(frozen=True)
class Keywords:
    """Where a run's keywords came from. `chosen` is None unless the user has changed them."""

    dictionary: Dictionary
    is_users: bool
    by_dictionary: Match
    chosen: tuple[str, ...] | None

    def for_the_bank(self) -> Dictionary:
        if self.chosen is None:
            return self.dictionary
        return with_changes(self.dictionary, keywords_of(self.by_dictionary), self.chosen)


def run_matcher(name: str, text_a: str, text_b: str, bar: Bar) -> tuple[Subject, Keywords | None]:
    """Draws the keywords' controls, for a model that has keywords."""
    models_dictionary = open_model(name, Task.MATCHING).dictionary
    settings: dict[str, Any] = {}
    keywords = None
    if models_dictionary is not None:
        with bar.options:
            show_dictionary_menu()
        dictionary = users_dictionary() or models_dictionary
        mined = traced(name, Task.MATCHING, text_a, text_b, dictionary=dictionary)
        chosen = choose_keywords(mined)
        keywords = Keywords(
            dictionary, dictionary is not models_dictionary, mined.prediction, chosen
        )
        settings = {"dictionary": dictionary} if chosen is None else {"keywords": chosen}
    trace = traced(name, Task.MATCHING, text_a, text_b, **settings)
    return Subject(PAGE, name, Task.MATCHING, text_a, (text_b,), trace, settings=settings), keywords


def describe_run(subject: Subject, keywords: Keywords | None) -> str:
    verdict = subject.trace.prediction
    sentences = [translate("Model: {model}.", model=model_title(subject.name))]
    if keywords and keywords.chosen is not None:
        sentences.append(
            translate(
                "Probability of the same meaning: {before:.2%} with the dictionary's keywords, "
                "{after:.2%} with yours.",
                before=keywords.by_dictionary.score,
                after=verdict.score,
            )
        )
    elif example := example_of(Task.MATCHING, subject.question, subject.others):
        sentences.append(remarks.on_verdict(example, subject.name, verdict))
    return said(sentences)


def share(picture: Picture, mode: str | None, keywords: Keywords | None) -> None:
    """A link carries the keywords that the user's dictionary found, but not the dictionary."""
    settings: dict[str, Any] = {}
    not_in_link = []
    if bank.is_built_in():
        settings[keys.BANK] = None
    if keywords and keywords.is_users:
        settings[keys.KEYWORDS] = keywords_of(picture.subject.trace.prediction)
        if not picture.choice.is_figure:
            not_in_link.append(translatable("your dictionary, so the bank's results may differ"))
    picture.share(mode, settings, not_in_link)


def show_results(
    subject: Subject, keywords: Keywords | None, bar: Bar, texts_box: Any, input_box: Any
) -> None:
    choice = choose(subject, bar, last=[SEARCH, NEGATIVES] if keywords else [SEARCH])
    if not choice.is_figure:
        with bar.views:
            bank.bank_input()
    edited = None
    if bar.mode == EDIT and (edits := edit_controls(subject)):
        texts = (subject.question, *subject.others)
        edited = traced(subject.name, subject.task, *texts, edits=edits, **subject.settings)
    picture = Picture.of(subject, choice, edited)
    share(picture, bar.mode, keywords)
    with texts_box:
        picture.show_texts(bar.mode)
        show_notices(picture.trace.prediction.notices)
    with st.container() if presenting() else input_box:
        if edited is None:
            st.caption(literal(describe_run(subject, keywords)))
        if bar.mode == EDIT:
            show_edits(subject)

    if not bar.shows_views:
        show_test(subject, bar.mode)
    elif choice.title == SEARCH:
        bank.show_search(subject, keywords.for_the_bank() if keywords else None)
    elif choice.title == NEGATIVES and keywords:
        bank.show_negatives(subject, keywords.for_the_bank())
    else:
        picture.show_figures()
        show_caveat(subject, bar.mode)


def main() -> None:
    input_box, result_box = inputs_and_result()
    with input_box:
        with st.container(horizontal=True, wrap=False):
            example_picker(Task.MATCHING)
            chosen_model = choose_model(Task.MATCHING, keys.MATCHER)
        text_a = st.text_input(translate("First question"), **kept(keys.TEXT_A)) or ""
        text_b = st.text_input(translate("Second question"), **kept(keys.TEXT_B)) or ""
    bar = show_bar(PAGE)
    with result_box:
        texts_box = st.container(gap="xsmall")
        try:
            check_pair_input(text_a, text_b)
            name = model_for(chosen_model, Task.MATCHING, text_a, text_b)
            subject, keywords = run_matcher(name, text_a, text_b, bar)
        except InputError as error:
            show_error(error)
            return
    show_results(subject, keywords, bar, texts_box, input_box)


main()
