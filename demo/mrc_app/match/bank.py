"""The two views of Match that work on a bank of questions: search, and hard negatives."""

from collections.abc import Sequence

import streamlit as st

from mrc_app.state import history, settings
from mrc_app.state.examples import built_in_bank
from mrc_app.what_if import Subject
from mrc_app.widgets.display import controls, literal, palette, presenting, said, show_panel
from mrc_app.widgets.inputs import use_list_file
from mrc_app.widgets.models import bank_of, model_title, open_model, traced
from mrc_app.widgets.uploads import take_for_parsing
from mrc_app.widgets.work import computed, heavy
from mrc_core.figures.draw.captions import percent
from mrc_core.figures.draw.theme import shortened
from mrc_core.figures.prose import html_table
from mrc_core.figures.views import views_of
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.keywords.negatives import RULES, Negative, NegativeMaker, pairs_file
from mrc_core.keywords.search import Bank
from mrc_core.language import Message, translatable, translate
from mrc_core.predictors.limits import check_candidates
from mrc_core.predictors.protocols import MatchingModel
from mrc_core.tasks import Task
from mrc_core.text import check_ranking_input, language_of, lines_of
from mrc_core.trace.results import Match

SHOWN, PROJECTED, RERANKED = 5, 3, 20
MOST_SOURCES, MOST_PAIRS_LISTED = 500, 200
Hits = list[tuple[str, str]]  # questions with their scores, best first
state = st.session_state


def is_built_in() -> bool:
    return state.get(settings.BANK.key, built_in_bank()) == built_in_bank()


def _choose_bank(query: str) -> tuple[str, ...]:
    """The menu with the bank's questions. Gives each of them once."""
    key = settings.BANK.key
    settings.BANK.widget(built_in_bank())
    history.note_typing(history.BANKS)
    use_list_file(history.BANKS, key)
    with st.popover(translate("Question bank"), key="bank-menu").container(width=520):
        label = translate("Questions, one on each line")
        text = st.text_area(label, height=260, **settings.BANK.widget(built_in_bank()))
        take_for_parsing(key, translatable("Take the questions from a text file or a table"))
        if not is_built_in():
            st.button(
                translate("Back to the built-in bank"),
                help=translate("Yours stays under History."),
                on_click=history.fill,
                args=(history.BANKS, {key: built_in_bank()}),
            )
    bank = tuple(dict.fromkeys(lines_of(text or "")))
    check_candidates(bank)
    check_ranking_input(query, bank)
    return bank


def _score_text(verdict: Match) -> str:
    return percent(verdict.score) if verdict.measure is None else f"{verdict.score:z.2f}"


def _searched(
    matcher: MatchingModel, index: Bank, query: str, dictionary: Dictionary | None
) -> dict[str, Hits]:
    """By each column's title."""
    bank = index.texts

    def listed(hits: Sequence[tuple[int, float]]) -> Hits:
        return [(bank[number], f"{score:.2f}") for number, score in hits[:SHOWN]]

    hits = index.search(query, RERANKED)
    columns = {"BM25": listed(hits)}
    if dictionary:
        hits = index.search(query, RERANKED, dictionary)
        columns[translatable("BM25, keywords counted twice")] = listed(hits)
    texts = [bank[number] for number, _ in hits]
    verdicts = matcher.predict_many(((query, text) for text in texts), dictionary)
    reranked = sorted(zip(texts, verdicts, strict=True), key=lambda pair: -pair[1].score)
    title = Message(
        "Its best {count}, reranked by {model}",
        count=len(texts),
        model=Message(model_title(matcher.name)),
    )
    columns[title] = [(text, _score_text(verdict)) for text, verdict in reranked[:SHOWN]]
    return columns


def _show_hits(column: int, hits: Hits, opened: str) -> None:
    for place, (text, score) in enumerate(hits):
        label = f":primary[**{literal(text)}**]" if text == opened else literal(text)
        st.button(
            f":gray[{literal(score)}] &nbsp; {label}",
            key=f"result-{column}-{place}",
            type="tertiary",
            on_click=settings.OPENED_RESULT.put,
            args=[text],
        )


