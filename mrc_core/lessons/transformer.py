"""From BiDAF's attention to a transformer's."""

from dataclasses import replace
from typing import Any

import numpy as np

from mrc_core.errors import InputError
from mrc_core.figures.draw.captions import titled
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import Panel
from mrc_core.language import translatable, translate
from mrc_core.lessons.exercises import Exercise, highest, yes_or_no
from mrc_core.lessons.findings import BOTH_TEXTS, clauses, shape
from mrc_core.lessons.parts import OPENING, PASSAGE, QUESTION, Desk, Lesson, Shown, Step
from mrc_core.notices import sentences
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.attention import block, rescaled, self_attention
from mrc_core.trace.roles import HEAD_ATTENTION

_PARTS = {"a": "question", "b": "context"}


def _last_layer(desk: Desk) -> tuple[Trace[Any], Field]:
    """BiDAF's trace, for the prose, and the transformer's (head, token, token) on its texts."""
    trace = desk.read(desk.transformer)
    if attention := self_attention(trace):
        return desk.read(), attention.at(len(attention.axes[0]) - 1)
    layers = trace.with_role("attention", *HEAD_ATTENTION)
    if not layers:
        raise InputError(
            "{transformer} does not record attention over one sequence of both texts. Choose an "
            "extractive reader.",
            transformer=desk.transformer,
        )
    last = layers[-1]
    tokens = (
        replace(token, part=_PARTS.get(token.part, token.part)) for token in last.axes[1].tokens
    )
    sequence = Axis("token", tuple(tokens))
    return desk.read(), Field(last.point, last.values, (last.axes[0], sequence, sequence))


def _shares(field: Field) -> dict[str, float]:
    """Where a passage word's attention goes, on average."""
    axis = field.axes[0]
    rows = field.values[axis.positions("context")]
    names = {
        translate("The question"): "question",
        translate("The passage"): "context",
        translate("The markers"): "special",
    }
    return {
        name: float(rows[:, axis.positions(part)].sum(1).mean()) for name, part in names.items()
    }


def _bidaf(desk: Desk) -> Shown:
    trace = desk.read()
    finding = translate(
        "The passage gives all its attention to the question. It has no other choice."
    )
    return Shown(trace, None, shape("a", trace["c2q"], *BOTH_TEXTS), finding)


def _where_it_goes(desk: Desk) -> Exercise:
    shares = _shares(_last_layer(desk)[1].at(None))
    question = translate("The next model lets the passage look anywhere. Where will it look most?")
    listed = clauses(titled(name, f"{share:.0%}") for name, share in shares.items())
    reveal = translate(
        "{listed}. Markers are tokens that the model adds to the text.", listed=listed
    )
    return Exercise(question, tuple(shares), highest(shares, ".0%"), reveal)


def _square(desk: Desk) -> Shown:
    trace, heads = _last_layer(desk)
    field = heads.at(None)
    axes = (translate("This token…"), translate("…looks at this token"))
    caption = translate("The last layer, as the mean of its heads. Each row sums to one.")
    panel = Panel(
        translate("Self-attention"),
        caption,
        grids([field], axes, desk.palette, height=300),
        (field,),
        pointing=field,
    )
    question, passage, markers = _shares(field).values()
    finding = translate(
        "On average a passage token gives {question:.0%} to the question, {passage:.0%} to the "
        "passage and {markers:.0%} to the markers.",
        question=question,
        passage=passage,
        markers=markers,
    )
    return Shown(trace, panel, shape("A", field, "tokens", "tokens"), finding, marked=False)


def _favourites(desk: Desk) -> tuple[Trace[Any], Field, Field, int]:
    trace, heads = _last_layer(desk)
    theirs = rescaled(block(heads.at(None), "context"))
    ours = trace["c2q"].take(range(len(theirs.axes[0]))).take(range(len(theirs.axes[1])), 1)
    return trace, ours, theirs, int((ours.values.argmax(1) == theirs.values.argmax(1)).sum())


