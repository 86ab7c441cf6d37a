"""What a lesson is made of: text boxes, steps, and the desk on which a step is worked out."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mrc_core.errors import InputError
from mrc_core.figures.draw.panel import Panel, strip_panel
from mrc_core.figures.draw.theme import LIGHT, Palette, token_key
from mrc_core.figures.whole import whole_model
from mrc_core.language import Message, speaking_of_characters, translatable, translate
from mrc_core.lessons.exercises import Exercise
from mrc_core.lessons.findings import is_chinese
from mrc_core.predictors.catalog import SHIPPED, load
from mrc_core.text import MAX_QUESTION_CHARACTERS, Token, check_text, count_tokens
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.results import Prediction

WORDS_OF_A_FORMULA = re.compile(r"(?<=\\text\{)[^}]+")
MOST_TOKENS = 120
_UNNUMBERED = ("start", "story", "claim")
OPENING = translatable(
    "This is extractive question answering: the model is given a passage and a factual question, "
    "and answers by marking a span of that passage's tokens. It looks nothing up, and writes no "
    "words of its own."
)


@dataclass(frozen=True)
class Input:
    """A text box, with its example in English and, if the lesson reads it, in Chinese."""

    key: str
    label: str
    default: str
    chinese: str | None = None

    def example(self, language: str) -> str:
        return self.chinese if language == "zh" and self.chinese else self.default


QUESTION = Input(
    "question", translatable("Question"), "Where is Singapore situated?", "熊猫生活在哪里？"
)
PASSAGE = Input(
    "passage",
    translatable("Passage"),
    "Singapore is a small country located in Southeast Asia.",
    "熊猫生活在四川，以竹子为食。",
)


def run_directly(model: str, *texts: str, select: str | None = None, **settings: Any) -> Trace[Any]:
    """The named model's trace of the texts, computed at once and not kept."""
    trace: Trace[Any] = load(model, select=select).trace(*texts, **settings)
    return trace


@dataclass(frozen=True)
class Desk:
    """What a step works with.

    Attributes:
        texts: The text of each box, by its key.
        run: Gives a trace, as `run_directly` does. The app's goes through its queue and cache.
        picked: The keys of the words that the student clicked.
        transformer: The name of the model that is set beside BiDAF.
    """

    texts: Mapping[str, str]
    run: Callable[..., Trace[Any]] = run_directly
    palette: Palette = LIGHT
    picked: Sequence[str] = ()
    transformer: str = "keyword-bert"

    def text(self, box: Input) -> str:
        """What stands in a box. A text that is blank or too long is refused."""
        text = self.texts[box.key]
        called = Message("box “{label}”", label=Message(box.label))
        check_text(text, called, MAX_QUESTION_CHARACTERS)
        if (count := count_tokens(text)) > MOST_TOKENS:
            raise InputError(
                "The {called} has {count} tokens. A lesson draws every one, so it takes at most "
                "{most_tokens}; Read takes long texts.",
                called=called,
                count=count,
                most_tokens=MOST_TOKENS,
            )
        return text

    def holds_examples(self, *boxes: Input) -> bool:
        """Whether these boxes hold the lesson's own examples, in either language."""
        return any(
            all(self.texts[box.key] == box.example(language) for box in boxes)
            for language in ("en", "zh")
        )

    def trace(self, model: str, *texts: str, **settings: Any) -> Trace[Any]:
        """A model's trace. Chinese texts go to its Chinese namesake, if it has one."""
        namesake = f"{model}-zh"
        if namesake in SHIPPED and is_chinese(*texts):
            model = namesake
        return self.run(model, *texts, **settings)

    def read(self, model: str = "bidaf", **settings: Any) -> Trace[Prediction]:
        """A reader's trace of the boxes QUESTION and PASSAGE."""
        return self.trace(model, self.text(QUESTION), self.text(PASSAGE), **settings)

    def position(self, axis: Axis, default: int) -> int:
        """Where on an axis the student clicked."""
        keys = [token_key(token) for token in axis.tokens]
        return next((keys.index(key) for key in self.picked if key in keys), default)

    def strips(
        self, title: str, caption: str, *fields: Field, pointing: Field | None = None
    ) -> Panel:
        """The fields, one under the other. If the last is a row of bars, it tints the texts."""
        tints = fields[-1:] if fields[-1].values.ndim == 1 else ()
        return strip_panel(title, fields, self.palette, None, caption, tints, pointing)