def show_search(subject: Subject, dictionary: Dictionary | None) -> None:
    """`dictionary` is None for a model that has no keywords."""
    query, matcher = subject.question, open_model(subject.name, Task.MATCHING)
    row = st.container(horizontal=True, vertical_alignment="center")
    with row, controls("search", width="content"):
        bank = _choose_bank(query)
    index = bank_of(bank)
    key = (
        "search",
        matcher.name,
        matcher.weights,
        query,
        bank,
        dictionary and dictionary.fingerprint,
    )
    columns = computed(
        key, lambda: _searched(matcher, index, query, dictionary), heavy, translatable("Searching")
    )
    results = [text for hits in reversed(columns.values()) for text, _ in hits]
    if not results:
        st.info(translate("No question in the bank shares a word with the first question."))
        return
    if settings.OPENED_RESULT.value not in results:
        settings.OPENED_RESULT.put(None)
    opened = settings.OPENED_RESULT.value or results[0]
    searched = translate(
        "“{question}”, searched for among {count:,} questions. Choose a result to open it.",
        question=shortened(query, 120),
        count=len(bank),
    )
    row.markdown(literal(searched))
    places = st.columns(len(columns))
    for number, (title, hits) in enumerate(columns.items()):
        with places[number].container(border=True, gap=None, key=f"results-{number}"):
            st.markdown(f"**{literal(translate(title))}**")
            _show_hits(number, hits[: PROJECTED if presenting() else SHOWN], opened)
    trace = traced(subject.name, subject.task, query, opened, dictionary=dictionary)
    if views := views_of(trace, palette()):
        show_panel(next(iter(views.values()))())


def _made_pairs(
    bank: tuple[str, ...], dictionary: Dictionary, alpha: float, beta: float
) -> Sequence[Negative]:
    def make() -> Sequence[Negative]:
        return tuple(NegativeMaker(bank, dictionary, alpha, beta).make(MOST_SOURCES, rules=RULES))

    key = ("negatives", bank, dictionary.fingerprint, alpha, beta)
    return computed(key, make, heavy, translatable("Generating"))


def show_negatives(subject: Subject, dictionary: Dictionary) -> None:
    row = controls("negatives", horizontal=True, vertical_alignment="bottom", gap="medium")
    with row:
        bank = _choose_bank(subject.question)
        alpha = settings.ALPHA.slider(translate("Search score below (α)"), width=240)
        hint = translate("The keywords that two questions do not share, over those that they do.")
        beta = settings.BETA.slider(translate("Keyword distance above (β)"), width=240, help=hint)
    if is_built_in():  # it has both languages, and the dictionary only one
        is_chinese = language_of(subject.question) == "Chinese"
        bank = tuple(text for text in bank if (language_of(text) == "Chinese") == is_chinese)
    pairs = _made_pairs(bank, dictionary, alpha, beta)
    label = translate("Download for training")
    row.download_button(label, lambda: pairs_file(pairs), "negatives.jsonl", on_click="ignore")
    positives = sum(pair.label for pair in pairs)
    sentences = [
        Message(
            "**{negatives:,} hard negatives** from the bank's {questions:,} questions: "
            "pairs that look alike but, by rule, mean something else. {positives:,} more pairs, "
            "made in like ways, mean the same.",
            negatives=len(pairs) - positives,
            questions=len(bank),
            positives=positives,
        )
    ]
    if len(bank) > MOST_SOURCES:
        sentences.append(
            Message(
                "They start from a sample of {count}; `mrc negatives` takes all.",
                count=MOST_SOURCES,
            )
        )
    if len(pairs) > MOST_PAIRS_LISTED:
        sentences.append(
            Message("The first {count} are listed; the download has all.", count=MOST_PAIRS_LISTED)
        )
    st.markdown(said(sentences))
    rows = [
        (
            pair.text_a,
            pair.text_b,
            translate("Same") if pair.label else translate("Different"),
            translate(pair.reason),
        )
        for pair in pairs[:MOST_PAIRS_LISTED]
    ]
    table = html_table(
        (
            translate("Question"),
            translate("Look-alike"),
            translate("Meaning"),
            translate("Why it was chosen"),
        ),
        rows,
    )
    st.html(f'<div class="mrc-negatives" tabindex="0">{table}</div>')
