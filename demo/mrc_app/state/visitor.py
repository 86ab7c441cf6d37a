"""Who a visitor is: the host or a guest, known by a random token in a cookie."""

import streamlit as st

from mrc_core.serving import is_host
from mrc_core.serving.cookies import new_token, token_in

_TOKEN = "token"
state = st.session_state


def is_private() -> bool:
    """True if only this machine can connect, so the visitor may name folders and downloads."""
    return is_host(st.get_option("server.address"), st.context.headers)


def token() -> str:
    """The browser's token. One that refuses cookies gets a token for this session alone."""
    if _TOKEN not in state:
        state[_TOKEN] = token_in(dict(st.context.cookies)) or new_token()
    return str(state[_TOKEN])


def refuses_cookies() -> bool:
    """True for a browser, which always names its page's origin, that has sent no token."""
    return "Origin" in st.context.headers and token_in(dict(st.context.cookies)) is None
