"""A plain function as a reader, so that any system's answers can be scored and analysed."""

from collections.abc import Callable

from mrc_core.errors import InputError
from mrc_core.notices import Notice
from mrc_core.predictors.own import OwnReader
from mrc_core.text import has_text, occurrences
from mrc_core.text.passages import split_passages
from mrc_core.trace.results import Prediction, Span


class _Function:
    def __init__(self, function: Callable[[str, str], str | None]) -> None:
        self.function = function
        self.name: str = getattr(function, "__name__", type(function).__name__)

    def predict(self, question: str, context: str) -> Prediction:
        """One answer at most, placed at its first occurrence, with a nominal score of one."""
        answer = self.function(question, "\n\n".join(split_passages(context)))
        if answer is not None and not isinstance(answer, str):
            raise InputError(
                "{model} must return text, not {kind}.", model=self.name, kind=type(answer).__name__
            )
        answer = (answer or "").strip()
        if not has_text(answer):
            return Prediction(())
        notices = [Notice("no-probability", "{model} gives no probability.", model=self.name)]
        if answer in context:
            start = context.index(answer)
            end = start + len(answer)
        elif places := occurrences(answer, context):
            start, end = places[0]
        else:
            start = end = 0
            notices.append(Notice("not-extracted", "The answer is not a part of the passage."))
        return Prediction((Span(answer, start, end, 1.0),), notices=tuple(notices))


class FunctionReader(OwnReader):
    """Wraps `function(question, passage) -> str`. An empty string, or None, is "no answer".

    Several passages reach it as one text, with a blank line between them.
    """

    def __init__(self, function: Callable[[str, str], str | None]) -> None:
        super().__init__(_Function(function))
