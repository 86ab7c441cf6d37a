"""Whether attention mattered: how much each word was attended to, and what the test found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mrc_core.text import Token
from mrc_core.trace import Field, Trace
from mrc_core.trace.attention import word_attention
from mrc_core.trace.display import Displayed

MOST, LEAST, RANDOM = "Most attended first", "Least attended first", "Random order"
_NOTICEABLE = 0.02  # of the output's own size


def attention_by_word(trace: Trace[Any]) -> tuple[dict[Token, float], str]:
    """One weight for each word of the passage, pair or candidate, and what that weight is."""
    field = word_attention(trace)
    if field is None:
        return {}, ""
    weights = zip(field.axes[0].tokens, field.values.tolist(), strict=True)
    return {word: weight for word, weight in weights if word.part != "special"}, field.point.reading


@dataclass(frozen=True)
class Removal:
    """The output after each number of words was removed in one order."""

    order: str  # MOST, LEAST or RANDOM
    counts: tuple[int, ...]
    outputs: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Importance(Displayed):
    """A removed word keeps its place, with a zero input vector.

    `gradients` add up to `output - baseline`, less `gap`; the baseline has every word removed.
    """

    target: str  # what the output is
    output: float
    baseline: float
    attention: Field
    gradients: Field
    leave_one_out: Field
    steps: int
    removals: tuple[Removal, ...]
    spared: int = 0  # how many words, the answer's own, the curves never remove
    is_probability: bool = True  # of the outputs; False for a score

    def __repr__(self) -> str:
        words = len(self.attention.values)
        return f"<{type(self).__name__} of {words:,} words. {self.target}: {self.output:.3f}>"

    @property
    def gap(self) -> float:
        return self.output - self.baseline - float(self.gradients.values.sum())

    @property
    def correlations(self) -> dict[str, float | None]:
        """Spearman's correlation of each with attention. None where either is constant."""
        import pandas as pd

        attention = pd.Series(self.attention.values).rank()
        correlations: dict[str, float | None] = {}
        for field in (self.gradients, self.leave_one_out):
            ranks = pd.Series(field.values).rank()
            constant = attention.nunique() < 2 or ranks.nunique() < 2
            correlations[field.name] = None if constant else float(attention.corr(ranks))
        return correlations

    @property
    def verdict(self) -> str:
        """Compares mean outputs over the first half of the curves; in the end they all meet."""
        half = len(self.removals[0].counts) // 2
        if half < 2:
            return "There are too few words to compare orders of removal."
        means = [np.mean(removal.outputs[1 : half + 1]) for removal in self.removals]
        most, least, *chance = means
        margin = _NOTICEABLE * abs(self.output)
        rivals = {
            "the least attended": most < least - margin,
            "random ones": most < np.mean(chance) - margin and most < sorted(chance)[1],
        }
        opening = "Up to halfway, removing the most attended words costs"
        if unbeaten := [name for name, beaten in rivals.items() if not beaten]:
            return (
                f"{opening} not clearly more than removing {' or '.join(unbeaten)}: here, "
                "attention is a poor guide to what mattered."
            )
        return (
            f"{opening} more than removing {' or '.join(rivals)}: here, attention did point at "
            "words that matter."
        )
