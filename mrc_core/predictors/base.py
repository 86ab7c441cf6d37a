"""What every reader does the same way: checks, decoding and assembling the trace."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice, as_message, sentences
from mrc_core.predictors.batching import (
    pair_chunks,
)
from mrc_core.predictors.decode import cut_answers, span_scores
from mrc_core.predictors.limits import MAX_TOP_K
from mrc_core.predictors.passages import in_offsets_of, passage_shares, placed
from mrc_core.predictors.protocols import Ability, ReadingModel
from mrc_core.predictors.query import Query
from mrc_core.predictors.yes_no import YES_OR_NO, evidence, is_yes_or_no
from mrc_core.text import is_unspaced, language_of
from mrc_core.text.passages import Context
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.edits import Edits
from mrc_core.trace.results import Prediction, Span

if TYPE_CHECKING:
    from mrc_core.models.parts.vectors import WordVectors
    from mrc_core.predictors.answer_scores import AnswerScores, PointerWindow

__all__ = ["Pass", "Query", "Reader"]  # what a new kind of reader needs

NEVER_ABSTAIN = 1.0  # a threshold that no probability is above
_ROUGH_SHARES = translatable(
    "{model} gives no score for “no answer”, so it may be sure of a wrong passage. A reader "
    "that can abstain compares passages better."
)

START = Point(
    "start",
    ("context",),
    "distribution",
    translatable("Start"),
    translatable("The probability that the answer starts at each word."),
    sums_over=0,
    role="start",
)
END = Point(
    "end",
    ("context",),
    "distribution",
    translatable("End"),
    translatable("The probability that the answer ends at each word."),
    sums_over=0,
    role="end",
)
SPANS = Point(
    "spans",
    ("context", "length"),
    "distribution",
    translatable("Span scores"),
    translatable(
        "Each cell is one possible answer, scored as its start probability times its end "
        "probability."
    ),
    role="spans",
)


@dataclass(frozen=True)
class Pass:
    """What one reading of a query gave, with one probability for each passage token."""

    start: NDArray[np.float32]
    end: NDArray[np.float32]
    windows: tuple[tuple[int, int], ...]  # characters read by each window
    owners: tuple[int, ...]  # the first passage token that each window speaks for
    no_answer: float | None = None
    fields: tuple[Field, ...] = ()
    notices: tuple[str, ...] = ()
    no_answer_threshold: float | None = None  # as in `Prediction`


def word_model_language(config: Any, vectors: "WordVectors") -> str | None:
    """The language that a word model knows. Older folders with our vectors are English."""
    if config.language is None and vectors.pieces:
        return "English"
    return config.language


def language_notices(
    name: str, advice: str, *texts: str, language: str | None = "English"
) -> tuple[str, ...]:
    """The notice that a model gives for text in another script than its language's."""
    if language is None or all(_is_in(language, text) for text in texts):
        return ()
    notice = Notice(
        "other-language",
        "{model} knows {language} only, and this is not its language. {advice}",
        model=name,
        language=as_message(language),
        advice=as_message(advice),
    )
    return (notice,)


def _is_in(language: str, text: str) -> bool:
    guess = language_of(text)
    if language == "Chinese" and guess == "English":
        # Chinese often holds Latin names, and a number is in every language.
        return is_unspaced(text) or not any(map(str.isalpha, text))
    return guess == language


