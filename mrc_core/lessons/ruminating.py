"""Ruminating Reader: BiDAF with a second reading."""

from functools import partial

import numpy as np

from mrc_core import notices
from mrc_core.figures.views.second_hop import rewritten
from mrc_core.language import translatable, translate
from mrc_core.lessons import claims
from mrc_core.lessons.bidaf import pointer_shapes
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
    listing,
    quoted,
    shape,
    strongest,
)
from mrc_core.lessons.parts import OPENING, Desk, Input, Lesson, Shown, Step
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

INPUTS = (
    Input("hop-question", translatable("Question"), "Who lent the ladder?"),
    Input("hop-passage", translatable("Passage"), "Omar lent his ladder to Pia."),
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
    shapes = shape("G", trace["fused"], "tokens", "units")
    return Shown(trace, None, shapes, finding, cell=("c2q", t, j))


def _summary(desk: Desk) -> Shown:
    trace = _read(desk)
    size = trace["summary"].values.size
    finding = translate(
        "The {count:,} numbers of G have been boiled down to {summary_size}.",
        count=trace["fused"].values.size,
        summary_size=size,
    )
    return Shown(trace, None, "s = " + counted(size, "units"), finding)


def _rewritten(desk: Desk, part: str) -> Field:
    """The share of each word's vector that the gate of the text `part` replaces."""
    return rewritten(_read(desk)[f"{part}_gate"], translate("Share rewritten: 1 − f"))


def _gate(part: str, desk: Desk) -> Shown:
    trace, share = _read(desk), _rewritten(desk, part)
    (most, largest), (least, smallest) = strongest(share), strongest(share, -1)
    finding = translate(
        "{most} is rewritten most, by {largest:.1%}, and {least} least, by {smallest:.1%}.",
        most=quoted(most),
        largest=largest,
        least=quoted(least),
        smallest=smallest,
    )
    caption = translate("f is the gate's mean over all units.")
    panel = desk.strips(share.point.title, caption, share)
    return Shown(trace, panel, shape("f", trace[f"{part}_gate_units"], "tokens", "units"), finding)


def _most_rewritten(desk: Desk) -> Exercise | None:
    question = translate(
        "The summary will now be mixed into the question. Which word will it change most?"
    )
    return which(question, by_word(_rewritten(desk, "question")), ".1%")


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
    change = np.abs(field.values - trace["c2q"].values)
    t, j = map(int, np.unravel_index(change.argmax(), change.shape))
    finding = translate(
        "The largest change is in what {word} gives {asked}: from {before:.0%} to {after:.0%}.",
        word=quoted(field.axes[0].tokens[t]),
        asked=quoted(field.axes[1].tokens[j]),
        before=trace["c2q"].values[t, j],
        after=field.values[t, j],
    )
    return Shown(trace, None, shape("a", field, *BOTH_TEXTS), finding, cell=("hop2.c2q", t, j))


def _answer(desk: Desk) -> Shown:
    trace, once = _read(desk), _read(desk, "off:hop2")
    finding = translate(
        "With both hops it answers {answer}; with the second switched off, {once}. One example "
        "proves little: the next step has the count on a whole test.",
        answer=answered(trace),
        once=answered(once),
    )
    return Shown(trace, None, shape("p¹, p²", trace["start"], "tokens"), finding)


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
        stages=("c2q", "similarity", "q2c"),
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
        stages=("summary", "c2q", "q2c"),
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
        stages=("hop2.c2q", "hop2.similarity", "hop2.q2c"),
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
