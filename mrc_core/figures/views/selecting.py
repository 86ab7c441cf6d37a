"""Which sentences the reader was given, and which of several passages it answered from."""

import numpy as np

from mrc_core.figures.draw import captions
from mrc_core.figures.draw.captions import percent
from mrc_core.figures.draw.grids import sentence_bars
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.teaching import labelled_bars
from mrc_core.figures.draw.theme import Palette, share_title
from mrc_core.language import translatable, translate
from mrc_core.text import Token, words_of
from mrc_core.text.selection import tfidf_scores
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.results import Prediction

MOST_IN_ORDER = 8  # more sentences than this are drawn best first, so that the kept ones show
MOST_SENTENCES = 30


def sentence_axis(trace: Trace[Prediction]) -> Axis:
    passage = trace.text("context")
    sentences = tuple(
        Token(passage[sentence.start : sentence.end], sentence.start, sentence.end, "context")
        for sentence in trace.prediction.sentences
    )
    return Axis("sentence", sentences)


def tfidf_field(trace: Trace[Prediction]) -> Field:
    axis = sentence_axis(trace)
    question = words_of(trace.text("question"))
    scores = tfidf_scores(question, [words_of(sentence.text) for sentence in axis.tokens])
    point = Point("tfidf", ("sentence",), "gate", translatable("TF-IDF (word overlap)"), "")
    return point.field(np.array(scores), [axis])


def sentence_panel(trace: Trace[Prediction], palette: Palette) -> Panel:
    """The selector's scores beside TF-IDF's, or TF-IDF's alone where that chose."""
    prediction = trace.prediction
    sentences = prediction.sentences
    learned = trace.with_role("sentences", "sentence")[:1]
    fields = [field.described(title=translatable("Selector")) for field in learned]
    fields.append(tfidf_field(trace))
    kept = sum(sentence.kept for sentence in sentences)
    positions = list(range(len(sentences)))
    if len(sentences) > MOST_IN_ORDER:
        positions.sort(key=lambda i: -fields[0].values[i])
        positions = positions[: min(max(kept + 2, MOST_IN_ORDER), MOST_SENTENCES)]

    notes = [translate("A higher score is a likelier place for the answer.")]
    if any(not sentences[i].kept for i in positions):
        notes.append(translate("Grey sentences were dropped."))
    if learned and np.isclose(learned[0].values.sum(), 1, atol=1e-4):
        notes.append(translate("Over all sentences, the selector's scores sum to one."))
    if prediction.no_sentence_score is not None:
        chance = percent(prediction.no_sentence_score)
        notes.append(
            translate("Apart from them, it gives {chance} to “no sentence answers”.", chance=chance)
        )
    if len(sentences) > MOST_IN_ORDER:
        notes.append(
            translate(
                "Shown, best first: {shown} of {count:,}; kept: {kept:,}.",
                shown=len(positions),
                count=len(sentences),
                kept=kept,
            )
        )
    shown = tuple(field.take(positions) for field in fields)
    figure = sentence_bars(shown, sentences, palette)
    return Panel(translate("Sentence scores"), captions.paragraph(*notes), figure, shown)


def passage_panel(trace: Trace[Prediction], palette: Palette) -> Panel:
    """Each of several passages with its share of the answer."""
    text = trace.text("context")
    passages = trace.prediction.passages
    bars = [
        (f"{number}: {text[passage.start : passage.end][:80]}", passage.share)
        for number, passage in enumerate(passages, 1)
    ]
    notes = [translate("Each passage's share of the answer.")]
    if np.isclose(sum(passage.share for passage in passages), 1, atol=0.005):
        notes.append(translate("The passages compete, so all shares sum to one."))
    if len(bars) > MOST_IN_ORDER:
        bars = sorted(bars, key=lambda bar: -bar[1])[:MOST_IN_ORDER]
        notes.append(
            translate(
                "Shown, best first: {shown} of {count:,}.", shown=len(bars), count=len(passages)
            )
        )
    axes = (translate("Passage"), share_title())
    return labelled_bars(
        translate("Passages"), captions.paragraph(*notes), bars, axes, palette, ".1%"
    )
