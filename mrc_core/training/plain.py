"""Short, plain passages and questions made by rule, of a kind that Wikipedia never has.

A pattern's slots are filled from word lists. Each question names the slot that answers it; a
question whose slot the sentence does not have is unanswerable.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mrc_core.data.answers import Gold
from mrc_core.data.examples import Question

_SLOT = re.compile(r"\{(\w+)\}")
MOST_SENTENCES = 3
QUESTIONS_EACH = 3
_UNANSWERABLE = 0.25  # how often a slot that a sentence lacks is asked for all the same


@dataclass(frozen=True)
class Kind:
    """Ways to state one kind of fact, and for each slot the ways to ask for it."""

    statements: tuple[str, ...]
    questions: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class Grammar:
    """A key of `words` such as "do/did" fills two slots from entries such as "buy/bought"."""

    kinds: tuple[Kind, ...]
    words: dict[str, list[str]]
    space: str  # between sentences


def listed(text: str) -> list[str]:
    """The entries of a list written with commas, over any number of lines."""
    return [" ".join(entry.split()) for entry in text.split(",")]


def _fillers(grammar: Grammar, count: int, rng: random.Random) -> list[dict[str, str]]:
    """A word for every slot, for each of `count` sentences. No two sentences share one."""
    fillers: list[dict[str, str]] = [{} for _ in range(count)]
    for slots, entries in grammar.words.items():
        for filler, entry in zip(fillers, rng.sample(entries, count), strict=True):
            filler.update(zip(slots.split("/"), entry.split("/"), strict=True))
    return fillers


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _passage(grammar: Grammar, row: int, rng: random.Random) -> list[Question]:
    context = ""
    candidates: list[tuple[str, tuple[int, int] | None]] = []
    kind = rng.choice(grammar.kinds)
    for filler in _fillers(grammar, rng.randint(1, MOST_SENTENCES), rng):
        statement = rng.choice(kind.statements)
        for slot, patterns in kind.questions.items():
            pattern = rng.choice(patterns)
            if not set(_SLOT.findall(pattern)) - {"do"} <= set(_SLOT.findall(statement)):
                continue
            question = _capitalised(pattern.format(**filler))
            before, stated, _ = statement.partition(f"{{{slot}}}")
            if stated:
                start = len(context) + len(before.format(**filler))
                candidates.append((question, (start, start + len(filler[slot]))))
            elif rng.random() < _UNANSWERABLE:
                candidates.append((question, None))
        context += _capitalised(statement.format(**filler)) + grammar.space
        if rng.random() < 0.5:
            kind = rng.choice(grammar.kinds)
    context = context.strip()
    questions = []
    for question, answer in rng.sample(candidates, min(QUESTIONS_EACH, len(candidates))):
        golds = (Gold(context[slice(*answer)], answer[0]),) if answer else ()
        questions.append(Question(row, f"plain-{row}", question, context, golds, f"plain-{row}"))
    return questions


def plain_questions(grammar: Grammar, count: int, seed: int) -> Iterator[Question]:
    """`count` questions, a few for each made-up passage."""
    rng = random.Random(seed)
    made = 0
    while made < count:
        questions = _passage(grammar, made + 1, rng)[: count - made]
        made += len(questions)
        yield from questions
