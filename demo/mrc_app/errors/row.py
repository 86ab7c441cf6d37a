"""Errors: one row opened, with its spans, its figures, and the user's tags and note."""

import html
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.display import (
    choose_view,
    controls,
    palette,
    show_error,
    show_notices,
    show_panel,
    show_prose,
)
from mrc_app.inputs import INPUT_KEYS, RULES, THRESHOLDS, carry
from mrc_app.models import offered, open_model, read, traced
from mrc_app.share import offer
from mrc_app.what_if import EDIT
from mrc_app.what_if.stack import set_edits
from mrc_app.work import computed, heavy
from mrc_core import InputError
from mrc_core.analysis.columns import CAUSES, NO_PREDICTION, PAPER_TAGS, Row
from mrc_core.analysis.store import Analysis, Note, Store, System
from mrc_core.analysis.summary import VERDICTS
from mrc_core.figures.handout import views_of
from mrc_core.figures.prose import marked_texts, percent, prose
from mrc_core.text.selection import Rule
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edit, for_line
from mrc_core.whatif.changes import changed

_MODEL_KEYS = {"reading": "reader", "matching": "matcher", "ranking": "ranker"}
state = st.session_state


def _range(row: Row, start: str, end: str) -> tuple[int, int] | None:
    return (
        None if row.get(start) is None or row.get(end) is None else (int(row[start]), int(row[end]))
    )


def _facts(row: Row) -> str:
    lines = []
    if row["cause"]:
        lines.append((f"{row['cause'].capitalize()}.", CAUSES.get(row["cause"], "")))
    if row.get("label") is not None:
        lines.append(("Label:", f"{VERDICTS.get(row['label'], '')} meaning"))
    elif row.get("gold") or row.get("answerable") is False:
        line = " (orange line above it)" * (row.get("gold_start") is not None)
        lines.append((f"Gold{line}:", row["gold"][:400] or "no answer"))
    chance, rank = row.get("gold_probability"), row.get("gold_rank")
    if rank is not None or ("gold_rank" in row and row.get("gold_start") is not None):
        standing = [
            f"rank {rank:,.0f}" if rank else "no rank, as it is not a span that it may mark"
        ]
        standing += [] if chance is None else [f"probability {percent(chance)}"]
        lines.append(("For this model the gold has", ", ".join(standing) + "."))
    items = (f"<b>{html.escape(name)}</b> {html.escape(text)}" for name, text in lines)
    return f'<div class="mrc-facts">{"<br>".join(items)}</div>'


def _annotate(store: Store, analysis: Analysis, position: int, notes: dict[int, Note]) -> None:
    """Saved at every change. What could not be saved stays in its box."""
    note, key = notes.get(position, Note()), f"{store.identity}-{analysis.id}-{position}"
    unsaved = state.setdefault("unsaved-notes", {})
    note = unsaved.get(key, note)

    def save() -> None:
        unsaved[key] = Note(tuple(state[f"tags-{key}"]), state[f"note-{key}"] or "")
        try:
            store.save_note(analysis, position, unsaved[key])
            del unsaved[key]
        except InputError as error:
            state["note-refusal"] = error

    state[f"tags-{key}"], state[f"note-{key}"] = list(note.tags), note.text
    used = (tag for own in (*notes.values(), note) for tag in own.tags)
    with controls("notes", gap="xsmall"):
        st.multiselect(
            "Tags", list(dict.fromkeys([*PAPER_TAGS, *used])), key=f"tags-{key}", on_change=save,
            accept_new_options=True, select_all=False, label_visibility="collapsed",
            placeholder="Tags: the papers' error types, or type your own",
        )  # fmt: skip
        st.text_input(
            "Note",
            key=f"note-{key}",
            on_change=save,
            label_visibility="collapsed",
            placeholder="Note (Enter saves it)",
        )
        if error := state.pop("note-refusal", None):
            show_error(error)
        if key in unsaved:
            st.button("Save the note again", on_click=save)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _selection_settings(select: str | None) -> dict[str, Any]:
    """Read's controls, set as near to a selection rule as they go."""
    if not select:
        return {"minimal": False}
    rule = Rule.parse(select)
    settings = {"minimal": True, "rule": next(n for n, kind in RULES.items() if kind == rule.kind)}
    if rule.kind == "dyn":
        return settings | {"threshold": min(THRESHOLDS, key=lambda t: abs(t - rule.value))}
    return settings | {"keep": min(int(rule.value), 10)}


