"""The bar at the top: History, Share, the projector mode and the language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from mrc_app.shell import links, qr_code
from mrc_app.shell.history_menu import show_history
from mrc_app.state import keys
from mrc_app.state.language import in_this_language, switch_to
from mrc_app.state.settings import SAVED_TRACE, of_page
from mrc_app.state.visitor import is_private
from mrc_app.widgets.display import controls, literal, presenting, said
from mrc_app.widgets.models import model_title
from mrc_app.widgets.uploads import (
    FileEntry,
    parse_upload,
    parsed_file,
    store_file,
    take_for_parsing,
)
from mrc_core.figures.export.handout import HandoutOptions, handout_html
from mrc_core.files import Upload
from mrc_core.language import LANGUAGES, current_language, translatable, translate
from mrc_core.serving.links import LONGEST_CODE, Scene
from mrc_core.trace import Trace
from mrc_core.trace.file import load_trace, trace_bytes

_OFFER = "offered"
_PICKER = "shared"
state = st.session_state


@dataclass(frozen=True)
class Offer:
    """What a page shows beyond the values of its widgets. See `offer`."""

    trace: Trace[Any] | None = None
    before: Trace[Any] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    not_in_link: Sequence[str] = ()
    handout: HandoutOptions = field(default_factory=HandoutOptions)


def offer(
    trace: Trace[Any] | None,
    before: Trace[Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    not_in_link: Sequence[str] = (),
    handout: HandoutOptions | None = None,
) -> None:
    """Tell Share what the page shows.

    Args:
        trace: The pass on screen, for the handout and the trace file.
        before: The same input without its edits.
        settings: Values for the link that no widget holds.
        not_in_link: What the link cannot hold, such as "your dictionary".
        handout: The heads, stretch and tables on screen, and what the handout leaves out.
    """
    state[_OFFER] = Offer(trace, before, settings or {}, not_in_link, handout or HandoutOptions())


def forget_offer() -> None:
    """Before each run of a page."""
    for key in (_OFFER, keys.EDITS_SHOWN, keys.STEPPABLE):
        state.pop(key, None)


def _scene_or_trace(upload: Upload) -> tuple[Scene | Trace[Any], tuple[str, ...]]:
    """A link that was too long and went as a file, or a saved trace. Neither has notices."""
    is_link = b'"mrc-lens-link"' in upload.data[:200]
    return Scene.load(upload) if is_link else load_trace(upload), ()


def _open(upload: Upload, content: Scene | Trace[Any]) -> None:
    if isinstance(content, Scene):
        links.restore(content)
    else:
        SAVED_TRACE.put(store_file(upload))
        state[keys.GOING_TO] = "saved"


def open_waiting_file() -> None:
    """Open the file that Share's picker took, if any. This comes before the page."""
    parse_upload(_PICKER, _scene_or_trace, _open)


def saved_trace(entry: FileEntry) -> Trace[Any]:
    """The trace in a kept file. It is read once, however often it is drawn."""
    trace = parsed_file(_PICKER, entry, _scene_or_trace)
    assert isinstance(trace, Trace)
    return trace


def _show_link(page: str, shown: Offer) -> None:
    scene = links.scene_on_screen(page, shown.settings)
    code = scene.code()
    notes = [translatable("It holds the model, texts, edits and view on screen.")]
    if page == "errors":
        notes = [translatable("It holds none of your files or notes; use Export for those.")]
    if len(code) > LONGEST_CODE:
        st.markdown(
            translate("**This text is too long for a link.** Send it as a file, which opens below.")
        )
        st.download_button(
            translate("Download it as a file"), scene.to_bytes, "scene.json", on_click="ignore"
        )
    else:
        st.markdown(translate("**A link to what you see**"))
        st.code(f"{st.context.url or ''}?{links.PARAMETER}={code}", language=None)
        if is_private():
            notes.append(
                translatable("While the app listens on this machine alone, it works only here.")
            )
    st.caption(said(notes))
    if shown.not_in_link:
        things = translate(" or ").join(map(translate, shown.not_in_link))
        st.warning(literal(translate("It does not hold {things}.", things=things)))


def _offer_downloads(trace: Trace[Any], shown: Offer) -> None:
    """These buttons are hidden. The figure's Export menu lists them, and presses them."""

    def handout() -> bytes:
        titled = replace(trace, model=model_title(trace.model))
        return handout_html(titled, shown.before, shown.handout).encode(errors="backslashreplace")

    trace_label = translate("Trace (JSON)")
    if shown.before:
        trace_label = translate("Trace of the edited pass (JSON)")
    elif shown.handout.tables:
        trace_label = translate("Trace of this candidate (JSON)")
    with st.container(key="exports"):
        st.download_button(
            translate("Handout (HTML)"),
            in_this_language(handout),
            "handout.html",
            on_click="ignore",
        )
        st.download_button(trace_label, lambda: trace_bytes(trace), "trace.json", on_click="ignore")


def _show_share(page: str) -> None:
    shown = state.get(_OFFER, Offer())
    if of_page(page):
        _show_link(page, shown)
    qr_code.offer_qr_code()
    label = translatable("Open a saved trace, or a link's file")
    take_for_parsing(_PICKER, label, megabytes=200, is_text=False)


def _scene_code(page: str) -> str | None:
    """None if no link can hold what is on screen."""
    if not of_page(page):
        return None
    code = links.scene_on_screen(page, state.get(_OFFER, Offer()).settings).code()
    return code if len(code) <= LONGEST_CODE else None


def step(by: int) -> None:
    """Move along the page's views, or a lesson's steps."""
    key, options = state.get(keys.STEPPABLE, (None, ()))
    if key and state.get(key) in options:
        place = options.index(state[key]) + by
        if 0 <= place < len(options):
            state[key] = options[place]


def _present(on: bool) -> None:
    state[keys.PRESENTING] = on


def show_top_bar(page: str) -> None:
    with controls("share", horizontal=True, width="content", gap="small"):
        show_history(page)
        menu = st.popover(translate("Share"), key="share", on_change="rerun", type="tertiary")
        if menu.open:
            with menu.container(width=430):
                _show_share(page)
        st.button(translate("Present"), type="tertiary", on_click=_present, args=[True])
        for code, name in LANGUAGES.items():
            if code != current_language():
                st.button(name, f"to-{code}", type="tertiary", on_click=switch_to, args=[code])
    shown = state.get(_OFFER, Offer())
    if shown.trace is not None:
        _offer_downloads(shown.trace, shown)
    if qr_code.is_open():
        qr_code.show_dialog(page, _scene_code(page))
    if presenting():
        with st.container(key="remote", horizontal=True, width="content"):
            st.button(translate("Back"), on_click=step, args=[-1], shortcut="Left")
            st.button(translate("Next"), on_click=step, args=[1], shortcut="Right")
            st.button(translate("Leave"), on_click=_present, args=[False], shortcut="Esc")
