"""What a generator concludes: a prediction that also says how each word came to be written."""

from dataclasses import dataclass

from mrc_core.language import translatable
from mrc_core.trace import Point
from mrc_core.trace.results import Prediction

ANSWER_ATTENTION = Point(
    "answer_attention",
    ("layer", "head", "answer", "context"),
    "distribution",
    translatable("Answer-to-passage attention"),
    translatable("How much the step that wrote each answer word attended to each passage word."),
    role="attention",
)
PROMPT_PARTS = (
    translatable("passage"),
    translatable("question"),
    translatable("template"),
    translatable("answer so far"),
)
ATTENTION_SHARES = Point(
    "attention_shares",
    ("layer", "head", "answer", "part"),
    "distribution",
    translatable("Attention by part of the prompt"),
    translatable(
        "How the step that wrote each answer word shared its attention among the prompt's parts."
    ),
    role="detail",
)
SOURCE_ATTENTION = Point(
    "source_attention",
    ("context", "answer"),
    "distribution",
    translatable("Attention of the heads that name the sources"),
    translatable(
        "How much each answer word attended to each passage word, in the heads that name the "
        "sources."
    ),
    role="detail",
)
WORD_USE = Point(
    "word_use",
    ("context",),
    "distribution",
    translatable("Use of each word"),
    translatable("Each passage word's share of the attention from which the sources are scored."),
    sums_over=0,
    role="attention",
)
GENERATOR_POINTS = (ANSWER_ATTENTION, ATTENTION_SHARES, SOURCE_ATTENTION, WORD_USE)  # all, or none


@dataclass(frozen=True)
class Alternative:
    """What nearly came in a word's place. It may be only a word's beginning; "" is stopping."""

    text: str
    probability: float


@dataclass(frozen=True)
class WrittenWord:
    """A word of the answer. `start` and `end` count characters of the answer.

    `probability` is the product of its pieces'. `alternatives` part from it at its least sure
    piece. `absent` is True for a word that occurs nowhere in the passage.
    """

    text: str
    start: int
    end: int
    probability: float
    alternatives: tuple[Alternative, ...]
    absent: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class Generated(Prediction):
    """One answer, scored by the probability of writing exactly its pieces.

    Attributes:
        prompt: The template, with `{question}` and `{passage}` still in it.
        full_prompt: What the model was given, its chat template included.
        pieces: The ids of the word pieces that it wrote, with the one that stopped it.
        words: The same text as whole words.
        finished: False if it was stopped at the limit on an answer's length.
        trusted_heads: How many heads the sources come from, if these were learnt for this model.
            None if they were not. Any sources were then found by removing each sentence.
    """

    prompt: str
    full_prompt: str
    pieces: tuple[int, ...]
    words: tuple[WrittenWord, ...]
    finished: bool
    trusted_heads: int | None
