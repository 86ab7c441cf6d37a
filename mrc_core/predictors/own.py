"""A user's object or function as a whole model: input is checked, and what it lacks filled in.

This is the only place that looks at which members such an object has.
"""

import copy
import inspect
import math
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol, Self, runtime_checkable

from mrc_core.errors import InputError
from mrc_core.notices import Notice
from mrc_core.predictors.base import check_top_k
from mrc_core.predictors.passages import passage_shares, placed
from mrc_core.predictors.protocols import (
    Ability,
    MatchingModel,
    Model,
    RankingModel,
    ReadingModel,
    SelectionModel,
)
from mrc_core.predictors.query import Query, with_best_sentences
from mrc_core.tasks import Task
from mrc_core.text import Token, has_text, occurrences
from mrc_core.text.passages import Context, split_passages
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edits, ranking_edits
from mrc_core.trace.results import Match, Prediction, Ranking, Relevance, Span
from mrc_core.work import pause


@runtime_checkable
class HasTask(Protocol):
    """What tells a user's model from any other object."""

    @property
    def task(self) -> str: ...


def _defined(own: object, member: str) -> Any:
    """The object's member, or None if it has none but a default from `protocols`."""
    value = getattr(own, member, None)
    is_default = inspect.ismethod(value) and value.__module__ == Model.__module__
    return None if is_default else value


class OwnModel(Model):
    """Wraps the user's object, `own`, and has each ability whose member that defines."""

    def __init__(self, own: Any) -> None:
        self.name = _defined(own, "name") or type(own).__name__
        # Without a fingerprint nothing tells whether it still answers as it did.
        self.weights = _defined(own, "weights") or uuid.uuid4().hex[:16]
        method = "rank" if self.task is Task.RANKING else "predict"
        if not callable(_defined(own, method)):
            raise InputError("{model} needs a method `{method}`.", model=self.name, method=method)
        self.own = own
        self.abilities = frozenset(each for each in Ability if _defined(own, each.member))
        for name in ("knows", "controls", "sensitivity", "answer_scores", "dictionary", "k"):
            if member := _defined(own, name):
                setattr(self, name, member)

    def abstaining(self, allowed: bool) -> Self:
        self.require(Ability.ABSTAIN)
        model = copy.copy(self)
        model.own = self.own.abstaining(allowed)
        model.must_answer = not allowed
        return model

    @property
    def never_abstains(self) -> bool:
        return self.must_answer

    def _call(self, method: str, kind: type, *inputs: Any, **settings: Any) -> Any:
        """Call one of the object's methods, with those of the `settings` that it takes."""
        if method == "trace":
            self.require(Ability.TRACE)
        function = getattr(self.own, method)
        taken = inspect.signature(function).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
            needed = settings.keys() - {"top_k", "detail"}  # without these, a result is still right
            settings = {
                name: value
                for name, value in settings.items()
                if name in taken or (name in needed and value)
            }
        pause()
        try:
            result = function(*inputs, **settings)
        except InputError:
            raise
        except Exception as error:  # the user's code may raise anything
            raise InputError(
                "{model} failed ({kind}: {cause}).",
                model=self.name,
                kind=type(error).__name__,
                cause=str(error),
            ) from error
        if method != "trace":
            return self._checked(result, kind)
        self._checked(self._checked(result, Trace).prediction, kind)
        edits = settings.get("edits", ())
        return replace(result, model=self.name, weights=self.weights, edits=edits)

    def _checked(self, result: Any, kind: type) -> Any:
        if not isinstance(result, kind):
            raise InputError(
                "{model} must return a {wanted}, not {kind}.",
                model=self.name,
                wanted=kind.__name__,
                kind=type(result).__name__,
            )
        return result

    def _check_numbers(self, scores: Iterable[float], in_place: bool = True) -> None:
        if not all(map(math.isfinite, scores)):
            raise InputError("{model} gave a score that is not a number.", model=self.name)
        if not in_place:
            raise InputError(
                "{model} gave offsets or indices that do not fit its input.", model=self.name
            )


def _kept_text(query: Query) -> str:
    """The passage with spaces in place of dropped sentences, so that no offset changes."""
    characters = list(query.context)
    for sentence in query.sentences:
        if not sentence.kept:
            characters[sentence.start : sentence.end] = " " * (sentence.end - sentence.start)
    return "".join(characters)


