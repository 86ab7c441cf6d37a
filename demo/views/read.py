"""Read: what does this model answer on my text, and what did it look at?"""

import html
from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.display import (
    HALF_WIDTH,
    choose_view,
    controls,
    inputs_and_result,
    literal,
    palette,
    show_before_and_after,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.inputs import (
    KEPT,
    RULES,
    THRESHOLDS,
    choose_number,
    current_example,
    example_picker,
    focus,
    long_passage_overview,
    passage_and_question,
    use_passage_file,
)
from mrc_app.models import choose_model, is_private, read
from mrc_app.share import offer
from mrc_app.what_if import EDIT, Subject, choose_mode, prose_settings, show_caveat
from mrc_app.what_if.edits import edit_controls, show_edits, word_picker
from mrc_app.what_if.trials import show_test
from mrc_core import InputError
from mrc_core.analysis.metrics import answer_scores
from mrc_core.figures.grids import clickable
from mrc_core.figures.prose import before_and_after, prose
from mrc_core.figures.reading import ReadingViews
from mrc_core.text.selection import DEFAULT_THRESHOLD
from mrc_core.trace import Field, Trace
from mrc_core.trace.attention import Heads, ranked_heads
from mrc_core.trace.results import Prediction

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
    if example := current_example("reading"):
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


def show_results(subject: Subject, mode: str | None, result_box: Any, bar: Any) -> None:
    before = trace = subject.trace
    testing = mode not in (None, EDIT)
    titles = list(ReadingViews(before).all())
    with bar:
        view = titles[0] if testing else choose_view(titles, "view")
        by_head = view in ("Passage to question", "Question to passage") and not testing
    heads = Heads()
    if by_head:
        with controls("heads", horizontal=True, vertical_alignment="center"):
            heads = choose_heads(before["attention"])
    edits = edit_controls(subject) if mode == EDIT else ()
    if edits:
        trace = read(
            subject.name, subject.question, subject.others[0], subject.select, edits=edits
        )[0]
    # Both figures of a pair show the stretch around the unedited answer.
    centre = before.prediction.answers[0].start if focus() is None else focus()
    views = ReadingViews(before, palette(HALF_WIDTH) if edits else palette(), heads, centre)
    panel = views.all()[view]()
    after = replace(views, trace=trace).all().get(view) if edits else None
    edited = after() if after else replace(views, trace=trace).pointers() if edits else panel
    offer(trace, before if edits else None)
    with result_box:
        data = before_and_after(before, trace, edited) if edits else prose(trace, panel)
        picking = word_picker(subject, views.all()[view]) if mode == EDIT else None
        show_prose(data | prose_settings(mode), picking)
        if mode == EDIT:
            show_edits(subject)
        else:
            st.caption(literal(" ".join(remarks(trace))))
        show_notices(trace.prediction.notices)
    if testing:
        show_test(subject, mode)
        return
    if after:
        show_before_and_after(panel, edited)
    elif edits:
        st.info("With these edits that part does not run, so there is nothing to draw.")
    elif view == "Heads":
        show_head_overview(views)
    else:
        show_panel(panel)
    long_passage_overview(trace)
    show_assembled(trace)
    show_caveat(subject, mode)


input_box, result_box = inputs_and_result()
with input_box:
    use_passage_file()
    with st.container(horizontal=True, wrap=False):
        example_picker("reading")
        hint = "Pick one, or type a Hugging Face id or a folder." if is_private() else None
        model = choose_model("reading", "reader", help=hint)
    question, passage = passage_and_question()

with controls("bar", horizontal=True, vertical_alignment="center", wrap=False):
    view_row = st.container(horizontal=True, vertical_alignment="center")
    mode = choose_mode("read")
    minimal = st.toggle(
        "Minimal context",
        key="minimal",
        help="A sentence selector first picks the few sentences that the reader is given.",
        **KEPT,
    )
rule = None
if minimal:
    selection_row = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    with selection_row, controls("rule", horizontal=True, width="content", gap="medium"):
        rule = selection_rule()

model = model or "bidaf"
try:
    with result_box:
        runs = {"Full": read(model, question, passage)}
        if rule:
            runs["Minimal"] = read(model, question, passage, rule)
except InputError as error:
    with result_box:
        show_error(error)
else:
    if rule:
        with selection_row:
            show_full_and_minimal(runs)
    shown = runs["Minimal" if rule else "Full"][0]
    show_results(
        Subject("read", model, "reading", question, (passage,), shown, rule),
        mode,
        result_box,
        view_row,
    )
