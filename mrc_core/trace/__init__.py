"""The record of one forward pass: all that crosses from a model to figures, files and pages."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from mrc_core.text import Token
from mrc_core.trace.edits import Edit
from mrc_core.trace.results import Match, Prediction, Relevance
from mrc_core.trace.roles import Role

Kind = Literal["scores", "distribution", "gate", "mask"]
Result = TypeVar("Result", Prediction, Match, Relevance)


@dataclass(frozen=True)
class Axis:
    """One dimension of a field, with a token for each position."""

    name: str
    tokens: tuple[Token, ...]

    @classmethod
    def numbered(cls, name: str, count: int) -> "Axis":
        """An axis of heads, layers or the like, labelled from 1."""
        return cls(name, tuple(Token(str(i + 1), 0, 0, "number") for i in range(count)))

    def __len__(self) -> int:
        return len(self.tokens)

    def positions(self, part: str) -> list[int]:
        """Where the tokens of one text are on this axis."""
        return [i for i, token in enumerate(self.tokens) if token.part == part]


@dataclass(frozen=True)
class Point:
    """Declares an array that a network passes through the probe, and so a field of its traces.

    Views, windows, Compare and the test of attention follow from this declaration alone.

    Attributes:
        name: What the network calls it, as in `probe(name, tensor)`. A name that starts with
            "hop2." is drawn beside the field of the same name without that prefix.
        axes: The dimensions after the batch, in any order. "context" has a position for each
            passage word and "question" for each question word. Any other name, such as "hop" or
            "unit", is numbered from 1. A long passage is read in windows: a field with one
            "context" axis is joined along it, and any other comes from the window that answered.
        kind: Chooses the colours. "scores" may be negative, a "distribution" holds shares, a
            "gate" runs from 0 to 1, and a "mask" holds 0 or 1.
        title: The name of its view.
        reading: One plain sentence on how to read it, which opens the caption.
        sums_over: The position in `axes` along which a distribution adds up to one.
        role: What it is for; see `mrc_core.trace.roles`. "attention" names the field that
            hovering, Compare and the test of attention use; without one, they take the last
            distribution, or else the last scores. "detail" gives a field no view.
    """

    name: str
    axes: tuple[str, ...]
    kind: Kind
    title: str
    reading: str
    sums_over: int | None = None
    role: Role | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Point, tuple(vars(self).values())

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Only pickles of earlier releases come here. They leave out a role that a name implied."""
        from mrc_core.trace.file import implied_role

        role = state.get("role") or implied_role(state["name"], state["axes"])
        vars(self).update(state, role=role)

    def field(self, values: NDArray[Any], axes: Sequence[Axis]) -> "Field":
        """Attach values, picking this point's axes by name. One that is not given is numbered."""
        if values.ndim != len(self.axes):
            raise ValueError(f"{self.name} has shape {values.shape}, but declares {self.axes}")
        by_name = {axis.name: axis for axis in axes}
        chosen = (
            by_name[name] if name in by_name else Axis.numbered(name, size)
            for name, size in zip(self.axes, values.shape, strict=True)
        )
        return Field(self, values, tuple(chosen))


def _is_frozen(values: object) -> bool:
    """True for a float32 array that nobody else can change, which a field need not copy."""
    if not isinstance(values, np.ndarray) or values.dtype != np.float32:
        return False
    return values.flags.owndata and not values.flags.writeable


@dataclass(frozen=True, eq=False)
class Field:
    """A read-only float32 array without padding, whose axes carry the user's own words."""

    point: Point
    values: NDArray[np.float32]
    axes: tuple[Axis, ...]

    def __post_init__(self) -> None:
        values = self.values
        if not _is_frozen(values):
            values = np.array(values, dtype=np.float32)
        expected = tuple(len(axis) for axis in self.axes)
        if values.shape != expected:
            raise ValueError(f"{self.name} has shape {values.shape}, but its axes say {expected}")
        values.flags.writeable = False
        object.__setattr__(self, "values", values)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{axis.name}: {len(axis)}" for axis in self.axes)
        return f"<Field {self.name!r} ({sizes})>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickled arrays are writable; going through the constructor freezes them again.
        return Field, (self.point, self.values, self.axes)

    @property
    def name(self) -> str:
        return self.point.name

    @property
    def role(self) -> Role | None:
        return self.point.role

    def described(self, **changes: Any) -> "Field":
        """The same numbers under another name, title or reading."""
        return Field(replace(self.point, **changes), self.values, self.axes)

    def take(self, positions: Sequence[int], axis: int = 0) -> "Field":
        """Keep some positions of one axis."""
        whole = self.axes[axis]
        cut = Axis(whole.name, tuple(whole.tokens[i] for i in positions))
        point = self.point
        if point.sums_over == axis and len(cut) < len(whole):
            point = replace(point, sums_over=None)
        axes = (*self.axes[:axis], cut, *self.axes[axis + 1 :])
        return Field(point, self.values.take(np.array(positions, dtype=int), axis), axes)

    def at(self, position: int | None) -> "Field":
        """Remove the first axis: take one position of it, or with None the mean of all."""
        values = self.values.mean(0) if position is None else self.values[position]
        summed = self.point.sums_over
        sums_over = None if summed is None or summed == 0 else summed - 1
        point = replace(self.point, axes=self.point.axes[1:], sums_over=sums_over)
        return Field(point, values, self.axes[1:])

    def arranged(self, *names: str) -> "Field":
        """The named axes in this order, averaged over all others. A name may be given twice."""
        others = list(range(len(self.axes)))
        kept = []
        for name in names:
            position = next(i for i in others if self.axes[i].name == name)
            others.remove(position)
            kept.append(position)
        values = self.values.transpose(*kept, *others)
        if others:
            values = values.mean(tuple(range(len(kept), values.ndim)))
        sums_over = kept.index(self.point.sums_over) if self.point.sums_over in kept else None
        point = replace(self.point, axes=names, sums_over=sums_over)
        return Field(point, values, tuple(self.axes[i] for i in kept))


