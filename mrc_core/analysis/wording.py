"""What a stored analysis says, in the reader's language.

An analysis is stored and exported in English. Its sentences are matched with the catalogues'
templates when they are shown, so one that was saved in either language opens in both.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from string import Formatter

from mrc_core.analysis.columns import PAPER_TAGS
from mrc_core.language import Message, current_language, translatable, translate, translations

FACET_TITLES = {
    "question_word": translatable("Question word"),
    "answer_type": translatable("Answer type"),
    "answer_length": translatable("Answer length"),
    "passage_length": translatable("Passage length"),
    "pair_length": translatable("Length of the pair"),
    "candidates": translatable("Candidates"),
    "overlap": translatable("Question words shared"),
    "unknown_words": translatable("Unknown words"),
    "passage_count": translatable("Passages"),
    "evidence_rank": translatable("Gold in passage"),
    "no_answer_probability": translatable("No-answer probability"),
}
EMPTY_CELL = translatable("(empty)")
_OUR_GROUPINGS = ("cause", "outcome", "verdict")
_KINDS = (
    translatable("date"),
    translatable("number"),
    translatable("name"),
    translatable("other"),
    translatable("no answer"),
)
_CONFUSIONS = (
    translatable("labelled different, called different"),
    translatable("labelled different, called same"),
    translatable("labelled same, called different"),
    translatable("labelled same, called same"),
)
# The placeholders that hold our own words. Any other may hold the user's, which stay as they are.
_OUR_WORDS = ("sentence", "name", "part", "encoding")
_DEEPEST = 5  # sentences within sentences
_NUMBER = re.compile(r"[-+]?\d[\d,.]*%?")


def _facet_name(name: str) -> str:
    """A column of the user's keeps its name."""
    if name == "confidence":
        return Message("Confidence")
    return Message(FACET_TITLES[name]) if name in FACET_TITLES else name


def _value_name(grouping: str, value: str) -> str:
    if grouping in _OUR_GROUPINGS or value == EMPTY_CELL:
        return Message(value)
    if grouping in FACET_TITLES and value.endswith(" or more"):
        return Message("{count} or more", count=value.removesuffix(" or more"))
    return Message(value) if grouping in FACET_TITLES and value in _KINDS else value


def _shown(name: str) -> str:
    return translate(name) if isinstance(name, Message) else name


def facet_title(name: str) -> str:
    return _shown(_facet_name(name))


def value_title(grouping: str, value: str) -> str:
    """A value of one of `summary.groupings`, or an outcome."""
    return _shown(_value_name(grouping, value))


def slice_name(group: tuple[str, str]) -> Message:
    """A grouping and its value, in English for exports and ready to be translated."""
    grouping, value = group
    if grouping in _OUR_GROUPINGS:
        return Message(value)
    return Message("{facet}: {value}", facet=_facet_name(grouping), value=_value_name(*group))


def listed(parts: Sequence[str]) -> str:
    """The parts with semicolons between them, as a message whose parts can be translated."""
    if len(parts) < 2:
        return parts[0] if parts else ""
    middle = len(parts) // 2
    return Message("{first}; {second}", first=listed(parts[:middle]), second=listed(parts[middle:]))


def tag_title(tag: str) -> str:
    return translate(tag) if tag in PAPER_TAGS else tag


class _Written(str):
    """A value as it stands in a sentence, with its quotes or commas. No format changes it again."""

    def __format__(self, specification: str) -> str:
        return str(self)

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class _Template:
    """`texts` stand before, between and after the `fields`, each a name and its format."""

    template: str
    texts: list[str]
    fields: list[tuple[str, str]]

    def filled(self, sentence: str, depth: int) -> Message | None:
        """The message that reads as `sentence`, if this template can give it."""
        first, *between, last = self.texts
        if not sentence.startswith(first) or not sentence[len(first) :].endswith(last):
            return None
        rest = sentence[len(first) :].removesuffix(last)
        written = []
        for text in between:
            value, found, rest = rest.partition(text)
            if not found:
                return None
            written.append(value)

        values: dict[str, str] = {}
        for (name, form), value in zip(self.fields, [*written, rest], strict=True):
            if form and not _NUMBER.fullmatch(value):
                return None
            ours = _message_of(value, depth + 1) if name in _OUR_WORDS else None
            if name == "sentence" and ours is None:
                return None
            values[name] = ours or _Written(value)
        message = Message(self.template, **values)
        return message if message == sentence else None


def _parsed(template: str) -> _Template | None:
    """None for a template that has too few words to be known by, or whose values run together."""
    texts = [""]
    fields = []
    for text, name, form, _ in Formatter().parse(template):
        texts[-1] += text
        if name is not None:
            fields.append((name, form or ""))
            texts.append("")
    names = [name for name, _ in fields]
    if not names or not all(map(str.isidentifier, names)) or not all(texts[1:-1]):
        return None
    if "sentence" not in names and len(re.findall(r"\w+", " ".join(texts))) < 2:
        return None
    return _Template(template, texts, fields)


@cache
def _templates() -> list[tuple[str, _Template]]:
    """Each template beside its longest text. Those that say most come first."""
    templates = [parsed for english in translations("zh") if (parsed := _parsed(english))]
    templates.sort(key=lambda template: -sum(map(len, template.texts)))
    return [(max(template.texts, key=len), template) for template in templates]


def _message_of(sentence: str, depth: int = 0) -> Message | None:
    if sentence in translations("zh"):
        return Message(sentence)
    if depth > _DEEPEST:
        return None
    for longest_text, template in _templates():
        if longest_text in sentence and (message := template.filled(sentence, depth)):
            return message
    return None


def recognised(sentence: str) -> str:
    """A stored sentence as the `Message` that it was. One that no template gives stays as it is."""
    if isinstance(sentence, Message):
        return sentence
    return _message_of(sentence) or sentence


def translate_stored(sentence: str) -> str:
    """A stored problem or notice, in the current language."""
    return sentence if current_language() == "en" else translate(recognised(sentence))
