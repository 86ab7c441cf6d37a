"""What the judge keeps in assets/judge: its cue words, its fitted weights and its card."""

import json
import math
import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any

import regex

from mrc_core.files.paths import bundled

Features = Mapping[str, float]

FOLDER = bundled("assets") / "judge"
CUES = tomllib.loads((FOLDER / "cues.toml").read_text("utf-8"))


@cache
def compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.IGNORECASE | regex.VERBOSE)


def cue(name: str) -> regex.Pattern[str]:
    """One of the patterns in cues.toml."""
    return compiled(CUES["patterns"][name])


@cache
def fitted_weights() -> dict[str, dict[str, float]]:
    """For each logistic regression, by its name, the weight of each feature."""
    return dict(json.loads((FOLDER / "weights.json").read_bytes()))


def probability(regression: str, features: Features) -> float:
    """The sigmoid of the weighted sum. A feature that was not fitted counts for nothing."""
    weights = fitted_weights()[regression]
    total = weights["bias"] + sum(weights.get(name, 0) * x for name, x in features.items())
    return (1 + math.tanh(total / 2)) / 2


def judge_card() -> dict[str, Any]:
    return dict(json.loads((FOLDER / "card.json").read_bytes()))