@dataclass(frozen=True, eq=False)
class Trace(Generic[Result]):
    """A result together with the arrays of the pass that gave it: `trace["c2q"].values`."""

    model: str
    weights: str  # a fingerprint of the weights that ran
    texts: tuple[tuple[str, str], ...]  # (part, text) for each input
    prediction: Result
    fields: tuple[Field, ...]
    windows: tuple[tuple[int, int], ...] = ()  # the passage ranges read, in characters
    answer_window: int = 0
    edits: tuple[Edit, ...] = ()  # what was changed in the model for this pass

    def text(self, part: str) -> str:
        """An input as typed: "context" and "question", "a" and "b", or "candidate".

        Several passages are joined into one "context". A model that writes adds "answer".
        """
        return dict(self.texts)[part]

    @property
    def anchor(self) -> int:
        """The character that a long passage is shown around: the best answer or its source."""
        return self.prediction.anchor if isinstance(self.prediction, Prediction) else 0

    def joined(self: "Trace[Any]") -> "Trace[Any]":
        """The same, with the prediction's offsets counted as the axes' are: in `text("context")`.

        They differ only for a trace of a list of passages.
        """
        if isinstance(self.prediction, Prediction) and self.prediction.within_passages:
            return replace(self, prediction=self.prediction.joined())
        return self

    def __getitem__(self, name: str) -> Field:
        for field in self.fields:
            if field.name == name:
                return field
        raise KeyError(f"{self.model} records no {name!r}; it has {', '.join(self)}")

    def __repr__(self) -> str:
        return f"<Trace of {self.model}, {len(self.fields)} fields: {self.prediction!r}>"

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in self.fields)

    def with_role(self, role: Role, *axes: str) -> list[Field]:
        """The fields that have this role, in order; with `axes`, only those on exactly these."""
        fields = [field for field in self.fields if field.role == role]
        if axes:
            return [field for field in fields if field.point.axes == axes]
        return fields

    # Figures are built on traces, so the methods below import them only when they are called.

    @property
    def views(self) -> list[str]:
        """The titles that `show` and `save_figure` take. The first is "Whole model"."""
        from mrc_core.figures.export.naming import view_titles

        return list(view_titles(self).values())

    def figure(self, view: str | None = None) -> Any:
        """One view as a Plotly figure, by its title; by default the first after "Whole model"."""
        from mrc_core.figures.export.naming import plotly_figure

        return plotly_figure(self, view)

    def save_figure(
        self,
        path: str | os.PathLike[str],
        view: str | None = None,
        *,
        millimetres: float | None = None,
        stretch: str | None = None,
        gold: str | None = None,
        pin: str | None = None,
        texts: bool = True,
        figure: bool = True,
    ) -> None:
        """Write one view as an SVG, PNG or PDF file. It needs Playwright and a Chromium.

        Args:
            millimetres: The picture's width. By default it is as wide as on a laptop.
            stretch: Words copied from the passage. Only they are drawn.
            gold: The right answer's words, to mark in the passage.
            pin: A word whose row or column is framed, and whose weights tint the other text.
            texts: Whether to draw the result and the tinted texts.
            figure: Whether to draw the figure under them.
        """
        from mrc_core.figures.export.saving import save_figure

        save_figure(self, path, view, millimetres, stretch, gold, pin, texts, figure)

    def show(self, view: str | None = None) -> None:
        """In a notebook, display the texts and one view, linked by pointing."""
        from IPython.display import display

        from mrc_core.figures.export.notebook import trace_outputs

        for output in trace_outputs(self, view):
            display(output, raw=True)

    def handout(self) -> Any:
        """For a notebook, every view with all that is needed to draw it: about 5 MB."""
        from mrc_core.figures.export.handout import notebook_html
        from mrc_core.figures.export.notebook import Html

        return Html(notebook_html(self))

    def _ipython_display_(self) -> None:
        self.show()

    def _repr_html_(self) -> str:
        """The result, the texts and the whole model, for what displays HTML without IPython."""
        from mrc_core.figures.export.notebook import texts_html

        return texts_html(self)
