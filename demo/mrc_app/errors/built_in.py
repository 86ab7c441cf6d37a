"""Errors: the questions that the page opens on, one file for each language."""

from mrc_core.analysis.store.analyses import Analysis, Store
from mrc_core.data.tasks import load_for
from mrc_core.files.paths import bundled
from mrc_core.language import current_language, translatable, translate
from mrc_core.tasks import Task

_NAMES = {
    "en": translatable("Built-in questions (model-labelled)"),
    "zh": translatable("Built-in Chinese questions (model-labelled)"),
}
_FILES = {"en": "questions.json", "zh": "questions-zh.json"}


def is_built_in(analysis: Analysis) -> bool:
    return analysis.name in _NAMES.values()


def is_spoken(analysis: Analysis) -> bool:
    """True for the built-in questions in the visitor's language."""
    return analysis.name == _NAMES[current_language()]


def file_title(analysis: Analysis) -> str:
    return translate(analysis.name) if is_built_in(analysis) else analysis.name


def add_built_in(store: Store) -> bool:
    """Add the English questions and those of the visitor's language. True if the latter are new.

    A file that was deleted stays so, unless the page would be empty.
    """
    present = store.analyses()
    known = [analysis.name for analysis in (*present, *store.discarded())] if present else []
    spoken = current_language()
    for language in dict.fromkeys(("en", spoken)):
        if _NAMES[language] not in known:
            data = load_for(Task.READING, bundled("assets") / _FILES[language])
            store.add(_NAMES[language], Task.READING, data)
    return _NAMES[spoken] not in known and any(map(is_spoken, store.analyses()))
