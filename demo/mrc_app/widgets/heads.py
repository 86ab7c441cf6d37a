"""Choosing a layer and a head, from lists or from a map of them all."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.state import settings
from mrc_app.state.settings import Setting
from mrc_app.widgets.display import controls, said, show_panel
from mrc_core.figures.draw.grids import clickable
from mrc_core.figures.draw.panel import Panel
from mrc_core.language import translatable, translate
from mrc_core.trace import Field
from mrc_core.trace.attention import Heads, ranked_heads
from mrc_core.trace.roles import SELF_ATTENTION

_MOST_RANKED = 6


_WORDING = {  # an axis's label, one of its members, and their mean
    "layer": (
        translatable("Layer"),
        translatable("Layer {number}"),
        translatable("Mean of layers"),
    ),
    "head": (translatable("Head"), translatable("Head {number}"), translatable("Mean of heads")),
}


def _settings_of(page: str) -> tuple[Setting, Setting, Setting]:
    """A page's layer, head and rollout. Only some pages' links hold them."""
    return (
        settings.LAYER.get(page, Setting(f"{page}-layer", range(999), 0)),
        settings.HEAD.get(page, Setting(f"{page}-head", range(999), 0)),
        settings.ROLLOUT.get(page, Setting(f"{page}-rollout", bool, False)),
    )


def _choose_number(name: str, count: int, setting: Setting, disabled: bool = False) -> int | None:
    """One layer or head, counted from 0, or None for the mean of all."""
    label, one, mean = _WORDING[name]
    number = st.selectbox(
        translate(label),
        range(count + 1),
        format_func=lambda n: translate(one, number=n) if n else translate(mean),
        width=165,
        disabled=disabled,
        label_visibility="collapsed",
        **setting.among(range(count + 1)),
    )
    return number - 1 if number else None


def choose_heads(page: str, field: Field) -> Heads:
    """A list for each of the field's layer and head axes."""
    layers, heads, rolling_out = _settings_of(page)
    sizes = {axis.name: len(axis) for axis in field.axes}
    can_roll_out = tuple(axis.name for axis in field.axes) == SELF_ATTENTION
    rollout = can_roll_out and rolling_out.value
    layer = head = None
    with controls("heads", horizontal=True, vertical_alignment="center", width="content"):
        if "layer" in sizes:
            layer = _choose_number("layer", sizes["layer"], layers)
        if "head" in sizes:
            head = _choose_number("head", sizes["head"], heads, disabled=rollout)
        if can_roll_out:
            st.toggle(
                translate("Rollout"),
                help=translate(
                    "Multiplies the layers' mean attention and residuals, on whole words, up to "
                    "this layer."
                ),
                **rolling_out.widget(),
            )
    return Heads(layer, head, rollout)


def show_head_map(page: str, panel: Panel, open_view: Callable[[], None]) -> None:
    """A (layer, head) figure. A click on a cell chooses that head and calls `open_view`."""
    [shares] = panel.fields

    def open_head(layer: int, head: int) -> None:
        for setting, value in zip(_settings_of(page), (layer + 1, head + 1, False), strict=True):
            setting.put(value)
        open_view()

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
