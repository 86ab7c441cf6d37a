"""The user's texts as running prose: the data that static/prose.js draws and links to figures.

Text goes to the browser as JSON and is written with `textContent`, so it is never read as markup.
"""

import html
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from mrc_core.figures.browser import phrases
from mrc_core.figures.draw.captions import wording_for
from mrc_core.figures.draw.panel import Mark, Panel
from mrc_core.figures.draw.theme import token_key
from mrc_core.figures.headlines import headlines
from mrc_core.figures.views.comparing import distinct_names
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.language import current_language, translatable, translate
from mrc_core.text import Token, is_word
from mrc_core.text.passages import passage_extents
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Match, Prediction

AROUND = 70  # characters that stay in view on each side of a mark when a passage is folded
_SOUGHT = ("answer", "guess", "gold", "rival1", "rival2")  # marks that must be in view
_LABELS = {
    "question": translatable("Question"),
    "context": translatable("Passage"),
    "a": translatable("First"),
    "b": translatable("Second"),
    "candidate": translatable("Candidate"),
}


def page_language() -> str:
    """For the `lang` attribute, by which a browser chooses its fonts and its voice."""
    return "zh-CN" if current_language() == "zh" else "en"


def html_table(header: Iterable[str], rows: Iterable[Sequence[Any]]) -> str:
    """Every cell is escaped."""

    def line(tag: str, cells: Iterable[Any]) -> str:
        escaped = "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells)
        return f"<tr>{escaped}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<table class="mrc-table">{line("th", header)}{body}</table>'


