"""A QR code for a class to scan: of the app's address, or of a link to what is on screen."""

import html
import os
import socket
from urllib.parse import urlsplit

import segno
import streamlit as st

from mrc_app.shell.links import PARAMETER
from mrc_core.language import translatable, translate
from mrc_core.serving import ADDRESS_VARIABLE, is_loopback

_TARGETS = {"link": translatable("What you see"), "app": translatable("The app")}
_OPEN, _ADDRESS = "qr-code-open", "qr-code-address"
_EVERY_INTERFACE = (None, "", "0.0.0.0", "::")
_LONGEST_ADDRESS = 200  # with the longest link it still fits a code
state = st.session_state


def _own_address() -> str:
    """This machine's address in its network, or else its name."""
    name = socket.gethostname()
    try:
        addresses = socket.gethostbyname_ex(name)[2]
    except OSError:
        return name
    return next((address for address in addresses if not is_loopback(address)), name)


def class_address(url: str, page: str, listening_on: str | None) -> str:
    """The app's address for other devices, given a page's address in this browser."""
    parts = urlsplit(url)
    place = parts.netloc
    if is_loopback(parts.hostname) and listening_on in _EVERY_INTERFACE:
        place = _own_address() + (f":{parts.port}" if parts.port else "")
    return f"{parts.scheme}://{place}{parts.path.rstrip('/').removesuffix(f'/{page}')}"


def _only_this_machine(address: str) -> bool:
    try:
        return is_loopback(urlsplit(address).hostname)
    except ValueError:
        return False


def _show_code(page: str, scene_code: str | None) -> None:
    shown = "app"
    if scene_code:
        shown = st.segmented_control(
            translate("The code opens"),
            list(_TARGETS),
            default="link",
            required=True,
            format_func=lambda target: translate(_TARGETS[target]),
            key="qr-code-of",
            label_visibility="collapsed",
        )
    picture = st.container()
    listening_on = os.environ.get(ADDRESS_VARIABLE, st.get_option("server.address"))
    suggestion = class_address(st.context.url or "", page, listening_on)
    typed = st.text_input(
        translate("The app's address for other devices"),
        suggestion,
        max_chars=_LONGEST_ADDRESS,
        key=_ADDRESS,
        persist_state="session",
    )
    address = (typed.strip() or suggestion).rstrip("/")
    if _only_this_machine(address):
        advice = translate(
            "This address works only on this machine. For a class, start the app with "
            "`mrc demo --host 0.0.0.0`."
        )
        picture.warning(advice)
    target = f"{address}/?{PARAMETER}={scene_code}" if shown == "link" else address
    code = segno.make_qr(target, error="L")
    image = code.svg_data_uri(light="white", omitsize=True)
    alt = html.escape(translate("QR code"))
    picture.html(f'<img class="mrc-qr-code" alt="{alt}" src="{html.escape(image)}">')


def offer_qr_code() -> None:
    """The button, in Share."""

    def open_dialog() -> None:
        state[_OPEN] = True
        state["share"] = False

    st.button(translate("Show a QR code"), on_click=open_dialog, icon=":material/qr_code_2:")


def is_open() -> bool:
    return bool(state.get(_OPEN))


def show_dialog(page: str, scene_code: str | None) -> None:
    """`scene_code` is None if what is on screen does not fit a link."""

    def close() -> None:
        state[_OPEN] = False

    st.dialog(translate("Scan to open"), on_dismiss=close)(_show_code)(page, scene_code)
