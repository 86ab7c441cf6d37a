"""The shipped models' cards, from assets/<model>/card.json."""

from typing import Any

from mrc_core.files import parse_json, read_stored, read_text
from mrc_core.files.paths import bundled
from mrc_core.predictors.catalog import SHIPPED


def card(name: str) -> dict[str, Any]:
    """A model's card, with the `mrc train` call that its weights recorded."""
    path = bundled("assets") / name / "card.json"
    training = read_stored(path.with_name("config.json"), "model")["training"]
    return {"name": name, **parse_json(read_text(path), str(path)), "command": training["command"]}


def cards() -> list[dict[str, Any]]:
    return [card(name) for name in SHIPPED]
