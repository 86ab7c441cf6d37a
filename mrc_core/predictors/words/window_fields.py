"""A network's arrays, window by window, as fields on the whole passage.

What happens to an array follows from its declared axes alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import sentences
from mrc_core.predictors.base import Query
from mrc_core.predictors.decode import Window, softmax
from mrc_core.trace import Axis, Field, Point

Arrays = dict[str, NDArray[Any]]  # one window's, by point


def _is_joined(point: Point) -> bool:
    return point.axes.count("context") == 1


def unpadded(point: Point, values: NDArray[Any], query: Query, window: Window) -> NDArray[Any]:
    """One row of a batch without its padding. If it will be joined, only the words it owns."""
    if values.ndim != len(point.axes):
        raise InputError(
            "The point {point!r} declares the axes {axes}, but after the batch its tensor has the "
            "shape {shape}.",
            point=point.name,
            axes=point.axes,
            shape=values.shape,
        )
    cuts = {
        "context": window.owned if _is_joined(point) else slice(window.end - window.start),
        "question": slice(len(query.question_tokens)),
    }
    # A copy, because a view would keep the whole batch in memory.
    return np.array(values[tuple(cuts.get(axis, slice(None)) for axis in point.axes)])


def joined_fields(
    points: Sequence[Point],
    query: Query,
    windows: Sequence[Window],
    arrays: Sequence[Arrays],
    answering: int,
) -> list[Field]:
    """A field with one passage axis is joined along it. Any other is the answering window's.

    What is joined is taken out of `arrays`, so that a long passage is not held twice over.
    """
    context, question = query.axes
    window = windows[answering]
    in_window = Axis("context", context.tokens[window.start : window.end])
    fields = {}
    for point in points:
        if point.name not in arrays[0]:  # an edit kept that part from running
            continue
        if _is_joined(point):
            along = point.axes.index("context")
            values = np.concatenate([part.pop(point.name) for part in arrays], along)
            values.flags.writeable = False  # so that the field need not copy it
            fields[point.name] = point.field(values, (context, question))
        else:
            fields[point.name] = point.field(arrays[answering][point.name], (in_window, question))
    if len(windows) > 1:
        for field in list(fields.values()):
            fields |= {new.name: new for new in _across_windows(field, fields)}
    return list(fields.values())


def _across_windows(field: Field, fields: Mapping[str, Field]) -> list[Field]:
    """A field, described so that it stays true where the passage took several windows."""
    point = field.point
    if point.axes.count("context") > 1:
        note = Message("This is the window that answered.")
        return [field.described(reading=sentences(point.reading, note))]
    if point.sums_over is None or point.axes[point.sums_over] != "context":
        return [field]
    maxima = fields.get(point.name.removesuffix("q2c") + "row_max")
    if not point.name.endswith("q2c") or maxima is None:
        note = Message("Each window of the passage has its own shares.")
        return [field.described(reading=sentences(point.reading, note), sums_over=None)]
    # Q2C ran inside each window. Keep those weights, and add the same scores under one softmax,
    # which like start and end can be compared along the whole passage.
    as_used = field.described(
        name=f"{point.name}_in_window",
        reading=translatable("The weight each passage word was given within its own window."),
        sums_over=None,
        role="detail",
    )
    note = Message("All windows are put under one softmax here.")
    whole = replace(point, reading=sentences(point.reading, note))
    return [whole.field(softmax(maxima.values), field.axes), as_used]