def far_from(text: str, places: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The stretches of a text that can be folded away so that these places are seen together."""
    borders = [0]
    for start, end in sorted(places):
        # Fold at a blank if one is near, so that no word is cut.
        before = max(start - AROUND, 0)
        before = max(text.find(" ", before, start), before)
        after = min(end + AROUND, len(text))
        if after < len(text) and (blank := text.rfind(" ", end, after)) >= 0:
            after = blank + 1
        if before - borders[-1] < AROUND // 2:
            borders[-1] = max(borders[-1], after)
        else:
            borders += [before, after]
    borders.append(len(text))
    pairs = zip(borders[::2], borders[1::2], strict=True)
    return [(start, end) for start, end in pairs if end - start >= AROUND // 2]


def _segments(text: str, tokens: Sequence[Token], marks: Sequence[Mark]) -> list[list[str]]:
    """[text, word key, classes] for each stretch; joined, the texts are the input again."""
    sought = {(start, end) for start, end, name in marks if name in _SOUGHT}
    if len(sought) > 1:
        marks = [*marks, *((start, end, "far") for start, end in far_from(text, list(sought)))]
    keys = {token.start: token_key(token) for token in tokens}
    borders = {0, len(text)}
    for token in tokens:
        borders.update((token.start, token.end))
    for start, end, _ in marks:
        borders.update((start, end))
    ordered = np.array(sorted(borders))
    classes: list[list[str]] = [[] for _ in ordered]
    for start, end, name in marks:
        first, stop = ordered.searchsorted([start, end])
        if name.startswith("opens-"):  # it has no length, and goes with whatever begins there
            stop += 1
        for i in range(first, stop):
            classes[i].append(name)
    return [
        [text[start:end], keys.get(start, ""), " ".join(classes[i])]
        for i, (start, end) in enumerate(pairwise(ordered.tolist()))
    ]


def _best_span(prediction: Prediction) -> list[tuple[int, int]]:
    """The answer's characters; for a yes-or-no question, those of the sentence to look at."""
    joined = prediction.joined()
    spans = [joined.evidence] if joined.evidence else joined.answers[:1]
    return [(span.start, span.end) for span in spans if span.in_passage]


def _openings(context: str) -> list[Mark]:
    """Marks that label each of several passages with its number."""
    extents = passage_extents(context)
    if len(extents) == 1:
        return []
    return [
        (start, start, f"opens-{n}") for n, (start, end) in enumerate(extents, 1) if end > start
    ]


def _marks(trace: Trace[Any]) -> dict[str, list[Mark]]:
    marks: dict[str, list[Mark]] = defaultdict(list)
    result = trace.prediction
    if isinstance(result, Match):
        for part, keywords in (("a", result.keywords_a), ("b", result.keywords_b)):
            # Numbered, so that keywords with no space between them stay separate marks.
            for number, keyword in enumerate(keywords):
                marks[part].append((keyword.start, keyword.end, f"keyword k{number}"))
    if isinstance(result, Prediction):
        for sentence in result.joined().sentences:
            if not sentence.kept:
                marks["context"].append((sentence.start, sentence.end, "dropped"))
        for start, end in _best_span(result):
            is_unsure = result.abstains or result.evidence
            marks["context"].append((start, end, "guess" if is_unsure else "answer"))
        marks["context"] += _openings(trace.text("context"))
    return marks


def _rounded(field: Field) -> list[Any]:
    return list(np.nan_to_num(field.values).astype(float).round(5).tolist())


def _keys(field: Field, axis: int = 0) -> list[str]:
    return [token_key(token) for token in field.axes[axis].tokens]


def _tinting(panel: Panel) -> dict[str, Any]:
    """What tints the texts. At rest, a passage's marks and words such as "the" are left clear."""
    tints = []
    for whole in panel.tints:
        tint = whole.take(
            [
                i
                for i, token in enumerate(whole.axes[0].tokens)
                if token.part == "question"
                or (is_word(token.text) and token.text.lower() not in FUNCTION_WORDS)
            ]
        )
        tints.append(
            {"title": translate(tint.point.title), "keys": _keys(tint), "values": _rounded(tint)}
        )
    if panel.pointing is None:
        return {"tints": tints, "pointing": None}
    pointing = {
        "title": translate(panel.pointing.point.title),
        "rows": _keys(panel.pointing),
        "columns": _keys(panel.pointing, 1),
        "values": _rounded(panel.pointing),
    }
    return {"tints": tints, "pointing": pointing}


def _linked_texts(
    trace: Trace[Any], panel: Panel, more_marks: Sequence[Mark] = ()
) -> dict[str, Any]:
    """The texts with their marks, and what tints them. `more_marks` go into the passage."""
    fields = [*panel.fields, *panel.tints]
    if panel.pointing:
        fields.append(panel.pointing)
    words: dict[str, set[Token]] = defaultdict(set)
    for axis in {axis for field in fields for axis in field.axes if axis.name != "sentence"}:
        for token in axis.tokens:
            words[token.part].add(token)
    marks = _marks(trace)
    marks["context"] += more_marks
    for part, panel_marks in panel.marks.items():
        marks[part] += panel_marks

    with wording_for(trace):
        data: dict[str, Any] = {"texts": [], "notes": dict(panel.notes), "phrases": phrases()}
        data |= _tinting(panel)
    for part, text in trace.texts:
        segments = _segments(text, list(words[part]), marks[part])
        if part == "answer":
            data["written"] = segments
        else:
            label = translate(_LABELS[part])
            data["texts"].append({"part": part, "label": label, "segments": segments})
    if isinstance(trace.prediction, Prediction):
        data["shares"] = [passage.share for passage in trace.prediction.passages]
    sought = [(start, end) for start, end, name in marks["context"] if name in _SOUGHT]
    stretch = panel.stretch
    if stretch and sought and not any(overlaps(place, stretch) for place in sought):
        data["follow"] = f"context:{stretch[0]}"  # the user has moved the figure elsewhere
    return data


def before_and_after(
    before: Trace[Any], after: Trace[Any], panel: Panel, unedited: Panel | None = None
) -> dict[str, Any]:
    """`prose` of an edited trace, under the results with and without its edits.

    `unedited` is the same view without the edits. A saved picture of it gets its own tint.
    """
    results = headlines([(before, translate("Before")), (after, translate("After"))])
    results["unedited"] = _tinting(unedited) if unedited else None
    earlier = []
    if isinstance(before.prediction, Prediction):
        results["answers"][1]["tinted"] = True
        if _best_span(before.prediction) != _best_span(after.prediction):
            earlier = [(start, end, "rival1") for start, end in _best_span(before.prediction)]
            results["answers"][0]["mark"] = "rival1"
    return _linked_texts(after, panel, earlier) | results


def marked_texts(question: str, context: str, marks: Sequence[Mark]) -> dict[str, Any]:
    """A question and its passage with no model behind them."""
    parts = (("question", question, ()), ("context", context, [*marks, *_openings(context)]))
    texts = [
        {
            "part": part,
            "label": translate(_LABELS[part]),
            "segments": _segments(text, (), text_marks),
        }
        for part, text, text_marks in parts
    ]
    return {"texts": texts, "tints": [], "linked": False, "phrases": phrases()}


def prose(
    trace: Trace[Any],
    panel: Panel,
    others: Sequence[Trace[Prediction]] = (),
    gold: tuple[int, int] | None = None,
    with_score: bool = False,
) -> dict[str, Any]:
    """The result and both texts, tinted as the panel says.

    Args:
        others: More readers' traces of the same input. Their answers are listed and marked.
        gold: The characters of the right answer, to mark in the passage.
        with_score: Whether to state a candidate's score, as where no ranking stands beside it.
    """
    traces = [trace, *others]
    labels: Sequence[str | None] = distinct_names(traces) if others else [None]
    results = headlines(list(zip(traces, labels, strict=True)))
    marks = [(*gold, "gold")] if gold else []
    for number, other in enumerate(others, 1):
        if _best_span(other.prediction) == _best_span(trace.prediction):
            continue
        name = f"rival{min(number, 2)}"
        marks += [(start, end, name) for start, end in _best_span(other.prediction)]
        results["answers"][number]["mark"] = name
    if "answers" in results:
        results["answers"][0]["tinted"] = True
    if not with_score:
        results.pop("scores", None)
    return _linked_texts(trace, panel, marks) | results
