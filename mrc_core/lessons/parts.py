"""What a lesson is made of."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.figures.draw.captions import listed, percent
from mrc_core.figures.draw.panel import Panel, strip_panel
from mrc_core.figures.draw.theme import LIGHT, Palette, token_key
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.language import current_language, translatable, translate
from mrc_core.lessons.arithmetic import Working
from mrc_core.notices import as_message
from mrc_core.predictors.catalog import NEED_THE_HUB, SHIPPED
from mrc_core.text import MAX_QUESTION_CHARACTERS, Token, check_text, is_word, language_of, tokenize
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.results import Prediction

WORDS_OF_A_FORMULA = re.compile(r"(?<=\\text\{)[^}]+")
MOST_TOKENS = 120
UNITS_SHOWN = 8
BOTH_TEXTS = (translatable("passage tokens"), translatable("question tokens"))
_SIGNS = {
    r"\circ": translatable("a ∘ b multiplies unit by unit"),
    r"\cdot": translatable("a · b multiplies and then adds up"),
    r"\top": translatable("⊤ turns a column into a row, for multiplying"),
    r"\sum": translatable("Σ adds up"),
    ";": translatable("[a; b] joins vectors end to end"),
    "S_{t:}": translatable("S with t: is all of passage word t's scores"),
    "M^2": translatable("M² is M after one more BiLSTM, not a square"),
    "(X)": translatable("X and Q are the passage and the question as the last step left them"),
    r"\tilde C": translatable(
        "C is the passage, which BiDAF calls H; a tilde marks the rewritten form"
    ),
    "[1:c]": translatable("M holds c learned matrices"),
    "A_1": translatable("A is a head's attention, and V the vectors that it blends"),
    "ReLU": translatable("ReLU sets negative numbers to zero"),
    "lVert": translatable("‖u‖ is the length of u"),
    "W": translatable("W is a table of learned numbers"),
    "sqrt d": translatable(
        "Q, K and V are three vectors made from each token's own, of d units each"
    ),
}
#: What `counted` counts, and what `Desk.text` calls a text.
NOUNS = (
    translatable("tokens"),
    translatable("units"),
    translatable("filters"),
    translatable("words"),
    translatable("heads"),
    translatable("pairs"),
    translatable("sentences"),
    translatable("cells"),
    translatable("slices"),
    translatable("candidate tokens"),
    translatable("question"),
    translatable("passage"),
    translatable("library"),
    translatable("phrase"),
    translatable("word"),
    translatable("first question"),
    translatable("second question"),
    translatable("first candidate"),
    translatable("second candidate"),
    translatable("first sentence"),
    translatable("second sentence"),
    translatable("rare word"),
    translatable("common word"),
)
OPENING = translatable(
    "This is extractive question answering: the model is given a passage and a factual question, "
    "and answers by marking a span of that passage's tokens. It looks nothing up, and writes no "
    "words of its own."
)


@dataclass(frozen=True)
class Input:
    key: str
    label: str
    default: str
    width: int = 1  # relative to the others in its row
    chinese: str | None = None  # the example for a student who reads Chinese

    def example(self, language: str) -> str:
        return self.chinese if language == "zh" and self.chinese else self.default


@dataclass(frozen=True)
class Desk:
    """What a step works with.

    `run(model, request, *inputs, **settings)` gives what a named model answers to the request
    "trace", "neighbours" or "pieces"; "snapshot" is the trace of a stage of training. The app's
    runs through its queue and its cache.
    """

    run: Callable[..., Any]
    texts: Mapping[str, str]
    palette: Palette = LIGHT
    picked: Sequence[str] = ()  # the keys of the words that the student clicked
    transformer: str = "keyword-bert"

    def text(self, key: str, name: str | None = None) -> str:
        text = self.texts[key]
        called = as_message(name or key)
        check_text(text, called, MAX_QUESTION_CHARACTERS)
        if (count := len(tokenize(text))) > MOST_TOKENS:
            raise InputError(
                "The {called} has {count} tokens. A lesson draws every one, so it takes at most "
                "{most_tokens}; Read takes long texts.",
                called=called,
                count=count,
                most_tokens=MOST_TOKENS,
            )
        return text

    def model(self, name: str, *texts: str) -> str:
        """A shipped model, or for Chinese texts its Chinese namesake if there is one."""
        namesake = f"{name}-zh"
        is_at_hand = namesake in SHIPPED and namesake not in NEED_THE_HUB
        return namesake if is_at_hand and is_chinese(*texts) else name

    def trace(self, model: str, *texts: str, **settings: Any) -> Trace[Any]:
        return self.run(self.model(model, *texts), "trace", *texts, **settings)

    def read(self, model: str = "bidaf", **settings: Any) -> Trace[Prediction]:
        return self.trace(model, self.text("question"), self.text("passage"), **settings)

    def position(self, axis: Axis, default: int) -> int:
        """Where on an axis the student clicked."""
        keys = [token_key(token) for token in axis.tokens]
        return next((keys.index(key) for key in self.picked if key in keys), default)

    def strips(
        self, title: str, caption: str, *fields: Field, pointing: Field | None = None
    ) -> Panel:
        tints = fields[-1:] if fields[-1].values.ndim == 1 else ()
        return strip_panel(title, fields, self.palette, None, caption, tints, pointing)


@dataclass(frozen=True)
class Exercise:
    """The student predicts; `right` and `reveal` come from running the model."""

    question: str
    options: tuple[str, ...]
    right: tuple[str, ...]
    reveal: str


@dataclass(frozen=True)
class Shown:
    """A step worked out on the student's text. `trace` is drawn as prose above the figure."""

    trace: Trace[Any] | None
    panel: Panel
    shapes: str
    finding: str  # paragraphs are separated by line ends
    working: Working | None = None
    hint: str | None = None  # what a click does, if anything
    marked: bool = True  # False hides the answer's mark, where it would give an exercise away
    focus: Token | None = None  # the word that a wide figure opens on
    also: Panel | None = None  # a second figure


