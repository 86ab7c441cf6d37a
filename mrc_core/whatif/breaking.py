"""Break it: each model's inputs as two texts, changed by the rules of `perturb`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from mrc_core.errors import InputError
from mrc_core.language import translatable
from mrc_core.notices import Notice
from mrc_core.predictors.catalog import load
from mrc_core.tasks import Task
from mrc_core.text import MAX_PASSAGE_CHARACTERS, MAX_QUESTION_CHARACTERS
from mrc_core.text.passages import as_context
from mrc_core.trace.results import Prediction
from mrc_core.whatif import perturb
from mrc_core.whatif.shortening import SEARCHED, Judge, Shortened, shorten, shorten_on_sample

KINDS: dict[str, tuple[str, ...]] = {
    Task.READING: tuple(perturb.RULES),
    Task.MATCHING: ("name", "typos", "shorten"),
    Task.RANKING: ("distractor", "name", "typos", "shorten"),
}
# Shorter questions are sought on so much of a longer input, so that they cost no more on it.
SAMPLE_CHARACTERS = 2_500
SAMPLE_CANDIDATES = 20


def _answer_and_sureness(prediction: Prediction) -> tuple[Any, float]:
    if prediction.abstains:
        return None, prediction.no_answer_score or 0.0
    best = prediction.answers[0]
    return (best.start, best.end) if best.in_passage else best.text, best.score


def judge(model: Any, others: Sequence[str], **settings: Any) -> Judge:
    """What must stay the same: the answer's place, the verdict, or the best candidate."""

    def results(questions: Sequence[str]) -> list[tuple[Any, float]]:
        if model.task == Task.RANKING:
            tops = (model.rank(question, others, **settings).ranking[0] for question in questions)
            return [(top.index, top.score) for top in tops]
        pairs = [(question, others[0]) for question in questions]
        if settings:
            found = [model.predict(*pair, **settings) for pair in pairs]
        else:
            found = list(model.predict_many(pairs))
        if model.task != Task.MATCHING:
            return list(map(_answer_and_sureness, found))
        return [(verdict.match, abs(verdict.score - verdict.threshold)) for verdict in found]

    return results


def _sample(model: Any, question: str, others: Sequence[str], **settings: Any) -> Sequence[str]:
    """The best candidates, or the passage around the answer; all of `others` if that is small."""
    if model.task == Task.RANKING and len(others) > SAMPLE_CANDIDATES:
        ranking = model.rank(question, others, **settings).ranking
        return [candidate.text for candidate in ranking[:SAMPLE_CANDIDATES]]
    if model.task == Task.READING and len(others[0]) > SAMPLE_CHARACTERS:
        first = model.predict(question, others[0], 1, **settings).anchor - SAMPLE_CHARACTERS // 2
        first = max(min(first, len(others[0]) - SAMPLE_CHARACTERS), 0)
        return [others[0][first : first + SAMPLE_CHARACTERS]]
    return others


def shortened(
    model: Any, question: str, others: Sequence[str], searched: int = SEARCHED, **settings: Any
) -> Shortened:
    """A shorter question with the same result. Its cost grows no faster than one run's."""
    whole = judge(model, others, **settings)
    sample = _sample(model, question, others, **settings)
    if sample is others:
        return shorten(question, whole, searched)
    return shorten_on_sample(question, judge(model, sample, **settings), whole)


@dataclass(frozen=True)
class Broken:
    """`others` is the passage, the second text, or the candidates."""

    question: str
    others: tuple[str, ...]
    renamed: tuple[str, str] = ("", "")
    notices: tuple[str, ...] = ()


def suggested_swap(question: str, others: Sequence[str], task: str = "") -> tuple[str, str]:
    """A name of the question if it has one, or else of the other texts, and one to replace it.

    With a `task`, the new name is no longer than the old where a text would outgrow its limit.
    """
    old = next(iter(perturb.names_in(question) or perturb.names_in(*others)), "")
    new = perturb.other_name(old, question, *others)
    if task:
        limit = MAX_PASSAGE_CHARACTERS if task == Task.READING else MAX_QUESTION_CHARACTERS
        grown = swapped(question, others, old, new)
        if len(grown.question) > MAX_QUESTION_CHARACTERS or max(map(len, grown.others)) > limit:
            new = new[: len(old)]
    return old, new


