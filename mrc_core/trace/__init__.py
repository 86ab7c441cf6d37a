"""The record of one forward pass: all that crosses from a model to figures, files and pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.text import Token
from mrc_core.trace.edits import Edit
from mrc_core.trace.results import Match, Prediction, Relevance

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
    """Declares a named array: figures choose their form and colours from this alone."""

    name: str
    axes: tuple[str, ...]
    kind: Kind
    title: str
    reading: str  # one plain sentence on how to read it
    sums_over: int | None = None  # the axis along which a distribution adds up to one

    def field(self, values: NDArray[Any], axes: Sequence[Axis]) -> "Field":
        """Attach values, picking this point's axes by name."""
        named = {axis.name: axis for axis in axes}
        return Field(self, values, tuple(named[name] for name in self.axes))


@dataclass(frozen=True, eq=False)
class Field:
    """A read-only float32 array without padding, whose axes carry the user's own words."""

    point: Point
    values: NDArray[np.float32]
    axes: tuple[Axis, ...]

    def __post_init__(self) -> None:
        values = np.array(self.values, dtype=np.float32)
        expected = tuple(len(axis) for axis in self.axes)
        if values.shape != expected:
            raise ValueError(f"{self.name} has shape {values.shape}, but its axes say {expected}")
        values.flags.writeable = False
        object.__setattr__(self, "values", values)

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickled arrays are writable; going through the constructor freezes them again.
        return Field, (self.point, self.values, self.axes)

    @property
    def name(self) -> str:
        return self.point.name

    def described(self, **changes: Any) -> "Field":
        """The same numbers under another name, title or reading."""
        return Field(replace(self.point, **changes), self.values, self.axes)

    def take(self, positions: Sequence[int], axis: int = 0) -> "Field":
        """Keep some positions of one axis."""
        cut = Axis(self.axes[axis].name, tuple(self.axes[axis].tokens[i] for i in positions))
        point = self.point
        if point.sums_over == axis and len(cut) < len(self.axes[axis]):
            point = replace(point, sums_over=None)
        axes = (*self.axes[:axis], cut, *self.axes[axis + 1 :])
        return Field(point, self.values.take(np.array(positions, dtype=int), axis), axes)

    def at(self, position: int | None) -> "Field":
        """Remove the first axis: take one position of it, or with None the mean of all."""
        values = self.values.mean(0) if position is None else self.values[position]
        over = self.point.sums_over
        point = replace(self.point, axes=self.point.axes[1:], sums_over=over - 1 if over else None)
        return Field(point, values, self.axes[1:])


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
        """An input as typed: "context" and "question", "a" and "b", or "candidate"."""
        return dict(self.texts)[part]

    def __getitem__(self, name: str) -> Field:
        for field in self.fields:
            if field.name == name:
                return field
        raise KeyError(f"{self.model} records no {name!r}; it has {', '.join(self)}")

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in self.fields)

    @property
    def views(self) -> list[str]:
        """The titles that `figure` takes."""
        return list(_handout().views_of(self))

    def figure(self, view: str | None = None) -> Any:
        """One view as a Plotly figure; by default the first."""
        views = _handout().views_of(self)
        if view is not None and view not in views:
            raise InputError(f"{self.model} has no view {view!r}. It has: {', '.join(views)}.")
        return views[view or next(iter(views))]().figure

    def _repr_html_(self) -> str:
        """A notebook shows the interactive handout."""
        return str(_handout().notebook_html(self))


def _handout() -> Any:
    """Figures are built on traces, so they are imported only once one is asked for."""
    return import_module("mrc_core.figures.handout")
