"""What a kind of model adds to its page. Each part is a module here that has a `PART`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from mrc_app.what_if import Subject
from mrc_core.predictors.registry import ARCHITECTURES

# The part's module, by the name of its architecture in the registry.
BY_ARCHITECTURE: dict[str, str] = {
    "generator": "mrc_app.read.generator",
}


@dataclass(frozen=True)
class Part:
    """Every field is optional. A model's figures need no part: they come from `views_of`.

    Attributes:
        settings: Given the page's name and the model, draws controls under the inputs. What it
            gives goes as keyword arguments to each call of the model, and into `Subject.settings`.
        below_result: Draws under the result and its texts.
        views: More entries for the view bar, by title. Each draws in place of the figure.
    """

    settings: Callable[[str, Any], dict[str, Any]] = lambda page, model: {}
    below_result: Callable[[Subject], None] = lambda subject: None
    views: Mapping[str, Callable[[Subject], None]] = field(default_factory=dict)


def part_for(model: Any) -> Part:
    """By the model's class, as the registry names it. That imports no other kind of model."""
    classes = {f"{base.__module__}:{base.__name__}" for base in type(model).__mro__}
    for name, module in BY_ARCHITECTURE.items():
        if ARCHITECTURES[name].predictor in classes:
            return import_module(module).PART
    return Part()
