"""The views of a reader's trace. The fields that it holds decide which there are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mrc_core.figures.grids import grids, sentence_bars
from mrc_core.figures.panel import (
    Panel,
    Stretch,
    Views,
    stretch_around,
    strip_panel,
    sums_note,
    within,
)
from mrc_core.figures.theme import LIGHT, Palette
from mrc_core.text import Token, words_of
from mrc_core.text.selection import tfidf_scores
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.attention import Heads, attention_to_answer, block
from mrc_core.trace.results import Prediction

GRID_WORDS = 16
MOST_SENTENCES = 30


def difference(first: Field, second: Field, title: str) -> Field:
    point = replace(
        first.point, name=f"difference.{first.name}", kind="scores", title=title, sums_over=None
    )
    return Field(point, first.values - second.values, first.axes)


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

    def all(self) -> Views:
        needs = {
            "Similarity": ("similarity", self.similarity),
            "C2Q attention": ("c2q", self.c2q),
            "Q2C attention": ("q2c", self.q2c),
            "Gates": ("context_gate", self.gates),
            "Alignment": ("alignment", lambda: self.alignment("alignment")),
            "Passage to question": ("attention", lambda: self.self_attention("context")),
            "Question to passage": ("attention", lambda: self.self_attention("question")),
            "Heads": ("attention", self.head_overview),
            "Start and end": ("start", self.pointers),
            "Span grid": ("spans", self.spans),
            "Selector attention": (
                "selector.alignment",
                lambda: self.alignment("selector.alignment"),
            ),
        }
        views: Views = {
            title: build for title, (name, build) in needs.items() if name in self.trace
        }
        return views | {"Sentences": self.sentences} if self.trace.prediction.sentences else views

    @property
    def centre(self) -> int:
        return self.trace.prediction.answers[0].start if self.focus is None else self.focus

    def stretch(self, field: Field) -> Stretch:
        return stretch_around(field, self.centre)

    def _last(self, name: str) -> Field:
        """A field of the hop that the answer was read from."""
        return self.trace[f"hop2.{name}" if f"hop2.{name}" in self.trace else name]

    @cached_property
    def _chosen_heads(self) -> Field:
        return self.heads.of(self.trace["attention"])

    @property
    def word_links(self) -> Field | None:
        """The (context, question) weights that pointing shows where a view has none of its own."""
        if "attention" in self.trace:
            return block(self._chosen_heads, "context")
        return next((self._last(name) for name in ("c2q", "alignment") if name in self.trace), None)

    def _hops(self, name: str) -> list[Field]:
        """A field alone, or both hops' and their difference."""
        if f"hop2.{name}" not in self.trace:
            return [self.trace[name]]
        first, second = self.trace[name], self._last(name)
        change = difference(second, first, "Hop 2 minus hop 1")
        return [first.described(title="Hop 1"), second.described(title="Hop 2"), change]

    def _panel(
        self,
        title: str,
        fields: Sequence[Field],
        tints: Sequence[Field] = (),
        pointing: Field | None = None,
        caption: str | None = None,
    ) -> Panel:
        stretch = self.stretch(fields[0])
        return strip_panel(
            title, fields, self.palette, stretch, caption, tints, pointing or self.word_links
        )

    def similarity(self) -> Panel:
        tints = [self._last("row_max")]
        return self._panel(
            "Similarity matrix", self._hops("similarity"), tints, self._last("similarity")
        )

    def c2q(self) -> Panel:
        return self._panel(
            self.trace["c2q"].point.title, self._hops("c2q"), [_strongest(self._last("c2q"))]
        )

    def q2c(self) -> Panel:
        q2c = self.trace["q2c"]
        if "hop2.q2c" in self.trace:
            maxima = [
                f.described(title=f"{f.point.title}: best similarity")
                for f in self._hops("row_max")[:2]
            ]
            weights = [f.described(title=f"{f.point.title}: Q2C") for f in self._hops("q2c")]
        else:
            maxima = [
                self.trace["row_max"].described(
                    title="Each passage word's best similarity (the paper's row maximum)"
                )
            ]
            weights = [q2c.described(title="Q2C: its softmax")]
        caption = f"{q2c.point.reading} {sums_note(q2c)}"
        return self._panel(
            q2c.point.title, [*maxima, *weights], [self._last("q2c")], caption=caption
        )

    def gates(self) -> Panel:
        gates = [self.trace["context_gate"], self.trace["question_gate"]]
        rewritten = [
            Field(
                replace(
                    gate.point,
                    kind="distribution",
                    title="How far each word's gate is below its text's highest",
                ),
                gate.values.max() - gate.values,
                gate.axes,
            )
            for gate in gates
        ]
        caption = f"{gates[0].point.reading} Both texts above are tinted by their gates."
        return self._panel("Ruminate gates", gates[:1], rewritten, caption=caption)

    def alignment(self, name: str) -> Panel:
        field = self.trace[name]
        weights = self.trace[name.replace("alignment", "question_weights")]
        return self._panel(field.point.title, [field], [_strongest(field), weights], field)

    def self_attention(self, source: str) -> Panel:
        field = block(self._chosen_heads, source)
        return self._panel(
            f"{field.point.title} ({self.heads})", [field], [_strongest(field)], field
        )

    def head_overview(self) -> Panel:
        field = attention_to_answer(self.trace["attention"], self.trace.prediction.answers[0])
        figure = grids([field], ("Layer", "Head"), self.palette)
        linked = block(self._chosen_heads, "question")
        return Panel(
            "Every layer and head",
            field.point.reading,
            figure,
            (field,),
            (_strongest(linked),),
            linked,
        )

    def pointers(self) -> Panel:
        start, end = self.trace["start"], self.trace["end"]
        total = (
            "Each row of bars sums to one."
            if start.point.sums_over == 0
            else "The rest of each went to “no answer”."
        )
        caption = f"Where the model expects the answer to begin and to stop. {total}"
        return self._panel("Start and end probabilities", [start, end], [start], caption=caption)

    def spans(self) -> Panel:
        spans = self.trace["spans"]
        tokens = spans.axes[0].tokens
        centre = sum(token.start < self.centre for token in tokens)
        first = max(min(centre - GRID_WORDS // 3, len(tokens) - GRID_WORDS), 0)
        grid = span_grid(spans, first, GRID_WORDS)
        caption = (
            f"{spans.point.reading} Blank cells end before they start, or are longer than "
            f"{len(spans.axes[1])} words."
        )
        if len(tokens) > GRID_WORDS:
            caption += f" Shown: words {first + 1:,} to {first + GRID_WORDS:,} of {len(tokens):,}."
        figure = grids([grid], ("Starts at", "Ends at"), self.palette)
        stretch, links = self.stretch(spans), self.word_links
        tints = (within(self.trace["start"], stretch),)
        return Panel("Span grid", caption, figure, (grid,), tints, links and within(links, stretch))

    def sentences(self) -> Panel:
        """The selector's scores beside TF-IDF's, or TF-IDF's alone where that chose."""
        sentences, passage = self.trace.prediction.sentences, self.trace.text("context")
        cut = tuple(Token(passage[s.start : s.end], s.start, s.end, "context") for s in sentences)
        overlap = tfidf_scores(
            words_of(self.trace.text("question")), [words_of(t.text) for t in cut]
        )
        baseline = Point("tfidf", ("sentence",), "gate", "TF-IDF (word overlap)", "")
        fields = [baseline.field(np.array(overlap), [Axis("sentence", cut)])]
        caption = "A higher score is a likelier place for the answer. Grey sentences were dropped."
        links = self.word_links
        if "selector.sentence_scores" in self.trace:
            fields.insert(0, self.trace["selector.sentence_scores"].described(title="Selector"))
            links = self.trace["selector.alignment"]
            if np.isclose(fields[0].values.sum(), 1, atol=1e-4):
                caption += " The selector's scores sum to one."
        if len(cut) > MOST_SENTENCES:
            caption += f" Shown: the best {MOST_SENTENCES} of {len(cut):,}."
        best = sorted(np.argsort(-fields[0].values, kind="stable")[:MOST_SENTENCES].tolist())
        shown = tuple(field.take(best) for field in fields)
        figure = sentence_bars(shown, sentences, self.palette)
        pointing = links and within(links, self.stretch(links))
        return Panel("Sentence scores", caption, figure, shown, pointing=pointing)


def _strongest(field: Field) -> Field:
    """Each passage word's largest weight in a (context, question) field."""
    point = replace(
        field.point, axes=field.point.axes[:1], sums_over=None, title="Each word's largest weight"
    )
    return Field(point, field.values.max(1), field.axes[:1])
