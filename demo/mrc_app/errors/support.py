"""Errors: a judged response beside its passages, and the judge's attention."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import Any

import streamlit as st

from mrc_app.errors.choices import HIDDEN_LABEL
from mrc_app.errors.linked import show_linked
from mrc_app.widgets.display import controls, palette, show_error, show_panel
from mrc_app.widgets.heads import choose_heads
from mrc_app.widgets.work import computed, heavy
from mrc_core import InputError
from mrc_core.analysis.columns import Claim, Row
from mrc_core.analysis.judging.judge import WORDS, Judge
from mrc_core.figures.draw.captions import paragraph, percent
from mrc_core.figures.draw.theme import shortened
from mrc_core.figures.views import views_of
from mrc_core.language import translatable, translate
from mrc_core.text.passages import passage_extents
from mrc_core.trace.attention import Heads

_FINDINGS = {
    "supported": translatable(
        "The highlighted passage supports this sentence (support: {support})."
    ),
    "contradicted": translatable("The highlighted passage contradicts this sentence."),
    "unsupported": translatable("No passage supports this sentence (support: {support})."),
}
_VERDICT = -1  # in place of a sentence's number: the response against the reference


def _finding(claim: Claim) -> str:
    finding = translate(_FINDINGS[claim["stance"]], support=percent(claim["support"] or 0))
    if claim["wrong_citations"]:
        return paragraph(finding, translate("The framed citation points at the wrong passage."))
    return finding


def _weakest(claims: Sequence[Claim]) -> int | None:
    """The number of the least supported sentence, among those that claim something."""
    numbers = [number for number, claim in enumerate(claims) if claim["stance"] in _FINDINGS]
    return min(numbers, key=lambda number: claims[number]["support"] or 0, default=None)


def _response_html(text: str, claims: Sequence[Claim]) -> str:
    pieces = []
    copied_to = 0
    weakest = _weakest(claims)
    for number, claim in enumerate(claims):
        if claim["stance"] not in _FINDINGS:
            continue
        pieces.append(escape(text[copied_to : claim["start"]]))
        pieces.append(
            f'<span tabindex="0" data-claim="{number}" data-stance="{claim["stance"]}" '
            f'data-finding="{escape(_finding(claim))}"{" data-first" * (number == weakest)}>'
        )
        copied_to = claim["start"]
        for start, end in claim["wrong_citations"]:
            pieces.append(f"{escape(text[copied_to:start])}<mark>{escape(text[start:end])}</mark>")
            copied_to = end
        pieces.append(f"{escape(text[copied_to : claim['end']])}</span>")
        copied_to = max(copied_to, claim["end"])
    return "".join(pieces) + escape(text[copied_to:])


def _passages_html(context: str, claims: Sequence[Claim]) -> str:
    """Each stretch of a passage lists the claims whose source it is."""
    sources = [(*span, number) for number, claim in enumerate(claims) for span in claim["sources"]]
    edges = {edge for start, end, _ in sources for edge in (start, end)}
    extents = passage_extents(context)
    blocks = []
    for rank, (first, last) in enumerate(extents, 1):
        pieces = [f"<b>{rank}</b>"] if len(extents) > 1 else []
        borders = sorted({first, last, *(edge for edge in edges if first < edge < last)})
        for left, right in pairwise(borders):
            numbers = " ".join(str(n) for start, end, n in sources if start <= left < end)
            pieces.append(f'<span data-sources="{numbers}">{escape(context[left:right])}</span>')
        blocks.append(f'<div class="mrc-source" dir="auto">{"".join(pieces)}</div>')
    return "".join(blocks)


def judged_html(row: Row) -> str:
    """The question, the response with its judged sentences, and the passages."""
    claims = row["claims"]
    hint = ""
    if _weakest(claims) is not None:
        hint = '<div class="mrc-stance" aria-live="polite"></div>'

    def part(label: str, body: str, style: str = "") -> str:
        return f'<span class="mrc-label">{label}</span><div class="{style}" dir="auto">{body}</div>'

    parts = [
        part(translate("Question"), escape(row["question"])) if row["question"] else "",
        part(translate("The response"), _response_html(row["prediction"], claims)) + hint,
    ]
    if row["context"]:
        passages = _passages_html(row["context"], claims)
        parts.append(part(translate("Retrieved"), passages, "mrc-scrolling"))
    return f'<div class="mrc-judged">{"".join(parts)}</div>'


def show_judged(row: Row) -> None:
    show_linked(judged_html(row), "judged")


def show_attention(row: Row, place: Any) -> bool:
    """A switch, put in `place`, that draws the judge's attention. True while it is on."""
    titles = {
        number: shortened(row["prediction"][claim["start"] : claim["end"]], 70)
        for number, claim in enumerate(row["claims"])
        if claim["sources"]
    }
    if row["gold"] and row["prediction"]:
        titles[_VERDICT] = translate("The response against the reference")
    if row["judge"] == WORDS or not titles:
        return False
    with place, controls("attention", horizontal=True, vertical_alignment="center"):
        if not st.toggle(translate("Show the judge's attention"), key="judge-attention"):
            return False
        numbers = list(titles)
        weakest = _weakest(row["claims"])
        number = st.selectbox(
            translate("Sentence"),
            numbers,
            numbers.index(weakest) if weakest in numbers else 0,
            format_func=titles.__getitem__,
            width=380,
            **HIDDEN_LABEL,
        )
    texts = (row["question"], row["context"], row["prediction"], *row["gold"])
    try:
        trace = computed(
            ("judge's trace", row["judge"], number, texts),
            lambda: Judge(row["judge"]).trace(row, None if number == _VERDICT else number),
            heavy,
            translatable("Running the judge"),
        )
    except InputError as error:
        show_error(error)
        return True
    view = next(iter(views_of(trace).values()))
    heads = choose_heads("judge", view.by_head) if view.by_head else Heads()
    show_panel(views_of(trace, palette(), heads)[view.code](), "judge")
    return True
