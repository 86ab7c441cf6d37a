"""Keywords: which words mark each domain of my corpus?"""

import html

import streamlit as st

from mrc_app.match.keyword_choice import use_dictionary
from mrc_app.shell.share import offer
from mrc_app.state import history, keys
from mrc_app.state.examples import opening_corpus
from mrc_app.state.session import keep, kept, put
from mrc_app.widgets.display import (
    columns_are_stacked,
    controls,
    literal,
    palette,
    show_error,
    show_notices,
    show_panel,
)
from mrc_app.widgets.inputs import skipped_rows
from mrc_app.widgets.uploads import parse_upload, parsed_file, store_file, take_for_parsing
from mrc_app.widgets.work import computed
from mrc_core import InputError
from mrc_core.data.datasets import load_corpus
from mrc_core.figures.prose import html_table
from mrc_core.files import Source, Upload
from mrc_core.files.paths import bundled
from mrc_core.keywords.dictionary import phrase_text
from mrc_core.keywords.mining import DEFAULT_DIFF_IDF, Mining, Spread, may_be_keyword
from mrc_core.language import current_language, translatable, translate
from mrc_core.reports.mining import frequency_panel
from mrc_core.text import words_of
from mrc_core.work import paced

BUILT_IN = {
    translatable("English example"): "corpus-en.csv",
    translatable("Chinese example"): "corpus-zh.csv",
}
USERS_FILE = translatable("Your file")
MOST_LISTED = 40
MOST_DOMAINS_LISTED = 100
PLOT_WIDTH = 720
state = st.session_state


def mine(file: Source) -> tuple[Mining, list[str]]:
    """With notices on how the file was read."""
    corpus = load_corpus(file)
    mining = Mining((document.domain, document.text) for document in paced(corpus.examples))
    return mining, [*corpus.notices, *skipped_rows(corpus)]


def use_corpus(upload: Upload, mining: Mining) -> None:
    history.fill(history.CORPORA, {keys.CORPUS_FILE: store_file(upload)})


def choose_corpus() -> None:
    """A built-in corpus, or the user's latest file. Earlier ones are under History."""
    parse_upload(keys.CORPUS_FILE, mine, use_corpus)
    if keep(keys.CORPUS) not in BUILT_IN:
        state[keys.CORPUS] = opening_corpus(current_language())
    in_use = history.CORPORA.current()
    files = [in_use] if in_use else history.entries(history.CORPORA)

    def chosen() -> None:
        if state["corpus-list"] == USERS_FILE:
            history.fill(history.CORPORA, files[0])
        else:
            history.fill(history.CORPORA, {})
            put(keys.CORPUS, state["corpus-list"])

    state["corpus-list"] = USERS_FILE if in_use else state[keys.CORPUS]
    options = [*BUILT_IN, USERS_FILE] if files else list(BUILT_IN)
    st.selectbox(
        translate("Corpus"),
        options,
        format_func=translate,
        key="corpus-list",
        width=200,
        on_change=chosen,
    )
    with st.popover(translate("File"), help=translate("Mine your own corpus")):
        label = translatable("CSV, workbook or JSON Lines with the columns domain and text")
        take_for_parsing(keys.CORPUS_FILE, label, megabytes=200)


def mined_corpus() -> tuple[str, Mining]:
    """The chosen corpus's name, and its counts."""
    if entry := keep(keys.CORPUS_FILE):
        offer(None, not_in_link=[translatable("your corpus, so it opens with an example")])
        return entry[0], parsed_file(keys.CORPUS_FILE, entry, mine, show_notices)
    name = BUILT_IN[state[keys.CORPUS]]
    return name, computed(("mined", name), lambda: mine(bundled("assets") / name)[0])


def show_lists(by_domain: dict[str, list[Spread]], threshold: float) -> None:
    rows = []
    for domain, spreads in list(by_domain.items())[:MOST_DOMAINS_LISTED]:
        words = [phrase_text(spread.phrase) for spread in spreads if spread.diff_idf >= threshold]
        chips = [
            f"<span class='mrc-chip'>{html.escape(word)}</span>" for word in words[:MOST_LISTED]
        ]
        count = translate("{count:,} keywords", count=len(words))
        if len(words) > MOST_LISTED:
            count = translate(
                "{count:,} keywords, best {shown} shown", count=len(words), shown=MOST_LISTED
            )
        rows.append(f"<b>{html.escape(domain)}</b> <small>{count}</small>")
        rows.append(f"<div class='mrc-list'>{''.join(chips)}</div>")
    st.html("".join(rows))
    if len(by_domain) > MOST_DOMAINS_LISTED:
        st.caption(
            translate(
                "The first {count} domains are listed; the dictionary has all.",
                count=MOST_DOMAINS_LISTED,
            )
        )


