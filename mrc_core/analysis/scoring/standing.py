"""Where a reader ranks the right answer among all the spans that it could have marked."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.analysis.columns import Row
from mrc_core.analysis.scoring.causes import gold_texts, scoring_rule
from mrc_core.analysis.scoring.metrics import answer_scores
from mrc_core.data.examples import Question
from mrc_core.predictors.base import Pass
from mrc_core.predictors.query import Query
from mrc_core.text import Token, words_of

Words = tuple[int, int]  # the first and the last token of a span


@lru_cache(maxsize=50_000)
def _letters(text: str) -> str:
    """What is left of a text under every scoring rule: its letters and digits, but for articles."""
    words = (word for word in words_of(text) if word not in ("a", "an", "the"))
    return "".join(filter(str.isalnum, "".join(words)))


def _spelt_alike(texts: Sequence[str], tokens: Sequence[Token], longest: int) -> Iterator[Words]:
    """Each span with the letters of one of the texts. Only these can be an exact match."""
    letters = [_letters(token.text) for token in tokens]
    for wanted in {_letters(text) for text in texts}:
        for first in range(len(tokens)):
            spelt = ""
            for last in range(first, min(first + longest, len(tokens))):
                spelt += letters[last]
                if not wanted.startswith(spelt):
                    break
                if spelt == wanted:
                    yield first, last


def _labelled_spans(item: Question, tokens: Sequence[Token]) -> Iterator[Words]:
    """The gold answers that were read, and that start and end where words do."""
    for start, end in item.gold_places:
        first = bisect_right(tokens, start, key=lambda token: token.end)
        last = bisect_left(tokens, end, key=lambda token: token.start) - 1
        if first <= last and (tokens[first].start, tokens[last].end) == (start, end):
            yield first, last


def _standing(rank: int | None, probability: float | None) -> Row:
    return {"gold_rank": rank, "gold_probability": probability}


def _of_no_answer(reading: Pass, scores: NDArray[Any]) -> Row:
    if reading.no_answer is None:
        return _standing(None, None)
    if reading.no_answer_threshold is not None:  # it competes with no span
        return _standing(None, reading.no_answer)
    return _standing(1 + int((scores > reading.no_answer).sum()), reading.no_answer)


def gold_standing(item: Question, query: Query, reading: Pass, scores: NDArray[Any]) -> Row:
    """The rank and probability of the likeliest span that would count as an exact match.

    `scores` has each span's probability, by its first token and its length. A gold answer that
    the reader may not mark has no rank. One that it never read has no probability either.
    """
    if item.golds == ():
        return _of_no_answer(reading, scores)
    tokens = query.context_tokens
    texts = gold_texts(item)
    rule = scoring_rule(item)
    longest = scores.shape[1]

    def probability(span: Words) -> float:
        return float(reading.start[span[0]]) * float(reading.end[span[1]])

    spans = {*_labelled_spans(item, tokens), *_spelt_alike(texts, tokens, longest)}
    for first, last in sorted(spans, key=probability, reverse=True):
        if last - first >= longest or np.isnan(scores[first, last - first]):
            continue
        exact, _ = answer_scores(query.context[tokens[first].start : tokens[last].end], texts, rule)
        if exact:
            score = float(scores[first, last - first])
            rank = 1 + int((scores > score).sum())
            if reading.no_answer_threshold is None and (reading.no_answer or 0) > score:
                rank += 1
            return _standing(rank, score)
    return _standing(None, max(map(probability, _labelled_spans(item, tokens)), default=None))
