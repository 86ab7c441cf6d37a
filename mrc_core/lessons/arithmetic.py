"""How one cell of a trace comes from the numbers recorded before it."""

from dataclasses import dataclass

import numpy as np

from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

_LISTED = 6
ROUNDED = "Every number is rounded here, so a calculator may differ in the last digit."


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
        (f"for the passage's {word}", float(trace["context_term"].values[context])),
        (f"for the question's {asked}", float(trace["question_term"].values[question])),
        ("for their product", float(trace["product_term"].values[context, question])),
    ]
    total = sum(value for _, value in terms)
    line = " + ".join(f"{value:z.2f} {name}" for name, value in terms)
    written = f"{line} ≈ {total:z.2f}".replace("+ -", "− ")
    return Working(f"Similarity of {word} and {asked}", (written, ROUNDED), total)


def softmax(title: str, scores: Field, position: int) -> Working:
    """One weight of the softmax over some scores."""
    values = scores.values.astype(np.float64)
    powers = np.exp(values)
    largest = np.argsort(-values, kind="stable")
    listed = [f"{_word(scores, 0, i)} {values[i]:z.2f}" for i in sorted(largest[:_LISTED])]
    terms = [_number(powers[i]) for i in sorted(largest[:_LISTED])]
    if rest := largest[_LISTED:].tolist():
        listed.append(f"and {len(rest)} lower")
        terms.append(f"{_number(powers[rest].sum())} for the rest")
    weight = float(powers[position] / powers.sum())
    lines = (
        f"The scores: {', '.join(listed)}.",
        f"exp({values[position]:z.3f}) ÷ the sum of every exp ≈ {_number(powers[position])} ÷ "
        f"({' + '.join(terms)}) ≈ {_number(weight)}",
        ROUNDED,
    )
    return Working(title, lines, weight)


def c2q(trace: Trace[Prediction], context: int, question: int, hop: str = "") -> Working:
    field = trace[f"{hop}similarity"]
    title = f"Attention of {_word(field, 0, context)} to {_word(field, 1, question)}"
    return softmax(title, field.at(context), question)


def c2q_change(trace: Trace[Prediction], context: int, question: int) -> Working:
    """A cell of the second hop's C2Q, and how it differs from the first hop's."""
    second = c2q(trace, context, question, hop="hop2.")
    first = float(trace["c2q"].values[context, question])
    change = second.value - first
    line = f"Hop 2 minus hop 1: {second.value:.3f} − {first:.3f} ≈ {change:z.3f}"
    return Working(f"{second.title} in hop 2", (*second.lines[:-1], line, ROUNDED), change)


def q2c(trace: Trace[Prediction], context: int) -> Working:
    maxima = trace["row_max"]
    return softmax(f"Q2C weight of {_word(maxima, 0, context)}", maxima, context)


def span(trace: Trace[Prediction], first: int, last: int) -> Working:
    """A span's score from its two factors. Positions count passage words; both are included."""
    start, end = trace["start"], trace["end"]
    tokens = start.axes[0].tokens
    if not 0 <= last - first < len(trace["spans"].axes[1]):
        reason = "ends before it starts" if last < first else "is longer than the reader may mark"
        return Working("No span", (f"This one {reason}, so it is never scored.",), 0.0)
    text = trace.text("context")[tokens[first].start : tokens[last].end]
    opens, closes = float(start.values[first]), float(end.values[last])
    line = (
        f"{_number(opens)} to start at {_word(start, 0, first)} × {_number(closes)} to end at "
        f"{_word(end, 0, last)} ≈ {_number(opens * closes)}"
    )
    return Working(f"Score of “{text}”", (line, ROUNDED), opens * closes)
