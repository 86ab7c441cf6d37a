"""The views of a generator's trace: where its answer looked, its sources, and its words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mrc_core.figures.draw import captions
from mrc_core.figures.draw.captions import percent
from mrc_core.figures.draw.grids import sentence_bars
from mrc_core.figures.draw.panel import (
    Mark,
    Panel,
    View,
    ViewSettings,
    linked,
    stretch_around,
    strip_panel,
)
from mrc_core.figures.draw.theme import token_key
from mrc_core.language import translatable, translate
from mrc_core.notices import code_of
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.attention import Heads
from mrc_core.trace.generation import (
    ANSWER_ATTENTION,
    ATTENTION_SHARES,
    SOURCE_ATTENTION,
    WORD_USE,
    Generated,
    WrittenWord,
)
from mrc_core.trace.results import Sentence

MOST_SOURCES = 8
MARKED_SHARE = 0.25  # a source after the first is marked in the passage from this share on

_SOURCES = Point(
    "sources", ("sentence",), "distribution", translatable("Share of the attention"), ""
)
_PROBABILITY = Point(
    "word_probability",
    ("answer",),
    "gate",
    translatable("Probability of each word"),
    translatable("How likely the model was to write each word, given the words before it."),
)
_SHARE_TO = {
    "passage": translatable("{share} to the passage"),
    "question": translatable("{share} to the question"),
    "template": translatable("{share} to the template"),
    "answer so far": translatable("{share} to the answer so far"),
}


def views(trace: Trace[Any], settings: ViewSettings) -> list[View]:
    if not isinstance(trace.prediction, Generated):
        return []
    drawing = _Drawing(trace, trace.prediction, settings)
    titled = []
    if ANSWER_ATTENTION.name in trace:
        draws = (ANSWER_ATTENTION.name, WORD_USE.name)
        by_head = trace[ANSWER_ATTENTION.name]
        titled.append(
            View(
                "answer-to-passage",
                translatable("Answer to passage"),
                drawing.attention,
                draws,
                by_head,
            )
        )
    if trace.prediction.sources:
        titled.append(View("sources", translatable("Sources"), drawing.sources))
    return [*titled, View("answer-words", translatable("Answer words"), drawing.words)]


def word_note(word: WrittenWord) -> str:
    """A word's probability, and what nearly came instead."""
    stopping = translate("stopping")
    rivals = captions.with_commas(
        f"{f'“{rival.text}”' if rival.text else stopping} {percent(rival.probability)}"
        for rival in word.alternatives
    )
    note = translate(
        "“{word}” {chance}. Instead: {rivals}.",
        word=word.text,
        chance=percent(word.probability),
        rivals=rivals,
    )
    absent = translate("It is nowhere in the passage.") if word.absent else ""
    return captions.paragraph(note, absent)


def written_words(prediction: Generated) -> Field:
    """The probability of each word of the answer, or of stopping at once if it has none."""
    words = prediction.words
    tokens = tuple(map(_token, words)) or (Token(translate("(nothing)"), 0, 0, "label"),)
    chances = [word.probability for word in words] or [prediction.answers[0].score]
    return _PROBABILITY.field(np.array(chances), [Axis("answer", tokens)])


def with_written_texts(
    trace: Trace[Any], panel: Panel, centre: int, pointing: Field | None = None
) -> Panel:
    """The panel with the tints and marks that every view of a generator gives the texts."""
    words = trace.prediction.words
    marks: dict[str, list[Mark]] = {
        "answer": [(word.start, word.end, "absent") for word in words if word.absent],
        "context": [
            (source.start, source.end, "source")
            for rank, source in enumerate(trace.prediction.sources)
            if rank == 0 or source.score >= MARKED_SHARE
        ],
    }
    notes = {token_key(_token(word)): word_note(word) for word in words}
    panel = replace(panel, marks=marks, notes=notes)
    if WORD_USE.name not in trace:
        return panel
    use = trace[WORD_USE.name]
    pointing = pointing or trace[SOURCE_ATTENTION.name]
    return linked(panel, stretch_around(use, centre), [use], pointing)


