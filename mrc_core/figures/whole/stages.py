"""The vocabulary of the whole-model picture: a stage is one field, with what to say about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mrc_core.figures.views.declared import drawable
from mrc_core.language import translate
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Kind, Point, Trace

UNITS = 16  # of a vector, so many are drawn
Hue = Literal["plain", "passage", "question", "score", "start", "end", "keyword", "negative"]
Shape = Literal["result", "vector", "words", "bars", "vectors", "matrix"]
Cell = tuple[int, ...]  # a position on each axis of a stage's field


@dataclass(frozen=True)
class Working:
    """How a stage's numbers come from earlier ones. The browser writes it out for one cell.

    "softmax" and "max" take one field of scores, along its last axis. "sum" takes a term for each
    row and one for each column; what remains of the cell is their product's term.
    """

    rule: Literal["softmax", "max", "sum"]
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Stage:
    """One step of a forward pass. Its words are in the current language.

    Attributes:
        drawn: Its numbers. The first axis runs down, the second across, and a third gives panes
            side by side. The field's name is the stage's name.
        title: A word or two above it.
        subtitle: A few more words. A result shows them as its value.
        says: The sentence that Play shows, which is also the stage's text alternative.
        after: The names of the stages that feed it. By default it is the one before.
        cell: A sentence about one cell, with {row}, {column} and {value} left in it. A result
            shows it under its value.
        above: A stage on the words of the columns, which is drawn over them.
        against: Numbers to compare with, whose title names them. Cells that differ are marked.
        ringed: The cells that stand out.
        notes: For some cells, a sentence and the words that the cell comes from.
        threshold: A value at which a line crosses the bars.
        spare: Above zero for a stage that a narrow picture may leave out, the highest first.
        edit: How an edit of one cell is spelt after its action, as in "c2q:{row}:{column}".
        switch: The name of the control that switches the stage off.
    """

    drawn: Field
    title: str
    subtitle: str = ""
    says: str = ""
    hue: Hue = "passage"
    after: Sequence[str] | None = None
    cell: str = ""
    working: Working | None = None
    above: "Stage | None" = None
    against: Field | None = None
    ringed: Sequence[Cell] = ()
    notes: Mapping[Cell, tuple[str, Sequence[Token]]] = field(default_factory=dict)
    threshold: float | None = None
    spare: int = 0
    edit: str = ""
    switch: str = ""

    @property
    def name(self) -> str:
        return self.drawn.name

    @property
    def shape(self) -> Shape:
        """How it is drawn, which follows from its field's axes and kind."""
        axes = [axis.name for axis in self.drawn.axes]
        if not axes:
            return "result"
        if axes[-1] == "unit":
            return "vector" if len(axes) == 1 else "vectors"
        if len(axes) == 1:
            return "words" if self.drawn.point.kind == "mask" else "bars"
        return "matrix"


@dataclass(frozen=True)
class Plan:
    """A model's stages from left to right, and its idea in one sentence."""

    idea: str
    stages: Sequence[Stage]


def derived(name: str, kind: Kind, values: ArrayLike, *axes: Axis) -> Field:
    """A field that is worked out from recorded ones, such as their mean over heads."""
    point = Point(name, tuple(axis.name for axis in axes), kind, "", "")
    return Field(point, np.asarray(values, dtype=np.float32), axes)


def labels(name: str, texts: Sequence[str]) -> Axis:
    """An axis whose positions are no words of the user's."""
    return Axis(name, tuple(Token(text, 0, 0, "label") for text in texts))


def recorded(trace: Trace[Any], name: str, *axes: str) -> Field | None:
    """The field of this name, if the trace has it on exactly these axes."""
    return trace[name] if name in trace and trace[name].point.axes == axes else None


def some_units(vectors: Field) -> Field:
    """Vectors cut to UNITS evenly spaced units."""
    count = len(vectors.axes[-1])
    positions = np.unique(np.linspace(0, count - 1, UNITS).round().astype(int)).tolist()
    values = vectors.values[..., positions]
    return Field(vectors.point, values, (*vectors.axes[:-1], Axis.numbered("unit", len(positions))))


def strips(trace: Trace[Any], name: str, title: str, **look: Any) -> list[Stage]:
    """The stage of one vector for each word, or none if the trace did not record them.

    `look` holds the stage's other attributes.
    """
    if name not in trace or trace[name].point.axes[1:] != ("unit",):
        return []
    return [Stage(some_units(trace[name]), title, **look)]


def looking_up(trace: Trace[Any], part: str) -> list[Stage]:
    """The vectors with which the words of the text `part` enter a network."""
    says = translate("Each word is looked up as a vector: a list of numbers, drawn as a strip.")
    look = {"subtitle": translate("vectors"), "hue": "plain", "spare": 4, "switch": "word_vectors"}
    return strips(trace, f"{part}_words", translate("Look up"), says=says, **look)


def in_context(trace: Trace[Any], part: str, **look: Any) -> list[Stage]:
    """The same words after the BiLSTM."""
    says = translate(
        "A BiLSTM reads both texts in both directions, so each vector now knows its neighbours."
    )
    title = translate("In context")
    return strips(trace, f"{part}_encoded", title, subtitle="BiLSTM", says=says, **look)


def layers(name: str, title: str, words: Axis, by_layer: NDArray[Any]) -> Stage:
    """A transformer in outline: `by_layer` is the (layer, word) attention that words receive."""
    count = len(by_layer)
    drawn = derived(name, "distribution", by_layer.T, words, Axis.numbered("layer", count))
    says = translate(
        "The words pass through the layers together. A column shows how much of this attention "
        "each word gets in one layer, as the mean of its heads."
    )
    cell = translate("In layer {column}, “{row}” gets {value} of the attention.")
    edit = "attention:layer={number}:{row}"
    return Stage(drawn, title, translate("layer by layer"), says, "question", cell=cell, edit=edit)


def result(name: str, title: str, shown: str, says: str) -> Stage:
    """The last stage of a model whose result is one number, which is `shown` as text."""
    return Stage(derived(name, "scores", 0), title, shown, says, "start")


def plain_chain(fields: Sequence[Field]) -> Plan:
    """One stage for each field, in the order of the pass, from what its `Point` declares.

    A control that has a field's name is offered on its stage.
    """
    stages = []
    for declared in fields:
        if declared.role in ("detail", "spans") or not declared.axes:
            continue
        drawn, averaging = drawable(declared)
        if drawn.axes[-1].name == "unit":
            drawn = some_units(drawn)
        hue: Hue = "score" if drawn.point.kind == "scores" else "passage"
        says = " ".join(filter(None, [translate(drawn.point.reading), averaging]))
        title = translate(drawn.point.title) or drawn.name
        edit = ":".join([drawn.name, "{row}", "{column}"][: len(drawn.axes) + 1])
        stages.append(Stage(drawn, title, says=says, hue=hue, edit=edit, switch=drawn.name))
    if not stages:
        return Plan(translate("This model records nothing but its result."), [])
    return Plan(translate("What this model recorded, in the order of its pass."), stages)


def following(stages: Sequence[Stage], *sources: str) -> list[Stage]:
    """The same stages, with the first fed by `sources`."""
    return [replace(stage, after=sources) for stage in stages[:1]] + list(stages[1:])
