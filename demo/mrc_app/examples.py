"""The built-in examples and question bank, from assets/examples.json."""

import json
from functools import cache
from typing import Any

from mrc_core.files.paths import bundled
from mrc_core.tasks import Task

Example = dict[str, Any]  # the keys of a page's text boxes, and what the right result is


@cache
def _stored() -> dict[str, Any]:
    return json.loads((bundled("assets") / "examples.json").read_text("utf-8"))


def examples(task: Task) -> dict[str, Example]:
    """By title. The first is what the page opens with."""
    return _stored()[task]


def built_in_bank() -> str:
    return "\n".join(_stored()["bank"])