def verdict_on(mining: Mining, word: str, threshold: float) -> str:
    spreads, cohesion = mining.look_up(word)
    phrase, least = tuple(words_of(word)), mining.settings.min_count
    frequent = [spread for spread in spreads if spread.inside >= least]
    if not may_be_keyword(phrase):
        return translate("Not a keyword: numbers, single characters and function words never are.")
    if not frequent:
        return translate("Not a keyword: no domain has it in {count} documents.", count=least)
    if cohesion and phrase not in mining.phrases:
        return translate(
            "Not a keyword: its PMI is too low, or it is too long or part of a longer word."
        )
    if frequent[0].diff_idf < threshold:
        return translate(
            "Not a keyword: no domain where it is frequent reaches {threshold:g}.",
            threshold=threshold,
        )
    return translate("A keyword of {domain}.", domain=frequent[0].domain)


def show_arithmetic(mining: Mining, word: str, threshold: float) -> None:
    spreads, cohesion = mining.look_up(word)
    if not spreads:
        st.info(literal(translate("“{word}” is not in this corpus.", word=word)))
        return
    best, phrase = spreads[0], tuple(words_of(word))
    measure = translate("diff-idf in {domain}", domain=best.domain)
    lines = [
        f"{measure} = ln({best.others:,} / ({best.outside:,} + 1)) − "
        f"ln({best.size:,} / ({best.inside:,} + 1)) ≈ {best.idf_outside:.2f} − "
        f"{best.idf_inside:.2f} ≈ {best.diff_idf:.2f}"
    ]
    if cohesion:
        left, right = phrase_text(phrase[: cohesion.split]), phrase_text(phrase[cohesion.split :])
        total = translate("{count:,} words", count=cohesion.total)
        lines.append(
            f"PMI({left}, {right}) = ln({cohesion.together:,} × {total} / "
            f"({cohesion.left:,} × {cohesion.right:,})) ≈ {cohesion.pmi:.2f}"
        )
    st.text("\n".join([*lines, verdict_on(mining, word, threshold)]))
    rows = [
        (
            spread.domain,
            translate("{part:,} of {whole:,}", part=spread.inside, whole=spread.size),
            translate("{part:,} of {whole:,}", part=spread.outside, whole=spread.others),
            f"{spread.diff_idf:.2f}",
        )
        for spread in spreads[:MOST_LISTED]
    ]
    st.html(
        html_table(
            (
                translate("Domain"),
                translate("Documents with it"),
                translate("Elsewhere"),
                "diff-idf",
            ),
            rows,
        )
    )


def show_mining(mining: Mining, threshold: float) -> None:
    by_domain: dict[str, list[Spread]] = {domain: [] for domain in mining.sizes}
    for spread in mining.candidates:
        by_domain[spread.domain].append(spread)
    if keep(keys.DOMAIN) not in by_domain:
        state[keys.DOMAIN] = next(iter(by_domain))
    lists_column, plot_column = st.columns([5, 7], gap="large")
    with lists_column.container(height="content" if columns_are_stacked() else 520, border=False):
        show_lists(by_domain, threshold)
    with plot_column.container(gap="xsmall"):
        with controls("look-up", horizontal=True, wrap=False):
            domain = st.selectbox(translate("Domain to plot"), list(by_domain), **kept(keys.DOMAIN))
            word = (
                st.text_input(translate("Look up a word or phrase"), **kept(keys.LOOK_UP, "")) or ""
            )
        if word.strip():
            show_arithmetic(mining, word[:100], threshold)
        show_panel(frequency_panel(by_domain[domain], threshold, palette(PLOT_WIDTH)))


def main() -> None:
    bar = controls("corpus", horizontal=True, vertical_alignment="bottom", gap="medium")
    with bar:
        choose_corpus()
        threshold = st.slider(
            translate("Threshold (diff-idf)"),
            0.0,
            6.0,
            step=0.1,
            width=300,
            **kept(keys.DIFF_IDF, DEFAULT_DIFF_IDF),
        )
    try:
        name, mining = mined_corpus()
    except InputError as error:
        show_error(error)
        return
    dictionary = mining.dictionary(threshold)
    with bar:
        st.download_button(
            translate("Download the dictionary"),
            dictionary.to_bytes,
            "dictionary.json",
            on_click="ignore",
        )
        if st.button(translate("Use it on Match")):
            use_dictionary(Upload(translate("mined from {name}", name=name), dictionary.to_bytes()))
            st.switch_page("views/match.py")
    st.markdown(
        translate(
            "**{keywords:,} keywords** from {documents:,} documents in {domains:,} domains. "
            "A keyword is much more common in one domain than in the others; words that keep "
            "occurring together count as one.",
            keywords=len(dictionary.entries),
            documents=mining.sizes.total(),
            domains=len(mining.sizes),
        )
    )
    show_mining(mining, threshold)


main()
