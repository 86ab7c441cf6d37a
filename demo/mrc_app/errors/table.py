"""Errors: the table of rows, with its filters, order, pages and selection."""

import math
import textwrap
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from mrc_app.errors.choices import HIDDEN_LABEL, choice, pick, picked
from mrc_app.errors.linked import show_linked
from mrc_app.errors.notes import tag_title
from mrc_app.errors.runs import Scored
from mrc_app.widgets.display import controls, literal
from mrc_core.analysis import summary
from mrc_core.analysis.columns import OTHER_WORDS
from mrc_core.analysis.cuts.corrections import RULES
from mrc_core.analysis.cuts.groups import Group, confidence, group_title
from mrc_core.analysis.runs import search
from mrc_core.analysis.store.analyses import Analysis
from mrc_core.language import Message, translatable, translate
from mrc_core.notices import either, listed

PAGE_ROWS = 50
LONGEST_CELL = 110
_KINDS = {
    "failures": translatable("Failures"),
    "flipped": translatable("Fixed or broken"),
    "unsupported": translatable("With an unsupported sentence"),
    "all": translatable("All rows"),
    "noted": translatable("Checked or noted"),
}
_ORDERS = {  # by the column that is sorted, largest first
    "row": translatable("File order"),
    "score": translatable("Most confident first"),
    "gold_rank": translatable("Lowest-ranked gold first"),
}
_COLUMNS = {
    "row": translatable("Row"),
    "question": translatable("Question"),
    "text_a": translatable("First"),
    "text_b": translatable("Second"),
    "gold": translatable("Gold"),
    "said": translatable("Prediction"),
    "other": translatable("Second result"),
    "cause": translatable("Cause"),
    "outcome": translatable("Outcome"),
    "noted": translatable("Tags and note"),
}
state = st.session_state


@dataclass(frozen=True)
class Listing:
    """The rows that pass the filters, on all pages and in order.

    Attributes:
        table: The rows before the filters.
        failing: For each row that passes, by position, whether it is a failure or is undecided.
        filters: The names of the filters.
    """

    table: pd.DataFrame
    failing: pd.Series
    filters: list[str]

    @property
    def positions(self) -> pd.Index:
        return self.failing.index

    @property
    def description(self) -> str:
        return Message("Only the rows that were listed: {filters}.", filters=listed(self.filters))


def _flag(table: pd.DataFrame, name: str) -> pd.Series:
    """A column of True and False that the table may lack."""
    return table[name].eq(True) if name in table else pd.Series(False, table.index)


def _picks(table: pd.DataFrame, analysis: Analysis) -> dict[str, Group]:
    kinds = ("slice", "outcome") if "outcome" in table else ("slice",)
    return {kind: group for kind in kinds if (group := picked(analysis, kind))}


def choose_order(analysis: Analysis, scored: Scored) -> None:
    orders = [name for name in _ORDERS if name in scored.table]
    if len(orders) > 1:
        st.selectbox(
            translate("Order of the rows"),
            orders,
            format_func=lambda name: translate(_ORDERS[name]),
            **choice("order", analysis).among(orders),
        )


def _order(analysis: Analysis, scored: Scored, positions: pd.Index) -> pd.Index:
    """In file order, the rows that the judge left undecided come first."""
    table, name = scored.uncorrected.table, choice("order", analysis).value
    values = _flag(table, "undecided")
    if name == "score" and (probabilities := confidence(table)) is not None:
        values = probabilities
    elif name == "gold_rank" and name in table:
        values = table[name]
    return values[positions].astype(float).sort_values(ascending=False, kind="stable").index


def _holding(table: pd.DataFrame, text: str) -> pd.Series:
    """Causes are also found by the words that they are shown in."""
    causes = [cause for cause in RULES if text.casefold() in translate(cause).casefold()]
    return search(table, text) | table["cause"].isin(causes)


def filtered(table: pd.DataFrame, analysis: Analysis, scored: Scored) -> Listing:
    """Draws the filters. `table` is the system's, cut to the picked slice."""
    right = scored.results.right[table.index]
    kinds = ["failures", "all", "noted"] if scored.results.scores else ["all", "noted"]
    if "unsupported" in table:  # a right answer may have one too
        kinds.insert(-1, "unsupported")
    setting = choice("shown-rows", analysis)
    if "outcome" in table:
        flipped = table["outcome"].isin(["fixed", "broken"])
        kinds = ["flipped", *kinds] if flipped.any() else kinds
        setting = choice("compared-rows", analysis)
    with controls("filters", horizontal=True, vertical_alignment="center", gap="xsmall"):
        kind = st.selectbox(
            translate("Rows"),
            kinds,
            format_func=lambda kind: translate(_KINDS[kind]),
            width=210,
            **HIDDEN_LABEL,
            **setting.among(kinds),
        )
        text = st.text_input(
            translate("Search"),
            placeholder=translate("Search texts, tags and notes"),
            **HIDDEN_LABEL,
            **choice("search", analysis, str, "").widget(),
        )

    failing = right.eq(0) | ~table["cause"].isin(["", OTHER_WORDS])
    if "outcome" in table:  # a row fails if either system gets it wrong
        failing |= table["outcome"].eq("broken")
    passing = pd.Series(True, table.index)
    if kind == "failures":  # the row that was just put right stays until another is opened
        is_open = table.index == choice("row", analysis, int).value
        passing = failing | (_flag(table, "corrected") & is_open)
    elif kind == "flipped":
        passing = flipped
    elif kind == "unsupported":
        passing = summary.scores_of(table, "supported").eq(0)
    elif kind == "noted":
        passing = _flag(table, "corrected") | table["tags"].map(bool) | table["note"].ne("")
    picks = _picks(table, analysis)
    filters: list[str] = [group_title(group) for group in picks.values()]
    if kind != "all":
        filters.append(Message(_KINDS[kind]))
    if "outcome" in picks:
        passing = passing & table["outcome"].eq(picks["outcome"][1])
    if wanted := (text or "").strip():
        passing = passing & _holding(table, wanted)
        filters.append(Message("holding “{text}”", text=wanted))
    return Listing(table, failing[_order(analysis, scored, table.index[passing])], filters)


