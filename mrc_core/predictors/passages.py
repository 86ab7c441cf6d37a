"""Saying which of several passages each part of a prediction is from."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mrc_core.text import Token
from mrc_core.text.passages import Context, as_context, passage_extents
from mrc_core.trace.results import PassageShare, Prediction, Sentence, Source, Span

Located = TypeVar("Located", Span, Sentence, Source)


def passage_shares(text: str, tokens: Sequence[Token], weights: ArrayLike) -> list[float]:
    """Each passage's part of the tokens' total weight."""
    starts = [start for start, _ in passage_extents(text)]
    if len(starts) == 1:
        return [1.0]
    passage_of = np.searchsorted(starts, [token.start for token in tokens], side="right") - 1
    totals = np.bincount(passage_of, weights, len(starts))
    return (totals / (totals.sum() or 1)).tolist()


def placed(prediction: Prediction, context: Context, shares: Sequence[float]) -> Prediction:
    """A prediction that was made on the joined text, with its passages' indices and shares.

    If `context` is a list, the offsets then count within each passage.
    """
    extents = passage_extents(as_context(context))
    if len(extents) == 1:
        return prediction
    starts = [start for start, _ in extents]

    def indexed(item: Located) -> Located:
        if item.start == item.end:  # generated text that is in no passage
            return item
        return replace(item, passage=bisect_right(starts, item.start) - 1)

    prediction = replace(
        prediction,
        answers=tuple(map(indexed, prediction.answers)),
        sentences=tuple(map(indexed, prediction.sentences)),
        sources=tuple(map(indexed, prediction.sources)),
        evidence=prediction.evidence and indexed(prediction.evidence),
        passages=tuple(
            PassageShare(start, end, share)
            for (start, end), share in zip(extents, shares, strict=True)
        ),
    )
    return in_offsets_of(context, prediction)


def in_offsets_of(context: Context, prediction: Prediction) -> Prediction:
    """Offsets count in what the caller gave: in one text, or in each passage of a list."""
    return prediction if isinstance(context, str) else prediction.split()
