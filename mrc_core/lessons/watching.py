"""Watch it learn: one text through each snapshot of a small BiDAF's training."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.marks import cell_numbers
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import Palette
from mrc_core.figures.views.reading import ReadingViews
from mrc_core.files import read_stored
from mrc_core.files.paths import bundled
from mrc_core.language import Message, translatable, translate
from mrc_core.lessons.findings import best_span, is_chinese
from mrc_core.lessons.parts import PASSAGE, QUESTION, Desk, Lesson, Shown, Step
from mrc_core.predictors.protocols import ReadingModel
from mrc_core.text import is_word
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

FOLDER = bundled("assets") / "snapshots"  # written by `mrc train --snapshots`
FLAT_WITHIN = 0.03  # of an even share
FOUND_FROM = 0.5  # equal words have found each other once they get this share on average
_UNTRAINED = translatable(
    "This is a small BiDAF before training. Its word vectors are ready-made, but every other "
    "weight is a random number. It will be shown English questions with their answers, and no "
    "rule for where to look. Move the slider to see what it makes of your text at each stage."
)
_TRAINED = translatable(
    "After each batch of examples, the weights move a little, so that the right start and end "
    "become more likely. Nothing else is taught: the attention is whatever helps with that. Most "
    "of the change comes early, so each stage has about twice the examples of the one before."
)


@dataclass(frozen=True)
class Snapshot:
    """The scores are percentages on a sample of SQuAD dev, which training never saw."""

    name: str  # of its folder
    steps: int
    examples: int
    exact_match: float
    f1: float


def _config(name: str) -> dict[str, Any]:
    return read_stored(FOLDER / name / "config.json", "model")


@cache
def snapshots() -> tuple[Snapshot, ...]:
    """From the random start to the end of the run."""
    found = []
    for folder in sorted(FOLDER.glob("step-*")):
        record = _config(folder.name)["training"]
        scores = (record["dev"]["exact_match"], record["dev"]["f1"])
        found.append(Snapshot(folder.name, record["step"], record["examples_seen"], *scores))
    return tuple(found)


@cache
def open_snapshot(name: str) -> ReadingModel:
    """A snapshot as a reader. All share the shipped word vectors."""
    # Imported here, so that listing the lessons does not import torch.
    from mrc_core.models.bidaf import BiDAF, ReaderConfig
    from mrc_core.models.parts.checkpoint import load_weights, vectors_for
    from mrc_core.predictors.words.recurrent import RecurrentReader

    config = _config(name)
    network = BiDAF(ReaderConfig(**config["network"]))
    weights = load_weights(network, FOLDER / name)
    return RecurrentReader(f"bidaf-{name}", network, vectors_for(FOLDER, config), weights)


def _equal_words(c2q: Field) -> list[tuple[int, list[int]]]:
    """Each passage word that stands in the question too, with its places there."""
    passage, question = ([token.text.lower() for token in axis.tokens] for axis in c2q.axes)
    return [
        (t, [j for j, asked in enumerate(question) if asked == word])
        for t, word in enumerate(passage)
        if is_word(word) and word in question
    ]


def describe_attention(c2q: Field) -> str:
    """Whether the attention drawn is flat, and whether equal words look at each other."""
    even = 1 / len(c2q.axes[1])
    if np.abs(c2q.values - even).max() < FLAT_WITHIN:
        return translate(
            "The attention is flat: every cell is close to an even share, {even:.0%}.", even=even
        )
    pairs = _equal_words(c2q)
    if not pairs:
        t, j = np.unravel_index(c2q.values.argmax(), c2q.values.shape)
        return translate(
            "No word stands in both texts. The strongest attention is from “{word}” to “{asked}”: "
            "{value:.0%}, where an even share is {even:.0%}.",
            word=c2q.axes[0].tokens[int(t)].text,
            asked=c2q.axes[1].tokens[int(j)].text,
            value=float(c2q.values[t, j]),
            even=even,
        )
    share = float(np.mean([c2q.values[t, places].sum() for t, places in pairs]))
    by_chance = even * float(np.mean([len(places) for _, places in pairs]))
    measured = translate(
        "On average a word that stands in both texts gives {share:.0%} of its attention to itself "
        "in the question; flat would be {by_chance:.0%}.",
        share=share,
        by_chance=by_chance,
    )
    if share >= max(FOUND_FROM, by_chance + FLAT_WITHIN):
        return translate("Equal words find each other. {measured}", measured=measured)
    return translate("The attention is uneven. {measured}", measured=measured)


def _describe_answer(trace: Trace[Prediction], final: Trace[Prediction]) -> str:
    best, last = trace.prediction.answers[0], final.prediction.answers[0]
    if trace.weights == final.weights:
        return translate("At the end of training its best span is {span}.", span=best_span(trace))
    if (best.start, best.end) == (last.start, last.end):
        return translate(
            "Its best span is already the one that it ends with: {span}.", span=best_span(trace)
        )
    return translate(
        "Its best span is {span}, not yet the one that it ends with.", span=best_span(trace)
    )


def _from_zero_to_one(panel: Panel, palette: Palette) -> Panel:
    """One scale for all stages. Stretched to its own range, flat attention would look sharp."""
    panel.figure.update_coloraxes(cmin=0, cmax=1)
    for mark in panel.figure.data:
        if mark.type == "bar":
            panel.figure.update_yaxes(range=[0, 1.25])
        elif mark.text is not None:
            mark.update(cell_numbers(np.asarray(mark.z), 1.0, palette))
    scale = translate("The scale is the same at every stage.")
    return replace(panel, caption=paragraph(panel.caption, scale))


def _stage(snapshot: Snapshot, desk: Desk) -> Shown:
    texts = (desk.text(QUESTION), desk.text(PASSAGE))
    trace, final = (open_snapshot(s.name).trace(*texts) for s in (snapshot, snapshots()[-1]))
    score = translate(
        "On a sample of SQuAD dev, which it never trains on, {exact_match:.0f}% of its answers are "
        "exactly right (F1 {f1:.0f}).",
        exact_match=snapshot.exact_match,
        f1=snapshot.f1,
    )
    lines = [describe_attention(trace["c2q"]), _describe_answer(trace, final), score]
    if is_chinese(*texts):
        warning = translate(
            "These snapshots were trained on English alone, so they cannot read Chinese. Type an "
            "English text to see what they learned."
        )
        lines.insert(0, warning)
    views = ReadingViews(trace, desk.palette)
    attention, pointers = (
        _from_zero_to_one(panel, desk.palette) for panel in (views.c2q(), views.pointers())
    )
    attention = replace(attention, tints=())  # a tint would single out words of a flat matrix
    return Shown(trace, attention, "", lines[0], lines[1:], also=pointers)


def _step(snapshot: Snapshot) -> Step:
    """A step is known by the number of examples seen."""
    title, text = translatable("Before any training"), _UNTRAINED
    if snapshot.steps:
        title, text = Message("After {count:,} examples", count=snapshot.examples), _TRAINED
    seen = snapshot.examples
    return Step(str(seen), f"{seen:,}", title, text, "", partial(_stage, snapshot))


LESSON = Lesson(
    "watch-it-learn",
    translatable("Watch it learn"),
    (QUESTION, PASSAGE),
    tuple(map(_step, snapshots())),
    slider=translatable("Examples seen"),
    reads_chinese=False,
)
