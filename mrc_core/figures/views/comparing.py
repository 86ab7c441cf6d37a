"""Several readers' traces of one input, on one grid of words with shared scales."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from mrc_core.errors import InputError
from mrc_core.figures.draw.adjusting import mark_borders
from mrc_core.figures.draw.captions import paragraph, percent, sums_note, titled, with_commas
from mrc_core.figures.draw.panel import (
    Panel,
    Stretch,
    View,
    Views,
    stretch_around,
    strip_panel,
    within,
)
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.figures.views.declared import difference
from mrc_core.language import Message, translatable, translate
from mrc_core.text import tokenize
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.attention import rescaled, self_attention, word_attention, word_links
from mrc_core.trace.results import Prediction

_POINTERS = {  # the titles of a row of bars, of the view and of the panel, and the caption
    "start": (
        Message("start"),
        translatable("Start"),
        translatable("Start probability"),
        translatable("Where each model expects the answer to start, on one scale."),
    ),
    "end": (
        Message("end"),
        translatable("End"),
        translatable("End probability"),
        translatable("Where each model expects the answer to end, on one scale."),
    ),
}


def short_name(model: str) -> str:
    """A hub id or a folder by its last part."""
    return model.rstrip("/\\").replace("\\", "/").rpartition("/")[2].removeprefix("hf:")


def distinct_names(traces: Sequence[Trace[Prediction]]) -> list[str]:
    """Each model's short name, or its whole one where two would look alike."""
    names = [short_name(trace.model) for trace in traces]
    return [
        name if names.count(name) == 1 else trace.model
        for name, trace in zip(names, traces, strict=True)
    ]


def on_full_grid(field: Field, trace: Trace[Prediction]) -> Field:
    """A field on all words of the passage and question. Words it has no value for are NaN."""
    axes = []
    places = []
    for axis in field.axes:
        words = tokenize(trace.text(axis.name), axis.name)
        starts = [token.start for token in axis.tokens]
        axes.append(Axis(axis.name, words))
        places.append(np.searchsorted([word.start for word in words], starts, side="right") - 1)
    values = np.full([len(axis) for axis in axes], np.nan, dtype=np.float32)
    values[np.ix_(*places)] = field.values
    return Field(field.point, values, tuple(axes))


def passage_to_question(trace: Trace[Prediction]) -> Field | None:
    """A reader's weights between passage and question words, in any kind of reader."""
    links = word_links(trace)
    if links is None:
        return None
    if self_attention(trace):
        title = translatable("self-attention to the question, mean of all heads, rescaled")
        return rescaled(links).described(title=title)
    if links.name.startswith("hop2."):
        return links.described(
            title=Message("{title} of hop 2", title=_deferred(links.point.title))
        )
    return links


def _deferred(title: str) -> Message:
    """A field's title as a value that is translated with its sentence."""
    return title if isinstance(title, Message) else Message(title)


def _pointer(name: str, trace: Trace[Prediction]) -> Field | None:
    fields = trace.with_role("start" if name == "start" else "end", "context")
    return fields[-1].described(title=_POINTERS[name][0]) if fields else None


def _weights(trace: Trace[Prediction]) -> Field | None:
    field = word_attention(trace)
    return None if field is None else field.described(title=field.point.reading)


