"""The two trials of What if: did attention matter, and break it."""

import html
from difflib import SequenceMatcher
from typing import Any

import streamlit as st

from mrc_app.display import controls, literal, palette, show_panel
from mrc_app.inputs import INPUT_KEYS, KEPT, carry
from mrc_app.models import open_model, run_model
from mrc_app.what_if import MATTER, Subject
from mrc_app.work import computed, heavy
from mrc_core.figures.importance import method_note, removal_panel, tinted_html
from mrc_core.figures.prose import html_table, percent
from mrc_core.text import tokenize
from mrc_core.text.selection import DEFAULT_THRESHOLD
from mrc_core.trace.results import Match, Prediction
from mrc_core.whatif import breaking, perturb
from mrc_core.whatif.breaking import Broken

MOST_SHOWN = 2_500  # characters of a changed text
state = st.session_state


def show_test(subject: Subject, mode: str | None) -> None:
    (_show_importance if mode == MATTER else _show_breaking)(subject)


def _show_importance(subject: Subject) -> None:
    model, trace = subject.model, subject.trace

    def tested() -> Any:
        from mrc_core.whatif.importance import importance

        return importance(model, trace)

    test = computed(("importance", *subject.key, subject.chosen), tested, heavy, "Removing words")
    texts, curves = st.columns([7, 5], gap="medium")
    texts.html(tinted_html(test, trace))
    with curves:
        show_panel(removal_panel(test, palette(500)), "removal")
    window = " Only the window that answered was tested." * (len(trace.windows) > 1)
    st.caption(method_note(test) + window)


def _suggested(key: str, about: Any, value: str) -> None:
    """Fill a box when the inputs change, unless the user has written in it."""
    if state.get(f"{key}-for") != about or key not in state:
        if key not in state or state[key] == state.get(f"{key}-suggested", None):
            state[key] = value
        state[f"{key}-for"], state[f"{key}-suggested"] = about, value


def _changed(subject: Subject, kind: str) -> tuple[Broken, str]:
    """Draws the kind's own controls. Gives the changed inputs, and a remark on them."""
    page, question, others = subject.page, subject.question, subject.others
    result, hidden = subject.trace.prediction, {"label_visibility": "collapsed", **KEPT}
    answers = result.answers[:1] if isinstance(result, Prediction) else ()
    if kind == "distractor":
        said = answers[0].text if answers else ""
        suggestion = perturb.distractor(question, " ".join(others), said)
        _suggested(f"distractor-{page}", (question, said), suggestion)
        sentence = st.text_input("Distractor", key=f"distractor-{page}", **hidden) or ""
        again = {f"distractor-{page}": suggestion}
        st.button("Suggest", on_click=state.update, args=[again], disabled=sentence == suggestion)
        if not sentence.strip():
            return Broken(question, others), "Write a sentence to add."
        return breaking.with_distractor(subject.task, question, others, sentence), ""
    if kind == "name":
        names = []
        for role, value in zip(
            ("Name", "Becomes"), breaking.suggested_swap(question, others), strict=True
        ):
            _suggested(f"{role}-{page}", hash((question, others)), value)
            st.markdown(role, width="content")
            names.append(st.text_input(role, key=f"{role}-{page}", width=200, **hidden) or "")
        return breaking.swapped(question, others, *names), ""
    model = subject.model
    if kind == "shorten":
        results = breaking.judge(model, others, **subject.settings)
        short = computed(
            ("shorten", *subject.key),
            lambda: breaking.shorten(question, results),
            heavy,
            "Shortening",
        )
        proof = (
            "No shorter choice of its words does." if short.fewest else "A shorter one may exist."
        )
        return Broken(short.question, others), f"This question still gives the result. {proof}"
    seed = state.get(f"seed-{page}", 0)
    st.button("Try another", on_click=state.update, args=[{f"seed-{page}": seed + 1}])
    spared = [(span.start, span.end) for span in answers]
    return breaking.broken(model, kind, question, others, spared, seed), ""


def _marked(old: str, new: str) -> str:
    """The new text with its changes marked; of a long one, the part where it first differs."""
    if len(new) > MOST_SHOWN:
        same = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
        first = max(same - 200, 0)
        old, new = (f"… {text[first : first + MOST_SHOWN]}" for text in (old, new))
    words = tokenize(new)
    matcher = SequenceMatcher(None, [t.text for t in tokenize(old)], [t.text for t in words], False)
    parts, done = [], 0
    for change, _, _, first, stop in matcher.get_opcodes():
        if change in ("insert", "replace"):
            start, end = words[first].start, words[stop - 1].end
            parts += [html.escape(new[done:start]), f"<ins>{html.escape(new[start:end])}</ins>"]
            done = end
    return "".join(parts) + html.escape(new[done:])


def _result(subject: Subject, inputs: Broken, select: str | None) -> str:
    second = inputs.others if subject.task == "ranking" else inputs.others[0]
    result, _ = run_model(
        subject.name,
        subject.task,
        "predict",
        inputs.question,
        second,
        select=select,
        **subject.settings,
    )
    if isinstance(result, Match):
        return (
            f"{'Same' if result.match else 'Different'} ({percent(result.score)} likely the same)"
        )
    if not isinstance(result, Prediction):
        return f"{result.ranking[0].text} ({result.ranking[0].score:.2f})"
    chance = (result.no_answer_score or 0) if result.abstains else result.answers[0].score
    kept = sum(sentence.kept for sentence in result.sentences)
    read = f", from {kept} of {len(result.sentences)} sentences" if result.sentences[1:] else ""
    return f"{result.text or 'No answer'} ({percent(chance)}{read})"


def _show_breaking(subject: Subject) -> None:
    kinds = breaking.KINDS[subject.task]
    if state.get(f"break-{subject.page}") not in kinds:
        state[f"break-{subject.page}"] = kinds[0]
    with controls("break", horizontal=True, vertical_alignment="center", wrap=False):
        kind = st.selectbox(
            "Change", kinds, format_func=perturb.TITLES.__getitem__, key=f"break-{subject.page}",
            label_visibility="collapsed", width=220, **KEPT,
        )  # fmt: skip
        new, remark = _changed(subject, kind)
    old = Broken(subject.question, subject.others)
    if (new.question, new.others) == (old.question, old.others):
        remark = remark or "This changes nothing in these texts."
    st.caption(literal(f"{perturb.RULES[kind]} {remark}"))

    texts, outcome = st.columns(2, gap="large")
    joined = "\n".join(new.others)
    boxes = (_marked(old.question, new.question), _marked("\n".join(old.others), joined))
    texts.html("".join(f'<div class="mrc-text" dir="auto">{box}</div>' for box in boxes))
    ways: dict[str, str | None] = {
        "Verdict" if subject.task == "matching" else "Best candidate": None
    }
    if subject.task == "reading":
        rule = subject.select or f"dyn:{DEFAULT_THRESHOLD}"
        ways = {"Whole passage": None, f"With the selector ({rule})": rule}
        open_model("selector", "selection")
    with outcome:
        rows = [
            (name, *(_result(subject, inputs, select) for select in ways.values()))
            for name, inputs in (("Before", old), ("After", new))
        ]
        st.html(
            html_table(("", *ways), rows).replace("<tr><td>", '<tr><td style="white-space:nowrap">')
        )
        values = dict(zip(INPUT_KEYS[subject.task], (new.question, joined), strict=True))
        controls("adopt").button(
            "Look inside the model on this text",
            on_click=carry,
            args=[subject.task, values | {f"what-if-{subject.page}": None}],
        )
