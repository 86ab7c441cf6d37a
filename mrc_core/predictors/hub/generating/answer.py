"""From the pieces that a generator wrote to whole words: their attention, and their rivals."""

from collections.abc import Sequence
from os.path import commonprefix

import numpy as np
import torch
from torch import Tensor

from mrc_core.predictors.hub.generating.prompt import Prompt, Prompter
from mrc_core.text import Token, is_word, words_of
from mrc_core.trace import Axis, Field
from mrc_core.trace.generation import (
    ANSWER_ATTENTION,
    ATTENTION_SHARES,
    PROMPT_PARTS,
    Alternative,
    WrittenWord,
)

ALTERNATIVES = 4


def steps_of_words(
    prompter: Prompter, pieces: Sequence[int], words: Sequence[Token]
) -> list[list[int]]:
    """The steps that wrote each word of the stripped answer. Markers write nothing.

    A piece that is only white space, or only the first bytes of a character, goes with the word
    after it.
    """
    whole = prompter.decode(pieces)
    blank = len(whole) - len(whole.lstrip())
    starts = [word.start + blank for word in words]
    ends = [word.end + blank for word in words]
    steps: list[list[int]] = [[] for _ in words]
    written = 0
    for step, piece in enumerate(pieces):
        if piece in prompter.markers:
            continue
        reached = max(len(commonprefix([prompter.decode(pieces[: step + 1]), whole])), written)
        first = int(np.searchsorted(ends, written, side="right"))
        stop = max(int(np.searchsorted(starts, reached)), first + 1)
        for word_steps in steps[first:stop]:
            word_steps.append(step)
        written = reached
    return steps


def _alternatives(
    prompter: Prompter, pieces: Sequence[int], steps: list[int], probabilities: Tensor
) -> tuple[Alternative, ...]:
    chances = [float(probabilities[step, pieces[step]]) for step in steps]
    least_sure = int(np.argmin(chances))
    step = steps[least_sure]
    beginning = [pieces[earlier] for earlier in steps[:least_sure]]
    best = probabilities[step].topk(ALTERNATIVES + 1)
    alternatives = []
    for piece, chance in zip(best.indices.tolist(), best.values.tolist(), strict=True):
        if piece == pieces[step]:
            continue
        text = prompter.decode([*beginning, piece]).strip()
        if not text and piece not in prompter.markers:
            text = "␣"
        alternatives.append(Alternative(text, chance * float(np.prod(chances[:least_sure]))))
    return tuple(alternatives[:ALTERNATIVES])


def written_words(
    prompter: Prompter,
    pieces: Sequence[int],
    probabilities: Tensor,
    words: Sequence[Token],
    steps: Sequence[list[int]],
    passage: str,
) -> tuple[WrittenWord, ...]:
    """`probabilities` is (step, vocabulary), and `steps` is from `steps_of_words`."""
    vocabulary = set(words_of(passage))
    return tuple(
        WrittenWord(
            word.text,
            word.start,
            word.end,
            float(np.prod([float(probabilities[step, pieces[step]]) for step in word_steps])),
            _alternatives(prompter, pieces, word_steps, probabilities),
            absent=is_word(word.text) and not vocabulary.issuperset(words_of(word.text)),
        )
        for word, word_steps in zip(words, steps, strict=True)
    )


def attention_fields(
    attention: Tensor, prompt: Prompt, words: Sequence[Token], steps: Sequence[list[int]]
) -> list[Field]:
    """A watch's (layer, head, step, column) as attention between words, and by part of the prompt.

    A word receives the sum of what its pieces receive, and attends as its steps do on average.
    """
    layers, heads = attention.shape[:2]
    to_passage = prompt.shares("context")
    in_passage = to_passage.sum(0).to_dense()
    in_question = prompt.shares("question").sum(0).to_dense()
    parts = torch.stack([in_passage, in_question, 1 - in_passage - in_question], 1)
    by_word = torch.empty(layers, heads, len(words), len(to_passage))
    by_part = torch.empty(layers, heads, len(words), len(PROMPT_PARTS))
    for position, word_steps in enumerate(steps):
        row = attention[:, :, word_steps].mean(2)
        to_prompt, to_answer = row[..., :-1], row[..., -1:]
        by_word[:, :, position] = (to_passage @ to_prompt.flatten(0, 1).T).T.view(layers, heads, -1)
        by_part[:, :, position] = torch.cat([to_prompt @ parts, to_answer], -1)
    axes = (
        Axis("answer", tuple(words)),
        Axis("context", tuple(word for word in prompt.words if word.part == "context")),
        Axis("part", tuple(Token(part, 0, 0, "label") for part in PROMPT_PARTS)),
    )
    return [
        ANSWER_ATTENTION.field(by_word.numpy(), axes),
        ATTENTION_SHARES.field(by_part.numpy(), axes),
    ]
