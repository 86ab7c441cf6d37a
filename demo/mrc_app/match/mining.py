"""Match's view of a corpus: which words mark each of its domains?"""

import html
import math
from functools import partial

import streamlit as st

from mrc_app.match.keyword_choice import use_dictionary
from mrc_app.state import history, settings
from mrc_app.state.settings import Setting
from mrc_app.widgets.display import (
    Stopped,
    columns_are_stacked,
    controls,
    literal,
    palette,
    show_notices,
    show_panel,
)
from mrc_app.widgets.inputs import skipped_rows
from mrc_app.widgets.uploads import FileEntry, parsed_file, store_file, take_upload
from mrc_app.widgets.work import computed, lane_for
from mrc_core.data.datasets import load_corpus
from mrc_core.data.headers import UnclearColumns
from mrc_core.figures.prose import html_table
from mrc_core.files import Source, Upload
from mrc_core.files.paths import bundled
from mrc_core.keywords.dictionary import phrase_text
from mrc_core.keywords.mining import Mining, Spread, may_be_keyword
from mrc_core.language import current_language, translatable, translate
from mrc_core.reports.mining import frequency_panel
from mrc_core.text import words_of
from mrc_core.work import paced

BUILT_IN = {"en": translatable("English example"), "zh": translatable("Chinese example")}
COLUMN_LABELS = {
    "domain": translatable("Column with the domain"),
    "text": translatable("Column with the text"),
}
COLUMNS = {name: Setting(f"corpus-column-{name}") for name in COLUMN_LABELS}
MOST_LISTED = 40
MOST_DOMAINS_LISTED = 100
MOST_COLUMNS = 200
PLOT_WIDTH = 720
state = st.session_state


def mine(file: Source, columns: dict[str, str] | None = None) -> tuple[Mining, list[str]]:
    """With notices on how the file was read."""
    corpus = load_corpus(file, columns)
    mining = Mining((document.domain, document.text) for document in paced(corpus.examples))
    return mining, [*corpus.notices, *skipped_rows(corpus)]


def use_corpus(upload: Upload) -> None:
    history.fill(history.CORPORA, {settings.CORPUS_FILE.key: store_file(upload)})


def built_in_corpus() -> str:
    """The one that the visitor chose, or else the one in the visitor's language."""
    return settings.CORPUS.value if settings.CORPUS.value in BUILT_IN else current_language()


def choose_corpus() -> None:
    """A built-in corpus, or the user's latest file. Earlier ones are under History."""
    in_use = history.CORPORA.current()
    files = [in_use] if in_use else history.entries(history.CORPORA)
    titles = BUILT_IN | ({"file": translatable("Your file")} if files else {})

    def chosen() -> None:
        if state["corpus-list"] == "file":
            history.fill(history.CORPORA, files[0])
        else:
            history.fill(history.CORPORA, {})
            settings.CORPUS.put(state["corpus-list"])

    state["corpus-list"] = "file" if in_use else built_in_corpus()
    st.selectbox(
        translate("Corpus"),
        list(titles),
        format_func=lambda name: translate(titles[name]),
        key="corpus-list",
        width=200,
        on_change=chosen,
    )
    with st.popover(translate("Mine your own corpus"), key="corpus-menu"):
        label = translatable("A table with a domain and a text in each row")
        take_upload(settings.CORPUS_FILE.key, label, use_corpus, megabytes=200)


def choose_columns(entry: FileEntry, header: list[str]) -> dict[str, str]:
    """Asks which column is which. The page goes on once both are chosen."""
    columns = {}
    with controls("corpus-columns", horizontal=True):
        for name, setting in COLUMNS.items():
            setting.tie(entry)
            chosen = st.selectbox(
                translate(COLUMN_LABELS[name]),
                header,
                index=None,
                placeholder=translate("Choose"),
                width=240,
                **setting.widget(),
            )
            columns[name] = chosen or ""
    if not all(columns.values()):
        raise Stopped(translatable("Choose the column with the domain and the one with the text."))
    return columns


def mine_if_clear(upload: Upload) -> tuple[Mining | list[str], list[str]]:
    """As `mine`, but gives the file's header if that does not say which column is which."""
    try:
        return mine(upload)
    except UnclearColumns as unclear:
        return list(unclear.header[:MOST_COLUMNS]), []


def mined_corpus() -> tuple[str, Mining]:
    """The chosen corpus's name, and its counts."""
    entry = settings.CORPUS_FILE.value
    if entry is None:
        name = built_in_corpus()
        file = bundled("assets") / f"corpus-{name}.csv"
        return translate(BUILT_IN[name]), computed(("mined", name), lambda: mine(file)[0])
    mined = parsed_file("corpus", entry, mine_if_clear, show_notices)
    if isinstance(mined, Mining):
        return entry[0], mined
    columns = choose_columns(entry, mined)
    parse = partial(mine, columns=columns)
    return entry[0], parsed_file(f"corpus {columns}", entry, parse, show_notices)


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
    lists_column, plot_column = st.columns([5, 7], gap="large")
    with lists_column.container(height="content" if columns_are_stacked() else 470, border=False):
        show_lists(by_domain, threshold)
    with plot_column.container(gap="xsmall"):
        with controls("look-up", horizontal=True, wrap=False):
            label = translate("Domain to plot")
            domain = st.selectbox(label, list(by_domain), **settings.DOMAIN.among(by_domain))
            label = translate("Look up a word or phrase")
            word = st.text_input(label, **settings.LOOK_UP.widget()) or ""
        if word.strip():
            show_arithmetic(mining, word[:100], threshold)
        show_panel(frequency_panel(by_domain[domain], threshold, palette(PLOT_WIDTH)))


def show_why_none(mining: Mining) -> None:
    """What to do about a corpus that gives no keyword."""
    best = max((spread.diff_idf for spread in mining.candidates), default=0.0)
    if best > 0:
        advice = translate(
            "No word reaches the threshold. Lower it to {best:.1f} or less, or add more rows.",
            best=math.floor(10 * best) / 10,
        )
    else:
        advice = translate(
            "No word stands out. Add more rows: a keyword must occur in at least {count} "
            "documents of one domain, and seldom in the others.",
            count=mining.settings.min_count,
        )
    st.info(advice)


def show() -> None:
    row = controls("corpus", horizontal=True, vertical_alignment="bottom", gap="medium")
    with row:
        choose_corpus()
        threshold = settings.DIFF_IDF.slider(translate("Threshold (diff-idf)"), width=240)
    name, mining = mined_corpus()
    key = ("dictionary", mining, threshold)
    dictionary = computed(
        key, lambda: mining.dictionary(threshold), lane_for(len(mining.candidates))
    )
    if not dictionary.entries:
        show_why_none(mining)
    else:

        def use_it() -> None:
            title = translate("mined from {name}", name=name)
            use_dictionary(Upload(title, dictionary.to_bytes()))
            settings.VIEW["match"].put(None)

        label = translate("Download the dictionary")
        row.download_button(label, dictionary.to_bytes, "dictionary.json", on_click="ignore")
        row.button(translate("Use it on this pair"), on_click=use_it)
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
    if mining.candidates:
        show_mining(mining, threshold)
