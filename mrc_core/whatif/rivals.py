"""Why this and not that: the two answers that are compared, and what was found about them."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import listed, sentences
from mrc_core.predictors.protocols import Ability, Model
from mrc_core.text import MAX_QUESTION_CHARACTERS, check_text, covering, occurrences, tokenize
from mrc_core.text.passages import passage_at
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import NO_ANSWER, LayerReading, Prediction, Span
from mrc_core.whatif.attribution import Importance

# Words of the passage, one of the prediction's answers, or characters of `trace.text("context")`.
# An empty text is "no answer".
Answer = str | Span | tuple[int, int]
_LONGEST_NAME = 40


def quoted(words: str) -> str:
    text = " ".join(words.split())
    if len(text) > _LONGEST_NAME:
        text = text[: _LONGEST_NAME - 1] + "…"
    return f"“{text}”"


def name_of(answer: Span) -> str:
    """An answer as captions and messages quote it."""
    return quoted(answer.text) if answer.text.strip() else Message("“no answer”")


@dataclass(frozen=True)
class Rivals:
    """Two answers, with offsets in the passages' joined text."""

    target: Span
    against: Span

    @property
    def names(self) -> tuple[str, str]:
        """Equal words in two places are told apart by where they stand."""
        first, second = name_of(self.target), name_of(self.against)
        if first == second:
            template = translatable("{answer} (at {position})")
            first = Message(template, answer=first, position=self.target.start)
            second = Message(template, answer=second, position=self.against.start)
        return first, second

    def preference(self, margin: float) -> str:
        """A margin, the logarithm of the ratio of their scores, as a sentence."""
        winner, loser = self.names if margin >= 0 else self.names[::-1]
        if abs(margin) > math.log(1e9):
            return Message(
                "The model rates {winner} over a billion times as likely as {loser}: a margin of "
                "{margin:+.2f}.",
                winner=winner,
                loser=loser,
                margin=margin,
            )
        ratio = math.exp(abs(margin))
        return Message(
            "The model rates {winner} {times} times as likely as {loser}: a margin of "
            "{margin:+.2f}.",
            winner=winner,
            times=f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2f}",
            loser=loser,
            margin=margin,
        )


@dataclass(frozen=True, eq=False)
class SwitchedOff:
    """How much of the margin is lost without each part. A positive loss favours the target."""

    margin: float
    heads: Field | None  # (layer, head), for a model that has them
    parts: dict[str, float]  # by title, for whatever else can be switched off
    notices: tuple[str, ...] = ()  # says so if whole layers, among `parts`, stand in for the heads


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(Importance):
    """`output` is the margin: the logarithm of the target's score over the other answer's.

    So a positive value in `gradients` or `leave_one_out` favours the target. There are no curves
    of removal.
    """

    rivals: Rivals = field(kw_only=True)
    heads: Field | None = None  # as in `SwitchedOff`
    parts: dict[str, float] = field(default_factory=dict)
    layers: tuple[LayerReading, ...] = ()  # their log scores are the target's and the other's

    def _finding(self) -> str:
        findings = [self.rivals.preference(self.output)]
        losses = self.leave_one_out.values
        words = self.leave_one_out.axes[0].tokens
        for name, sign in zip(self.rivals.names, (1, -1), strict=True):
            strongest = [i for i in (-sign * losses).argsort()[:3] if sign * losses[i] > 0]
            if strongest:
                named = listed([quoted(words[i].text) for i in strongest])
                findings.append(
                    Message("Most in favour of {name}: {words}.", name=name, words=named)
                )
        return sentences(*findings)


def models_answer(prediction: Prediction) -> Span:
    return NO_ANSWER if prediction.abstains else prediction.joined().answers[0]


def runners_up(prediction: Prediction) -> list[Span]:
    """The other answers on offer. Those that share no word with the model's come first."""
    best = models_answer(prediction)
    others = [answer for answer in prediction.joined().answers if answer != best]
    others.sort(key=lambda other: overlaps((other.start, other.end), (best.start, best.end)))
    if prediction.no_answer_score is not None and best != NO_ANSWER:
        others.append(NO_ANSWER)
    return others


def find_rivals(model: Model, trace: Trace[Any], target: Answer | None, against: Answer) -> Rivals:
    """Without a `target`, the model's answer is taken."""
    second = find_answer(model, trace, against)
    first = models_answer(trace.prediction)
    if target is not None:
        first = find_answer(model, trace, target)
    same_place = (first.start, first.end) == (second.start, second.end)
    if first.text == second.text and (same_place or model.can(Ability.GENERATE)):
        raise InputError(
            "Both answers are {answer}. Choose two that differ.", answer=name_of(first)
        )
    return Rivals(first, second)


def find_answer(model: Model, trace: Trace[Any], answer: Answer) -> Span:
    """An answer on whole words. Repeated words are taken where the model rates them best."""
    prediction = trace.prediction
    if not isinstance(prediction, Prediction):
        raise InputError(
            "{model} is no reader, so it has no answers to choose between.", model=trace.model
        )
    if isinstance(answer, Span):
        if not answer.in_passage:
            return find_answer(model, trace, answer.text)
        if answer.text and answer in prediction.answers:
            return prediction.joined().answers[prediction.answers.index(answer)]
        return _at(trace, answer.start, answer.end)
    if isinstance(answer, tuple) and [type(offset) for offset in answer] == [int, int]:
        return _at(trace, *answer)
    if not isinstance(answer, str):
        raise InputError(
            "An answer must be words, a Span or (start, end), not {answer}.",
            answer=repr(answer)[:60],
        )
    if not answer:
        if prediction.no_answer_score is None:
            raise InputError(
                "{model} gives no score for “no answer”. Choose some words.", model=trace.model
            )
        return NO_ANSWER
    return _of_words(model, trace, answer)


def _of_words(model: Model, trace: Trace[Prediction], words: str) -> Span:
    check_text(words, translatable("answer"), MAX_QUESTION_CHARACTERS)
    places = occurrences(words, trace.text("context"))
    if model.can(Ability.GENERATE):  # it is scored as typed, wherever it stands
        place = _at(trace, *places[0]) if places else NO_ANSWER
        return replace(place, text=words.strip())
    if not places:
        raise InputError(
            "{answer} is not in the passage, and {model} can only answer with words of the "
            "passage. Copy whole words from it.",
            answer=name_of(Span(words, 0, 0, 0)),
            model=trace.model,
        )
    starts, ends = _pointer(trace, "start"), _pointer(trace, "end")
    best = max(places, key=lambda place: starts.get(place[0], -1) + ends.get(place[1], -1))
    return _at(trace, *best)


def _pointer(trace: Trace[Prediction], role: Any) -> dict[int, float]:
    """The probability of starting or of ending at each offset that was read."""
    return {
        getattr(token, role): probability
        for pointer in trace.with_role(role, "context")
        for token, probability in zip(pointer.axes[0].tokens, pointer.values.tolist(), strict=True)
    }


def _at(trace: Trace[Prediction], start: int, end: int) -> Span:
    passage = trace.text("context")
    tokens = tokenize(passage)
    inside = covering(tokens, start, end)
    if not inside or not 0 <= start < end <= len(passage):
        raise InputError(
            "The passage has no words from character {start:,} to {end:,}.", start=start, end=end
        )
    start, end = tokens[inside[0]].start, tokens[inside[-1]].end
    return Span(passage[start:end], start, end, 0.0, passage_at(passage, start))
