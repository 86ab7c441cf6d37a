"""Whether attention mattered: how much each word was attended to, and what the test found."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mrc_core.figures.export.notebook import first_rows, summary_html
from mrc_core.language import Message, translatable
from mrc_core.notices import either, sentences
from mrc_core.text import Token
from mrc_core.trace import Field, Trace
from mrc_core.trace.attention import word_attention

MOST, LEAST, RANDOM = (
    translatable("Most attended first"),
    translatable("Least attended first"),
    translatable("Random order"),
)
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
    spared: int = 0  # how many words, the answer's own, the curves never remove
    is_probability: bool = True  # of the outputs; False for a score
    notices: tuple[str, ...] = ()  # "by-sentence" if each position is a sentence and not a word

    def __repr__(self) -> str:
        words = len(self.attention.values)
        return f"<{type(self).__name__} of {words:,} words. {self.target}: {self.output:.3f}>"

    def _repr_html_(self) -> str:
        fields = (self.leave_one_out, self.gradients, self.attention)
        words = self.leave_one_out.axes[0].tokens
        rows = [
            (words[i].text, *(f"{field.values[i]:z.3f}" for field in fields))
            for i in np.argsort(-np.abs(self.leave_one_out.values), kind="stable").tolist()
        ]
        header = ("Word, strongest first", *(field.point.title for field in fields))
        headline = f"{self.target}: {self.output:z.3f}"
        return summary_html(headline, first_rows(header, rows), [self.verdict])

    def rows(self, *more: Field) -> list[dict[str, Any]]:
        """Each word with its place and its value in both measures, and in any `more` fields."""
        fields = (*more, self.gradients, self.leave_one_out)
        return [
            asdict(token) | {field.name: float(field.values[i]) for field in fields}
            for i, token in enumerate(self.gradients.axes[0].tokens)
        ]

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
        """What the test found, and how it was cut short if it was."""
        return sentences(self._finding(), *self.notices)

    def _finding(self) -> str:
        """Compares mean outputs over the first half of the curves; in the end they all meet."""
        half = len(self.removals[0].counts) // 2
        if half < 2:
            return Message("There are too few words to compare orders of removal.")
        means = [np.mean(removal.outputs[1 : half + 1]) for removal in self.removals]
        most, least, *chance = means
        margin = _NOTICEABLE * abs(self.output)
        beats_least = most < least - margin
        beats_random = most < np.mean(chance) - margin and most < sorted(chance)[1]
        if beats_least and beats_random:
            return Message(
                "Up to halfway, removing the most attended words costs more than removing the "
                "least attended or random ones: here, attention did point at words that matter."
            )
        unbeaten = [] if beats_least else [Message("the least attended")]
        unbeaten += [] if beats_random else [Message("random ones")]
        return Message(
            "Up to halfway, removing the most attended words costs not clearly more than removing "
            "{others}: here, attention is a poor guide to what mattered.",
            others=either(unbeaten),
        )
