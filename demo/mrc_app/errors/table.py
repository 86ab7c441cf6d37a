"""Errors: the table of rows, with its filters, order, pages and selection."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.errors.choices import ALL, FAILURES, NOTED, SHOWN_ROWS, key_of, pick, picked
from mrc_app.state.session import keep, kept, put
from mrc_app.widgets.display import controls, literal, palette
from mrc_core.analysis import summary
from mrc_core.analysis.runs import search
from mrc_core.analysis.store.analyses import Analysis
from mrc_core.analysis.wording import slice_name, tag_title
from mrc_core.language import translatable, translate
from mrc_core.reports.errors import Group

PAGE_ROWS = 200
LONGEST_CELL = 160
_FILE_ORDER = translatable("File order")
_ORDERS = {
    translatable("Surest first"): "score",
    translatable("Gold furthest first"): "gold_rank",
    translatable("Likeliest no answer"): "no_answer_probability",
}
# Each column's title, and its share of the table's width.
_COLUMNS = {
    "question": (translatable("Question"), 8),
    "text_a": (translatable("First"), 8),
    "text_b": (translatable("Second"), 8),
    "gold": (translatable("Gold"), 4),
    "said": (translatable("Prediction"), 5),
    "other": (translatable("Second result"), 5),
    "cause": (translatable("Cause"), 7),
    "outcome": (translatable("Outcome"), 4),
    "noted": (translatable("Tags and note"), 5),
}
_ON_A_PHONE = ("question", "text_a", "said")
_TABLE_WIDTH, _PHONE_WIDTH = 680, 500  # pixels; the table is stretched to what room there is
_ROW_WIDTH, _TICK_WIDTH = 50, 40
_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}
state = st.session_state


@dataclass(frozen=True)
class Listing:
    """The rows that pass the filters, on all pages, and the names of those filters."""

    table: pd.DataFrame
    filters: list[str]

    @property
    def description(self) -> str:
        return f"Only the rows that were listed: {'; '.join(self.filters)}."


def _failing(table: pd.DataFrame) -> pd.Series:
    """In a comparison, a row fails if either system gets it wrong."""
    wrong = summary.correctness(table).eq(0)
    return wrong | table["outcome"].eq("broken") if "outcome" in table else wrong


def _picks(table: pd.DataFrame, analysis: Analysis) -> dict[str, Group]:
    kinds = ("slice", "outcome") if "outcome" in table else ("slice",)
    return {kind: group for kind in kinds if (group := picked(analysis, kind))}


def _ordered(table: pd.DataFrame, order: str) -> pd.DataFrame:
    if order == _FILE_ORDER:
        return table
    values = summary.confidence(table) if _ORDERS[order] == "score" else table[_ORDERS[order]]
    assert values is not None
    return table.loc[values.astype(float).sort_values(ascending=False, kind="stable").index]


def _our_words(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that hold the app's own words, as they are shown."""
    shown = table.filter(["cause", "outcome", "tags"])
    for name in shown:
        title = _tags_title if name == "tags" else translate
        titles = {value: title(value) for value in shown[name].dropna().unique()}
        shown[name] = shown[name].map(titles).astype("str")
    return shown


def _tags_title(tags: str) -> str:
    return ", ".join(map(tag_title, tags.split(", ")))


def filtered(table: pd.DataFrame, analysis: Analysis) -> Listing:
    """Draws the filters. `table` is already cut to the picked slice."""
    has_gold = summary.correctness(table).notna().any()
    kinds = [FAILURES, ALL, NOTED] if has_gold or table.empty else [ALL, NOTED]
    orders = [_FILE_ORDER, *(name for name, column in _ORDERS.items() if column in table)]
    kind_key, order_key = key_of(SHOWN_ROWS, analysis), key_of("order", analysis)
    for key, options in ((kind_key, kinds), (order_key, orders)):
        if keep(key) not in options:
            put(key, options[0])
    with controls("filters", horizontal=True, vertical_alignment="center", gap="xsmall"):
        kind = st.selectbox(
            translate("Rows"), kinds, format_func=translate, width=135, **_HIDDEN, **kept(kind_key)
        )
        text = st.text_input(
            translate("Search"),
            placeholder=translate("Search texts, tags and notes"),
            **_HIDDEN,
            **kept(key_of("search", analysis), ""),
        )
        order = st.selectbox(
            translate("Order"),
            orders,
            format_func=translate,
            width=180,
            **_HIDDEN,
            **kept(order_key),
        )

    picks = _picks(table, analysis)
    filters: list[str] = [slice_name(group) for group in picks.values()]
    if kind == FAILURES:
        table = table[_failing(table)]
    elif kind == NOTED:
        table = table[table["tags"].ne("") | table["note"].ne("")]
    if kind != ALL:
        filters.append(kind.lower())
    if "outcome" in picks:
        table = table[table["outcome"].eq(picks["outcome"][1])]
    if wanted := (text or "").strip():
        table = table[search(table, wanted) | search(_our_words(table), wanted)]
        filters.append(f"holding “{wanted}”")
    return Listing(_ordered(table, order), filters)


