"""The views of a reader's trace. The roles of the fields that it holds decide which there are."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from mrc_core.figures.draw.captions import (
    heads_title,
    paragraph,
    percent,
    qualified,
    stretch_note,
    sums_note,
)
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import (
    Panel,
    Stretch,
    View,
    ViewSettings,
    linked,
    positions_around,
    stretch_around,
    strip_panel,
    within,
)
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.figures.views.declared import (
    beside,
    declared_panel,
    hops_of,
)
from mrc_core.figures.views.second_hop import gate_fields, gate_panel
from mrc_core.figures.views.selecting import passage_panel, sentence_panel
from mrc_core.language import Message, translatable, translate
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.attention import (
    SELECTOR,
    Heads,
    attention_to_answer,
    block,
    by_passage_word,
    self_attention,
    word_links,
)
from mrc_core.trace.results import Prediction
from mrc_core.trace.roles import WORD_PAIRS

GRID_WORDS = 16


def views(trace: Trace[Any], settings: ViewSettings) -> list[View]:
    if not isinstance(trace.prediction, Prediction):
        return []
    return ReadingViews(trace, settings.palette, settings.heads, settings.focus).offered()


def span_grid(spans: Field, first: int, count: int) -> Field:
    """Span scores as start by end, for `count` words. Cells that are no span are blank."""
    tokens = spans.axes[0].tokens[first : first + count]
    values = np.full((len(tokens), len(tokens)), np.nan, dtype=np.float32)
    for i in range(len(tokens)):
        row = spans.values[first + i, : len(tokens) - i]
        values[i, i : i + len(row)] = row
    point = replace(spans.point, axes=("start", "end"))
    return Field(point, values, (Axis("start", tokens), Axis("end", tokens)))


@dataclass(frozen=True)
class ReadingViews:
    """`focus` is the character that a long passage is shown around; by default the answer."""

    trace: Trace[Prediction]
    palette: Palette = LIGHT
    heads: Heads = Heads()
    focus: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "trace", self.trace.joined())

    def offered(self) -> list[View]:
        """The views that are more than one field drawn as it is declared."""
        return [*self._flow_views(), *self._transformer_views(), *self._result_views()]

    def _flow_views(self) -> list[View]:
        offered = []
        if names := self._recorded("similarity", *WORD_PAIRS):
            offered.append(View("similarity", translatable("Similarity"), self.similarity, names))
        if names := self._recorded("c2q", *WORD_PAIRS):
            offered.append(View("c2q", translatable("C2Q attention"), self.c2q, names))
        if names := self._recorded("q2c", "context"):
            names += tuple(maxima.name for maxima in self._maxima)
            offered.append(View("q2c", translatable("Q2C attention"), self.q2c, names))
        gated = {"context": translatable("Gates"), "question": translatable("Question gates")}
        for part, title in gated.items():
            if names := tuple(field.name for field in gate_fields(self.trace, part)):
                offered.append(
                    View(
                        f"{part}-gates",
                        title,
                        partial(gate_panel, self.trace, part, self._settings),
                        names,
                    )
                )
        alignments = (
            ("", "alignment", translatable("Alignment")),
            (SELECTOR, "selector-attention", translatable("Selector attention")),
        )
        for prefix, code, title in alignments:
            if names := self._recorded(f"{prefix}alignment", *WORD_PAIRS):
                build = partial(self.alignment, names[0])
                names += self._recorded(f"{prefix}question_weights", "question")
                offered.append(View(code, title, build, names))
        return offered

    def _transformer_views(self) -> list[View]:
        attention = self_attention(self.trace)
        if attention is None:
            return []
        names = (attention.name,)
        from_passage = partial(self.self_attention, "context")
        from_question = partial(self.self_attention, "question")
        offered = [
            View(
                "passage-to-question",
                translatable("Passage to question"),
                from_passage,
                names,
                attention,
            ),
            View(
                "question-to-passage",
                translatable("Question to passage"),
                from_question,
                names,
                attention,
            ),
        ]
        if any(answer.in_passage for answer in self.trace.prediction.answers[:1]):
            offered.append(View("heads", translatable("Heads"), self.head_overview))
        return offered

    def _result_views(self) -> list[View]:
        offered = []
        if pointers := self._pointers:
            names = tuple(field.name for field in pointers)
            offered.append(
                View("start-and-end", translatable("Start and end"), self.pointers, names)
            )
        for spans in self.trace.with_role("spans", "context", "length")[-1:]:
            offered.append(View("spans", translatable("Span grid"), self.spans, (spans.name,)))
        if self.trace.prediction.passages:
            build = partial(passage_panel, self.trace, self.palette)
            offered.append(View("passages", translatable("Passages"), build))
        if self.trace.prediction.sentences:
            names = tuple(field.name for field in self.trace.with_role("sentences", "sentence"))
            offered.append(View("sentences", translatable("Sentences"), self.sentences, names))
        return offered

    def _recorded(self, name: str, *axes: str) -> tuple[str, ...]:
        """The names of a field and of its second hop; none unless it is on these axes."""
        if name not in self.trace:
            return ()
        field = self.trace[name]
        if field.point.axes != axes or field.role == "detail":
            return ()
        return tuple(hop.name for hop in hops_of(self.trace, field))

    @property
    def _settings(self) -> ViewSettings:
        return ViewSettings(self.palette, self.heads, self.focus)

    @property
    def centre(self) -> int:
        return self._settings.centre(self.trace)

    def stretch(self, field: Field) -> Stretch:
        return stretch_around(field, self.centre)

    @cached_property
    def word_links(self) -> Field | None:
        """The (context, question) weights that hovering shows where a view has none of its own."""
        return word_links(self.trace, self.heads)

    @property
    def _pointers(self) -> list[Field]:
        starts = self.trace.with_role("start", "context")
        ends = self.trace.with_role("end", "context")
        return [starts[-1], ends[-1]] if starts and ends else []

    @property
    def _maxima(self) -> list[Field]:
        """The scores that Q2C is the softmax of, for each hop."""
        maxima = [self.trace[name] for name in self._recorded("row_max", "context")]
        return [field for field in maxima if field.axes == self.trace["q2c"].axes]

    def similarity(self) -> Panel:
        panel = declared_panel(self.trace, self.trace["similarity"], self._settings)
        return replace(panel, title=translate("Similarity matrix"))

    def c2q(self) -> Panel:
        return declared_panel(self.trace, self.trace["c2q"], self._settings)

    def q2c(self) -> Panel:
        hops = hops_of(self.trace, self.trace["q2c"])
        if len(hops) == 2:
            maxima = [
                field.described(title=Message("Hop {number}: best similarity", number=number))
                for number, field in enumerate(self._maxima, 1)
            ]
            weights = [
                hop.described(title=Message("{hop}: Q2C", hop=hop.point.title))
                for hop in beside(hops)
            ]
        else:
            title = translatable("Each passage word's best similarity (the paper's row maximum)")
            maxima = [field.described(title=title) for field in self._maxima[:1]]
            weights = [hops[0].described(title=translatable("Q2C: its softmax"))]
        last = hops[-1]
        stretch = self.stretch(last)
        total = sums_note(last, within(last, stretch), name="Q2C")
        caption = paragraph(translate(last.point.reading), total)
        fields = [*maxima, *weights]
        title = hops[0].point.title
        return strip_panel(title, fields, self.palette, stretch, caption, [last], self.word_links)

    def alignment(self, name: str) -> Panel:
        panel = declared_panel(self.trace, self.trace[name], self._settings)
        pooling = self._recorded(name.replace("alignment", "question_weights"), "question")
        return replace(panel, tints=(*panel.tints, *(self.trace[name] for name in pooling)))

    def _block(self, source: str) -> Field:
        return block(self.heads.of(self._attention), source)

    @property
    def _attention(self) -> Field:
        return self_attention(self.trace) or self.trace["attention"]

    def self_attention(self, source: str) -> Panel:
        field = self._block(source)
        if len(self.trace.windows) > 1:
            reading = paragraph(translate(field.point.reading), self._window_note)
            field = field.described(reading=reading)
        title = qualified(field.point.title, heads_title(self.heads))
        tints = [by_passage_word(field)]
        return strip_panel(title, [field], self.palette, self.stretch(field), None, tints, field)

    @property
    def _window_note(self) -> str:
        number, count = self.trace.answer_window + 1, len(self.trace.windows)
        return translate(
            "This is window {number:,} of {count:,}, where the best span lies.",
            number=number,
            count=count,
        )

    def head_overview(self) -> Panel:
        prediction = self.trace.prediction
        name = Message("the best guess") if prediction.abstains else Message("the answer")
        field = attention_to_answer(self._attention, prediction.answers[0], name)
        figure = grids([field], ("Layer", "Head"), self.palette)
        links = self._block("question")
        return Panel(
            translate("Every layer and head"),
            translate(field.point.reading),
            figure,
            (field,),
            (by_passage_word(links),),
            links,
            clicks_open="question-to-passage",
        )

    def pointers(self) -> Panel:
        start, end = self._pointers
        stretch = self.stretch(start)
        notes = [translate("Where the model expects the answer to begin and to stop.")]
        prediction = self.trace.prediction
        if prediction.abstains and prediction.no_answer_threshold is not None:
            notes = [
                translate(
                    "Where the model expects the answer to begin and to stop, if there is one."
                )
            ]
        if start.point.sums_over is None:
            notes.append(translate("What a row of bars lacks of one went to “no answer”."))
        elif stretch is None:
            notes.append(translate("Each row of bars sums to one."))
        if stretch is not None:
            starts, ends = (float(within(field, stretch).values.sum()) for field in (start, end))
            notes.append(
                translate(
                    "These words hold {start} of the start's probability and {end} of the end's.",
                    start=percent(starts),
                    end=percent(ends),
                )
            )
        title = translate("Start and end probabilities")
        return strip_panel(
            title, [start, end], self.palette, stretch, paragraph(*notes), [start], self.word_links
        )

    def spans(self) -> Panel:
        spans = self.trace.with_role("spans", "context", "length")[-1]
        words = positions_around(spans, self.centre, GRID_WORDS - 4)
        first = max(min(words[0], len(spans.axes[0]) - GRID_WORDS), 0)
        grid = span_grid(spans, first, GRID_WORDS)
        blanks = translate("Blank cells end before they start.")
        if len(spans.axes[1]) < len(grid.axes[0]):
            blanks = translate(
                "Blank cells end before they start, or are longer than {count} words.",
                count=len(spans.axes[1]),
            )
        caption = paragraph(translate(spans.point.reading), blanks, stretch_note(spans, grid))
        figure = grids([grid], (translate("Starts at"), translate("Ends at")), self.palette)
        panel = Panel(translate("Span grid"), caption, figure, (grid,))
        return linked(panel, self.stretch(spans), self._pointers[:1], self.word_links)

    def sentences(self) -> Panel:
        panel = sentence_panel(self.trace, self.palette)
        alignment = self._recorded(f"{SELECTOR}alignment", *WORD_PAIRS)
        links = self.trace[alignment[0]] if alignment else self.word_links
        return linked(panel, None if links is None else self.stretch(links), (), links)
