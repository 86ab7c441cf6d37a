"""The keywords on Match: whose dictionary finds them, and the user's changes to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mrc_app.state import history, settings
from mrc_app.widgets.display import literal
from mrc_app.widgets.models import traced
from mrc_app.widgets.undo import destructive_button, offer_undo, show_undo
from mrc_app.widgets.uploads import parse_upload, parsed_file, store_file, take_for_parsing
from mrc_app.widgets.work import computed
from mrc_core.files import Upload, read_decoded
from mrc_core.keywords.dictionary import Dictionary, Entry, Phrase
from mrc_core.language import Message, translatable, translate
from mrc_core.tasks import Task
from mrc_core.text import is_word, tokenize, words_of
from mrc_core.trace import Trace
from mrc_core.trace.results import Keyword, Match

_DICTIONARY = settings.DICTIONARY.key


def use_dictionary(upload: Upload) -> None:
    """Make Match find keywords with the dictionary in this file."""
    history.fill(history.DICTIONARIES, {_DICTIONARY: store_file(upload)})


def _dictionary_of(upload: Upload) -> tuple[Dictionary, Sequence[str]]:
    return Dictionary.load(upload), read_decoded(upload).notices


def _show_dictionary_picker() -> None:
    entry = settings.DICTIONARY.value
    name = entry[0][:40] if entry else translate("the model's own")

    def put_away() -> None:
        history.fill(history.DICTIONARIES, {})
        offer_undo(
            _DICTIONARY,
            Message("Put {name} away.", name=name),
            lambda: history.fill(history.DICTIONARIES, {_DICTIONARY: entry}),
        )

    st.markdown(literal(translate("Dictionary: {name}", name=name)))
    label = translatable("A dictionary mined from a corpus, or a list with a keyword on each line")
    take_for_parsing(_DICTIONARY, label)
    if entry:
        label = literal(translate("Use the model's own in place of {name}", name=name))
        destructive_button(label, "put-dictionary-away", put_away)
    show_undo(_DICTIONARY)


def keywords_of(verdict: Match) -> list[str]:
    """Both texts' keywords, each once."""
    keywords = (*verdict.keywords_a, *verdict.keywords_b)
    return list({keyword.text.lower(): keyword.text for keyword in keywords}.values())


def _edit_keywords(mined: Trace[Match]) -> tuple[str, ...] | None:
    """The user's keywords, or None while they are those that the dictionary found."""
    texts = [text for _, text in mined.texts]
    settings.KEYWORDS.tie(*texts)
    by_dictionary = keywords_of(mined.prediction)
    words = [token.text for text in texts for token in tokenize(text) if is_word(token.text)]
    by_spelling = {word.lower(): word for word in (*words, *by_dictionary)}
    options = dict.fromkeys([*by_spelling.values(), *(settings.KEYWORDS.value or ())])
    scope = f"keywords-{hash(tuple(texts))}"

    def reset() -> None:
        settings.KEYWORDS.put(None)
        done = translatable("Reset your keywords.")
        offer_undo(scope, done, lambda: settings.KEYWORDS.put(chosen))

    chosen = st.multiselect(
        translate("Keywords: add or remove one, and the model runs again"),
        list(options),
        accept_new_options=True,
        select_all=False,
        placeholder=translate("No keywords"),
        **settings.KEYWORDS.suggested(by_dictionary),
    )
    if set(chosen) == set(by_dictionary):
        show_undo(scope)
        return None
    destructive_button(translate("Reset"), "reset-keywords", reset)
    return tuple(sorted(chosen))


@dataclass(frozen=True, eq=False)
class _EditedDictionary(Dictionary):
    """A name is a keyword without being listed, so removing one takes more than dropping it."""

    removed: frozenset[Phrase] = frozenset()

    def find(self, text: str) -> tuple[Keyword, ...]:
        keywords = super().find(text)
        return tuple(word for word in keywords if tuple(words_of(word.text)) not in self.removed)


def _with_changes(
    dictionary: Dictionary, before: Sequence[str], after: Sequence[str]
) -> Dictionary:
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


@dataclass(frozen=True)
class Keywords:
    """Where a run's keywords come from.

    Attributes:
        is_users: True if the dictionary is the user's own.
        by_dictionary: The verdict with the keywords that the dictionary found.
        chosen: The user's keywords, or None if the user has changed none.
    """

    dictionary: Dictionary
    is_users: bool
    by_dictionary: Match
    chosen: tuple[str, ...] | None

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments for each call of the model."""
        return {"dictionary": self.dictionary} if self.chosen is None else {"keywords": self.chosen}

    def for_the_bank(self) -> Dictionary:
        if self.chosen is None:
            return self.dictionary
        return _with_changes(self.dictionary, keywords_of(self.by_dictionary), self.chosen)


def choose_keywords(
    name: str, text_a: str, text_b: str, models_own: Dictionary, menu: DeltaGenerator
) -> Keywords:
    """Draws the keywords and the dictionary's picker into `menu`."""
    parse_upload(_DICTIONARY, _dictionary_of, lambda upload, _: use_dictionary(upload))
    keywords_place = menu.container()
    with menu:
        _show_dictionary_picker()
    entry = settings.DICTIONARY.value
    dictionary = parsed_file(_DICTIONARY, entry, _dictionary_of) if entry else models_own
    mined = traced(name, Task.MATCHING, text_a, text_b, dictionary=dictionary)
    with keywords_place:
        chosen = _edit_keywords(mined)
    return Keywords(dictionary, entry is not None, mined.prediction, chosen)
