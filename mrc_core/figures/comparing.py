"""Several readers' traces of one input, on one grid of words with shared scales."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mrc_core.figures.panel import Panel, Views, stretch_around, strip_panel
from mrc_core.figures.reading import difference
from mrc_core.figures.theme import LIGHT, Palette
from mrc_core.text import tokenize
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.attention import Heads, block, rescaled
from mrc_core.trace.results import Prediction


def short_name(model: str) -> str:
    """A hub id or a folder by its last part."""
    return model.rstrip("/\\").replace("\\", "/").rpartition("/")[2].removeprefix("hf:")


def on_full_grid(field: Field, trace: Trace[Prediction]) -> Field:
    """A field on all words of the passage and question. Words it has no value for are NaN."""
    axes = tuple(Axis(a.name, tokenize(trace.text(a.name), a.name)) for a in field.axes)
    places = [
        np.searchsorted(
            [token.start for token in full.tokens], [token.start for token in own.tokens]
        )
        for full, own in zip(axes, field.axes, strict=True)
    ]
    values = np.full([len(axis) for axis in axes], np.nan, dtype=np.float32)
    values[np.ix_(*places)] = field.values
    return Field(field.point, values, axes)


def passage_to_question(trace: Trace[Prediction]) -> Field | None:
    """How each passage word shares attention among the question's words, in any kind of reader."""
    if "attention" in trace:
        field = rescaled(block(Heads().of(trace["attention"]), "context"))
        return field.described(title="self-attention to the question, mean of all heads, rescaled")
    titles = {"hop2.c2q": "C2Q of hop 2", "c2q": "C2Q", "alignment": "alignment"}
    return next(
        (trace[name].described(title=title) for name, title in titles.items() if name in trace),
        None,
    )


@dataclass(frozen=True)
class ComparingViews:
    """Differences are each later model's values minus the first model's."""

    traces: Sequence[Trace[Prediction]]
    palette: Palette = LIGHT
    focus: int | None = None

    def all(self) -> Views:
        views: Views = {"Start": lambda: self.pointer("start"), "End": lambda: self.pointer("end")}
        if any(
            name in trace for trace in self.traces for name in ("attention", "c2q", "alignment")
        ):
            views["Attention"] = self.attention
        return views

    def _panel(
        self, title: str, caption: str, pick: Callable[[Trace[Prediction]], Field | None]
    ) -> Panel:
        names, fields = [], []
        for trace in self.traces:
            if field := pick(trace):
                names.append(short_name(trace.model))
                fields.append(
                    on_full_grid(field, trace).described(title=f"{names[-1]}: {field.point.title}")
                )
        changes = [
            difference(field, fields[0], f"{name} minus {names[0]}")
            for name, field in zip(names[1:], fields[1:], strict=True)
        ]
        centre = self.traces[0].prediction.answers[0].start if self.focus is None else self.focus
        stretch = stretch_around(fields[0], centre)
        panel = strip_panel(title, [*fields, *changes], self.palette, stretch, caption)
        first = panel.fields[0]
        return (
            replace(panel, pointing=first)
            if first.values.ndim == 2
            else replace(panel, tints=(first,))
        )

    def pointer(self, name: str) -> Panel:
        caption = (
            f"Where each model expects the answer to {name}, on one scale. A model's bars sum to "
            "one over the passage, less what it gives to “no answer”."
        )
        return self._panel(
            f"{name.capitalize()} probability",
            caption,
            lambda trace: trace[name].described(title=name),
        )

    def attention(self) -> Panel:
        caption = (
            "How each passage word shares its attention among the question's words; each column "
            "sums to one. A transformer also attends elsewhere, so its share is rescaled, and "
            "words outside its answering window are blank."
        )
        return self._panel("Passage-to-question attention", caption, passage_to_question)
