"""Ruminating Reader: BiDAF with a second reading."""

from functools import partial

import numpy as np

from mrc_core import notices
from mrc_core.figures.draw.captions import sentences
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.views.declared import difference
from mrc_core.figures.views.reading import ReadingViews
from mrc_core.figures.views.second_hop import rewritten
from mrc_core.language import translatable, translate
from mrc_core.lessons import arithmetic, claims
from mrc_core.lessons.bidaf import CLICK_A_CELL, pointer_shapes
from mrc_core.lessons.exercises import (
    Exercise,
    by_word,
    does_the_answer_change,
    highest,
    which,
    yes_or_no,
)
from mrc_core.lessons.findings import (
    BOTH_TEXTS,
    answered,
    best_cell,
    counted,
    first_units,
    listing,
    quoted,
    shape,
    strongest,
)
from mrc_core.lessons.parts import OPENING, Desk, Input, Lesson, Shown, Step
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

INPUTS = (
    Input("hop-question", translatable("Question"), "When does the shop open?"),
    Input("hop-passage", translatable("Passage"), "The shop closes at six and opens at nine."),
)


def _read(desk: Desk, *edits: str) -> Trace[Prediction]:
    return desk.trace("ruminating", *map(desk.text, INPUTS), detail=True, edits=edits)


def _opening(desk: Desk) -> Shown:
    trace = _read(desk)
    finding = translate("Ruminating Reader answers {answer}.", answer=answered(trace))
    chosen = translate("This example was chosen because the second hop matters in it.")
    matters = _read(desk, "off:hop2").prediction.text != trace.prediction.text
    remarks = [chosen] if matters and desk.holds_examples(*INPUTS) else []
    return Shown(trace, None, pointer_shapes(trace), finding, remarks)


def _first_hop(desk: Desk) -> Shown:
    trace = _read(desk)
    field = trace["c2q"]
    t, j = best_cell(field)
    finding = translate(
        "Punctuation aside, the sharpest attention is from {word} to {asked}: {value:.0%}.",
        word=quoted(field.axes[0].tokens[t]),
        asked=quoted(field.axes[1].tokens[j]),
        value=field.values[t, j],
    )
    caption = sentences(translate(field.point.reading), translate("Each column sums to one."))
    panel = desk.strips(translate("C2Q of the first hop"), caption, field, pointing=field)
    working = arithmetic.c2q(trace, *desk.cell(field, (t, j)))
    shapes = shape("G", trace["fused"], "tokens", "units")
    return Shown(trace, panel, shapes, finding, working=working, hint=translate(CLICK_A_CELL))


def _summary(desk: Desk) -> Shown:
    trace = _read(desk)
    summary, fused = trace["summary"], trace["fused"]
    shown = first_units(summary, 16)
    figure = grids([shown], ("", translate("Unit")), desk.palette)
    panel = Panel(
        translate("The summary"),
        translate("Its first 16 units. One row stands for both texts."),
        figure,
        (shown,),
    )
    finding = translate(
        "The {count:,} numbers of G have been boiled down to {summary_size}.",
        count=fused.values.size,
        summary_size=summary.values.size,
    )
    return Shown(trace, panel, "s = " + counted(summary.values.size, "units"), finding)


def _gate(part: str, desk: Desk) -> Shown:
    trace = _read(desk)
    moved = trace[f"{part}_moved"]
    (most, furthest), (least, nearest) = strongest(moved), strongest(moved, -1)
    finding = translate(
        "{most} moves furthest, by {furthest:.1%} of its vector's length, and {least} least, by "
        "{nearest:.1%}.",
        most=quoted(most),
        furthest=furthest,
        least=quoted(least),
        nearest=nearest,
    )
    if furthest < 0.1:
        finding = sentences(finding, translate("So the summary changes these words very little."))
    share = rewritten(trace[f"{part}_gate"], translate("Share rewritten: 1 − f"))
    caption = translate("f is the gate's mean over all units. The move is relative to the length.")
    moved = moved.described(title=translate("How far the vector moved"))
    panel = desk.strips(translate("What the gate changed"), caption, share, moved)
    return Shown(trace, panel, shape("f", trace[f"{part}_gate_units"], "tokens", "units"), finding)


def _most_rewritten(desk: Desk) -> Exercise | None:
    question = translate(
        "The summary will now be mixed into the question. Which word will it change most?"
    )
    return which(question, by_word(_read(desk)["question_moved"]), ".1%")


def _moves(desk: Desk) -> Exercise:
    trace = _read(desk)
    first, second = (highest(by_word(trace[name]), ".0%") for name in ("q2c", "hop2.q2c"))
    question = translate("In the second hop, will a different passage word get the most attention?")
    reveal = translate(
        "Q2C favours {first} in the first hop, and {second} in the second.",
        first=listing(map(quoted, first)),
        second=listing(map(quoted, second)),
    )
    is_tied = len({*first, *second}) > 1 and bool(set(first) & set(second))
    return yes_or_no(question, None if is_tied else first != second, reveal)


def _without_second_hop(desk: Desk) -> Exercise:
    question = translate("If this hop were skipped, would the answer change?")
    return does_the_answer_change(question, _read(desk), _read(desk, "off:hop2"))