@dataclass(frozen=True)
class Shown:
    """A step worked out on the student's text.

    Attributes:
        trace: The pass whose texts stand above the figure, if any do.
        panel: The figure. With None, it is the picture of the whole model.
        shapes: The sizes of the step's arrays.
        finding: What the figure shows on this text.
        remarks: Further paragraphs.
        cell: A field's name and a position on each of its axes, to pin in the model's picture.
        working: For a sum that the figure does not show: its title, its counts and its formula.
        hint: What a click does. Without it, clicks do nothing.
        marked: False hides the answer's mark, where it would give an exercise away.
        focus: The word that a wide figure opens on.
        also: A second figure.
    """

    trace: Trace[Any] | None
    panel: Panel | None
    shapes: str
    finding: str
    remarks: Sequence[str] = ()
    cell: tuple[str, *tuple[int, ...]] | None = None
    working: tuple[str, str, str] | None = None
    hint: str | None = None
    marked: bool = True
    focus: Token | None = None
    also: Panel | None = None


@dataclass(frozen=True)
class Step:
    """One page of a lesson. Its words are in English, and are translated when they are shown.

    Attributes:
        id: What links and saved work call it. It never changes.
        name: A word or two for the list of steps.
        formula: LaTeX. The words in its `\\text{}` are translated.
        show: Works the step out on a desk's texts.
        exercise: Gives a prediction to make, or None if these texts allow none.
        inputs: Boxes that this step has besides the lesson's.
        stages: The stages of the model's picture that it is about, the main one first.
    """

    id: str
    name: str
    title: str
    text: str
    formula: str
    show: Callable[[Desk], Shown]
    exercise: Callable[[Desk], Exercise | None] | None = None
    inputs: tuple[Input, ...] = ()
    stages: tuple[str, ...] = ()

    def of_characters(self) -> "Step":
        """The step for Chinese texts, whose tokens are characters. Its own boxes hold words."""
        reworded = speaking_of_characters()
        show = self.show if self.inputs else reworded(self.show)
        return replace(self, show=show, exercise=self.exercise and reworded(self.exercise))


@dataclass(frozen=True)
class Lesson:
    """Steps on the texts of `inputs`.

    Attributes:
        id: What links and saved work call it. It never changes.
        chinese_steps: For Chinese texts, these take the place of the steps with their ids.
        slider: The label of a slider that takes the place of the list of steps.
    """

    id: str
    title: str
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...] = field(repr=False)
    chinese_steps: tuple[Step, ...] = field(default=(), repr=False)
    slider: str | None = None
    reads_chinese: bool = True

    @property
    def all_inputs(self) -> list[Input]:
        boxes = (*self.inputs, *(box for step in self.steps for box in step.inputs))
        return list(dict.fromkeys(boxes))

    def examples(self, language: str = "en") -> dict[str, str]:
        """The lesson's own text for each box, for a student who reads this language."""
        language = language if self.reads_chinese else "en"
        return {box.key: box.example(language) for box in self.all_inputs}

    def on(self, desk: Desk) -> "Lesson":
        """The lesson as it is told of a desk's texts."""
        if not is_chinese(*(desk.texts[box.key] for box in self.inputs)):
            return self
        others = {step.id: step for step in self.chinese_steps}
        steps = (others.get(step.id, step).of_characters() for step in self.steps)
        return replace(self, steps=tuple(steps))

    def outline(self, step: Step, desk: Desk) -> dict[str, Any] | None:
        """The model's stages in one strip, with a step's standing out. None if it has none."""
        try:
            trace = self.steps[0].show(desk).trace if step.stages else None  # of the whole model
        except InputError:  # a step with boxes of its own needs none of the lesson's texts
            return None
        return whole_model(trace, step.stages, outline=True) if trace else None

    def step(self, step_id: str) -> Step:
        return next(step for step in self.steps if step.id == step_id)

    def label(self, step: Step) -> str:
        """A step's name, with its number unless it opens or closes the lesson."""
        numbered = [other.id for other in self.steps if other.id not in _UNNUMBERED]
        if self.slider or step.id not in numbered:
            return translate(step.name)
        return f"{numbered.index(step.id) + 1} {translate(step.name)}"