def _cells(part: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """One page of rows as they are drawn, and columns so wide that all of them fit."""
    width = palette(_TABLE_WIDTH).width
    part = part.assign(said=summary.said(part), **_our_words(part))
    part["noted"] = (part["tags"] + " " + part["note"]).str.strip()
    if "text_a" in part:
        for name in part.filter(["said", "other"]):
            part[name] = part[name].map(translate, na_action="ignore")
    names = [name for name in _COLUMNS if name in part and part[name].fillna("").ne("").any()]
    if "outcome" in names and "cause" in names:
        names.remove("cause")
    if width < _PHONE_WIDTH:
        names = [name for name in names if name in _ON_A_PHONE]
    share = (width - _ROW_WIDTH - _TICK_WIDTH) / sum(_COLUMNS[name][1] for name in names)
    columns = {"row": st.column_config.Column(translate("Row"), width=_ROW_WIDTH)}
    cells = part[["row"]].copy()
    for name in names:
        title, weight = _COLUMNS[name]
        columns[name] = st.column_config.Column(translate(title), width=int(share * weight))
        cells[name] = part[name].astype("str").str.slice(0, LONGEST_CELL)
    return cells, columns


def _show_page(part: pd.DataFrame, place: int, row_key: str) -> None:
    """`place` is that of the selected row on this page."""

    def selected() -> None:
        selection = state["table"]["selection"]
        rows = [cell[0] for cell in selection["cells"] if cell[0] != place] or selection["rows"]
        if rows and rows[0] < len(part):
            put(row_key, int(part.index[rows[0]]))

    cells, columns = _cells(part)
    state["table"] = {"selection": {"rows": [place], "columns": [], "cells": []}}
    st.dataframe(
        cells,
        hide_index=True,
        height=min(len(part), 6) * 30 + 38,
        row_height=30,
        placeholder="",
        column_config=columns,
        key="table",
        on_select=selected,
        # Selectable columns turn off the browser's own sorting, which knows only this page.
        selection_mode=["single-row", "single-cell", "single-column"],
    )


def _show_footer(table: pd.DataFrame, analysis: Analysis, page: int) -> None:
    def turned() -> None:
        first = (state["table-page"] - 1) * PAGE_ROWS
        put(key_of("row", analysis), int(table.index[first]))

    with controls("pages", horizontal=True, vertical_alignment="center", gap="small"):
        count = translatable("{count:,} row") if len(table) == 1 else translatable("{count:,} rows")
        st.markdown(translate(count, count=len(table)), width="content")
        for kind, group in _picks(table, analysis).items():
            st.button(
                literal(f"{translate(slice_name(group))[:40]} ✕"),
                key=f"drop-{kind}",
                on_click=pick,
                args=[analysis, kind, None],
                size="small",
            )
        if len(table) > PAGE_ROWS:
            st.space("stretch")
            state["table-page"] = page + 1
            pages = math.ceil(len(table) / PAGE_ROWS)
            st.pagination(pages, key="table-page", on_change=turned, max_visible_pages=5)


def show_table(table: pd.DataFrame, analysis: Analysis) -> int | None:
    """One page of rows. Gives the position of the selected row, whose page is the one shown."""
    if table.empty:
        st.info(translate("No row fits these filters."))
        _show_footer(table, analysis, 0)
        return None
    row_key = key_of("row", analysis)
    if keep(row_key) not in table.index:
        put(row_key, int(table.index[0]))
    page, place = divmod(table.index.get_loc(state[row_key]), PAGE_ROWS)
    _show_page(table.iloc[page * PAGE_ROWS : (page + 1) * PAGE_ROWS], place, row_key)
    _show_footer(table, analysis, page)
    return int(state[row_key])


def step_buttons(table: pd.DataFrame, analysis: Analysis, position: int) -> None:
    """To the failures before and after this row, among the rows shown; or to any, if none fails."""
    failing = _failing(table)
    stops, forward = failing, translate("Next failure")
    if not failing.any():
        stops, forward = ~failing, translate("Next row")
    place = table.index.get_loc(position)
    sides = {translate("Previous"): stops.iloc[:place].iloc[::-1], forward: stops.iloc[place + 1 :]}
    for label, side in sides.items():
        target = int(side.idxmax()) if side.any() else None
        st.button(
            label, on_click=put, args=[key_of("row", analysis), target], disabled=target is None
        )
