"""What every reader does the same way: checks, decoding and assembling the trace."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.predictors.decode import cut_answers, span_scores
from mrc_core.text import Token, check_reading_input, is_mostly_latin, tokenize
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.edits import Control, Edit, Edits, checked_edits
from mrc_core.trace.results import Prediction, Sentence
from mrc_core.work import pause

if TYPE_CHECKING:
    from mrc_core.predictors.sensitivity import Sensitivity

Item = TypeVar("Item")

BATCH_TOKENS = 4_000  # how many padded tokens one forward pass takes
SENTENCE_BATCH_TOKENS = 1_600  # fewer, because the lengths of sentences vary so much

START = Point(
    "start", ("context",), "distribution", "Start",
    "The probability that the answer starts at each word.", sums_over=0,
)  # fmt: skip
END = Point(
    "end", ("context",), "distribution", "End",
    "The probability that the answer ends at each word.", sums_over=0,
)  # fmt: skip
SPANS = Point(
    "spans", ("context", "length"), "distribution", "Span scores",
    "Each cell is one possible answer, scored as its start probability times its end probability.",
)  # fmt: skip


@dataclass(frozen=True)
class Query:
    """A checked question and the passage tokens to read: all, or those of some sentences."""

    question: str
    context: str
    question_tokens: tuple[Token, ...]
    context_tokens: tuple[Token, ...]
    breaks: tuple[int, ...] = ()  # token positions with left-out text before them
    sentences: tuple[Sentence, ...] = ()
    fields: tuple[Field, ...] = ()  # what the selector recorded
    notices: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    detail: bool = False  # record every step, not only attention
    no_sentence: float | None = None  # the selector's probability that no sentence answers

    @classmethod
    def of(cls, question: str, context: str) -> "Query":
        return cls.of_each([(question, context)])[0]

    @classmethod
    def of_each(cls, pairs: Sequence[tuple[str, str]]) -> list["Query"]:
        """`of` for each (question, passage). A passage that repeats is split once."""
        split: dict[str, tuple[Token, ...]] = {}
        for question, context in pairs:
            check_reading_input(question, context)
            split[context] = split.get(context) or tokenize(context, "context")
        return [cls(q, c, tokenize(q, "question"), split[c]) for q, c in pairs]

    @property
    def texts(self) -> dict[str, str]:
        return {"question": self.question, "context": self.context}

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return Axis("context", self.context_tokens), Axis("question", self.question_tokens)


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


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Positions in groups of similar length, each at most `budget` tokens once padded."""
    group: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and lengths[i] * (len(group) + 1) > budget:
            yield group
            group = []
        group.append(i)
    if group:
        yield group


def passes(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """`by_length` for inference: a queued job may be paused or cancelled before each group."""
    for group in by_length(lengths, budget):
        pause()
        yield group


def language_notices(name: str, advice: str, *texts: str) -> tuple[str, ...]:
    """The notice that an English-only model gives for text in another script."""
    if all(map(is_mostly_latin, texts)):
        return ()
    return (f"{name} knows English only, and this is not its language. {advice}",)


class Reader(ABC):
    """Answers a question with a span of a passage. Safe to share between threads."""

    task = "reading"
    name: str
    weights: str
    span_limit: int  # the longest answer, in words
    english_only: bool
    controls: tuple[Control, ...] = ()  # what `edits` can change

    @abstractmethod
    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        """Read each query. With `record`, keep the arrays that a trace shows."""

    def queries(self, pairs: Sequence[tuple[str, str]], record: bool = False) -> list[Query]:
        """Decide what to read for each (question, passage)."""
        return Query.of_each(pairs)

    def knows(self, word: str) -> bool:
        """False for a word that the vocabulary does not hold whole."""
        return True

    def edited(self, query: Query, edits: Edits) -> Query:
        return replace(query, edits=checked_edits(edits, self.controls, query.texts, self.name))

    def sensitivity(self, query: Query, trace: Trace[Prediction]) -> "Sensitivity":
        """The traced answer's probability as a function of the words of its window."""
        raise InputError(f"{self.name} cannot be run with words removed.")

    def predict(self, question: str, context: str, top_k: int = 5, edits: Edits = ()) -> Prediction:
        """The `top_k` best answers."""
        check_top_k(top_k)
        [query] = self.queries([(question, context)])
        return self.answer([self.edited(query, edits)], top_k)[0]

    def predict_many(
        self, pairs: Iterable[tuple[str, str]], top_k: int = 5
    ) -> Iterator[Prediction]:
        """`predict` for each (question, passage), in order, computed in batches."""
        check_top_k(top_k)
        for chunk in chunks(pairs, 128):
            yield from self.answer(self.queries(chunk), top_k)

    def answer(self, queries: Sequence[Query], top_k: int = 1) -> list[Prediction]:
        """Predictions for queries that are already prepared."""
        read = self.run(queries, record=False)
        return [self.decode(q, done, top_k)[0] for q, done in zip(queries, read, strict=True)]

    def trace(
        self, question: str, context: str, top_k: int = 5, edits: Edits = (), detail: bool = False
    ) -> Trace[Prediction]:
        """The same prediction, with the arrays of the pass that gave it.

        `detail` adds the steps before and after attention, for the models that have them.
        """
        check_top_k(top_k)
        [query] = self.queries([(question, context)], record=True)
        query = replace(self.edited(query, edits), detail=detail)
        [done] = self.run([query], record=True)
        prediction, scores = self.decode(query, done, top_k)
        axes = (*query.axes, Axis.numbered("length", self.span_limit))
        start, end = START, END
        if done.no_answer is not None and done.no_answer_threshold is None:
            rest = " What is missing from one went to “no answer”."
            start, end = (
                replace(p, reading=p.reading + rest, sums_over=None) for p in (START, END)
            )
        pointers = (
            start.field(done.start, axes),
            end.field(done.end, axes),
            SPANS.field(np.nan_to_num(scores), axes),
        )
        return Trace(
            model=self.name,
            weights=self.weights,
            texts=(("question", question), ("context", context)),
            prediction=prediction,
            fields=(*done.fields, *pointers, *query.fields),
            windows=done.windows,
            answer_window=self.answer_window(query, done),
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
        notices = (*query.notices, *done.notices)
        if self.english_only:
            advice = "Choose an hf: model that was trained on this language."
            notices = language_notices(self.name, advice, query.question, query.context) + notices
        answers = cut_answers(query.context, query.context_tokens, scores, top_k)
        prediction = Prediction(
            answers, done.no_answer, notices, query.sentences, done.no_answer_threshold
        )
        return prediction, scores


def check_top_k(top_k: int) -> None:
    if not isinstance(top_k, int | np.integer) or top_k < 1:
        raise InputError(f"top-k must be a whole number of 1 or more, not {top_k!r}.")
