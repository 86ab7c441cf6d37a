"""Errors: the table of rows, with its filters, order, pages and selection."""

from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.display import controls, literal
from mrc_app.inputs import KEPT
from mrc_core.analysis import summary
from mrc_core.analysis.runs import search
from mrc_core.figures.errors import Group, group_title

PAGE_ROWS, LONGEST_CELL = 200, 160
FAILURES, ALL, NOTED = "Failures", "All rows", "With notes"
_ORDERS = {"File order": None, "Surest first": "score", "Gold furthest first": "gold_rank"}
_COLUMNS = {
    "row": ("Row", 50),
    "question": ("Question", 215),
    "text_a": ("First", 215),
    "text_b": ("Second", 215),
    "gold": ("Gold", 115),
    "said": ("Prediction", 115),
    "other": ("Second result", 115),
    "cause": ("Cause", 165),
    "outcome": ("Outcome", 85),
    "tags": ("Tags", 150),
    "note": ("Note", 200),
}
state = st.session_state


def picked(analysis: int, kind: str) -> Group | None:
    """The clicked bar of one kind: a "slice" of the file, or an "outcome" of a comparison."""
    return state.get(f"picked-{kind}-{analysis}")


def pick(analysis: int, kind: str, group: Group | None) -> None:
    """A second click lets go. A bar counts all its rows, so the table then shows all of them."""
    group = state[f"picked-{kind}-{analysis}"] = None if picked(analysis, kind) == group else group
    state["shown-rows"] = ALL if group else FAILURES


def _failing(table: pd.DataFrame) -> pd.Series:
    """In a comparison, a row fails if either system gets it wrong."""
    wrong = summary.correctness(table).eq(0)
    return wrong | table["outcome"].eq("broken") if "outcome" in table else wrong


def filtered(table: pd.DataFrame, analysis: int) -> pd.DataFrame:
    """Draws the filters. `table` is already cut to the picked slice."""
    hidden: dict[str, Any] = {"label_visibility": "collapsed", **KEPT}
    with controls("filters", horizontal=True, vertical_alignment="center", gap="xsmall"):
        which = st.selectbox("Rows", (FAILURES, ALL, NOTED), key="shown-rows", width=135, **hidden)
        text = st.text_input(
            "Search", key="search", placeholder="Search texts, tags and notes", **hidden
        )
        orders = [name for name, column in _ORDERS.items() if column is None or column in table]
        order = _ORDERS[st.selectbox("Order", orders, key="order", width=180, **hidden)]
    right = summary.correctness(table)
    if which == FAILURES and right.notna().any():
        table = table[_failing(table)]
    elif which == NOTED:
        table = table[table["tags"].ne("") | table["note"].ne("")]
    if (outcome := picked(analysis, "outcome")) and "outcome" in table:
        table = table[table["outcome"].eq(outcome[1])]
    if text and text.strip():
        table = table[search(table, text.strip())]
    if order:
        values = summary.confidence(table) if order == "score" else table[order].astype(float)
        assert values is not None
        table = table.loc[values.sort_values(ascending=False, kind="stable").index]
    return table


def show_table(table: pd.DataFrame, analysis: int) -> int | None:
    """One page of rows. Gives the position of the selected row, whose page is the one shown."""
    key, positions = f"row-{analysis}", table.index
    if len(table) and state.get(key) not in positions:
        state[key] = int(positions[0])
    page, place = divmod(positions.get_loc(state[key]), PAGE_ROWS) if len(table) else (0, 0)
    part = table.iloc[page * PAGE_ROWS : (page + 1) * PAGE_ROWS]

    def selected() -> None:
        selection = state["table"]["selection"]
        rows = [cell[0] for cell in selection["cells"] if cell[0] != place] or selection["rows"]
        if rows and rows[0] < len(part):
            state[key] = int(part.index[rows[0]])

    def turned() -> None:
        state[key] = int(positions[(state["table-page"] - 1) * PAGE_ROWS])

    if part.empty:
        st.info("No row fits these filters.")
    else:
        part = part.assign(said=summary.said(part))
        names = [
            name
            for name in _COLUMNS
            if name in part and not (name == "cause" and "outcome" in part)
        ]
        cut = {name: part[name].astype("str").str.slice(0, LONGEST_CELL) for name in names[1:]}
        state["table"] = {"selection": {"rows": [place], "columns": [], "cells": []}}
        st.dataframe(
            part[names].assign(**cut),
            hide_index=True,
            height=min(len(part), 6) * 30 + 48,
            row_height=30,
            placeholder="",
            column_config={
                n: st.column_config.Column(_COLUMNS[n][0], width=_COLUMNS[n][1]) for n in names
            },
            key="table",
            on_select=selected,
            # Selectable columns turn off the browser's own sorting, which knows only this page.
            selection_mode=["single-row", "single-cell", "single-column"],
        )
    with controls("pages", horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown(f"{len(table):,} row{'s' * (len(table) != 1)}", width="content")
        for kind in ("slice", "outcome"):
            if (group := picked(analysis, kind)) and (kind == "slice" or "outcome" in table):
                label = literal(f"{group_title(group)[:40]} ✕")
                st.button(
                    label,
                    key=f"drop-{kind}",
                    on_click=pick,
                    args=[analysis, kind, None],
                    size="small",
                )
        if len(table) > PAGE_ROWS:
            st.space("stretch")
            state["table-page"] = page + 1
            st.pagination(
                -(-len(table) // PAGE_ROWS), key="table-page", on_change=turned, max_visible_pages=5
            )
    return int(state[key]) if len(table) else None


def step_buttons(table: pd.DataFrame, analysis: int, position: int) -> None:
    """To the failures before and after this row, among the rows shown; or to any, if none fails."""
    failing = _failing(table)
    kind, stops = ("failure", failing) if failing.any() else ("row", ~failing)
    place = table.index.get_loc(position)
    sides = {"Previous": stops.iloc[:place].iloc[::-1], f"Next {kind}": stops.iloc[place + 1 :]}
    for label, side in sides.items():
        target = {f"row-{analysis}": int(side.idxmax())} if side.any() else None
        st.button(label, on_click=state.update, args=[target], disabled=not target)
