"""History, in the bar at the top: the texts and files that this page has held."""

import streamlit as st

from mrc_app.state import history
from mrc_app.widgets.display import literal
from mrc_app.widgets.undo import destructive_button, offer_undo, show_undo
from mrc_core.language import translatable, translate

_UNDO_SCOPE = "history"


def _clear() -> None:
    offer_undo(_UNDO_SCOPE, translatable("Cleared your earlier texts and files."), history.clear())


def _show_entries(group: history.Group) -> None:
    st.markdown(f"**{translate(group.title)}**")
    for number, entry in enumerate(history.earlier(group)):
        st.button(
            literal(group.preview(entry)),
            key=f"once-earlier-{group.name}-{number}",
            on_click=history.fill,
            args=(group, entry),
            type="tertiary",
        )


def show_history(page: str) -> None:
    groups = [group for group in history.GROUPS if page in group.pages]
    if not groups:
        return
    menu = st.popover(translate("History"), key="history", on_change="rerun", type="tertiary")
    if not menu.open:
        return
    with menu.container(width=430, gap="xsmall", key="history-menu"):
        for group in groups:
            if history.earlier(group):
                _show_entries(group)
        st.caption(
            translate(
                "When you replace a text or file of your own, the last {count} are "
                "listed here. They are kept on the server, for this browser alone.",
                count=history.MOST_ENTRIES,
            )
        )
        destructive_button(translate("Clear the history of all pages"), "clear-history", _clear)
        show_undo(_UNDO_SCOPE)
