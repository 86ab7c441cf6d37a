"""The shortest question that still gives the same result, in a bounded number of runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import ceil, comb
from typing import Any

from mrc_core.predictors.cost import BUDGET, Meter
from mrc_core.text import is_unspaced, is_word, language_of, tokenize
from mrc_core.text.tagging import chinese_tagged
from mrc_core.work import report

SEARCHED = 256  # shorter questions that are tried in full, after the greedy search
ONE_BY_ONE = 12  # a longer question first loses whole runs of words
RUNS = 16  # that it is cut into
ROUNDS = 4
CONFIRMATIONS = 3
FEWEST_RUNS = 2 * RUNS  # with fewer, hardly a word could be dropped

Judge = Callable[[Sequence[str]], list[tuple[Any, float]]]  # each question's result, and how sure
Choice = tuple[int, ...]  # the positions of the words that are kept


@dataclass(frozen=True)
class Shortened:
    question: str
    fewest: bool  # every shorter choice of its words was tried


class _Search:
    def __init__(self, question: str, results: Judge) -> None:
        self.question = question
        self.results = results
        tokens = tokenize(question)
        if language_of(question) == "Chinese":
            tokens = tuple(word for word, _ in chinese_tagged(question))
        self.words = [token for token in tokens if is_word(token.text)]
        with Meter(BUDGET / FEWEST_RUNS) as meter:
            [(self.wanted, _)] = results([question])
        self.runs_left = int(BUDGET / meter.operations)

    def text(self, kept: Choice) -> str:
        """Neighbours keep what stood between them, and unspaced scripts gain no spaces."""
        if len(kept) == len(self.words):
            return self.question
        text = self.words[kept[0]].text
        for before, position in pairwise(kept):
            word = self.words[position]
            if position == before + 1:
                text += self.question[self.words[before].end : word.start]
            elif not is_unspaced(text[-1] + word.text[0]):
                text += " "
            text += word.text
        return text

    def working(self, choices: Sequence[Choice]) -> list[Choice]:
        """The choices that give the wanted result, the surest first. None past the budget."""
        self.runs_left -= len(choices)
        if self.runs_left < 0:
            return []
        results = self.results([self.text(choice) for choice in choices])
        same = [
            (sureness, choice)
            for choice, (result, sureness) in zip(choices, results, strict=True)
            if result == self.wanted
        ]
        return [choice for _, choice in sorted(same, reverse=True)]

    def without_runs(self, kept: Choice) -> Choice | None:
        """Find the runs of words that are not missed alone, and drop as many as can go together."""
        size = ceil(len(kept) / RUNS)
        choices = [kept[:first] + kept[first + size :] for first in range(0, len(kept), size)]
        together = []
        for choice in self.working(choices):
            kept = tuple(sorted(set(kept) & set(choice)))
            if kept:
                together.append(kept)
        return min(self.working(together), key=len, default=None)

    def greedy(self) -> list[Choice]:
        """Ever shorter choices that work, starting with the whole question."""
        steps = [tuple(range(len(self.words)))]
        while len(steps[-1]) > 1:
            kept = steps[-1]
            report(len(self.words) - len(kept), len(self.words))
            if len(kept) <= ONE_BY_ONE:
                shorter = next(iter(self.working(list(combinations(kept, len(kept) - 1)))), None)
            else:
                shorter = self.without_runs(kept) if len(steps) <= ROUNDS else None
            if shorter is None:
                break
            steps.append(shorter)
        return steps


def shorten(question: str, results: Judge, searched: int = SEARCHED) -> Shortened:
    """Drop the words that are missed least until none can go.

    Then try all shorter questions, from one word up, while there are at most `searched` of them.
    """
    search = _Search(question, results)
    kept = search.greedy()[-1]
    for size in range(1, len(kept)):
        count = comb(len(search.words), size)
        searched -= count
        if searched < 0 or count > search.runs_left:
            return Shortened(search.text(kept), fewest=False)
        if shorter := search.working(list(combinations(range(len(search.words)), size))):
            return Shortened(search.text(shorter[0]), fewest=True)
    return Shortened(search.text(kept), fewest=True)


def shorten_on_sample(question: str, sample: Judge, whole: Judge) -> Shortened:
    """Search on a small part of a long input, and confirm a few of the finds on all of it."""
    search = _Search(question, sample)
    shortest_first = search.greedy()[:0:-1]
    if shortest_first:
        [(wanted, _)] = whole([question])
        for choice in shortest_first[:: ceil(len(shortest_first) / CONFIRMATIONS)]:
            [(result, _)] = whole([search.text(choice)])
            if result == wanted:
                return Shortened(search.text(choice), fewest=len(choice) == 1)
    return Shortened(question, fewest=len(search.words) <= 1)
