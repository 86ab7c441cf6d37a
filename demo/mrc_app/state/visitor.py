"""Who a visitor is: the host or a guest, known by a random token in a cookie."""

import re
import secrets

import streamlit as st

from mrc_core.serving import is_host

COOKIE = "mrc_visitor"
_TOKEN = "token"
_NO_COOKIES = "no-cookies"
state = st.session_state


def is_private() -> bool:
    """True if only this machine can connect, so the visitor may name folders and downloads."""
    return is_host(st.get_option("server.address"), st.context.headers)


def _valid(token: object) -> str | None:
    return token if isinstance(token, str) and re.fullmatch(r"[0-9a-f]{48}", token) else None


def token() -> str:
    if _TOKEN not in state:
        state[_TOKEN] = _valid(st.context.cookies.get(COOKIE)) or secrets.token_hex(24)
    return str(state[_TOKEN])


def adopt_token(reported: object) -> None:
    """The browser's cookie is not ours: another tab set it first, or cookies are refused."""
    state[_TOKEN] = _valid(reported) or token()
    state[_NO_COOKIES] = not _valid(reported)


def refuses_cookies() -> bool:
    return bool(state.get(_NO_COOKIES))
