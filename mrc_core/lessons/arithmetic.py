"""How one cell of a trace comes from the numbers recorded before it."""

from dataclasses import dataclass

import numpy as np

from mrc_core.language import translatable, translate
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

_LISTED = 6
ROUNDED = translatable(
    "Every number is rounded here, so a calculator may differ in the last digit."
)


@dataclass(frozen=True)
class Working:
    """`value` is worked out here from its parts, not read from the cell."""

    title: str
    lines: tuple[str, ...]
    value: float


def _number(value: float) -> str:
    if value >= 1000:
        return f"{value:,.0f}"
    return f"{value:.3g}" if value >= 1e-4 else f"{value:.2e}"


def _word(field: Field, axis: int, position: int) -> str:
    return f"“{field.axes[axis].tokens[position].text}”"


def similarity(trace: Trace[Prediction], context: int, question: int) -> Working:
    """A similarity as its three terms. It needs a trace with `detail`."""
    field = trace["similarity"]
    word, asked = _word(field, 0, context), _word(field, 1, question)
    terms = [
        float(trace["context_term"].values[context]),
        float(trace["question_term"].values[question]),
        float(trace["product_term"].values[context, question]),
    ]
    total = sum(terms)
    first, second, third = terms
    line = translate(
        "{first:z.2f} for the passage's {word} + {second:z.2f} for the question's {asked} + "
        "{third:z.2f} for their product",
        first=first,
        word=word,
        second=second,
        asked=asked,
        third=third,
    )
    written = f"{line} ≈ {total:z.2f}".replace("+ -", "− ")
    return Working(
        translate("Similarity of {word} and {asked}", word=word, asked=asked),
        (written, translate(ROUNDED)),
        total,
    )


def softmax(title: str, scores: Field, position: int) -> Working:
    """One weight of the softmax over some scores."""
    values = scores.values.astype(np.float64)
    powers = np.exp(values)
    largest = np.argsort(-values, kind="stable")
    listed = [f"{_word(scores, 0, i)} {values[i]:z.2f}" for i in sorted(largest[:_LISTED])]
    terms = [_number(powers[i]) for i in sorted(largest[:_LISTED])]
    if rest := largest[_LISTED:].tolist():
        listed.append(translate("and {count} lower", count=len(rest)))
        terms.append(translate("{value} for the rest", value=_number(powers[rest].sum())))
    weight = float(powers[position] / powers.sum())
    lines = (
        translate("The scores: {items}.", items=", ".join(listed)),
        translate(
            "exp({score:z.3f}) ÷ the sum of every exp ≈ {power} ÷ ({powers}) ≈ {weight}",
            score=values[position],
            power=_number(powers[position]),
            powers=" + ".join(terms),
            weight=_number(weight),
        ),
        translate(ROUNDED),
    )
    return Working(title, lines, weight)


def c2q(trace: Trace[Prediction], context: int, question: int, hop: str = "") -> Working:
    field = trace[f"{hop}similarity"]
    title = translate(
        "Attention of {word} to {asked}",
        word=_word(field, 0, context),
        asked=_word(field, 1, question),
    )
    return softmax(title, field.at(context), question)


def c2q_change(trace: Trace[Prediction], context: int, question: int) -> Working:
    """A cell of the second hop's C2Q, and how it differs from the first hop's."""
    second = c2q(trace, context, question, hop="hop2.")
    first = float(trace["c2q"].values[context, question])
    change = second.value - first
    line = translate(
        "Hop 2 minus hop 1: {value:.3f} − {first:.3f} ≈ {change:z.3f}",
        value=second.value,
        first=first,
        change=change,
    )
    return Working(
        translate("{title} in hop 2", title=second.title),
        (*second.lines[:-1], line, translate(ROUNDED)),
        change,
    )


def q2c(trace: Trace[Prediction], context: int) -> Working:
    maxima = trace["row_max"]
    return softmax(
        translate("Q2C weight of {word}", word=_word(maxima, 0, context)), maxima, context
    )


def span(trace: Trace[Prediction], first: int, last: int) -> Working:
    """A span's score from its two factors. Positions count passage words; both are included."""
    start, end = trace["start"], trace["end"]
    tokens = start.axes[0].tokens
    if not 0 <= last - first < len(trace["spans"].axes[1]):
        reason = translate("This one is longer than the reader may mark, so it is never scored.")
        if last < first:
            reason = translate("This one ends before it starts, so it is never scored.")
        return Working(translate("No span"), (reason,), 0.0)
    text = trace.text("context")[tokens[first].start : tokens[last].end]
    opens, closes = float(start.values[first]), float(end.values[last])
    line = translate(
        "{start} to start at {first} × {end} to end at {last} ≈ {score}",
        start=_number(opens),
        first=_word(start, 0, first),
        end=_number(closes),
        last=_word(end, 0, last),
        score=_number(opens * closes),
    )
    return Working(
        translate("Score of “{text}”", text=text), (line, translate(ROUNDED)), opens * closes
    )
