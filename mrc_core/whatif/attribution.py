"""Whether attention mattered: how much each word was attended to, and what the test found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mrc_core.text import Token
from mrc_core.trace import Field, Trace
from mrc_core.trace.attention import Heads, block

MOST, LEAST, RANDOM = "Most attended first", "Least attended first", "Random order"
_NOTICEABLE = 0.02  # of the output's own size


def attention_by_word(trace: Trace[Any]) -> tuple[dict[Token, float], str]:
    """One weight for each word of the passage, pair or candidate, and what that weight is."""
    if "interaction" in trace:
        field = trace["interaction"]
        words, values = field.axes[2].tokens, field.values.max((0, 1))
        meaning = "each candidate word's strongest interaction"
    elif "last_attention" in trace:
        axis, values = trace["last_attention"].axes[1], trace["last_attention"].values[:, 0].mean(0)
        words, meaning = axis.tokens, "what [CLS] pays each word in the last layer"
        if "keyword_attention" in trace:
            values = values + trace["keyword_attention"].values.mean((0, 1))
            meaning += ", plus the mean that it gets in the keyword layer"
    elif "attention" in trace:
        field = block(Heads().of(trace["attention"]), "question")
        words, values = field.axes[0].tokens, field.values.mean(1)
        meaning = "what the question's words pay each passage word, over all heads"
    elif "q2c" in trace:
        field = trace["hop2.q2c" if "hop2.q2c" in trace else "q2c"]
        words, values, meaning = (
            field.axes[0].tokens,
            field.values,
            "each passage word's Q2C weight",
        )
    elif "alignment" in trace:
        words, values = trace["alignment"].axes[0].tokens, trace["alignment"].values.max(1)
        meaning = "each passage word's largest alignment"
    else:
        return {}, ""
    weights = zip(words, values.tolist(), strict=True)
    return {word: value for word, value in weights if word.part != "special"}, meaning


@dataclass(frozen=True)
class Removal:
    """The output after each number of words was removed in one order."""

    order: str  # MOST, LEAST or RANDOM
    counts: tuple[int, ...]
    outputs: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Importance:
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

    @property
    def gap(self) -> float:
        return self.output - self.baseline - float(self.gradients.values.sum())

    @property
    def correlations(self) -> dict[str, float | None]:
        """Spearman's correlation of each with attention. None where either is constant."""
        import pandas as pd

        fields = {"gradients": self.gradients, "leave_one_out": self.leave_one_out}
        table = pd.DataFrame(
            {"": self.attention.values, **{n: f.values for n, f in fields.items()}}
        )
        found = table.corr("spearman")[""]
        return {name: None if np.isnan(found[name]) else float(found[name]) for name in fields}

    @property
    def verdict(self) -> str:
        """Compares mean outputs over the first half of the curves; in the end they all meet."""
        half = len(self.removals[0].counts) // 2
        if half < 2:
            return "There are too few words to compare orders of removal."
        most, least, *chance = (np.mean(own.outputs[1 : half + 1]) for own in self.removals)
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
