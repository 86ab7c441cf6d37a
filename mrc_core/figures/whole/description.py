"""A trace's stages, cut to what a screen can hold, as the JSON that static/whole*.js draws."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from mrc_core.figures.browser import phrases
from mrc_core.figures.draw.captions import paragraph, with_edits, wording_for
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import axis_title, shortened, token_key
from mrc_core.figures.views import views_of
from mrc_core.figures.views.generating import with_written_texts
from mrc_core.figures.whole.pairs import pair_plan
from mrc_core.figures.whole.reading import reading_plan
from mrc_core.figures.whole.stages import Cell, Plan, Stage
from mrc_core.language import translatable, translate
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.attention import word_attention, word_links
from mrc_core.trace.edits import TEXT_NAMES, Control
from mrc_core.trace.generation import Generated
from mrc_core.trace.results import Prediction

WHOLE_MODEL = "whole-model"  # the view's id
TITLE = translatable("Whole model")
MOST_NUMBERS = 12_000  # with these, a page with its scripts and texts stays under 300 kB
MOST_ROWS = 160  # of a passage, around the answer; the browser draws as many as it has room for
MOST_OTHERS = 48  # rows or columns of any other axis
LONGEST_WORD, LONGEST_SENTENCE = 30, 160  # characters
_MOVABLE = ("context", "candidate", "sentence")  # rows that follow a place in the text
Json = dict[str, Any]


@dataclass(frozen=True)
class _Kept:
    """The positions of an axis that are sent."""

    axis: Axis
    positions: Sequence[int]

    @cached_property
    def tokens(self) -> list[Token]:
        return [self.axis.tokens[i] for i in self.positions]

    def places_in(self, other: Axis) -> list[int]:
        """Where each kept token is on another field's axis, or -1."""
        if other.tokens == self.axis.tokens:
            return list(self.positions)
        places = {token: i for i, token in enumerate(other.tokens)}
        return [places.get(token, -1) for token in self.tokens]


def _plan(trace: Trace[Any]) -> Plan:
    return reading_plan(trace) if isinstance(trace.prediction, Prediction) else pair_plan(trace)


def _axis_ids(field: Field, rows: str | None) -> list[str]:
    """An axis is cut in one way as rows, and in another as columns. `rows` names the former."""
    return [
        axis.name if number == 0 and axis.name == rows else f"{axis.name} across"
        for number, axis in enumerate(field.axes)
    ]


def _rows_of(stage: Stage) -> str | None:
    return None if stage.shape in ("result", "vector") else stage.drawn.axes[0].name


def _fields_of(stage: Stage) -> Iterator[Field]:
    yield stage.drawn
    yield from stage.working.fields if stage.working else ()
    if stage.against:
        yield stage.against


