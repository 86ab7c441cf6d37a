"""Several passages in one text box, and leaving some of them out."""

import re
from collections.abc import Sequence

import streamlit as st

from mrc_app.state import settings
from mrc_app.widgets.display import controls, literal
from mrc_core.figures.draw.captions import percent
from mrc_core.language import translate
from mrc_core.text import has_text
from mrc_core.text.passages import SEPARATOR, check_passage_count, join_passages
from mrc_core.trace.results import Prediction

BORDER = "\n---\n"
_TYPED_BORDER = re.compile(r"\r?\n[ \t]*---[ \t]*\r?\n")
_MOST_BUTTONS = 10


def as_typed(joined: str) -> str:
    """What a model was given, as the text box shows it."""
    return joined.replace(SEPARATOR, BORDER)


def typed_passages(text: str) -> list[str]:
    """A line of three hyphens ends a passage."""
    passages = [passage for passage in _TYPED_BORDER.split(as_typed(text)) if has_text(passage)]
    check_passage_count(len(passages))
    return passages if len(passages) > 1 else [text]


def left_out(passages: Sequence[str]) -> set[int]:
    """The indices of the passages that the user has left out. At least one stays."""
    settings.LEFT_OUT.tie(*passages)
    numbers = set(settings.LEFT_OUT.value or ())
    indices = {index for index in range(len(passages)) if str(index + 1) in numbers}
    return indices if len(indices) < len(passages) else set()


def context_of(passages: Sequence[str]) -> str:
    """What the reader is given. A passage left out is blank, so the rest keep their numbers."""
    omitted = left_out(passages)
    if len(passages) == 1:
        return passages[0]
    return join_passages("" if index in omitted else text for index, text in enumerate(passages))


def _leave_out(indices: set[int]) -> None:
    settings.LEFT_OUT.put([str(index + 1) for index in sorted(indices)] or None)


def show_shares(
    passages: Sequence[str], prediction: Prediction, labels: Sequence[str] = ()
) -> None:
    """A button for each passage, with its share. It leaves the passage out, or puts it back."""
    if len(prediction.passages) != len(passages):
        return
    omitted = left_out(passages)
    shares = [passage.share for passage in prediction.passages]
    best_first = sorted(set(range(len(passages))) - omitted, key=lambda index: -shares[index])
    with controls("passages", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(translate("Click a passage to leave it out:"), width="content")
        for index in sorted({*best_first[:_MOST_BUTTONS], *omitted}):
            label = f"**{index + 1}** · {literal(percent(shares[index]))}"
            if index in omitted:
                label = translate("~~{number}~~ left out", number=index + 1)
            st.button(
                label,
                key=f"passage-{index}",
                help=literal(translate(labels[index]) if labels else f"{passages[index][:80]}…"),
                on_click=_leave_out,
                args=[omitted ^ {index}],
                disabled=best_first == [index],
                size="small",
            )
        if len(best_first) > _MOST_BUTTONS:
            count = translate(
                "(the best {shown} of {total:,})", shown=_MOST_BUTTONS, total=len(best_first)
            )
            st.caption(count, width="content")
