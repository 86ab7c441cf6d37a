"""One thing that the judge must decide, with the word evidence and the pairs that bear on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mrc_core.analysis.judging.weights import Features, probability

Pair = tuple[str, str]  # a premise and a hypothesis
Range = tuple[int, int]
Readings = Mapping[Pair, tuple[float, float]]  # the probabilities of entailment and contradiction

_SUREST = 0.998  # an entailment model's probabilities say little beyond this


@dataclass(frozen=True)
class Trial:
    """One way to decide a check.

    Attributes:
        features: The word evidence.
        pairs: What the entailment model is asked, by a name for the features that it gives.
        sources: The sentences of the passages that make up the premise.
        denies: True if the check holds when the hypothesis is contradicted, not entailed.
    """

    features: Features
    pairs: Mapping[str, Pair]
    sources: tuple[Range, ...] = ()
    denies: bool = False

    @property
    def pair(self) -> Pair:
        return next(iter(self.pairs.values()))


@dataclass(frozen=True)
class Check:
    """`regression` names the weights that decide it, unless a rule has `settled` it."""

    regression: str = ""
    trials: Sequence[Trial] = field(default_factory=tuple)
    settled: bool | None = None

    @property
    def pairs(self) -> list[Pair]:
        """What the entailment model must read."""
        trials = self.trials if self.settled is None else ()
        return [pair for trial in trials for pair in trial.pairs.values()]

    def best(self, readings: Readings | None) -> Trial:
        """The first trial with about the most entailment or, if none has any, the most words."""
        by_words = max(self.trials, key=lambda trial: trial.features.get("share held", 0))
        if readings is None or self.settled is not None:
            return by_words
        chances = [readings[trial.pair][trial.denies] for trial in self.trials]
        if max(chances) < 0.3:
            return by_words
        return next(t for t, x in zip(self.trials, chances, strict=True) if x >= 0.9 * max(chances))

    def features(self, readings: Readings | None) -> Features:
        trial = self.best(readings)
        features = dict(trial.features)
        if readings is not None:
            for name, pair in trial.pairs.items():
                features[f"{name} agrees"] = _log_odds(readings[pair][trial.denies])
                features[f"{name} disagrees"] = _log_odds(readings[pair][not trial.denies])
        return features

    def probability(self, readings: Readings | None) -> float:
        """With `readings` None, by the words alone."""
        if self.settled is not None:
            return float(self.settled)
        evidence = "words" if readings is None else "entailment"
        return probability(f"{self.regression} by {evidence}", self.features(readings))


def _log_odds(chance: float) -> float:
    """From -1 to 1, like the other features."""
    chance = min(max(chance, 1 - _SUREST), _SUREST)
    return math.log(chance / (1 - chance)) / math.log(_SUREST / (1 - _SUREST))
