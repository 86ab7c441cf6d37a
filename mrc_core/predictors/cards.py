"""The shipped models' cards, from assets/<model>/card.json."""

from typing import Any

from mrc_core.files import parse_json, read_stored, read_text
from mrc_core.predictors.catalog import SHIPPED, task_of
from mrc_core.predictors.shipped import shipped_folder


def card(name: str) -> dict[str, Any]:
    """A model's card, with the `mrc train` call that its weights recorded."""
    path = shipped_folder(name) / "card.json"
    written = parse_json(read_text(path), str(path))
    training = read_stored(path.with_name("config.json"), "model")["training"]
    return {"name": name, **written, "task": task_of(name), "command": training["command"]}


def cards() -> list[dict[str, Any]]:
    return [card(name) for name in SHIPPED]