def _carry_buttons(
    task: str, item: Any, system: System, edits: Sequence[Edit], chosen: int
) -> None:
    """A predictions file has no model to look into, so Read keeps its own."""
    values: dict[str, Any] = {} if system.predictions else {_MODEL_KEYS[task]: system.name}
    if task == "reading":
        texts = (item.question, item.context)
        values |= _selection_settings(system.select)
        pages = ["read"] if edits else ["read", "compare"]  # Compare runs models as trained
    elif task == "matching":
        texts, pages = (item.text_a, item.text_b), ["match"]
    else:
        texts, pages = (item.question, "\n".join(map(_one_line, item.candidates))), ["rank"]
        values["own-candidate"] = chosen
    values.update(zip(INPUT_KEYS[task], texts, strict=True))
    for page in pages:
        if st.button(f"Open in {page.capitalize()}"):
            if page == "compare" and not system.predictions:
                values["compared"] = list(
                    dict.fromkeys([system.name, *state.get("compared", ()), *offered(task)])
                )[:2]
            carry(task, values | {f"what-if-{page}": EDIT if edits else None})
            if edits:
                set_edits(page, edits)
            st.switch_page(f"views/{page}.py")


def _trace(
    task: str, system: System, item: Any, edits: tuple[Edit, ...], chosen: int
) -> Trace[Any]:
    if task == "reading":
        more = {"edits": edits} if edits else {}
        return read(system.name, item.question, item.context, system.select, **more)[0]
    if task == "matching":
        return traced(system.name, task, item.text_a, item.text_b, edits=edits)
    text = item.candidates[chosen]
    return traced(system.name, task, item.question, text, edits=for_line(edits, chosen + 1, text))


def _as_run(
    analysis: Analysis, system: System, item: Any, position: int
) -> tuple[Any, tuple[Edit, ...]]:
    """The example and edits that a changed system was given."""
    if not system.changes:
        return item, ()
    model = open_model(system.name, analysis.task, system.select)
    key = ("changed", analysis.digest, position, system, model.weights)
    new, edits = computed(key, lambda: changed(model, item, system.changes), heavy, "Changing")
    return new, tuple(edits)


def _choose_candidate(item: Any, row: Row) -> int:
    texts = {"Ranked first": row["best"], "Right": row["gold"]}
    options = [name for name, text in texts.items() if text in item.candidates]
    if len(options) > 1 and row["best"] != row["gold"]:
        options = [st.selectbox("Candidate", options, width=150, label_visibility="collapsed")]
    return item.candidates.index(texts[options[0]]) if options else 0


def show_row(
    store: Store,
    analysis: Analysis,
    system: System,
    found: pd.Series,
    notes: dict[int, Note],
    buttons: Any,
) -> None:
    """`found` is the row of results, named by its position in the file."""
    position, task = int(found.name), analysis.task
    row: Row = {name: None if pd.isna(value) else value for name, value in found.items()}
    [item] = store.examples(analysis, position, position + 1)
    text_column, note_column = st.columns([7, 5], gap="medium")
    with note_column.container(gap="xsmall"):
        st.html(_facts(row))
        _annotate(store, analysis, position, notes)
    gold, trace, chosen = _range(row, "gold_start", "gold_end"), None, 0
    edits: tuple[Edit, ...] = ()
    try:
        item, edits = _as_run(analysis, system, item, position)
        if task == "ranking":
            with buttons:
                chosen = _choose_candidate(item, row)
        if not system.predictions:
            with text_column:
                trace = _trace(task, system, item, edits, chosen)
    except InputError as error:
        show_error(InputError(f"The figures need the model. {error}"))
    with buttons:
        _carry_buttons(task, item, system, edits, chosen)
    if trace is None:
        if task == "reading":
            spans = {"gold": gold, "answer": _range(row, "start", "end")}
            marks = [(*span, name) for name, span in spans.items() if span]
            texts = marked_texts(row["question"], row["context"], marks)
            with text_column:
                nothing = "none given" if row["cause"] == NO_PREDICTION else "no answer"
                said = html.escape(row["prediction"] or nothing)
                st.html(f'<div class="mrc-facts"><b>Prediction:</b> {said}</div>')
                show_prose(texts)
        return
    views = views_of(trace, palette())
    with controls("row-views"):
        panel = views[choose_view(views, "row-view")]()
    offer(trace)
    with text_column:
        show_prose(prose(trace, panel, gold=gold))
        if store.runs(analysis)[system].weights != trace.weights:
            show_notices(
                ["The model has changed since this row was scored; the figures are the new one's."]
            )
    show_panel(panel, "row")
