"""A model's scores as functions of factors on its words' input vectors: 1 keeps, 0 removes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.predictors.decode import best_spans, span_scores
from mrc_core.predictors.query import Query
from mrc_core.text import Token, has_text
from mrc_core.text.passages import split_passages
from mrc_core.trace.edits import Edit
from mrc_core.trace.results import LayerReading, Span

_IMPOSSIBLE = -600.0  # a lower log score means that no word piece starts or ends there


@dataclass(frozen=True)
class Sensitivity:
    """What the test of attention needs of a model.

    Attributes:
        words: The words whose input vectors can be scaled.
        output: From factors on those words, (batch, word), to scores, (batch,). With all factors
            at one it gives the traced result's own score. It can be differentiated.
        batch: How many rows of factors one call should be given at most.
    """

    words: tuple[Token, ...]
    output: Callable[[Tensor], Tensor]
    batch: int


@dataclass(frozen=True)
class AnswerScores:
    """What "why this and not that" needs of a reader.

    Attributes:
        words: The words of the passage whose input vectors can be scaled.
        log_scores: From factors on those words, (batch, word), and checked edits, to the
            logarithm of each answer's score, (batch, answer). It can be differentiated.
        batch: How many rows of factors one call should be given at most.
        by_layer: Gives what each layer would answer if the model ended there.
    """

    words: tuple[Token, ...]
    log_scores: Callable[[Tensor, Sequence[Edit]], Tensor]
    batch: int
    by_layer: Callable[[], list[LayerReading]] | None = None

    def probability_of_first(self) -> Sensitivity:
        """The first answer's score, without edits."""

        def probability(factors: Tensor) -> Tensor:
            return self.log_scores(factors, ())[:, 0].exp()

        return Sensitivity(self.words, probability, self.batch)


class WindowLogits(NamedTuple):
    """One window's start and end logits, (batch, word), for the words that it speaks for."""

    start: Tensor
    end: Tensor
    null: Tensor | None = None  # (batch, 2): the logits of a "no answer" that competes with them
    no_answer_odds: Tensor | None = None  # (batch,): or else the log odds of one that does not


@dataclass(frozen=True)
class PointerWindow:
    """One window of a reader that points at its answer. Ranges count the query's passage tokens."""

    read: range
    owned: range
    logits: Callable[[Tensor, Sequence[Edit]], WindowLogits]  # from factors on the words read
    batch: int
    by_layer: Callable[[], WindowLogits | None] = lambda: None  # with a row for each layer


class SpanScores:
    """Scores spans in the windows that hold their first and last words, under one softmax.

    The reader's other windows would only lower every span by the same factor.
    """

    def __init__(
        self,
        query: Query,
        answers: Sequence[Span],
        anchor: int,
        window_at: Callable[[int], PointerWindow],
        span_limit: int,
    ) -> None:
        """An answer without text is "no answer". Alone, it is scored around character `anchor`."""
        self.passage = query.context
        self.tokens = tokens = query.context_tokens
        self.answers = answers
        self.span_limit = span_limit
        self.edges = [_edges(answer, tokens) if answer.text else None for answer in answers]
        self.windows: list[PointerWindow] = []
        positions = sorted(edge for edges in self.edges for edge in edges or ())
        for position in positions or [bisect_left(tokens, anchor, key=lambda token: token.start)]:
            if not any(position in window.owned for window in self.windows):
                self.windows.append(window_at(position))
        self.read = sorted({position for window in self.windows for position in window.read})
        self.owned = [position for window in self.windows for position in window.owned]

    def answer_scores(self) -> AnswerScores:
        words = tuple(self.tokens[position] for position in self.read)
        batch = max(min(window.batch for window in self.windows) // len(self.windows), 1)
        return AnswerScores(words, self._log_scores, batch, self._by_layer)

    def _log_scores(self, factors: Tensor, edits: Sequence[Edit]) -> Tensor:
        logits = []
        for window in self.windows:
            first = self.read.index(window.read.start)
            logits.append(window.logits(factors[:, first : first + len(window.read)], edits))
        return self._of_answers(*log_probabilities(logits))

    def _of_answers(self, start: Tensor, end: Tensor, no_answer: Tensor | None) -> Tensor:
        scores = []
        for answer, edges in zip(self.answers, self.edges, strict=True):
            if edges:
                first, last = (self.owned.index(edge) for edge in edges)
                scores.append(start[:, first] + end[:, last])
            elif no_answer is not None:
                scores.append(no_answer)
            else:
                raise InputError("This reader gives no score for “no answer”. Choose some words.")
            if scores[-1].min() < _IMPOSSIBLE:
                raise InputError(
                    "“{answer}” starts or ends inside one of this model's word pieces, so it "
                    "could never be the answer. Add the signs that stand next to it.",
                    answer=answer.text[:60],
                )
        return torch.stack(scores, dim=1)

    def _by_layer(self) -> list[LayerReading]:
        by_window = [window.by_layer() for window in self.windows]
        logits = [each for each in by_window if each is not None]
        if len(logits) < len(by_window):
            return []
        start, end, no_answer = log_probabilities(logits)
        scores = self._of_answers(start, end, no_answer).tolist()
        words = [self.tokens[position] for position in self.owned]
        # No span crosses words that were not read.
        breaks = [i for i in range(1, len(words)) if _is_gap(self.passage, words[i - 1], words[i])]
        readings = []
        for layer, log_scores in enumerate(scores):
            pointers = (start[layer].exp().numpy(), end[layer].exp().numpy())
            [(first, stop, score)] = best_spans(span_scores(*pointers, self.span_limit, breaks), 1)
            best = self.passage[words[first].start : words[stop - 1].end]
            if no_answer is not None and no_answer[layer].exp() > score:
                best = ""
            readings.append(LayerReading(best, tuple(log_scores)))
        return readings


def _is_gap(passage: str, before: Token, after: Token) -> bool:
    between = passage[before.end : after.start]
    return has_text(between) or len(split_passages(between)) > 1


def _edges(answer: Span, tokens: Sequence[Token]) -> tuple[int, int]:
    """The positions of an answer's first and last word."""
    first = bisect_right(tokens, answer.start, key=lambda token: token.end)
    last = bisect_left(tokens, answer.end, key=lambda token: token.start) - 1
    if first > last or tokens[first].start > answer.start or tokens[last].end < answer.end:
        raise InputError(
            "The reader never saw “{answer}”: sentence selection left it out. Read the whole "
            "passage to compare it.",
            answer=answer.text[:60],
        )
    return first, last


def log_probabilities(windows: Sequence[WindowLogits]) -> tuple[Tensor, Tensor, Tensor | None]:
    """Of each word as the start and as the end, and the log score of "no answer" beside them.

    One window with an answer is enough, so the least sure "no answer" counts.
    """
    start = torch.cat([window.start for window in windows], dim=1)
    end = torch.cat([window.end for window in windows], dim=1)
    if nulls := [window.null for window in windows if window.null is not None]:
        by_window = torch.stack(nulls, dim=1)
        null = by_window[torch.arange(len(start)), by_window.sum(-1).argmin(1)]
        start = torch.cat([null[:, :1], start], dim=1).log_softmax(-1)
        end = torch.cat([null[:, 1:], end], dim=1).log_softmax(-1)
        return start[:, 1:], end[:, 1:], start[:, 0] + end[:, 0]
    odds = [window.no_answer_odds for window in windows if window.no_answer_odds is not None]
    no_answer = torch.stack(odds).amin(0) if odds else None
    return start.log_softmax(-1), end.log_softmax(-1), no_answer