@dataclass(frozen=True)
class WholeModel:
    """The picture of one pass. `trace` must be `joined`.

    Attributes:
        before: The pass without the trace's edits. Whatever differs from it is marked.
        focus: The character that a long passage is shown around. None is the answer.
        controls: The model's controls, if the picture is to offer their edits.
    """

    trace: Trace[Any]
    before: Trace[Any] | None = None
    focus: int | None = None
    controls: Sequence[Control] = ()

    @cached_property
    def plan(self) -> Plan:
        with wording_for(self.trace):
            plan = _plan(self.trace)
            if self.before is None:
                return plan
            earlier = {stage.name: stage for stage in _plan(self.before.joined()).stages}
            idea = translate("▲, ▼ and outlines mark what your edits changed.")
            return Plan(idea, [_compared(stage, earlier.get(stage.name)) for stage in plan.stages])

    @property
    def centre(self) -> int:
        if self.focus is not None:
            return self.focus
        if isinstance(self.trace.prediction, Prediction):
            return self.trace.anchor
        rings = [
            (stage.drawn.values[cell], stage.drawn.axes[0].tokens[cell[0]].start)
            for stage in self.plan.stages
            for cell in stage.ringed
        ]
        return max(rings)[1] if rings else 0

    @cached_property
    def _kept(self) -> dict[str, _Kept]:
        """By axis id. Rows of a text are kept around the centre; others by their largest value."""
        kept: dict[str, _Kept] = {}
        movable: dict[str, Axis] = {}
        row_size = 1
        for stage in self.plan.stages:
            rows = _rows_of(stage)
            for field in _fields_of(stage):
                row_size += int(np.prod([min(len(axis), MOST_OTHERS) for axis in field.axes[1:]]))
                for number, name in enumerate(_axis_ids(field, rows)):
                    axis = field.axes[number]
                    if name in _MOVABLE:
                        movable[name] = max(movable.get(name, axis), axis, key=len)
                    elif name not in kept:
                        kept[name] = _Kept(axis, _largest(field, number))
        count = int(np.clip(MOST_NUMBERS // row_size, 16, MOST_ROWS))
        for name, axis in movable.items():
            middle = bisect_left(axis.tokens, self.centre, key=lambda token: token.start)
            first = max(min(middle - count // 2, len(axis) - count), 0)
            kept[name] = _Kept(axis, range(len(axis))[first : first + count])
        return kept

    def _cut(self, field: Field, rows: str | None) -> NDArray[np.float32]:
        """A field's numbers at the kept positions, with NaN where it has none."""
        values = field.values
        for number, name in enumerate(_axis_ids(field, rows)):
            kept = self._kept.get(name) or _Kept(field.axes[number], _largest(field, number))
            places = np.array(kept.places_in(field.axes[number]))
            values = values.take(places, number)
            np.moveaxis(values, number, 0)[places < 0] = np.nan
        return values

    def _values(self, field: Field, rows: str | None) -> Any:
        """The same, rounded, as nested lists with None for NaN."""
        exact = self._cut(field, rows).astype(float)
        if field.point.kind == "scores":
            rounded = exact.round(2 if "unit" in field.point.axes else 4)
        else:  # a share that is not zero must not be sent as zero
            rounded = np.where(exact > 0, exact.round(5).clip(min=1e-5), exact.round(5))
        return np.where(np.isfinite(exact), rounded.astype(object), None).tolist()  # type: ignore[call-overload]

    def _axis(self, name: str) -> Json:
        kept = self._kept[name]
        is_sentences = kept.axis.name == "sentence"
        longest = LONGEST_SENTENCE if is_sentences else LONGEST_WORD
        return {
            "title": axis_title(kept.axis.name) if kept.axis.name not in _UNTITLED else "",
            "labels": [shortened(token.text, longest) for token in kept.tokens],
            "parts": [token.part for token in kept.tokens],
            "ranges": [(token.start, token.end) for token in kept.tokens],
            "numbers": [position + 1 for position in kept.positions],
            "count": len(kept.axis),
            "movable": name in _MOVABLE,
            "sentences": is_sentences,
        }

    def _cell(self, stage: Stage, cell: Cell) -> str | None:
        """A cell's positions among those that are sent, as "row,column"; None if it is not sent."""
        places = []
        names = _axis_ids(stage.drawn, _rows_of(stage))
        for name, axis, position in zip(names, stage.drawn.axes, cell, strict=True):
            sent = self._kept[name].places_in(axis)
            if position not in sent:
                return None
            places.append(str(sent.index(position)))
        return ",".join(places)

    def _stage(self, stage: Stage, rows: str | None) -> Json:
        field = stage.drawn
        described: Json = {
            "name": stage.name,
            "shape": stage.shape,
            "kind": field.point.kind,
            "title": stage.title,
            "subtitle": stage.subtitle,
            "says": stage.says,
            "hue": stage.hue,
            "cell": stage.cell,
            "axes": _axis_ids(field, rows),
            "values": self._values(field, rows),
            "reach": _reach(stage),
            "threshold": stage.threshold,
            "ringed": [self._cell(stage, cell) for cell in stage.ringed],
            "notes": {
                self._cell(stage, cell): {"text": text, "keys": list(map(token_key, tokens))}
                for cell, (text, tokens) in stage.notes.items()
            },
        }
        if stage.above:
            described["above"] = self._stage(stage.above, None)
        if stage.against:
            against = self._values(stage.against, rows)
            described["against"] = {"title": stage.against.point.title, "values": against}
        if stage.working:
            parts = [self._values(part, rows) for part in stage.working.fields]
            described["working"] = {"rule": stage.working.rule, "parts": parts}
            if stage.working.rule == "softmax":
                described["working"]["totals"] = self._log_totals(stage.working.fields[0])
        return described | self._edits(stage)

    def _log_totals(self, scores: Field) -> Any:
        """The log of each softmax's denominator, which also counts the scores that are not sent."""
        totals = np.logaddexp.reduce(scores.values.astype(float), axis=-1)
        if totals.ndim:
            totals = totals[self._kept[scores.axes[0].name].places_in(scores.axes[0])]
        return totals.round(5).tolist()

    def _edits(self, stage: Stage) -> Json:
        """What the model's controls can do to a stage, and whether it is switched off."""
        offered = {control.name: control for control in self.controls}
        scaling, switch = offered.get(stage.edit.partition(":")[0]), offered.get(stage.switch)
        is_off = any(str(edit) == f"off:{stage.switch}" for edit in self.trace.edits)
        edits: Json = {"isOff": is_off}
        if scaling and scaling.scalable and scaling.texts:
            edits["edit"] = stage.edit
        if switch and switch.off and not is_off:
            label = translate("Switch off: {part}", part=translate(switch.title))
            edits["switch"] = {"edit": f"off:{switch.name}", "label": label}
        return edits

    @cached_property
    def _views(self) -> dict[str, list[str]]:
        """For each field, the ids of the views that draw it in full."""
        views = views_of(self.trace)
        opened: dict[str, list[str]] = {}
        for view in views.values():
            for name in view.draws:
                opened.setdefault(name, []).append(view.code)
        return {name: [code] for name, code in _OPENS.items() if code in views} | opened

    def _silenced(self) -> list[tuple[str, int, int]]:
        """The text and the characters of each word that an edit has silenced."""
        texts = dict(self.trace.texts)
        return [
            (place.part, start, end)
            for edit in self.trace.edits
            if edit.control == "word" and edit.factor == 0
            for place in edit.places
            if place.part in texts
            for start, end in place.ranges(texts[place.part])
        ]

    def outline(self) -> Json:
        """The description of only the stages' titles and the wires between them."""
        stages: list[Json] = []
        for stage in self.plan.stages:
            after = [one["name"] for one in stages[-1:]] if stage.after is None else stage.after
            named = {"name": stage.name, "title": stage.title, "says": stage.says, "hue": stage.hue}
            views = self._views.get(stage.name, [])
            stages.append(named | {"after": list(after), "views": views, "spare": stage.spare})
        title = with_edits(translate(TITLE), self.trace)
        return {"outline": True, "title": title, "stages": stages, "axes": {}, "phrases": phrases()}

    def description(self) -> Json:
        with wording_for(self.trace):
            outline = self.outline()
            stages = [
                named | self._stage(stage, _rows_of(stage))
                for named, stage in zip(outline["stages"], self.plan.stages, strict=True)
            ]
            cuts = [
                translate(
                    "{axis}: the {shown} of {count:,} with the largest values are drawn.",
                    axis=axis_title(kept.axis.name),
                    shown=len(kept.positions),
                    count=len(kept.axis),
                )
                for name, kept in self._kept.items()
                if name not in _MOVABLE and len(kept.positions) < len(kept.axis)
            ]
            can_edit_words = any(control.name == "word" for control in self.controls)
            return outline | {
                "outline": False,
                "idea": paragraph(self.plan.idea, *dict.fromkeys(cuts)),
                "stages": stages,
                "axes": {name: self._axis(name) for name in self._kept},
                "centre": self.centre,
                "length": max(len(text) for _, text in self.trace.texts),
                "silenced": self._silenced(),
                "editable": list(TEXT_NAMES) if can_edit_words else [],
            }

    def panel(self) -> Panel:
        """What tints the running texts beside the picture. Its figure is empty."""

        def sent(field: Field) -> Field:
            for number, axis in enumerate(field.axes):
                if axis.name in _MOVABLE and axis.name in self._kept:
                    places = self._kept[axis.name].places_in(axis)
                    field = field.take([place for place in places if place >= 0], number)
            return field

        between_words = [
            stage.drawn.arranged(*stage.drawn.point.axes[:2])
            for stage in self.plan.stages
            if stage.name in _POINTING
        ]
        weights, links = word_attention(self.trace), word_links(self.trace)
        if weights and "hop2.q2c" in self.trace:
            weights = weights.described(title=translatable("Q2C in hop 2"))
        elif weights and "q2c" in self.trace and "q2c" in self._views:
            weights = weights.described(title=translatable("Q2C, where the question looks"))
        pointing = links or next(iter(between_words), None)
        fields = tuple(sent(stage.drawn) for stage in self.plan.stages if _rows_of(stage))
        tints = (sent(weights),) if weights else ()
        with wording_for(self.trace):
            panel = Panel(
                translate(TITLE), "", go.Figure(), fields, tints, pointing and sent(pointing)
            )
            if isinstance(self.trace.prediction, Generated):
                return with_written_texts(self.trace, panel, self.centre)
        return panel

    def table(self) -> list[Sequence[Any]]:
        """Every number that is sent, one to a row, for a CSV file."""
        table: list[Sequence[Any]] = [("stage", "row", "column", "pane", "value")]
        for stage in (stage for stage in self.plan.stages if stage.drawn.axes):
            kept = [self._kept[name] for name in _axis_ids(stage.drawn, _rows_of(stage))]
            for cell, value in np.ndenumerate(self._cut(stage.drawn, _rows_of(stage))):
                names = [axis.tokens[i].text for axis, i in zip(kept, cell, strict=True)]
                table.append((stage.name, *names, *[""] * (3 - len(names)), float(f"{value:.7g}")))
        return table


_UNTITLED = ("branch", "term", "token", "seen", "rank", "first", "second")
_POINTING = ("interaction", "terms")
_OPENS = {  # the views of the stages that no view draws as a field
    "answer": "spans",
    "sentences": "sentences",
    "layer_start": "start-and-end",
    "layer_end": "start-and-end",
    "source_attention": "answer-to-passage",
    "word_probability": "answer-words",
    "first_text": "second-to-first",
}


def _compared(stage: Stage, earlier: Stage | None) -> Stage:
    """A stage of an edited pass, set against the same stage without the edits."""
    if earlier is None or earlier.drawn.point.axes != stage.drawn.point.axes:
        return replace(stage, against=None)
    above = stage.above and _compared(stage.above, earlier.above)
    title = translate("Before the edits")
    if stage.shape == "result":
        title = translate("Before: {value}", value=earlier.cell or earlier.subtitle)
    return replace(stage, above=above, against=earlier.drawn.described(title=title))


def _largest(field: Field, number: int) -> list[int]:
    """At most MOST_OTHERS positions of an axis, in order: those with the largest values."""
    others = tuple(i for i in range(field.values.ndim) if i != number)
    strengths = np.abs(np.nan_to_num(field.values)).max(others, initial=0)
    return sorted(np.argsort(-strengths, kind="stable")[:MOST_OTHERS].tolist())


def _reach(stage: Stage) -> float:
    """The value that gets the full colour or the full bar."""
    field = stage.drawn
    if (
        field.point.kind in ("gate", "mask")
        or stage.hue in ("start", "end")
        and stage.shape != "vectors"
    ):
        return 1.0
    values = [np.abs(np.nan_to_num(one.values)) for one in (field, stage.against) if one]
    if stage.shape in ("vector", "vectors"):  # a few large units would make all others pale
        return float(np.quantile(values[-1], 0.95)) or 1.0
    return max(float(one.max(initial=0)) for one in values) or 1.0
