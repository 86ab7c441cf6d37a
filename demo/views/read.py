"""Read: what does this model answer on my text, and what did it look at?"""

import html
from dataclasses import replace
from typing import Any

import streamlit as st

from demo_display import (
    choose_view,
    literal,
    palette,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from demo_inputs import (
    KEPT,
    choose_number,
    current_example,
    example_picker,
    focus,
    long_passage_overview,
    passage_and_question,
)
from demo_models import is_private, offered, read
from mrc_core import InputError
from mrc_core.attention import Heads, ranked_heads
from mrc_core.figures.grids import clickable
from mrc_core.figures.prose import prose
from mrc_core.figures.reading import ReadingViews
from mrc_core.metrics import answer_scores
from mrc_core.results import Prediction
from mrc_core.selection import DEFAULT_THRESHOLD
from mrc_core.trace import Field, Trace

INPUTS = ("question", "passage")
RULES = {"Threshold (Dyn)": "dyn", "Top k": "top", "Top k by TF-IDF": "tfidf"}
THRESHOLDS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 1.0)
state = st.session_state


def selection_rule() -> str:
    """The controls of Minimal Context, as a rule for `load`."""
    kind = RULES[st.selectbox("Keep sentences by", list(RULES), key="rule", width=190, **KEPT)]
    if kind != "dyn":
        return f"{kind}:{st.slider('Sentences to keep', 1, 10, key='keep', width=240, **KEPT)}"
    threshold = st.select_slider(
        "Threshold",
        THRESHOLDS,
        DEFAULT_THRESHOLD,
        key="threshold",
        width=240,
        help="A sentence is kept if its score is at least 1 minus this. Higher keeps more.",
        **KEPT,
    )
    return f"dyn:{threshold}"


def show_full_and_minimal(runs: dict[str, tuple[Trace[Prediction], float]]) -> None:
    sentences = runs["Minimal"][0].prediction.sentences
    counts = {"Full": len(sentences), "Minimal": sum(sentence.kept for sentence in sentences)}
    lines = [
        f"<b>{name}</b> ({counts[name]:,} of {len(sentences):,} sentences, "
        f"{1000 * seconds:,.0f} ms): {html.escape(trace.prediction.text or 'no answer')}"
        for name, (trace, seconds) in runs.items()
    ]
    st.html(f'<div class="mrc-runs">{"<br>".join(lines)}</div>')


def open_head(layer: int, head: int) -> None:
    state.update(
        {"layer": layer + 1, "head": head + 1, "rollout": False, "view": "Question to passage"}
    )


def choose_heads(attention: Field) -> Heads:
    layer = choose_number("layer", len(attention.axes[0]), "layer")
    head = choose_number("head", len(attention.axes[1]), "head", state.get("rollout", False))
    note = "Multiplies the layers' mean attention and residuals, on whole words, up to this layer."
    return Heads(layer, head, st.toggle("Rollout", key="rollout", help=note, **KEPT))


def show_head_overview(views: ReadingViews) -> None:
    panel = views.head_overview()
    [shares] = panel.fields
    grid, ranking = st.columns([3, 1], gap="large")

    def opened(point: dict[str, Any]) -> None:
        open_head(int(point["y"]), int(point["x"]))

    with grid:
        caption = f"{panel.caption} Click a cell to open that head."
        show_panel(
            replace(panel, caption=caption, figure=clickable(panel.figure, shares)), "heads", opened
        )
    with ranking.container(gap="xxsmall"):
        st.markdown("**Heads ranked by attention to the answer**")
        for heads, share in ranked_heads(shares)[:6]:
            label = f"{str(heads).capitalize()}: {share:.0%}"
            st.button(label, on_click=open_head, args=(heads.layer, heads.head), type="tertiary")


def remarks(trace: Trace[Prediction]) -> list[str]:
    """What the figures cannot show about this run."""
    found = []
    if example := current_example("reading", INPUTS):
        golds = [example["answer"]] if example["answer"] else []
        if answer_scores(trace.prediction.text, golds)[1] < 0.5:
            right = f"the answer is “{golds[0]}”" if golds else "the passage does not say"
            found.append(f"The model gets this example wrong: {right}.")
    if len(trace.windows) > 1:
        start, end = trace.windows[trace.answer_window]
        found.append(
            f"Read in {len(trace.windows):,} overlapping windows; "
            f"window {trace.answer_window + 1:,} answered (characters {start:,} to {end:,})."
        )
    if trace.prediction.no_answer_score is None:
        found.append("This model always marks some words as its answer: it cannot abstain.")
    return found


def show_assembled(trace: Trace[Prediction]) -> None:
    if "assembled" not in trace:
        return
    marked = zip(trace["assembled"].axes[0].tokens, trace["assembled"].values, strict=True)
    words = list(
        dict.fromkeys(token.text for token, own in marked if own and token.text[0].isalnum())
    )
    if words:
        listed = ", ".join(word[:30] for word in words[:20]) + (
            " and more" if len(words) > 20 else ""
        )
        st.caption(
            literal(
                f"Not in the vocabulary, so known only from their parts and spelling: {listed}."
            )
        )


def show_results(trace: Trace[Prediction], result_column: Any, bar: Any) -> None:
    with bar:
        view = choose_view(ReadingViews(trace).all(), "view")
        by_head = view in ("Passage to question", "Question to passage")
        heads = choose_heads(trace["attention"]) if by_head else Heads()
    views = ReadingViews(trace, palette(), heads, focus())
    panel = views.all()[view]()
    with result_column:
        show_prose(prose(trace, panel))
        st.caption(literal(" ".join(remarks(trace))))
        show_notices(trace.prediction.notices)
    if view == "Heads":
        show_head_overview(views)
    else:
        show_panel(panel)
    long_passage_overview(trace)
    show_assembled(trace)
    st.caption(
        "Attention shows where a model looked, which is not by itself why it answered. "
        "To test a word's part, change it in the passage and watch the answer."
    )


input_column, result_column = st.columns([5, 7], gap="large")
with input_column.container(gap="xsmall"):
    with st.container(horizontal=True, wrap=False):
        example_picker("reading", INPUTS)
        model = st.selectbox(
            "Model",
            offered("reading"),
            key="reader",
            accept_new_options=is_private(),
            help="Pick one, or type a Hugging Face id or a folder." if is_private() else None,
            **KEPT,
        )
    question, passage = passage_and_question()

with st.container(horizontal=True, vertical_alignment="center", wrap=False):
    view_row = st.container(horizontal=True, vertical_alignment="center")
    minimal = st.toggle(
        "Minimal context",
        key="minimal",
        help="A sentence selector first picks the few sentences that the reader is given.",
        **KEPT,
    )
rule = None
if minimal:
    selection_row = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    with selection_row:
        rule = selection_rule()

result_box = result_column.container(gap="xsmall")
try:
    with result_box:
        runs = {"Full": read(model or "bidaf", question, passage)}
        if rule:
            runs["Minimal"] = read(model or "bidaf", question, passage, rule)
except InputError as error:
    with result_box:
        show_error(error)
else:
    if rule:
        with selection_row:
            show_full_and_minimal(runs)
    show_results(runs["Minimal" if rule else "Full"][0], result_box, view_row)