def _do_they_agree(desk: Desk) -> Exercise:
    _, ours, _, agreeing = _favourites(desk)
    question = translate("Will most passage tokens favour the same question token in both models?")
    return yes_or_no(
        question,
        2 * agreeing > len(ours.values),
        translate("{agreeing} of {count} do.", agreeing=agreeing, count=len(ours.values)),
    )


def _corner(desk: Desk) -> Shown:
    trace, ours, theirs, agreeing = _favourites(desk)
    fields = (
        ours.described(title=translate("BiDAF's C2Q")),
        theirs.described(title=translate("The transformer's block, rescaled")),
    )
    caption = translate("Each passage token is a column here, which sums to one.")
    panel = desk.strips(translate("Passage to question"), caption, *fields, pointing=fields[1])
    finding = translate(
        "{agreeing} of {count} passage tokens favour the same question token in both.",
        agreeing=agreeing,
        count=len(ours.values),
    )
    return Shown(
        trace, panel, shape(translate("block"), theirs, *BOTH_TEXTS), finding, marked=False
    )


def _heads(desk: Desk) -> Shown:
    trace, heads = _last_layer(desk)
    shares = [_shares(heads.at(i))[translate("The question")] for i in range(len(heads.axes[0]))]
    most, least = int(np.argmax(shares)), int(np.argmin(shares))
    fields = [
        block(heads.at(i), "context").described(title=translate("Head {number}", number=i + 1))
        for i in (most, least)
    ]
    caption = translate(
        "Not rescaled: what is missing from a column went to the passage or the markers."
    )
    panel = desk.strips(
        translate("Two heads of the last layer"), caption, *fields, pointing=fields[0]
    )
    finding = translate(
        "Head {most} sends the most from passage to question, {highest:.0%}; head {least} the "
        "least, {lowest:.0%}.",
        most=most + 1,
        highest=shares[most],
        least=least + 1,
        lowest=shares[least],
    )
    return Shown(
        trace, panel, shape("A", heads, "heads", "tokens", "tokens"), finding, marked=False
    )


STEPS = (
    Step(
        "bidaf",
        translatable("BiDAF"),
        translatable("Attention between two texts"),
        sentences(
            OPENING,
            translatable(
                "BiDAF has one attention layer, between the two texts only. Its main direction, "
                "C2Q, is drawn here."
            ),
        ),
        r"a_t = \mathrm{softmax}_j\big(S(H_t, U_j)\big)",
        _bidaf,
        _where_it_goes,
        stages=("c2q",),
    ),
    Step(
        "one-sequence",
        translatable("One sequence"),
        translatable("Attention within one sequence"),
        translatable(
            "A transformer joins both texts, between markers such as [CLS] and [SEP], and uses "
            "self-attention in every layer. The matrix is now square. A softmax sets the shares, "
            "and a score is the product of two vectors: what one token seeks (Q) and what another "
            "offers (K)."
        ),
        r"A = \mathrm{softmax}\big(Q K^\top / \sqrt d\,\big)",
        _square,
        _do_they_agree,
    ),
    Step(
        "one-corner",
        translatable("One corner"),
        translatable("BiDAF is one corner of the square"),
        translatable(
            "Take the square's passage rows and question columns, and you have BiDAF's C2Q again. "
            "The opposite corner does the work of Q2C, and the two on the diagonal that of the "
            "BiLSTM. The two models were trained apart, so their corners need not look alike."
        ),
        r"A = \begin{bmatrix} q \to q & q \to p \\ \boxed{p \to q} & p \to p \end{bmatrix}",
        _corner,
    ),
    Step(
        "many-heads",
        translatable("Many heads"),
        translatable("Many attentions at once"),
        translatable(
            "Each layer has several heads, each with its own matrix, and layers are stacked. So "
            "no single picture is “the” attention of a transformer. On Read you can open any head "
            "of a Hugging Face reader, and switch it off."
        ),
        r"[\,A_1 V_1;\ \dots;\ A_h V_h\,]\, W",
        _heads,
    ),
)
LESSON = Lesson("to-transformers", translatable("To transformers"), (QUESTION, PASSAGE), STEPS)
