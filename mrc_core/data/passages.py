"""A passage column that holds a list: what a pipeline retrieved, or HotpotQA's paragraphs."""

import re
from typing import Any, NamedTuple

from mrc_core.data.cells import as_list, as_text, unpacked_cell
from mrc_core.data.layouts import PASSAGE_KEYS
from mrc_core.errors import InputError
from mrc_core.text import has_text

# Stands for the passages of a row that has none, since its response must still be scored.
NOTHING_RETRIEVED = "(nothing retrieved)"
# What exporters put between passages that they join: bars after a sentence, or a ruled line.
_JOINT = re.compile(r"(?<=[.!?。！？])[ \t]?\|+[ \t]?(?=[^\s|])|\n\n?(?:-{3,}|={3,})\n\n?")


class Titled(NamedTuple):
    text: str
    title: str = ""


def passages_of(cell: Any) -> list[Titled] | None:
    """None if the cell holds one text, not a list. Blank passages keep their places."""
    items = unpacked_cell(cell)
    match items:
        case {"sentences": sentences}:  # Hugging Face's HotpotQA
            titles = as_list(items.get("title")) + [""] * len(as_list(sentences))
            items = [list(pair) for pair in zip(titles, as_list(sentences), strict=False)]
        case dict():  # MS MARCO
            items = _text_in(items)
        case [[str(), *_] as texts] if all(isinstance(text, str) for text in texts):
            items = texts  # Chroma gives a list for each query
    if not isinstance(items, list):
        return None
    if isinstance(cell, str) and not all(isinstance(item, str | list | dict) for item in items):
        return None  # a passage such as "[1, 2]"
    passages = [_passage(item) for item in items]
    return passages if any(has_text(passage.text) for passage in passages) else []


def joined_passages(text: str) -> list[Titled]:
    """The passages of a log that has them in one text."""
    is_table = "|\n|" in text
    parts = [text] if is_table else _JOINT.split(text)
    return [Titled(part) for part in parts if has_text(part)]


def _text_in(item: dict[str, Any]) -> Any:
    return next((item[key] for key in PASSAGE_KEYS if item.get(key) is not None), None)


def _passage(item: Any) -> Titled:
    match item:
        case [str(title), list(sentences)]:
            texts = [as_text(sentence, "sentence").strip() for sentence in sentences]
            return Titled(" ".join(texts), title)
        case [str() | dict() as passage, int() | float()]:  # with its retrieval score
            return _passage(passage)
        case dict():
            if (content := _text_in(item)) is None:
                raise InputError(
                    "A passage has no text under {keys}.", keys=", ".join(PASSAGE_KEYS[:6])
                )
            if isinstance(content, dict):
                return _passage(content)
            return Titled(as_text(content, "passage"), str(item.get("title", "")))
    return Titled(as_text(item, "passage"))


def supporting(facts: Any, passages: list[Titled]) -> tuple[int, ...]:
    """The positions of the passages that HotpotQA's `supporting_facts` name by their titles."""
    facts = unpacked_cell(facts)
    if isinstance(facts, dict):
        titles = as_list(facts.get("title"))
    else:
        titles = [fact[0] for fact in as_list(facts) if isinstance(fact, list) and fact]
    named = {str(title) for title in titles if title}
    return tuple(i for i, passage in enumerate(passages) if passage.title in named)
