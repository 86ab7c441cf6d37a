"""Minimal context on Read: the rule that selects sentences, and the run without it."""

import html

import streamlit as st

from mrc_app.state import keys
from mrc_app.state.session import kept
from mrc_app.widgets.inputs import RULES, THRESHOLDS
from mrc_core.figures.headlines import no_answer_headline
from mrc_core.language import translatable, translate
from mrc_core.text.selection import DEFAULT_THRESHOLD
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

Run = tuple[Trace[Prediction], float]  # with the seconds that it took


def switched_on() -> bool:
    return st.toggle(
        translate("Minimal context"),
        help=translate(
            "A sentence selector first picks the few sentences that the reader is given."
        ),
        **kept(keys.MINIMAL, False),
    )


def choose_rule() -> str:
    """The rule as `load` takes it."""
    kind = st.selectbox(
        translate("Keep sentences by"),
        list(RULES.values()),
        format_func={kind: translate(title) for title, kind in RULES.items()}.get,
        **kept(keys.RULE, "dyn"),
    )
    if kind != "dyn":
        count = st.slider(
            translate("Sentences to keep"), 1, 10, width=240, **kept(keys.SENTENCES_KEPT, 1)
        )
        return f"{kind}:{count}"
    threshold = st.select_slider(
        translate("Threshold"),
        THRESHOLDS,
        width=240,
        help=translate(
            "A sentence is kept if its score is at least 1 minus this. Higher keeps more."
        ),
        **kept(keys.THRESHOLD, DEFAULT_THRESHOLD),
    )
    return f"dyn:{threshold}"


def _line(name: str, run: Run, read: int, total: int) -> str:
    trace, seconds = run
    answer = trace.prediction.text or no_answer_headline(trace.prediction).lower()
    return translate(
        "<b>{name}</b> ({read:,} of {total:,} sentences, {time:,.0f} ms): {answer}",
        name=translate(name),
        read=read,
        total=total,
        time=1000 * seconds,
        answer=html.escape(answer),
    )


def show_full_and_minimal(full: Run | str, minimal: Run) -> None:
    """`full` may be the reason why the whole passage could not be read."""
    sentences = minimal[0].prediction.sentences
    total, selected = len(sentences), sum(sentence.kept for sentence in sentences)
    if isinstance(full, str):
        first = translate("<b>Full</b>: {reason}", reason=html.escape(full))
    else:
        first = _line(translatable("Full"), full, total, total)
    second = _line(translatable("Minimal"), minimal, selected, total)
    st.html(f'<div class="mrc-runs">{first}<br>{second}</div>')
