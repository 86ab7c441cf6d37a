"""Choosing a layer and a head, from lists or from a map of them all."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.state import keys
from mrc_app.state.session import keep, kept, put
from mrc_app.widgets.display import controls, said, show_panel
from mrc_core.figures.draw.grids import clickable
from mrc_core.figures.draw.panel import Panel
from mrc_core.language import translatable, translate
from mrc_core.trace import Field
from mrc_core.trace.attention import Heads, ranked_heads
from mrc_core.trace.roles import SELF_ATTENTION

_MOST_RANKED = 6
state = st.session_state


_WORDING = {  # an axis's label, one of its members, and their mean
    "layer": (
        translatable("Layer"),
        translatable("Layer {number}"),
        translatable("Mean of layers"),
    ),
    "head": (translatable("Head"), translatable("Head {number}"), translatable("Mean of heads")),
}


def _choose_number(name: str, count: int, key: str, disabled: bool = False) -> int | None:
    """One layer or head, counted from 0, or None for the mean of all."""
    if keep(key, 0) not in range(count + 1):
        state[key] = 0
    label, one, mean = _WORDING[name]
    number = st.selectbox(
        translate(label),
        range(count + 1),
        format_func=lambda n: translate(one, number=n) if n else translate(mean),
        width=165,
        disabled=disabled,
        label_visibility="collapsed",
        **kept(key),
    )
    return number - 1 if number else None


def choose_heads(page: str, field: Field) -> Heads:
    """A list for each of the field's layer and head axes."""
    sizes = {axis.name: len(axis) for axis in field.axes}
    can_roll_out = tuple(axis.name for axis in field.axes) == SELF_ATTENTION
    rollout = can_roll_out and bool(keep(keys.rollout(page), False))
    layer = head = None
    with controls("heads", horizontal=True, vertical_alignment="center", width="content"):
        if "layer" in sizes:
            layer = _choose_number("layer", sizes["layer"], keys.layer(page))
        if "head" in sizes:
            head = _choose_number("head", sizes["head"], keys.head(page), disabled=rollout)
        if can_roll_out:
            st.toggle(
                translate("Rollout"),
                help=translate(
                    "Multiplies the layers' mean attention and residuals, on whole words, up to "
                    "this layer."
                ),
                **kept(keys.rollout(page)),
            )
    return Heads(layer, head, rollout)


def show_head_map(page: str, panel: Panel, opened_view: str) -> None:
    """A (layer, head) figure whose cells open that head in the view with this id."""
    [shares] = panel.fields

    def open_head(layer: int, head: int) -> None:
        put(keys.layer(page), layer + 1)
        put(keys.head(page), head + 1)
        put(keys.rollout(page), False)
        put(keys.view(page), opened_view)

    def clicked(point: dict[str, Any]) -> None:
        open_head(int(point["y"]), int(point["x"]))

    grid, ranking = st.columns([3, 1], gap="large")
    with grid:
        caption = said([panel.caption, translate("Click a cell to open that head.")])
        figure = clickable(panel.figure, shares)
        show_panel(replace(panel, caption=caption, figure=figure), "heads", clicked)
    with ranking.container(gap="xxsmall"):
        st.markdown(translate("**Heads with the highest values**"))
        for heads, share in ranked_heads(shares)[:_MOST_RANKED]:
            label = f"{translate(heads.description).capitalize()}: {share:.0%}"
            st.button(label, on_click=open_head, args=(heads.layer, heads.head), type="tertiary")
