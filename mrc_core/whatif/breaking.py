"""Break it: each model's inputs as two texts, changed by the rules of `perturb`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any

from mrc_core.errors import InputError
from mrc_core.text import is_word, tokenize
from mrc_core.whatif import perturb
from mrc_core.work import report

SEARCHED = 256  # shorter questions that are tried in full, after the greedy search
KINDS = {
    "reading": tuple(perturb.RULES),
    "matching": ("name", "typos", "shorten"),
    "ranking": ("distractor", "name", "typos", "shorten"),
}
Judge = Callable[[Sequence[str]], list[tuple[Any, float]]]  # each question's result, and how sure


@dataclass(frozen=True)
class Shortened:
    question: str
    fewest: bool  # every shorter choice of its words was tried


def judge(model: Any, others: Sequence[str], **settings: Any) -> Judge:
    """What must stay the same: the answer's place, the verdict, or the best candidate."""

    def results(questions: Sequence[str]) -> list[tuple[Any, float]]:
        if model.task == "ranking":
            tops = (model.rank(question, others, **settings).ranking[0] for question in questions)
            return [(top.index, top.score) for top in tops]
        pairs = [(question, others[0]) for question in questions]
        if model.task == "matching":
            alone = (model.predict(*pair, **settings) for pair in pairs)
            verdicts = alone if settings else model.predict_many(pairs)
            return [(verdict.match, abs(verdict.score - verdict.threshold)) for verdict in verdicts]
        best = ((found, found.answers[0]) for found in model.predict_many(pairs, 1))
        return [(found.abstains or (span.start, span.end), span.score) for found, span in best]

    return results


def shorten(question: str, results: Judge, searched: int = SEARCHED) -> Shortened:
    """Drop the word that is missed least until none can go; then try all shorter questions, from
    one word up, for as long as there are at most `searched` of them."""
    tokens = [token for token in tokenize(question) if is_word(token.text)]
    [(wanted, _)] = results([question])

    def text(kept: Sequence[int]) -> str:
        # Neighbours keep what stood between them, so that unspaced scripts gain no spaces.
        gaps = (
            question[tokens[i].end : tokens[j].start] if j == i + 1 else " "
            for i, j in zip(kept, kept[1:], strict=False)
        )
        return "".join(tokens[i].text + gap for i, gap in zip(kept, [*gaps, ""], strict=True))

    def best(options: Sequence[tuple[int, ...]]) -> tuple[int, ...] | None:
        found = zip(options, results([text(own) for own in options]), strict=True)
        same = [(sure, own) for own, (result, sure) in found if result == wanted]
        return max(same)[1] if same else None

    kept = tuple(range(len(tokens)))
    while len(kept) > 1 and (shorter := best(list(combinations(kept, len(kept) - 1)))):
        kept = shorter
        report(len(tokens) - len(kept), len(tokens))
    for size in range(1, len(kept)):
        if (searched := searched - comb(len(tokens), size)) < 0:
            break
        if shorter := best(list(combinations(range(len(tokens)), size))):
            return Shortened(text(shorter), True)
    fewest = searched >= 0
    return Shortened(text(kept) if len(kept) < len(tokens) else question, fewest)


@dataclass(frozen=True)
class Broken:
    """`others` is the passage, the second text, or the candidates."""

    question: str
    others: tuple[str, ...]
    renamed: tuple[str, str] = ("", "")


def suggested_swap(question: str, others: Sequence[str]) -> tuple[str, str]:
    """A name of the question if it has one, or else of the other texts, and one to replace it."""
    old = next(iter(perturb.names_in(question, *others)), "")
    return old, perturb.unused_names(question, *others)[0]


def swapped(question: str, others: Sequence[str], old: str, new: str) -> Broken:
    first, *rest = (perturb.swap_name(text, old, new) for text in (question, *others))
    return Broken(first, tuple(rest), (old, new))


def with_distractor(task: str, question: str, others: Sequence[str], sentence: str) -> Broken:
    """At the end of a passage, or as one more candidate."""
    if task == "ranking":
        return Broken(question, (*others, sentence))
    return Broken(question, (perturb.appended(others[0], sentence),))


def check_kind(kind: str, task: str) -> None:
    if kind not in KINDS.get(task, ()):
        raise InputError(f"For {task}, break by one of: {', '.join(KINDS.get(task, ['nothing']))}.")


def broken(
    model: Any,
    kind: str,
    question: str,
    others: Sequence[str],
    answers: Sequence[tuple[int, int]] = (),
    seed: int = 0,
    searched: int = SEARCHED,
) -> Broken:
    """The inputs after one kind of change. `answers` are ranges of the passage to be spared."""
    check_kind(kind, model.task)
    if kind == "distractor":
        answer = others[0][slice(*answers[0])] if answers else ""
        sentence = perturb.distractor(question, " ".join(others), answer)
        return with_distractor(model.task, question, others, sentence)
    if kind == "name":
        return swapped(question, others, *suggested_swap(question, others))
    if kind == "typos":
        changed = (perturb.with_typos(text, answers, seed + 1) for text in others)
        return Broken(perturb.with_typos(question, (), seed), tuple(changed))
    if kind == "shuffle":
        return Broken(question, (perturb.shuffled(others[0], seed),))
    return Broken(shorten(question, judge(model, others), searched).question, tuple(others))