class OwnReader(OwnModel, ReadingModel):
    """The object gets several passages as one text; see `mrc_core.text.passages`."""

    def predict(
        self, question: str, context: Context, top_k: int = 5, edits: Edits = ()
    ) -> Prediction:
        query, settings = self._asked(question, context, top_k, edits, record=False)
        prediction = self._call("predict", Prediction, question, _kept_text(query), **settings)
        return self._completed(prediction, query, context, top_k)

    def trace(
        self,
        question: str,
        context: Context,
        top_k: int = 5,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Prediction]:
        query, settings = self._asked(question, context, top_k, edits, record=True)
        text = _kept_text(query)
        trace = self._call("trace", Prediction, question, text, detail=detail, **settings)
        return replace(
            trace,
            texts=tuple((dict(trace.texts) | query.texts).items()),
            prediction=self._completed(trace.prediction, query, context, top_k),
            fields=(*trace.fields, *query.fields),
        )

    def _asked(
        self, question: str, context: Context, top_k: int, edits: Edits, record: bool
    ) -> tuple[Query, dict[str, Any]]:
        check_top_k(top_k)
        [query] = self.queries([(question, context)], record)
        return query, {"top_k": top_k, "edits": self.checked_edits(edits, query.texts)}

    def _completed(self, own: Prediction, query: Query, context: Context, top_k: int) -> Prediction:
        answers = tuple(own.joined().answers[:top_k])
        found = [span for span in answers if span.in_passage]
        in_place = all(0 <= span.start < span.end <= len(query.context) for span in found)
        self._check_numbers([span.score for span in answers], in_place)
        prediction = replace(own.joined(), answers=answers, notices=(*query.notices, *own.notices))
        if query.sentences:
            prediction = replace(
                prediction,
                sentences=query.sentences,
                no_sentence_score=query.no_sentence,
                sentence_threshold=query.sentence_threshold,
            )
        places = [Token(span.text, span.start, span.end) for span in found]
        shares = passage_shares(query.context, places, [span.score for span in found])
        return placed(prediction, context, shares)


class OwnSelector(OwnModel, SelectionModel):
    """The object need give only `sentences`. The answers are made from those."""

    def predict(self, question: str, context: Context, top_k: int = 5) -> Prediction:
        text = Query.of(question, context).context
        scored = self._call("predict", Prediction, question, text, top_k=top_k)
        return self._completed(scored, text, context, top_k)

    def trace(self, question: str, context: Context, top_k: int = 5) -> Trace[Prediction]:
        text = Query.of(question, context).context
        trace = self._call("trace", Prediction, question, text, top_k=top_k)
        return replace(trace, prediction=self._completed(trace.prediction, text, context, top_k))

    def _completed(self, own: Prediction, text: str, context: Context, top_k: int) -> Prediction:
        check_top_k(top_k)
        sentences = sorted(own.joined().sentences, key=lambda sentence: sentence.start)
        in_place = all(0 <= s.start < s.end <= len(text) for s in sentences)
        self._check_numbers([s.score for s in sentences], in_place and bool(sentences))
        return with_best_sentences(
            replace(own.joined(), sentences=tuple(sentences)), context, top_k
        )


class OwnMatcher(OwnModel, MatchingModel):
    def predict(
        self,
        text_a: str,
        text_b: str,
        keywords: Iterable[str] | None = None,
        dictionary: Any = None,
        edits: Edits = (),
    ) -> Match:
        verdict: Match = self._ask("predict", text_a, text_b, keywords, dictionary, edits)
        self._check_numbers([verdict.score])
        return replace(verdict, score=float(verdict.score), match=bool(verdict.match))

    def trace(
        self,
        text_a: str,
        text_b: str,
        keywords: Iterable[str] | None = None,
        dictionary: Any = None,
        edits: Edits = (),
    ) -> Trace[Match]:
        return self._ask("trace", text_a, text_b, keywords, dictionary, edits)

    def _ask(
        self, method: str, text_a: str, text_b: str, keywords: Any, dictionary: Any, edits: Edits
    ) -> Any:
        self.check_input(text_a, text_b, keywords, dictionary)
        checked = self.checked_edits(edits, {"a": text_a, "b": text_b})
        settings = {"keywords": keywords, "dictionary": dictionary, "edits": checked}
        return self._call(method, Match, text_a, text_b, **settings)


class OwnRanker(OwnModel, RankingModel):
    """The object may list the candidates in any order. They are sorted by their scores here."""

    def rank(
        self, question: str, candidates: Sequence[str], k: int | None = None, edits: Edits = ()
    ) -> Ranking:
        self.check_input(question, candidates, k)
        texts = list(candidates)
        edits = ranking_edits(edits, texts)
        if edits:
            self.require(Ability.EDIT)
        own: Ranking = self._call("rank", Ranking, question, texts, k=self._k(k), edits=edits)
        in_place = sorted(each.index for each in own.ranking) == list(range(len(texts)))
        self._check_numbers([each.score for each in own.ranking], in_place)
        return replace(own, ranking=tuple(sorted(own.ranking, key=lambda each: -each.score)))

    def trace(
        self,
        question: str,
        candidate: str,
        k: int | None = None,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Relevance]:
        self.check_input(question, [candidate], k)
        edits = self.checked_edits(edits, {"question": question, "candidate": candidate})
        settings = {"k": self._k(k), "edits": edits, "detail": detail}
        return self._call("trace", Relevance, question, candidate, **settings)

    def _k(self, k: int | None) -> int | None:
        return k if self.can(Ability.POOL) else None


class Function:
    """Makes a reader of `function(question, passage) -> str`. "" or None is "no answer".

    Several passages reach it as one text, with a blank line between them.
    """

    task = Task.READING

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


def completed(source: Any) -> Model:
    """An object with a `task` as a whole model. One that is already whole is returned as it is."""
    if isinstance(source, OwnModel) or (isinstance(source, Model) and source.abilities):
        return source
    wrappers = (OwnReader, OwnSelector, OwnMatcher, OwnRanker)
    return next(kind for kind in wrappers if kind.task is Task.of(source.task))(source)
