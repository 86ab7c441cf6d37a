"""The built-in examples and question bank, from assets/examples.json."""

import json
from functools import cache
from typing import Any

from mrc_core.files.paths import bundled
from mrc_core.tasks import Task

# An example holds the texts for a page's boxes, under their keys, and the right result. Its "title"
# says what there is to see in it, and "opens" lists the pages that open on it in its "language".
Example = dict[str, Any]


@cache
def _stored() -> dict[str, Any]:
    return json.loads((bundled("assets") / "examples.json").read_text("utf-8"))


def examples(task: Task) -> dict[str, Example]:
    """A task's examples, by id."""
    return _stored()[task]


def listed_for(task: Task, language: str) -> dict[str, Example]:
    """A task's examples by id, with those in the visitor's language first."""
    return dict(sorted(examples(task).items(), key=lambda pair: pair[1]["language"] != language))


def opening_example(task: Task, page: str, language: str) -> Example:
    """The example that a page shows until the visitor chooses or types a text."""
    listed = listed_for(task, language).values()
    return next(example for example in listed if page in example.get("opens", ()))


def built_in_bank() -> str:
    return "\n".join(_stored()["bank"])