@dataclass(frozen=True)
class Step:
    """`place` is (column, row) in the diagram, where row 0 spans both rows.

    Arrows come from every step of the column before, unless `after` names the steps.
    """

    name: str
    place: tuple[int, int]
    title: str
    text: str
    formula: str  # LaTeX
    show: Callable[[Desk], Shown]
    exercise: Callable[[Desk], Exercise | None] | None = None
    inputs: tuple[Input, ...] = ()
    after: tuple[str, ...] | None = None

    @property
    def translated_formula(self) -> str:
        return WORDS_OF_A_FORMULA.sub(lambda words: translate(words[0]), self.formula)

    @property
    def symbols(self) -> str:
        """What the formula's signs mean."""
        return clauses(translate(_SIGNS[sign]) for sign in _SIGNS if sign in self.formula)


@dataclass(frozen=True)
class Lesson:
    title: str
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...] = field(repr=False)
    slider: str | None = None  # the label of a slider that takes the place of the diagram
    reads_chinese: bool = True  # False if its model has no Chinese form

    @property
    def all_inputs(self) -> list[Input]:
        return [*self.inputs, *(box for step in self.steps for box in step.inputs)]

    def label(self, step: Step) -> str:
        """Steps are numbered, apart from those that open and close a lesson."""
        if self.slider:
            return step.name
        numbered = [other for other in self.steps if other.name not in ("Start", "Story", "Claim")]
        name = translate(step.name)
        return f"{numbered.index(step) + 1} {name}" if step in numbered else name

    def arrows(self, step: Step) -> list[int]:
        """The positions of the steps that lead into this one."""

        def leads(other: Step) -> bool:
            before = other.place[0] == step.place[0] - 1
            return before if step.after is None else other.name in step.after

        return [i for i, other in enumerate(self.steps) if leads(other)]


SINGAPORE = (
    Input(
        "question", translatable("Question"), "Where is Singapore situated?", 3, "熊猫生活在哪里？"
    ),
    Input(
        "passage",
        translatable("Passage"),
        "Singapore is a small country located in Southeast Asia.",
        5,
        "熊猫生活在四川，以竹子为食。",
    ),
)


def quoted(token: Token | str) -> str:
    return f"“{token if isinstance(token, str) else token.text}”"


def scored(text: str, probability: float) -> str:
    return translate("“{text}” ({chance})", text=text, chance=percent(probability))


def best_span(trace: Trace[Prediction]) -> str:
    best = trace.prediction.answers[0]
    return scored(best.text, best.score)


def answered(trace: Trace[Prediction]) -> str:
    """The reader's answer and how sure it is, to follow the word "answers"."""
    prediction = trace.prediction
    if not prediction.abstains:
        return best_span(trace)
    chance = percent(prediction.no_answer_score or 0)
    guess = quoted(prediction.answers[0].text)
    return translate(
        "“probably not in the passage” ({chance}; its best guess is {guess})",
        chance=chance,
        guess=guess,
    )


def answer_position(trace: Trace[Prediction], axis: Axis) -> int:
    """Where on an axis of passage words the answer starts."""
    start = trace.prediction.answers[0].start
    return min(sum(token.start < start for token in axis.tokens), len(axis) - 1)


def content_position(axis: Axis) -> int:
    """The first word that carries a topic, or else the first token."""
    for position, token in enumerate(axis.tokens):
        if is_word(token.text) and token.text.lower() not in FUNCTION_WORDS:
            return position
    return 0


