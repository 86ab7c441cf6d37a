"""Minimal context on Read: the rule that selects sentences, and the run without it."""

import html

import streamlit as st

from mrc_app.state import settings
from mrc_core.figures.headlines import no_answer_headline
from mrc_core.language import translatable, translate
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

Run = tuple[Trace[Prediction], float]  # with the seconds that it took
_RULES = {
    "dyn": translatable("Threshold (Dyn)"),
    "top": translatable("Top k"),
    "tfidf": translatable("Top k by TF-IDF"),
}


def choose_rule() -> str | None:
    """The switch and its controls. Gives the rule as `load` takes it, or None while it is off."""
    is_on = st.toggle(translate("Minimal context"), **settings.MINIMAL.widget())
    st.caption(
        translate("A sentence selector first picks the few sentences that the reader is given.")
    )
    if not is_on:
        return None
    kind = st.selectbox(
        translate("Keep sentences by"),
        list(_RULES),
        format_func=lambda kind: translate(_RULES[kind]),
        **settings.RULE.widget(),
    )
    if kind != "dyn":
        count = settings.SENTENCES_KEPT.slider(translate("Sentences to keep"))
        return f"{kind}:{count}"
    hint = translate(
        "A sentence is kept if its score is at least (1 − this) times the best. Higher keeps more."
    )
    threshold = settings.THRESHOLD.slider(translate("Threshold"), help=hint)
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
    st.html(f'<div class="mrc-runs"><span>{first}</span><span>{second}</span></div>')
