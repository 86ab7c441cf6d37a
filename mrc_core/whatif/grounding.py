"""Did a written answer come from the passage? Sources really removed, and the question alone."""

import math
from dataclasses import dataclass
from typing import Any

from mrc_core.errors import InputError
from mrc_core.language import Message
from mrc_core.notices import sentences
from mrc_core.predictors.catalog import load
from mrc_core.predictors.cost import BUDGET, Meter
from mrc_core.predictors.hub.generating.sources import sentences_read
from mrc_core.predictors.protocols import Ability, ReadingModel
from mrc_core.text import is_word, words_of
from mrc_core.trace import Trace
from mrc_core.trace.generation import Generated
from mrc_core.work import report

MOST_CHECKED = 40  # sentences; each costs one pass over the prompt
CLEAR_FALL = 0.5  # the share of its probability that an answer loses without what it needed
NOTHING_TO_TEST = Message("It wrote no words with the passage, so there is no answer to test.")


def _fall(log_before: float, log_after: float) -> float:
    return -math.expm1(min(log_after - log_before, 700))


@dataclass(frozen=True)
class Removed:
    """One sentence taken out. Offsets count in the passages' joined text.

    `fall` is the share of the answer's probability that is lost; it is negative for a rise.
    """

    text: str
    start: int
    end: int
    score: float | None  # as a source; None if the model names none
    probability: float
    fall: float


@dataclass(frozen=True)
class SourceCheck:
    """`removed` is in the order of the sources. `sentences` counts all that the model read."""

    probability: float
    removed: tuple[Removed, ...]
    sentences: int
    wrote_nothing: bool = False

    @property
    def verdict(self) -> str:
        if self.wrote_nothing:
            return NOTHING_TO_TEST
        worst = min(self.removed, key=lambda sentence: sentence.probability)
        if worst.fall < CLEAR_FALL:
            verdict = Message(
                "No sentence's removal takes half of the answer's probability: it is said in "
                "several, or it does not come from them."
            )
        elif worst.score is None:
            verdict = Message(
                "The answer depends most on “{sentence}”.", sentence=_opening(worst.text)
            )
        elif worst is self.removed[0]:
            verdict = Message("Removal agrees: the answer depends most on the first source.")
        else:
            verdict = Message(
                "Removal disagrees with the first source: the answer depends most on “{sentence}”.",
                sentence=_opening(worst.text),
            )
        if len(self.removed) < self.sentences:
            checked = Message(
                "Checked: the first {count} of {total:,} sentences.",
                count=len(self.removed),
                total=self.sentences,
            )
            return sentences(verdict, checked)
        return verdict


@dataclass(frozen=True)
class QuestionAlone:
    """What the model writes with no passage, and how likely the traced answer then is."""

    answer: str
    same: bool  # it holds the traced answer's words
    probability_with: float
    probability_without: float
    fall: float
    wrote_nothing: bool = False  # with the passage

    @property
    def verdict(self) -> str:
        if self.wrote_nothing:
            return NOTHING_TO_TEST
        if self.same:
            return Message(
                "It did not need the passage: it gives this answer to the question alone."
            )
        if self.fall < CLEAR_FALL:
            return Message(
                "The passage did little: this answer is about as likely without it, or more."
            )
        return Message("It needed the passage.")


def _opening(sentence: str) -> str:
    line = " ".join(sentence.split())
    return line if len(line) <= 60 else f"{line[:59]}…"


def _words(text: str) -> str:
    return " ".join(filter(is_word, words_of(text)))


def _generated(model: ReadingModel, trace: Trace[Any]) -> Generated:
    load(model).require(Ability.GENERATE)
    if not isinstance(trace, Trace) or not isinstance(trace.prediction, Generated):
        raise InputError(
            "This test needs a generator and its trace, such as hf:google/flan-t5-small's."
        )
    return trace.prediction.joined()


def check_sources(model: ReadingModel, trace: Trace[Any], most: int = MOST_CHECKED) -> SourceCheck:
    """Take each of the `most` first sources out of the prompt, and score the same answer again.

    Fewer are checked where that many would cost more than a trial's budget.
    """
    if not isinstance(most, int):
        raise InputError("`most` must be a whole number, not {kind}.", kind=type(most).__name__)
    prediction = _generated(model, trace)
    passage = trace.text("context")
    scores = {(source.start, source.end): source.score for source in prediction.sources}
    sentences = list(scores) or sentences_read(passage, prediction.sentences)
    with Meter(BUDGET / 2) as meter:
        log_before = model.log_probability_without(trace, 0, 0)
    checked = sentences[: max(min(most, int(BUDGET / meter.operations) - 1), 1)]
    removed: list[Removed] = []
    for start, end in checked:
        report(len(removed), len(checked))
        log_after = model.log_probability_without(trace, start, end)
        after = (math.exp(log_after), _fall(log_before, log_after))
        removed.append(Removed(passage[start:end], start, end, scores.get((start, end)), *after))
    return SourceCheck(
        math.exp(log_before), tuple(removed), len(sentences), not _words(prediction.text)
    )


def question_alone(model: ReadingModel, trace: Trace[Any]) -> QuestionAlone:
    """Ask the question with no passage and no prompt around it, but for the chat template."""
    prediction = _generated(model, trace)
    log_before = model.log_probability_without(trace, 0, 0)
    answer, log_after = model.without_passage(trace)
    traced, alone = _words(prediction.text), _words(answer.text)
    return QuestionAlone(
        answer.text,
        bool(traced) and f" {traced} " in f" {alone} ",
        math.exp(log_before),
        math.exp(log_after),
        _fall(log_before, log_after),
        wrote_nothing=not traced,
    )