def _second_hop(desk: Desk) -> Shown:
    trace = _read(desk)
    field = trace["hop2.c2q"]
    change = difference(field, trace["c2q"], translate("Hop 2 minus hop 1"))
    t, j = map(int, np.unravel_index(np.abs(change.values).argmax(), change.values.shape))
    finding = translate(
        "The largest change is in what {word} gives {asked}: from {before:.0%} to {after:.0%}.",
        word=quoted(field.axes[0].tokens[t]),
        asked=quoted(field.axes[1].tokens[j]),
        before=trace["c2q"].values[t, j],
        after=field.values[t, j],
    )
    if abs(change.values[t, j]) < 0.01:
        finding = translate("No cell differs from the first hop's by as much as 1%.")
    caption = translate("Each column of the upper matrix sums to one.")
    panel = desk.strips(
        translate("C2Q of the second hop"),
        caption,
        field.described(title=translate("Hop 2")),
        change,
        pointing=field,
    )
    working = arithmetic.c2q_change(trace, *desk.cell(field, (t, j)))
    shapes = shape("a", field, *BOTH_TEXTS)
    return Shown(trace, panel, shapes, finding, working=working, hint=translate(CLICK_A_CELL))


def _answer(desk: Desk) -> Shown:
    trace, once = _read(desk), _read(desk, "off:hop2")
    finding = translate(
        "With both hops it answers {answer}; with the second switched off, {once}. One example "
        "proves little: the next step has the count on a whole test.",
        answer=answered(trace),
        once=answered(once),
    )
    shapes = shape("p¹, p²", trace["start"], "tokens")
    return Shown(trace, ReadingViews(trace, desk.palette).pointers(), shapes, finding)


STEPS = (
    Step(
        "start",
        translatable("Opening"),
        translatable("Reading twice"),
        notices.sentences(
            OPENING,
            translatable(
                "Ruminating Reader (2017) is BiDAF with second thoughts: it reads once, sums up "
                "what it found, and reads again with that in mind. Take the BiDAF lesson first."
            ),
        ),
        r"\text{read} \to \text{sum up} \to \text{rewrite} \to \text{read again}",
        _opening,
    ),
    Step(
        "first-hop",
        translatable("First hop"),
        translatable("Read once, as BiDAF does"),
        translatable(
            "Each token gets a vector that knows its neighbours. Attention then runs between "
            "passage and question, with a softmax over each word's scores. One such round is a "
            "hop; it ends in G, one long vector for each passage word."
        ),
        r"G = \mathrm{AttentionFlow}(C, Q)",
        _first_hop,
        stages=("similarity", "c2q", "q2c"),
    ),
    Step(
        "summary",
        translatable("Summary"),
        translatable("Sum up the first reading"),
        translatable(
            "A BiLSTM runs over G. What it remembers at the end of each direction is joined into "
            "one vector, s: a note of what the first hop found."
        ),
        r"s = [\,\overrightarrow{h}_T;\ \overleftarrow{h}_1\,]",
        _summary,
        _most_rewritten,
        stages=("summary",),
    ),
    Step(
        "question-gate",
        translatable("Question gate"),
        translatable("Rethink the question"),
        translatable(
            "From the summary and each question word, a layer proposes a new vector z. A gate f "
            "mixes old and new. Mind the direction: here 1 keeps the old vector, the opposite of "
            "a highway."
        ),
        r"\tilde Q_j = f_j \circ Q_j + (1 - f_j) \circ z_j",
        partial(_gate, "question"),
        stages=("context_gate",),
    ),
    Step(
        "passage-gate",
        translatable("Passage gate"),
        translatable("Rethink the passage"),
        translatable(
            "The passage is treated alike, with a gate of its own. The summary is first copied "
            "once for each token and run through a BiLSTM, so that each copy knows where it "
            "stands."
        ),
        r"\tilde C_t = f_t \circ C_t + (1 - f_t) \circ z_t",
        partial(_gate, "context"),
        _moves,
        stages=("context_gate",),
    ),
    Step(
        "second-hop",
        translatable("Second hop"),
        translatable("Read again"),
        translatable(
            "A second attention layer, with its own weights, compares the rewritten texts. So its "
            "matrix can differ from the first for two reasons: the rewriting, and those weights."
        ),
        r"G^{(2)} = \mathrm{AttentionFlow}(\tilde C, \tilde Q)",
        _second_hop,
        _without_second_hop,
        stages=("hop2.similarity", "hop2.c2q", "hop2.q2c"),
    ),
    Step(
        "answer",
        translatable("Answer"),
        translatable("Point at the answer"),
        translatable(
            "From here on it is BiDAF again, on the second hop's G: more BiLSTM layers, then a "
            "start and an end. A span may have at most 16 tokens."
        ),
        r"\text{score}(k, l) = p^1_k \, p^2_l, \quad 0 \le l - k \le 15",
        _answer,
        stages=("start", "end", "answer"),
    ),
)
LESSON = Lesson(
    "ruminating",
    translatable("Ruminating"),
    INPUTS,
    (*STEPS, claims.RUMINATING),
    reads_chinese=False,
)