@dataclass(frozen=True)
class _Drawing:
    trace: Trace[Any]
    prediction: Generated
    settings: ViewSettings

    def _with_texts(self, panel: Panel, pointing: Field | None = None) -> Panel:
        return with_written_texts(self.trace, panel, self.settings.centre(self.trace), pointing)

    def attention(self) -> Panel:
        whole = self.trace[ANSWER_ATTENTION.name]
        layer, head = (
            None if chosen is None or chosen >= len(axis) else chosen
            for chosen, axis in zip(
                (self.settings.heads.layer, self.settings.heads.head), whole.axes, strict=False
            )
        )
        title = captions.qualified(whole.point.title, captions.heads_title(Heads(layer, head)))
        field = whole.at(layer).at(head).arranged("context", "answer").described(title=title)
        shares = self.trace[ATTENTION_SHARES.name].at(layer).at(head)
        reading = captions.paragraph(translate(whole.point.reading), _shares_note(shares))
        field = field.described(reading=reading)
        stretch = stretch_around(field, self.settings.centre(self.trace))
        return self._with_texts(strip_panel(title, [field], self.settings.palette, stretch), field)

    def sources(self) -> Panel:
        passage = self.trace.text("context")
        shown = self.prediction.sources[:MOST_SOURCES]
        sentences = tuple(Token(passage[s.start : s.end], s.start, s.end, "context") for s in shown)
        scores = np.array([source.score for source in shown])
        field = _SOURCES.field(scores, [Axis("sentence", sentences)])
        if count := self.prediction.trusted_heads:
            caption = translate(
                "Each sentence's share of the answer's attention to the passage, in the {count} "
                "heads that were learnt for this model on SQuAD train.",
                count=count,
            )
        else:
            caption = translate(
                "Each sentence's share of the log probability that the answer loses when "
                "sentences are left out."
            )
            field = field.described(title=translatable("Share of the loss"))
            if not any(
                code_of(notice) == "sources-by-removal" for notice in self.prediction.notices
            ):
                caption = translate("Each sentence's share of the answer's attention in all heads.")
        if len(shown) < len(self.prediction.sources):
            note = translate(
                "Shown: the first {shown} of {count:,} sentences, which hold {share}.",
                shown=len(shown),
                count=len(self.prediction.sources),
                share=percent(float(scores.sum())),
            )
            caption = captions.paragraph(caption, note)
        coloured = [Sentence(source.start, source.end, source.score, True) for source in shown]
        figure = sentence_bars([field], coloured, self.settings.palette)
        return self._with_texts(Panel(translate("Sources"), caption, figure, (field,)))

    def words(self) -> Panel:
        words = self.prediction.words
        field = written_words(self.prediction)
        note = translate("Every word occurs in the passage.") if words else ""
        if absent := list(dict.fromkeys(word.text for word in words if word.absent)):
            note = translate("Nowhere in the passage: {words}.", words=captions.with_commas(absent))
        caption = captions.paragraph(translate(_PROBABILITY.reading), note)
        panel = strip_panel(field.point.title, [field], self.settings.palette, None, caption)
        panel.figure.layout.yaxis.title.text = translate("Probability")
        table = (("word", "probability", "in the passage", "alternatives"), *map(_word_row, words))
        return self._with_texts(replace(panel, table=table))


def _token(word: WrittenWord) -> Token:
    return Token(word.text, word.start, word.end, "answer")


def _word_row(word: WrittenWord) -> Sequence[Any]:
    rivals = "; ".join(f"{rival.text} {rival.probability:.3g}" for rival in word.alternatives)
    return word.text, word.probability, not word.absent, rivals


def _shares_note(shares: Field) -> str:
    """Where the attention of an (answer, part) field went, on average."""
    means = zip(shares.axes[1].tokens, shares.values.mean(0).tolist(), strict=True)
    parts = [
        translate(_SHARE_TO[part.text], share=percent(share)) for part, share in means if share > 0
    ]
    if not parts:
        return translate("This attention is switched off.")
    return translate("On average a word gives {shares}.", shares=captions.with_commas(parts))