def swapped(question: str, others: Sequence[str], old: str, new: str) -> Broken:
    first, *rest = (perturb.swap_name(text, old, new) for text in (question, *others))
    return Broken(first, tuple(rest), (old, new))


def with_distractor(
    task: str,
    question: str,
    others: Sequence[str],
    sentence: str,
    answers: Sequence[tuple[int, int]] = (),
) -> Broken:
    """At the end of a passage, or as one more candidate.

    A passage at the limit of its length gives up room for it, at the end away from `answers`.
    """
    if task == Task.RANKING:
        return Broken(question, (*others, sentence[:MAX_QUESTION_CHARACTERS]))
    passage = others[0].rstrip()
    excess = len(perturb.appended(passage, sentence)) - MAX_PASSAGE_CHARACTERS
    if not 0 < excess < len(passage):
        return Broken(question, (perturb.appended(passage, sentence),))
    if any(end > len(passage) - excess for _, end in answers):
        passage = passage[excess:]
        template = translatable(
            "The passage's first {count} characters were left out, to stay within its limit."
        )
    else:
        passage = passage[:-excess]
        template = translatable(
            "The passage's last {count} characters were left out, to stay within its limit."
        )
    notice = Notice("made-room", template, count=excess)
    return Broken(question, (perturb.appended(passage, sentence),), notices=(notice,))


def check_kind(kind: str, task: str) -> None:
    if kind not in KINDS.get(task, ()):
        raise InputError(
            "For {task}, break by one of: {choices}.",
            task=task,
            choices=", ".join(KINDS.get(task, ["nothing"])),
        )


def _checked_texts(model: Any, question: str, others: str | Sequence[str]) -> Sequence[str]:
    """`others` as a list, in which several passages are one text."""
    if isinstance(others, str):
        others = [others]
    are_texts = isinstance(others, Sequence) and all(isinstance(text, str) for text in others)
    if not isinstance(question, str) or not are_texts or not others:
        raise InputError("Give the question as text, and the other input as text or a list of it.")
    if model.task == Task.READING and len(others) > 1:
        return [as_context(others)]
    return others


def _check_numbers(answers: object, seed: object, searched: object) -> None:
    try:
        msgspec.convert([answers, seed, searched], tuple[list[tuple[int, int]], int, int])
    except msgspec.ValidationError as error:
        raise InputError(
            "`answers` must be a list of (start, end), and `seed` and `searched` whole numbers."
        ) from error


def broken(
    model: Any,
    kind: str,
    question: str,
    others: str | Sequence[str],
    answers: Sequence[tuple[int, int]] = (),
    seed: int = 0,
    searched: int = SEARCHED,
) -> Broken:
    """The inputs after one kind of change, which should leave the right result as it is.

    Args:
        model: A reader, matcher or ranker, or its name.
        kind: "distractor", "name", "typos", "shuffle" or "shorten"; see `perturb.RULES`.
        question: The question, or a matcher's first text.
        others: The passage or passages, the second text, or the candidates.
        answers: Ranges of the passage that typos spare.
        seed: Another gives other typos, or another order.
        searched: How many shorter questions are tried in full.
    """
    model = load(model)
    check_kind(kind, model.task)
    others = _checked_texts(model, question, others)
    _check_numbers(answers, seed, searched)
    if kind == "distractor":
        answer = others[0][slice(*answers[0])] if answers else ""
        sentence = perturb.distractor(question, " ".join(others), answer)
        return with_distractor(model.task, question, others, sentence, answers)
    if kind == "name":
        return swapped(question, others, *suggested_swap(question, others, model.task))
    if kind == "typos":
        changed = (perturb.with_typos(text, answers, seed + 1) for text in others)
        return Broken(perturb.with_typos(question, (), seed), tuple(changed))
    if kind == "shuffle":
        return Broken(question, (perturb.shuffled(others[0], seed),))
    return Broken(shortened(model, question, others, searched).question, tuple(others))