def counted(number: int, plural: str) -> str:
    """`plural` is one of NOUNS."""
    things = translate(plural)
    if number == 1:
        things = things.removesuffix("s")
    return translate("{number:,} {things}", number=number, things=things)


def clauses(parts: Iterable[str]) -> str:
    """Translated parts, with semicolons between them."""
    return ("；" if current_language() == "zh" else "; ").join(parts)


def is_chinese(*texts: str) -> bool:
    return language_of(" ".join(texts)) == "Chinese"


def on_words(field: Field) -> NDArray[Any]:
    """The values with punctuation put last, so that a remark is about a word if there is one."""
    values = field.values.astype(np.float64)
    for number, axis in enumerate(field.axes):
        is_mark = np.array([not is_word(token.text) for token in axis.tokens])
        along_axis = [-1 if i == number else 1 for i in range(values.ndim)]
        values = values - np.where(is_mark, 1e6, 0).reshape(along_axis)
    return values


def shape(symbol: str, field: Field, *names: str) -> str:
    sizes = " × ".join(
        counted(size, name) for size, name in zip(field.values.shape, names, strict=True)
    )
    return f"{symbol} = {sizes}"


def strongest(field: Field, sign: int = 1) -> tuple[Token, float]:
    """The word with a vector field's highest value, or with `sign` -1 its lowest."""
    i = int(np.argmax(sign * field.values))
    return field.axes[0].tokens[i], float(field.values[i])


def cosine(first: NDArray[Any], second: NDArray[Any]) -> float:
    return float(first @ second / max(float(np.linalg.norm(first) * np.linalg.norm(second)), 1e-12))


def first_units(field: Field, count: int = UNITS_SHOWN) -> Field:
    return field.take(range(min(count, len(field.axes[1]))), 1)


def labelled(title: str, words: Axis, parts: Mapping[str, NDArray[Any]], kind: Any) -> Field:
    """A (word, part) field from one vector for each named part."""
    axis = Axis("part", tuple(Token(name, 0, 0, "label") for name in parts))
    point = Point("derived", (words.name, "part"), kind, title, "")
    return point.field(np.stack(list(parts.values()), 1), [words, axis])


def summed_by_word(field: Field) -> Field:
    """A vector field with the values of a repeated word added up at its first place."""
    first_places: dict[str, int] = {}
    totals = np.zeros(len(field.values))
    for position, token in enumerate(field.axes[0].tokens):
        totals[first_places.setdefault(token.text.lower(), position)] += field.values[position]
    return Field(field.point, totals.astype(np.float32), field.axes).take([*first_places.values()])


def which_word(question: str, field: Field, reveal: str, sign: int = 1) -> Exercise | None:
    """Which word has the highest value? `reveal` may use {word} and {value}.

    A repeated word is one option, which is right if any of its places has that value.
    """
    word, value = strongest(field, sign)
    spellings: dict[str, str] = {}
    winners = set()
    for token, token_value in zip(field.axes[0].tokens, field.values, strict=True):
        spelling = spellings.setdefault(token.text.lower(), token.text)
        if token_value == value:
            winners.add(spelling)
    winner = spellings[word.text.lower()]
    others = [spelling for spelling in spellings.values() if spelling != winner]
    rivals = sorted(others, key=lambda other: not is_word(other))[:12]
    spread_out = rivals[:: max(len(rivals) // 3, 1)][:3]
    options = tuple(option for option in spellings.values() if option in (winner, *spread_out))
    if len(options) < 2:
        return None
    right = tuple(option for option in options if option in winners)
    return Exercise(question, options, right, reveal.format(word=quoted(word), value=value))


def yes_or_no(question: str, truth: bool, reveal: str) -> Exercise:
    yes, no = translate("Yes"), translate("No")
    return Exercise(question, (yes, no), (yes if truth else no,), reveal)


def does_the_answer_change(desk: Desk, model: str, question: str, edit: str) -> Exercise:
    before, after = desk.read(model), desk.read(model, edits=(edit,))
    changed = before.prediction.text != after.prediction.text
    course = translate(
        "It goes from {before} to {after}.", before=answered(before), after=answered(after)
    )
    if not changed and not before.prediction.abstains:
        course = translate(
            "It stays {before}, now at {chance}.",
            before=answered(before),
            chance=percent(after.prediction.answers[0].score),
        )
    caveat = translate(
        "The part was switched off after training, which is not the same as training a model "
        "without it."
    )
    return yes_or_no(question, changed, f"{course} {caveat}")


def listing(items: Iterable[str], most: int = 6) -> str:
    distinct = list(dict.fromkeys(items))
    named = listed(distinct[:most])
    return (
        translate("{named} and {number} more", named=named, number=len(distinct) - most)
        if len(distinct) > most
        else named
    )
