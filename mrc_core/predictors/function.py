"""A plain function as a reader, so that any system's answers can be scored and analysed."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn, Self

from mrc_core.errors import InputError
from mrc_core.notices import Notice
from mrc_core.predictors.base import check_top_k
from mrc_core.predictors.batching import pair_chunks
from mrc_core.predictors.passages import passage_shares, placed
from mrc_core.tasks import Task
from mrc_core.text import Token, check_reading_input, has_text, occurrences
from mrc_core.text.passages import Context, as_context, split_passages
from mrc_core.trace.edits import Control, Edits
from mrc_core.trace.results import Prediction, Span
from mrc_core.work import pause


class FunctionReader:
    """Wraps `function(question, passage) -> str`. An empty string, or None, is "no answer".

    Several passages reach it as one text, with a blank line between them.
    It has no probabilities and no inside, so it cannot be traced or edited.
    """

    task = Task.READING
    controls: tuple[Control, ...] = ()

    def __init__(self, function: Callable[[str, str], str | None]) -> None:
        self.function = function
        self.name: str = getattr(function, "__name__", type(function).__name__)
        # Nothing tells whether a function still answers as it did, so no two are taken for one.
        self.weights = uuid.uuid4().hex[:16]

    def answer_text(self, question: str, context: str) -> str:
        """The function's answer, once input and output are checked."""
        check_reading_input(question, context)
        pause()
        try:
            answer = self.function(question, "\n\n".join(split_passages(context)))
        except Exception as error:  # the user's function may raise anything
            raise InputError(
                "{model} failed ({kind}: {cause}).",
                model=self.name,
                kind=type(error).__name__,
                cause=str(error),
            ) from error
        if answer is not None and not isinstance(answer, str):
            raise InputError(
                "{model} must return text, not {kind}.", model=self.name, kind=type(answer).__name__
            )
        return (answer or "").strip()

    def predict(
        self, question: str, context: Context, top_k: int = 5, edits: Edits = ()
    ) -> Prediction:
        """One answer at most, placed at its first occurrence, with a nominal score of one."""
        check_top_k(top_k)
        if edits:
            self._refuse()
        text = as_context(context)
        prediction = self._located(self.answer_text(question, text), text)
        extracted = [Token(a.text, a.start, a.end) for a in prediction.answers if a.end > a.start]
        return placed(prediction, context, passage_shares(text, extracted, [1.0] * len(extracted)))

    def _located(self, answer: str, context: str) -> Prediction:
        if not has_text(answer):
            return Prediction(())
        notices = [
            Notice("no-probability", "{model} gives no probability.", model=self.name),
        ]
        if answer in context:
            start = context.index(answer)
            end = start + len(answer)
        elif places := occurrences(answer, context):
            start, end = places[0]
        else:
            start = end = 0
            notices.append(Notice("not-extracted", "The answer is not a part of the passage."))
        return Prediction((Span(answer, start, end, 1.0),), notices=tuple(notices))

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        for [(question, context)] in pair_chunks(pairs, 1, lists=True):
            yield self.predict(question, context, top_k)

    def trace(
        self,
        question: str,
        context: Context,
        top_k: int = 5,
        edits: Edits = (),
        detail: bool = False,
    ) -> NoReturn:
        self._refuse()

    def abstaining(self, allowed: bool) -> Self:
        raise InputError(
            "{model} is a function, which decides by itself when to abstain.", model=self.name
        )

    def knows(self, word: str) -> bool:
        return True

    def _refuse(self) -> NoReturn:
        raise InputError(
            "{model} is a function, so there is nothing inside it to show or change. Its answers "
            "can be analysed on Errors, or with `mrc evaluate`.",
            model=self.name,
        )
