"""From start and end probabilities to answers, and from a long passage to windows."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mrc_core.text import Token
from mrc_core.trace.results import Span

NO_ANSWER_THRESHOLD = 0.5  # our models abstain when "no answer" is the likelier outcome


def softmax(scores: NDArray[Any]) -> NDArray[np.float32]:
    shifted = np.exp(scores.astype(np.float64) - scores.max())
    return np.asarray(shifted / shifted.sum(), dtype=np.float32)


def no_answer_probability(logits: NDArray[Any]) -> float:
    """The share of a constant logit of 0, which stands for "no answer", beside these logits."""
    return float(softmax(np.append(logits, 0.0))[-1])


def span_scores(
    start: NDArray[np.float32], end: NDArray[np.float32], limit: int, breaks: Sequence[int] = ()
) -> NDArray[np.float64]:
    """Cell (i, n) scores the span of n + 1 tokens from token i; NaN where there is no such span.

    No span runs from before a position in `breaks` into it.
    """

    def ahead(values: NDArray[Any]) -> NDArray[np.float64]:
        return sliding_window_view(np.concatenate([values, np.full(limit - 1, np.nan)]), limit)

    scores = start.astype(np.float64)[:, None] * ahead(end)
    if len(breaks):
        stretch = np.searchsorted(breaks, np.arange(len(start)), side="right")
        scores[ahead(stretch) != stretch[:, None]] = np.nan
    return scores


def best_spans(scores: NDArray[np.float64], top_k: int) -> list[tuple[int, int, float]]:
    """The best (first token, last token + 1, score) of `span_scores`. Ties go to the earlier."""
    flat = np.nan_to_num(scores, nan=-1.0).ravel()
    floor = np.partition(flat, -top_k)[-top_k] if top_k < len(flat) else 0.0
    cells = np.flatnonzero(flat >= max(floor, 0.0))
    cells = cells[np.argsort(-flat[cells], kind="stable")[:top_k]]
    firsts, extras = np.divmod(cells, scores.shape[1])
    return [
        (int(first), int(first + extra + 1), float(flat[cell]))
        for first, extra, cell in zip(firsts, extras, cells, strict=True)
    ]


def cut_answers(
    context: str, tokens: Sequence[Token], scores: NDArray[np.float64], top_k: int
) -> tuple[Span, ...]:
    """The best spans, cut from the passage itself by offsets."""
    ranges = [(tokens[i].start, tokens[j - 1].end, p) for i, j, p in best_spans(scores, top_k)]
    return tuple(Span(context[start:end], start, end, score) for start, end, score in ranges)


@dataclass(frozen=True)
class Window:
    """The model reads [start, end); its output counts for [own_start, own_end)."""

    start: int
    end: int
    own_start: int
    own_end: int

    @property
    def owned(self) -> slice:
        """The owned positions, counted from the window's start."""
        return slice(self.own_start - self.start, self.own_end - self.start)


def make_windows(length: int, size: int, overlap: int) -> list[Window]:
    """Cover `length` positions. Each belongs to the one window that sees most around it."""
    starts = list(range(0, max(length - overlap, 1), size - overlap))
    borders = [0, *(start + overlap // 2 for start in starts[1:]), length]
    return [
        Window(start, min(start + size, length), borders[i], borders[i + 1])
        for i, start in enumerate(starts)
    ]


def windows_within(passages: Sequence[range], size: int, overlap: int) -> list[Window]:
    """`make_windows` for each range of positions, so that no window holds two passages."""
    return [
        Window(*(passage.start + position for position in astuple(window)))
        for passage in passages
        if passage
        for window in make_windows(len(passage), size, overlap)
    ]
