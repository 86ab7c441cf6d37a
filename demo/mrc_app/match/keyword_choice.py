"""The keywords on Match: whose dictionary finds them, and the user's changes to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from mrc_app.state import history, keys
from mrc_app.state.session import keep, put, suggested, tie
from mrc_app.widgets.display import controls, literal
from mrc_app.widgets.undo import destructive_button, offer_undo, show_undo
from mrc_app.widgets.uploads import parse_upload, parsed_file, store_file, take_for_parsing
from mrc_app.widgets.work import computed
from mrc_core.files import Upload, read_decoded
from mrc_core.keywords.dictionary import Dictionary, Entry, Phrase
from mrc_core.language import Message, translatable, translate
from mrc_core.text import is_word, tokenize, words_of
from mrc_core.trace import Trace
from mrc_core.trace.results import Keyword, Match

state = st.session_state


def use_dictionary(upload: Upload) -> None:
    """Make Match find keywords with the dictionary in this file."""
    history.fill(history.DICTIONARIES, {keys.DICTIONARY: store_file(upload)})


def _dictionary_of(upload: Upload) -> tuple[Dictionary, Sequence[str]]:
    return Dictionary.load(upload), read_decoded(upload).notices


def show_dictionary_menu() -> None:
    parse_upload(keys.DICTIONARY, _dictionary_of, lambda upload, _: use_dictionary(upload))
    entry = keep(keys.DICTIONARY)
    name = entry[0][:40] if entry else translate("the model's own")

    def put_away() -> None:
        history.fill(history.DICTIONARIES, {})
        offer_undo(
            keys.DICTIONARY,
            Message("Put {name} away.", name=name),
            lambda: history.fill(history.DICTIONARIES, {keys.DICTIONARY: entry}),
        )

    with st.popover(literal(translate("Dictionary: {name}", name=name)), key="dictionary-menu"):
        label = translatable("A dictionary from Keywords, or a list with one keyword on each line")
        take_for_parsing(keys.DICTIONARY, label)
        if entry:
            label = literal(translate("Use the model's own in place of {name}", name=name))
            destructive_button(label, "put-dictionary-away", put_away)
        show_undo(keys.DICTIONARY)


def users_dictionary() -> Dictionary | None:
    """From a file or the Keywords page. None while it is the model's own."""
    entry = keep(keys.DICTIONARY)
    return parsed_file(keys.DICTIONARY, entry, _dictionary_of) if entry else None


def keywords_of(verdict: Match) -> list[str]:
    """Both texts' keywords, each once."""
    keywords = (*verdict.keywords_a, *verdict.keywords_b)
    return list({keyword.text.lower(): keyword.text for keyword in keywords}.values())


def choose_keywords(mined: Trace[Match]) -> tuple[str, ...] | None:
    """The user's keywords, or None while they are those that the dictionary found."""
    texts = [text for _, text in mined.texts]
    tie(keys.KEYWORDS, *texts)
    by_dictionary = keywords_of(mined.prediction)
    words = [token.text for text in texts for token in tokenize(text) if is_word(token.text)]
    by_spelling = {word.lower(): word for word in (*words, *by_dictionary)}
    options = dict.fromkeys([*by_spelling.values(), *state.get(keys.KEYWORDS, ())])
    scope = f"keywords-{hash(tuple(texts))}"

    def reset() -> None:
        put(keys.KEYWORDS, None)
        offer_undo(scope, translatable("Reset your keywords."), lambda: put(keys.KEYWORDS, chosen))

    with controls("keywords", horizontal=True, vertical_alignment="bottom", wrap=False):
        chosen = st.multiselect(
            translate("Keywords: add or remove one, and the model runs again"),
            list(options),
            accept_new_options=True,
            placeholder=translate("No keywords"),
            **suggested(keys.KEYWORDS, by_dictionary),
        )
        is_unchanged = set(chosen) == set(by_dictionary)
        destructive_button(translate("Reset"), "reset-keywords", reset, disabled=is_unchanged)
    if is_unchanged:
        with controls("keywords-undo"):
            show_undo(scope)
        return None
    return tuple(sorted(chosen))


@dataclass(frozen=True, eq=False)
class _EditedDictionary(Dictionary):
    """A name is a keyword without being listed, so removing one takes more than dropping it."""

    removed: frozenset[Phrase] = frozenset()

    def find(self, text: str) -> tuple[Keyword, ...]:
        keywords = super().find(text)
        return tuple(word for word in keywords if tuple(words_of(word.text)) not in self.removed)


def with_changes(dictionary: Dictionary, before: Sequence[str], after: Sequence[str]) -> Dictionary:
    """The dictionary with the keywords that the user added, and without those removed."""
    wanted = set(Dictionary.of_words(after).entries)
    removed = frozenset(Dictionary.of_words(before).entries) - wanted

    def edited() -> Dictionary:
        entries = {phrase: Entry() for phrase in wanted} | dict(dictionary.entries)
        for phrase in removed:
            entries.pop(phrase, None)
        method = {"removed": sorted(removed)}  # which gives it a fingerprint of its own
        return _EditedDictionary(entries, dictionary.names, method, removed)

    key = ("edited", dictionary.fingerprint, frozenset(wanted), removed)
    return computed(key, edited, size=100 * len(dictionary.entries))
