"""The whole model on one screen, for any trace.

`reading` and `pairs` choose a trace's stages from the vocabulary in `stages`, `description` turns
them into JSON, and `mountWhole` in static/whole.js draws that.
"""

from collections.abc import Sequence
from typing import Any

from mrc_core.figures.draw.theme import token_key
from mrc_core.figures.views import checked_trace
from mrc_core.figures.whole.description import WholeModel
from mrc_core.trace import Trace


def whole_model(
    trace: Trace[Any],
    focus_stages: Sequence[str] = (),
    cell: tuple[Any, ...] | None = None,
    outline: bool = False,
) -> dict[str, Any]:
    """The picture's description, in the current language, as a lesson or a document shows it.

    Args:
        focus_stages: Names of fields. Their stages stand out and are never left out. Where the
            whole does not fit the width, only they are drawn.
        cell: A field's name and a position on each of its axes. That cell starts out pinned.
        outline: Whether to draw only the stages' titles and the wires between them.
    """
    trace = checked_trace(trace)
    keys: list[str] = []
    focus = None
    if cell:
        name, *positions = cell
        tokens = [axis.tokens[i] for axis, i in zip(trace[name].axes, positions, strict=True)]
        words = sorted(tokens, key=lambda token: token.part == "question")  # as rows and columns
        keys = [name, *filter(None, map(token_key, words))]
        focus = words[0].start if words[0].part == "context" else None
    picture = WholeModel(trace, focus=focus)
    described = picture.outline() if outline else picture.description()
    return described | {"focusStages": list(focus_stages), "cell": keys or None}
