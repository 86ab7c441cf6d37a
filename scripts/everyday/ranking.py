"""Lists of candidates, with sentences that merely repeat the question among the wrong ones."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import Any

from everyday.blocks import Block
from mrc_core.data.lists import CandidateList

_ECHOES = (
    "Many people ask {}.",
    "It is not known {}.",
    "Few remember {}.",
    "Historians still debate {}.",
    "The report does not say {}.",
    "She wondered {}.",
    "A leaflet explains {}.",
    "{} is a common question.",
    "{} depends on whom you ask.",
    "{} was discussed at length.",
    "You can find out {} online.",
    "There was some confusion over {}.",
)


def echo(question: str, rng: random.Random) -> str:
    """A statement that holds the question's words and does not answer it."""
    clause = question[0].lower() + question[1:].rstrip("? ")
    clause = re.sub(r" (do|does|did) ", " ", clause, count=1)
    clause = re.sub(r"^(\w+) (is|are|was|were) (.*)", r"\1 \3 \2", clause)
    sentence = rng.choice(_ECHOES).format(clause)
    return sentence[0].upper() + sentence[1:]


def with_echoes(lists: Sequence[CandidateList], rng: random.Random) -> Iterator[Block]:
    """Each list as a block: its question, a right sentence, and wrong ones. Half get an echo."""
    for candidates in lists:
        if candidates.right and candidates.wrong:
            wrong = list(candidates.wrong)
            if rng.random() < 0.5:
                wrong = [echo(candidates.question, rng), *wrong[:5]]
            yield [candidates.question, candidates.right[0], *wrong]


def as_rows(blocks: Sequence[Block]) -> Iterator[dict[str, Any]]:
    for number, (question, *candidates) in enumerate(blocks):
        for place, candidate in enumerate(candidates):
            row = {"question_id": number, "question": question, "candidate": candidate}
            yield {**row, "label": int(place == 0)}
