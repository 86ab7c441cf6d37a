"""The built-in examples and question bank, from assets/examples.json."""

import json
from functools import cache
from typing import Any

from mrc_core.files.paths import bundled
from mrc_core.tasks import Task
from mrc_core.text import language_of

Example = dict[str, Any]  # the keys of a page's text boxes, and what the right result is


@cache
def _stored() -> dict[str, Any]:
    return json.loads((bundled("assets") / "examples.json").read_text("utf-8"))


def examples(task: Task) -> dict[str, Example]:
    """By name."""
    return _stored()[task]


def title_of(name: str) -> str:
    """What the list calls an example: what there is to see in it, if it is in the gallery."""
    return _stored()["gallery"].get(name, {}).get("title", name)


def _is_chinese(example: Example) -> bool:
    text = " ".join(value for value in example.values() if isinstance(value, str))
    return language_of(text) == "Chinese"


def listed_for(task: Task, language: str) -> dict[str, Example]:
    """Those in the visitor's language come first. The very first is what the page opens with."""
    in_order = sorted(
        examples(task).items(), key=lambda pair: _is_chinese(pair[1]) != (language == "zh")
    )
    return dict(in_order)


def opening_example(task: Task, language: str) -> Example:
    return next(iter(listed_for(task, language).values()))


def opening_corpus(language: str) -> str:
    return "Chinese example" if language == "zh" else "English example"


def built_in_bank() -> str:
    return "\n".join(_stored()["bank"])
