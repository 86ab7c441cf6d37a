"""Share and Present: links, handouts, saved traces, and the projector mode."""

from collections.abc import Container, Mapping
from typing import Any

import streamlit as st

from mrc_app.display import controls, presenting
from mrc_app.inputs import BY_SCRIPT, RULES, THRESHOLDS, carry, take_upload
from mrc_app.models import is_private, offered
from mrc_app.what_if import MODES
from mrc_app.what_if.edits import Stacked
from mrc_core import InputError
from mrc_core.figures.handout import handout_html
from mrc_core.files import Upload, read_text
from mrc_core.serving.links import LONGEST_CODE, Scene
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edit
from mrc_core.trace.file import load_trace, trace_bytes
from mrc_core.whatif import perturb

PARAMETER = "scene"
state = st.session_state


def _what_if(page: str) -> dict[str, Any]:
    texts = (f"{name}-{page}" for name in ("distractor", "Name", "Becomes"))
    choices = {f"what-if-{page}": MODES, f"break-{page}": tuple(perturb.RULES)}
    return choices | dict.fromkeys(texts, str) | {f"seed-{page}": range(10**6)}


# What a link may set on each page: a type, the allowed values, or a task whose model it names.
# Released links carry these names, so they stay.
SETTINGS: dict[str, dict[str, Any]] = {
    "read": {
        **dict.fromkeys(("question", "passage", "view"), str),
        **{"reader": "reading", "minimal": bool, "rollout": bool, "rule": tuple(RULES)},
        **{"threshold": THRESHOLDS, "keep": range(1, 11), "layer": range(999), "head": range(999)},
        **_what_if("read"),
    },
    "match": {
        **dict.fromkeys(("text_a", "text_b", "match-view"), str),
        **{"matcher": "matching", "match-head": range(999), "own-keywords": list},
        **_what_if("match"),
    },
    "rank": {
        **dict.fromkeys(("rank_question", "candidates", "rank-view"), str),
        **{"ranker": "ranking", "own-candidate": range(10**6)},
        **{f"k-{most}": range(1, most + 1) for most in range(2, 51)},
        **_what_if("rank"),
    },
    "compare": dict.fromkeys(("question", "passage", "compare-view"), str)
    | {"compared": "reading"},
    "learn": {"lesson": str, "step": str, "transformer": "reading"},
    "errors": {"errors-view": str},
    "keywords": {},
    "models": {},
}
_KINDS = {"read": "reading", "compare": "reading", "match": "matching", "rank": "ranking"}


