"""Who a visitor is, by a random token in a cookie, and the database that is theirs alone."""

import re
import secrets

import streamlit as st

from mrc_app.display import component, literal
from mrc_app.models import is_private
from mrc_core import InputError
from mrc_core.analysis.store import Store, visitor_file

COOKIE = "mrc_visitor"
GUEST_BYTES = 10**9
state = st.session_state


def _valid(token: object) -> str | None:
    return token if isinstance(token, str) and re.fullmatch(r"[0-9a-f]{48}", token) else None


def token() -> str:
    if "token" not in state:
        state["token"] = _valid(st.context.cookies.get(COOKIE)) or secrets.token_hex(24)
    return str(state["token"])


@st.cache_resource(max_entries=128, show_spinner=False)
def _opened(owner: str, most_bytes: int | None) -> Store:
    return Store(visitor_file(owner), most_bytes)


def visitor_store() -> Store:
    """If the data folder cannot be written, a store in memory, with a message that says so."""

    def reported() -> None:
        kept = _valid(state["visitor"]["token"])
        state["token"], state["no-cookies"] = kept or token(), not kept

    component("visitor")(
        data={"name": COOKIE, "token": token()}, key="visitor", on_token_change=reported
    )
    if state.get("no-cookies"):
        st.warning("This browser refuses cookies, so it cannot find your work again. Export it.")
    most = None if is_private() else GUEST_BYTES
    if "unsaved-store" not in state:
        try:
            return _opened(token(), most)
        except InputError as error:
            state["unsaved-store"] = (Store(None, most), str(error))
    store, cause = state["unsaved-store"]
    st.warning(literal(f"{cause} Until then, your work lasts only as long as this tab: export it."))
    return store
