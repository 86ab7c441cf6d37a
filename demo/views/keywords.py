"""Keywords: which words mark each domain of my corpus?"""

import hashlib
import html

import pandas as pd
import streamlit as st

from mrc_app.display import controls, literal, palette, show_error, show_panel
from mrc_app.inputs import KEPT, take_upload, use_dictionary
from mrc_app.work import computed, parsing, quick
from mrc_core import InputError
from mrc_core.data.datasets import Problem, load_corpus
from mrc_core.figures.mining import frequency_panel
from mrc_core.files import Upload
from mrc_core.files.paths import bundled
from mrc_core.keywords.dictionary import phrase_text
from mrc_core.keywords.mining import DEFAULT_DIFF_IDF, Mining, Spread, may_be_keyword
from mrc_core.text import words_of
from mrc_core.work import paced

BUILT_IN = {"English example": "corpus-en.csv", "Chinese example": "corpus-zh.csv"}
OWN = "Your file"
MOST_LISTED = 40
state = st.session_state


def mined(name: str, data: bytes, digest: str) -> tuple[Mining, list[Problem]]:
    def counted() -> tuple[Mining, list[Problem]]:
        corpus = load_corpus(Upload(name, data))
        documents = ((own.domain, own.text) for own in paced(corpus.examples))
        return Mining(documents), corpus.problems

    lane = parsing if len(data) > 200_000 else quick
    return computed(("mined", name, digest), counted, lane, "Counting words", 20 * len(data))


def use_corpus(upload: Upload) -> None:
    state["own-corpus"], state["corpus"] = (
        (upload.name, upload.data, hashlib.sha256(upload.data).hexdigest()),
        OWN,
    )


def choose_corpus() -> tuple[str, bytes, str]:
    options = [*BUILT_IN, *([OWN] if "own-corpus" in state else [])]
    choice = st.selectbox("Corpus", options, key="corpus", width=200, **KEPT)
    with st.popover("File", help="Mine your own corpus"):
        label = "CSV, workbook or JSON Lines with the columns domain and text"
        take_upload("corpus", label, use_corpus, megabytes=200)
    if choice == OWN:
        return state["own-corpus"]
    return BUILT_IN[choice], (bundled("assets") / BUILT_IN[choice]).read_bytes(), ""


def show_lists(by_domain: dict[str, list[Spread]], threshold: float) -> None:
    rows = []
    for domain, spreads in by_domain.items():
        words = [phrase_text(spread.phrase) for spread in spreads if spread.diff_idf >= threshold]
        chips = "".join(
            f"<span class='mrc-chip'>{html.escape(w)}</span>" for w in words[:MOST_LISTED]
        )
        count = f"{len(words):,} keywords" + (
            f", best {MOST_LISTED} shown" if len(words) > MOST_LISTED else ""
        )
        rows.append(
            f"<b>{html.escape(domain)}</b> <small>{count}</small>"
            f"<div class='mrc-list'>{chips}</div>"
        )
    st.html("".join(rows))


def show_arithmetic(mining: Mining, word: str, threshold: float) -> None:
    spreads, cohesion = mining.look_up(word)
    if not spreads:
        st.info(literal(f"“{word}” is not in this corpus."))
        return
    best, phrase, settings = spreads[0], tuple(words_of(word)), mining.settings
    lines = [
        f"diff-idf in {best.domain} = ln({best.others:,} / ({best.outside:,} + 1)) − "
        f"ln({best.size:,} / ({best.inside:,} + 1)) = {best.idf_outside:.2f} − "
        f"{best.idf_inside:.2f} = {best.diff_idf:.2f}"
    ]
    if cohesion:
        left, right = phrase_text(phrase[: cohesion.split]), phrase_text(phrase[cohesion.split :])
        lines.append(
            f"PMI({left}, {right}) = ln({cohesion.together:,} × {cohesion.total:,} words / "
            f"({cohesion.left:,} × {cohesion.right:,})) = {cohesion.pmi:.2f}"
        )
    frequent = [spread for spread in spreads if spread.inside >= settings.min_count]
    if not may_be_keyword(phrase):
        verdict = "Not a keyword: numbers, single characters and function words never are."
    elif not frequent:
        verdict = f"Not a keyword: no domain has it in {settings.min_count} documents."
    elif cohesion and phrase not in mining.phrases:
        verdict = "Not a keyword: its PMI is too low, or it is too long or part of a longer word."
    elif frequent[0].diff_idf < threshold:
        verdict = f"Not a keyword: no domain where it is frequent reaches {threshold:g}."
    else:
        verdict = f"A keyword of {frequent[0].domain}."
    st.text("\n".join([*lines, verdict]))
    columns = [
        "Domain",
        "With it",
        "Documents",
        "With it elsewhere",
        "Documents elsewhere",
        "diff-idf",
    ]
    rows = [
        (s.domain, s.inside, s.size, s.outside, s.others, round(s.diff_idf, 2)) for s in spreads
    ]
    st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True, width="content")


def show_mining(mining: Mining, threshold: float) -> None:
    by_domain: dict[str, list[Spread]] = {domain: [] for domain in mining.sizes}
    for spread in mining.candidates:
        by_domain[spread.domain].append(spread)
    lists_column, plot_column = st.columns([5, 7], gap="large")
    with lists_column.container(height=520, border=False):
        show_lists(by_domain, threshold)
    with plot_column.container(gap="xsmall"):
        with st.container(horizontal=True, wrap=False):
            domain = st.selectbox("Domain to plot", list(by_domain), key="domain", **KEPT)
            word = st.text_input("Look up a word or phrase", key="look-up", **KEPT) or ""
        if word.strip():
            show_arithmetic(mining, word[:100], threshold)
        show_panel(frequency_panel(by_domain[domain], threshold, palette()))


bar = controls("corpus", horizontal=True, vertical_alignment="bottom", gap="medium")
with bar:
    source = choose_corpus()
    threshold = st.slider(
        "Threshold (diff-idf)", 0.0, 6.0, DEFAULT_DIFF_IDF, 0.1, key="diff-idf", width=300, **KEPT
    )
try:
    mining, problems = mined(*source)
except InputError as error:
    show_error(error)
else:
    dictionary = mining.dictionary(threshold)
    with bar:
        st.download_button(
            "Download the dictionary", dictionary.to_bytes, "dictionary.json", on_click="ignore"
        )
        if st.button("Use it on Match"):
            use_dictionary(f"mined from {source[0]}", dictionary)
            st.switch_page("views/match.py")
    st.markdown(
        f"**{len(dictionary.entries):,} keywords** from {mining.sizes.total():,} documents in "
        f"{len(mining.sizes):,} domains. A keyword is much more common in one domain than in the "
        "others; words that keep occurring together count as one."
    )
    if problems:
        listed = " ".join(f"Row {problem.row}: {problem.message}" for problem in problems[:5])
        st.warning(literal(f"{len(problems):,} rows were left out. {listed}"))
    show_mining(mining, threshold)