@dataclass(frozen=True)
class ComparingViews:
    """Differences are each later model's values minus the first model's."""

    traces: Sequence[Trace[Prediction]]
    palette: Palette = LIGHT
    focus: int | None = None

    def all(self) -> Views:
        """The views that at least two of the readers have something for."""
        views = []
        for name in ("start", "end"):
            if sum(_pointer(name, trace) is not None for trace in self.traces) > 1:
                views.append(View(name, _POINTERS[name][1], partial(self.pointer, name)))
        if sum(links is not None for links in self._links) > 1:
            views.append(View("attention", translatable("Attention"), self.attention))
        views.append(View("passage-words", translatable("Passage words"), self.passage_words))
        return Views({view.code: view for view in views})

    @cached_property
    def _links(self) -> list[Field | None]:
        return [passage_to_question(trace) for trace in self.traces]

    def _panel(
        self,
        title: str,
        recorded: Sequence[Field | None],
        describe: Callable[[dict[str, Field], Stretch], str],
        subtract: bool = True,
    ) -> Panel:
        """`recorded` has a field or None for each trace. `describe` is given those by model."""
        fields: dict[str, Field] = {}
        lacking = []
        names = distinct_names(self.traces)
        for number, (name, trace, field) in enumerate(
            zip(names, self.traces, recorded, strict=True)
        ):
            if field is None:
                lacking.append(name)
                continue
            if name in fields:
                name = f"{name} ({number + 1})"
            fields[name] = on_full_grid(field, trace).described(
                title=Message("{name}: {text}", name=name, text=_deferred(field.point.title))
            )
        if not fields:
            raise InputError(
                "There is nothing to draw: {models} record no weights.",
                models=translate(" and ").join(lacking),
            )
        (first_name, first), *others = fields.items()
        changes = [
            difference(
                field, first, Message("{second} minus {first}", second=name, first=first_name)
            )
            for name, field in others
            if subtract and _comparable(field, first)
        ]
        stretch = stretch_around(first, self.traces[0].anchor if self.focus is None else self.focus)
        notes = [describe(fields, stretch)]
        if any(np.isnan(within(field, stretch).values).any() for field in fields.values()):
            notes.append(
                translate("Words outside the window that a model answered from are blank.")
            )
        if lacking:
            models = translate(" or ").join(lacking)
            notes.append(translate("Not recorded by {models}.", models=models))
        caption = paragraph(*notes)
        panel = strip_panel(title, [*fields.values(), *changes], self.palette, stretch, caption)
        mark_borders(panel.figure, self.traces[0].prediction.passages)
        if first.values.ndim == 2:
            return replace(panel, pointing=panel.fields[0])
        return replace(panel, tints=panel.fields[:1])

    def pointer(self, name: str) -> Panel:
        _, _, title, reading = _POINTERS[name]

        def describe(fields: dict[str, Field], stretch: Stretch) -> str:
            caption = translate(reading)
            totals = [float(np.nansum(within(field, stretch).values)) for field in fields.values()]
            if np.allclose(totals, 1, atol=0.005):
                return paragraph(caption, translate("Each model's bars sum to one."))
            shares = with_commas(
                translate("{share} for {model}", share=percent(total), model=model)
                for model, total in zip(fields, totals, strict=True)
            )
            rest = translate(
                "These bars hold {shares}; the rest is elsewhere or on “no answer”.", shares=shares
            )
            return paragraph(caption, rest)

        recorded = [_pointer(name, trace) for trace in self.traces]
        return self._panel(title, recorded, describe)

    def attention(self) -> Panel:
        def describe(fields: dict[str, Field], stretch: Stretch) -> str:
            notes = {
                name: sums_note(field, within(field, stretch)) for name, field in fields.items()
            }
            caption = translate("How each model links the passage's words to the question's.")
            if len(set(notes.values())) == 1:
                return paragraph(caption, next(iter(notes.values())))
            return paragraph(caption, *(titled(name, note) for name, note in notes.items() if note))

        title = translate("Passage-to-question attention")
        return self._panel(title, self._links, describe, subtract=not self.palette.projected)

    def passage_words(self) -> Panel:
        """One weight for each word, which any reader has: its attention, or else its start."""
        caption = translate(
            "How much each model took in each passage word. Each measures that in its own "
            "way, so compare where the peaks are, not their heights."
        )
        recorded = [_weights(trace) or _pointer("start", trace) for trace in self.traces]
        return self._panel("Passage words", recorded, lambda *_: caption, subtract=False)


def _comparable(field: Field, other: Field) -> bool:
    """Two shares can be subtracted, unless they add up in different directions."""
    if not field.point.kind == other.point.kind == "distribution":
        return False
    return field.values.ndim == 1 or field.point.sums_over == other.point.sums_over