def _cell(value: Any) -> str:
    """A cell's text, cut between words. Text without spaces is cut anywhere."""
    text = "" if pd.isna(value) else str(value)[: 2 * LONGEST_CELL]
    short = textwrap.shorten(text, LONGEST_CELL, placeholder="…")
    return text[: LONGEST_CELL // 2] + "…" if short == "…" else short


def _cells(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows in the words of the page, under the names of `_COLUMNS`. Empty columns are gone."""
    noted = [
        " ".join([translate(listed([*map(tag_title, tags)])), note]).strip()
        for tags, note in zip(rows["tags"], rows["note"], strict=True)
    ]
    cells = rows.assign(said=summary.said(rows), noted=noted)
    cells["cause"] = rows["cause"].map(translate).where(~_flag(rows, "corrected"), _checked)
    if "exact_match" in rows:
        cells["gold"] = [translate(either([*dict.fromkeys(golds)])) for golds in rows["gold"]]
    for name in cells.filter(["outcome", "said", "other"] if "text_a" in rows else ["outcome"]):
        cells[name] = cells[name].map(translate, na_action="ignore")
    cells = cells.filter(list(_COLUMNS)).astype(object).fillna("")
    if "outcome" in cells:
        del cells["cause"]
    return cells.loc[:, cells.ne("").any()]


def _checked(causes: pd.Series) -> pd.Series:
    return causes.map(
        lambda cause: translate("{cause} (checked)", cause=cause or translate("Right"))
    )


def _table_html(cells: pd.DataFrame, selected: int) -> str:
    header = "".join(
        f'<th class="mrc-cell-{name}">{translate(_COLUMNS[name])}</th>' for name in cells
    )
    lines = [f"<tr>{header}</tr>"]
    for position, row in cells.iterrows():
        current = ' aria-current="true"' if position == selected else ""
        texts = "".join(
            f'<td class="mrc-cell-{name}" dir="auto">{escape(_cell(value))}</td>'
            for name, value in row.items()
        )
        lines.append(f'<tr tabindex="0" data-position="{position}"{current}>{texts}</tr>')
    return f'<div class="mrc-rows mrc-scrolling"><table>{"".join(lines)}</table></div>'


def _show_footer(listing: Listing, analysis: Analysis, page: int) -> None:
    count = len(listing.positions)

    def turned() -> None:
        first = (state["table-page"] - 1) * PAGE_ROWS
        choice("row", analysis, int).put(int(listing.positions[first]))

    with controls("pages", horizontal=True, vertical_alignment="center", gap="small"):
        template = translatable("{count:,} row") if count == 1 else translatable("{count:,} rows")
        st.markdown(translate(template, count=count), width="content")
        for kind, group in _picks(listing.table, analysis).items():
            st.button(
                literal(f"{translate(group_title(group))[:40]} ✕"),
                key=f"drop-{kind}",
                on_click=pick,
                args=[analysis, kind, None],
                size="small",
            )
        if count > PAGE_ROWS:
            st.space("stretch")
            state["table-page"] = page + 1
            pages = math.ceil(count / PAGE_ROWS)
            st.pagination(pages, key="table-page", on_change=turned, max_visible_pages=5)


def show_table(listing: Listing, analysis: Analysis) -> int | None:
    """One page of rows. Gives the position of the selected row, whose page is the one shown."""
    positions = listing.positions
    if positions.empty:
        st.info(translate("No row fits these filters."))
        _show_footer(listing, analysis, 0)
        return None
    selected = choice("row", analysis, int)
    if selected.value not in positions:
        selected.put(int(positions[0]))
    page = positions.get_loc(selected.value) // PAGE_ROWS
    rows = listing.table.loc[positions[page * PAGE_ROWS : (page + 1) * PAGE_ROWS]]
    show_linked(_table_html(_cells(rows), selected.value), "table", selected.put)
    _show_footer(listing, analysis, page)
    return int(selected.value)


def step_buttons(listing: Listing, analysis: Analysis, position: int) -> None:
    """To the failures before and after this row, among the rows shown; or to any, if none fails."""
    stops, forward = listing.failing, translate("Next failure")
    if not stops.any():
        stops, forward = ~stops, translate("Next row")
    place = listing.positions.get_loc(position)
    sides = {
        (translate("Previous"), "K"): stops.iloc[:place].iloc[::-1],
        (forward, "J"): stops.iloc[place + 1 :],
    }
    for (label, shortcut), side in sides.items():
        target = int(side.idxmax()) if side.any() else None
        put = choice("row", analysis, int).put
        st.button(label, shortcut=shortcut, on_click=put, args=[target], disabled=target is None)


def shown_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows under the columns and titles that the page shows."""
    return _cells(rows).rename(columns=lambda name: translate(_COLUMNS[name]))
