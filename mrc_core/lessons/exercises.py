"""Predictions for the student to make. The right answers come from running the model.

Two values that are printed alike count as equal, so that no guess is wrong by an unseen digit.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from mrc_core.figures.draw.captions import paragraph, percent
from mrc_core.language import translate
from mrc_core.lessons.findings import answered, listing, quoted
from mrc_core.text import is_word
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

_RIVALS = 3


@dataclass(frozen=True)
class Exercise:
    """A question with its options, those that are right, and what is said after a guess."""

    question: str
    options: tuple[str, ...]
    right: tuple[str, ...]
    reveal: str


def highest(values: Mapping[str, float], printed: str) -> tuple[str, ...]:
    """The names whose value looks the same as the highest in the format `printed`, such as .0%."""
    best = format(max(values.values()), printed)
    return tuple(name for name, value in values.items() if format(value, printed) == best)


def by_word(field: Field) -> dict[str, float]:
    """Each word of a vector field with its highest value. Case does not make another word."""
    spellings: dict[str, str] = {}
    values: dict[str, float] = {}
    for token, value in zip(field.axes[0].tokens, field.values.tolist(), strict=True):
        spelling = spellings.setdefault(token.text.lower(), token.text)
        values[spelling] = max(value, values.get(spelling, value))
    return values


def which(question: str, values: Mapping[str, float], printed: str) -> Exercise | None:
    """Ask which of some words has the highest value. None if every option would be right."""
    winners = highest(values, printed)
    others = [word for word in values if word not in winners]
    if not others:
        return None
    rivals = sorted(others, key=lambda other: not is_word(other))[: 4 * _RIVALS]
    offered = {*winners[:_RIVALS], *rivals[:: max(len(rivals) // _RIVALS, 1)][:_RIVALS]}
    reveal = translate(
        "The highest value is {value}, for {words}.",
        value=format(values[winners[0]], printed),
        words=listing(map(quoted, winners)),
    )
    options = tuple(word for word in values if word in offered)
    return Exercise(question, options, winners[:_RIVALS], reveal)


def yes_or_no(question: str, truth: bool | None, reveal: str) -> Exercise:
    """`truth` is None where a tie makes both answers right."""
    yes, no = translate("Yes"), translate("No")
    right = {True: (yes,), False: (no,), None: (yes, no)}[truth]
    return Exercise(question, (yes, no), right, reveal)


def does_the_answer_change(
    question: str, before: Trace[Prediction], after: Trace[Prediction]
) -> Exercise:
    """Ask whether a reader answers otherwise once one of its parts is switched off."""
    old, new = before.prediction, after.prediction
    changed = old.text != new.text
    if changed:
        course = translate(
            "It goes from {before} to {after}.", before=answered(before), after=answered(after)
        )
    else:
        chance = (new.no_answer_score or 0) if new.abstains else new.answers[0].score
        course = translate(
            "It stays {before}, now at {chance}.", before=answered(before), chance=percent(chance)
        )
    caveat = translate(
        "The part was switched off after training, which is not the same as training a model "
        "without it."
    )
    return yes_or_no(question, changed, paragraph(course, caveat))