def offer(
    trace: Trace[Any] | None,
    before: Trace[Any] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Tell Share what the page shows: its trace, and settings that no widget holds."""
    state["offered"] = (trace, before, dict(settings or {}))


def _rule_for(page: str, name: str) -> Any:
    return str if page == "learn" and name.startswith("learn-") else SETTINGS[page].get(name)


def _allowed(rule: type | Container[Any] | None, value: Any) -> bool:
    if isinstance(rule, type):
        return type(value) is rule
    # True equals 1, and 1.0 is in a range, but neither will do for a widget.
    return rule is not None and value in rule and type(value) is type(next(iter(rule)))  # type: ignore[call-overload]


def _restore(scene: Scene) -> None:
    """A link never names a folder or starts a download: it gets only the models in the list."""
    if scene.page not in SETTINGS:
        raise InputError("This link is for a page that this release does not have.")
    values: dict[str, Any] = {}
    refused = []
    for name, value in scene.settings.items():
        if not isinstance(rule := _rule_for(scene.page, name), str):
            values |= {name: value} if _allowed(rule, value) else {}
        elif isinstance(value, list if name == "compared" else str):
            names = list(dict.fromkeys(value if isinstance(value, list) else [value]))
            known = [own for own in names if own in offered(rule)][:3]
            refused += [own for own in names if own not in (*known, BY_SCRIPT, "keyword-bert")]
            values |= {name: known if name == "compared" else known[0]} if known else {}
    for name in (*SETTINGS[scene.page], "step-lesson"):
        state.pop(name, None)
    carry(_KINDS.get(scene.page, scene.page), values)
    state[f"edits-{scene.page}"] = [Stacked(Edit.parse(edit)) for edit in scene.edits]
    state["going-to"] = scene.page
    if refused:
        state["link-refusal"] = InputError(
            f"The link is for the model {refused[0][:100]}, which is not in this server's list. "
            "What you see comes from another model."
        )


def follow_link(page: str) -> None:
    """Restore a link's scene once, and go to the page that it or an opened file asks for."""
    for key in ("offered", "edits-shown", "steppable"):
        state.pop(key, None)
    if (code := st.query_params.get(PARAMETER)) and state.get("followed") != code:
        state["followed"] = code
        _restore(Scene.of_code(code))
    if (wanted := state.pop("going-to", page)) != page:
        st.switch_page(f"views/{wanted}.py")
    if refusal := state.pop("link-refusal", None):
        raise refusal


def open_file(upload: Upload) -> None:
    if '"mrc-lens-link"' in read_text(upload)[:200]:
        _restore(Scene.load(upload))
    else:
        state["saved"], state["going-to"] = (upload.name, load_trace(upload)), "saved"


def _show_link(page: str, more: Mapping[str, Any]) -> None:
    kept = {name: state[name] for name in SETTINGS[page] if state.get(name) is not None}
    scene = Scene(page, {**kept, **more}, tuple(map(str, state.get("edits-shown", ()))))
    if len(code := scene.code()) > LONGEST_CODE:
        st.markdown("**This text is too long for a link.** Send it as a file, which opens below.")
        st.download_button("Download it as a file", scene.to_bytes, "scene.json", on_click="ignore")
        return
    notes = {"errors": "It holds none of your files or notes; use Export for those."}
    reach = "While the app listens on this machine alone, it works only here." * is_private()
    st.markdown("**A link to what you see**")
    st.code(f"{st.context.url or ''}?{PARAMETER}={code}", language=None)
    st.caption(f"{notes.get(page, 'It holds the model, text, edits and view.')} {reach}")


def _show_share(page: str) -> None:
    trace, before, more = state.get("offered", (None, None, {}))
    if page in SETTINGS:
        _show_link(page, more)
    if trace:
        with st.container(horizontal=True):
            st.download_button(
                "Handout (HTML)",
                lambda: handout_html(trace, before).encode(errors="backslashreplace"),
                "handout.html",
                help="Every view of this example in one interactive page that works offline.",
                on_click="ignore",
            )
            st.download_button(
                "Trace (JSON)",
                lambda: trace_bytes(trace),
                "trace.json",
                help="This forward pass. It opens here without its model.",
                on_click="ignore",
            )
    take_upload("shared", "Open a saved trace, or a link's file", open_file, megabytes=200)


def step(by: int) -> None:
    """Move along the page's views, or a lesson's steps."""
    key, options = state.get("steppable", (None, ()))
    if key and state.get(key) in options:
        state[key] = options[min(max(options.index(state[key]) + by, 0), len(options) - 1)]


def show_share_bar(page: str) -> None:
    with controls("share", horizontal=True, width="content", gap="small"):
        popover = st.popover("Share", key="share", on_change="rerun", type="tertiary")
        if popover.open:
            with popover.container(width=430):
                _show_share(page)
        st.button("Present", type="tertiary", on_click=state.update, args=[{"presenting": True}])
    if presenting():
        with st.container(key="remote", horizontal=True, width="content"):
            st.button("Back", on_click=step, args=[-1], shortcut="Left")
            st.button("Next", on_click=step, args=[1], shortcut="Right")
            st.button("Leave", on_click=state.update, args=[{"presenting": False}], shortcut="Esc")