class Reader(ReadingModel, ABC):
    """Answers a question with a span of a passage. Safe to share between threads.

    A new kind of reader sets the attributes below and writes `run`. Checks, batching, decoding,
    sentence selection, traces and scoring then come from here.

    Attributes:
        name: What traces and messages call it.
        weights: A fingerprint that changes whenever its answers could.
        span_limit: The longest answer, in tokens.
        language: "English" or "Chinese", if it knows only that. Other text gets a notice.
        controls: What `edits` can change. `run` must then apply each query's edits.
        can_abstain: True if `run` gives a score for "no answer".
    """

    abilities = frozenset({Ability.TRACE})
    span_limit: int
    language: str | None = None

    @abstractmethod
    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        """Read each query.

        Args:
            queries: Read `context_tokens`, not `context`: selection may have left words out.
                Read each range of `passages` alone, and put all their scores under one softmax.
            record: Whether to fill `Pass.fields` with the arrays that a trace shows. They must
                come from the same forward pass as `start` and `end`.

        Returns:
            One pass for each query, in order.
        """

    def edited(self, query: Query, edits: Edits) -> Query:
        return replace(query, edits=self.checked_edits(edits, query.texts))

    def answer_scores(self, trace: Trace[Prediction], answers: Sequence[Span]) -> "AnswerScores":
        from mrc_core.predictors.answer_scores import SpanScores

        self.require(Ability.SCORE_ANSWERS)
        query = self.traced_query(trace)
        anchor = trace.prediction.joined().answers[0].start
        window_at = partial(self.pointer_window, query)
        return SpanScores(query, answers, anchor, window_at, self.span_limit).answer_scores()

    def pointer_window(self, query: Query, position: int) -> "PointerWindow":
        """Return the window that scores passage token `position`, as a function of its words.

        A reader that writes this method may declare the abilities GRADIENTS and SCORE_ANSWERS.
        """
        self._refuse(Ability.GRADIENTS)

    def predict(
        self, question: str, context: Context, top_k: int = 5, edits: Edits = ()
    ) -> Prediction:
        """The `top_k` best answers in a passage, or in a list of passages."""
        check_top_k(top_k)
        [query] = self.queries([(question, context)])
        query = self.edited(query, edits)
        prediction, _ = self.decode(query, self.run([query], record=False)[0], top_k)
        return in_offsets_of(context, prediction)

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        """`predict` for each (question, passage), in order, computed in batches."""
        check_top_k(top_k)
        for chunk in pair_chunks(pairs, 128, lists=True):
            queries = self.queries(chunk)
            passes = self.run(queries, record=False)
            for (_, context), query, done in zip(chunk, queries, passes, strict=True):
                yield in_offsets_of(context, self.decode(query, done, top_k)[0])

    def trace(
        self,
        question: str,
        context: Context,
        top_k: int = 5,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Prediction]:
        """The same prediction, with the arrays of the pass that gave it.

        `detail` adds the steps before and after attention, for the models that have them.
        """
        check_top_k(top_k)
        [query] = self.queries([(question, context)], record=True)
        query = replace(self.edited(query, edits), detail=detail)
        [reading] = self.run([query], record=True)
        prediction, scores = self.decode(query, reading, top_k)
        taken = {field.name for field in reading.fields}
        pointers = [
            field.described(name=f"answer.{field.name}") if field.name in taken else field
            for field in _pointer_fields(query, reading, scores)
        ]
        return Trace(
            model=self.name,
            weights=self.weights,
            texts=(("question", question), ("context", query.context)),
            prediction=in_offsets_of(context, prediction),
            fields=(*reading.fields, *pointers, *query.fields),
            windows=reading.windows,
            answer_window=self.answer_window(query, reading),
            edits=query.edits,
        )

    def answer_window(self, query: Query, done: Pass) -> int:
        """The window that speaks for the first token of the best answer."""
        if len(done.owners) == 1:
            return 0
        scores = span_scores(done.start, done.end, self.span_limit, query.breaks)
        first = int(np.nanargmax(scores)) // self.span_limit
        return int(np.searchsorted(done.owners, first, side="right")) - 1

    def decode(
        self, query: Query, done: Pass, top_k: int
    ) -> tuple[Prediction, NDArray[np.float64]]:
        """A pass's best answers, and the score of every span."""
        scores = span_scores(done.start, done.end, self.span_limit, query.breaks)
        advice = translatable("Choose a shipped or hf: model that was trained on this language.")
        texts = (query.question, query.context)
        notices = language_notices(self.name, advice, *texts, language=self.language)
        if done.no_answer is None and len(query.passages) > 1:
            notices += (Notice("rough-shares", _ROUGH_SHARES, model=self.name),)
        threshold = done.no_answer_threshold
        if self.must_answer and done.no_answer is not None:
            threshold = NEVER_ABSTAIN
        prediction = Prediction(
            answers=cut_answers(query.context, query.context_tokens, scores, top_k),
            no_answer_score=done.no_answer,
            notices=(*notices, *query.notices, *done.notices),
            sentences=query.sentences,
            no_answer_threshold=threshold,
            no_sentence_score=query.no_sentence,
            sentence_threshold=query.sentence_threshold,
        )
        by_first_word = scores.sum(1, where=~np.isnan(scores))
        if is_yes_or_no(query.question):
            prediction = replace(
                prediction,
                evidence=evidence(query, done.start, done.end),
                notices=(YES_OR_NO, *prediction.notices),
            )
        shares = passage_shares(query.context, query.context_tokens, by_first_word)
        return placed(prediction, query.context, shares), scores


def _pointer_fields(query: Query, reading: Pass, scores: NDArray[np.float64]) -> list[Field]:
    """Start, end, and the score of every span."""
    axes = (*query.axes, Axis.numbered("length", scores.shape[1]))
    shared_with_no_answer = reading.no_answer is not None and reading.no_answer_threshold is None
    fields = []
    for point, values in ((START, reading.start), (END, reading.end)):
        if shared_with_no_answer:
            rest = Message("What is missing from one went to “no answer”.")
            point = replace(point, reading=sentences(point.reading, rest), sums_over=None)
        fields.append(point.field(values, axes))
    return [*fields, SPANS.field(np.nan_to_num(scores.astype(np.float32), copy=False), axes)]


def check_top_k(top_k: int) -> None:
    if not isinstance(top_k, int | np.integer) or top_k < 1:
        raise InputError("top-k must be a whole number of 1 or more, not {top_k!r}.", top_k=top_k)
    if top_k > MAX_TOP_K:
        raise InputError(
            "top-k is {top_k:,}; the limit is {limit:,}.", top_k=top_k, limit=MAX_TOP_K
        )
