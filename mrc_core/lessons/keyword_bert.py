"""Keyword-BERT: do two questions mean the same?"""

from typing import Any

import numpy as np

from mrc_core.figures import theme
from mrc_core.figures.headlines import keyword_note
from mrc_core.figures.matching import MatchingViews
from mrc_core.figures.panel import Panel
from mrc_core.figures.prose import percent
from mrc_core.figures.teaching import labelled_bars, token_boxes
from mrc_core.lessons import keyword_data
from mrc_core.lessons.claims import with_claim
from mrc_core.lessons.parts import (
    Desk,
    Exercise,
    Input,
    Lesson,
    Shown,
    Step,
    listing,
    quoted,
    shape,
    strongest,
    summed_by_word,
    which_word,
    yes_or_no,
)
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Match

INPUTS = (
    Input("text-a", "First question", "What factors affect China's GDP?"),
    Input("text-b", "Second question", "What factors affect America's GDP?"),
)
_SQUARE = ("tokens", "tokens")


def _match(desk: Desk, **settings: Any) -> Trace[Match]:
    texts = (desk.text("text-a", "first question"), desk.text("text-b", "second question"))
    return desk.trace("keyword-bert", *texts, **settings)


def _said(trace: Trace[Match]) -> str:
    verdict = trace.prediction
    return (
        f"“{'same' if verdict.match else 'different'}” ({percent(verdict.score)} likely the same)"
    )


def _grid(desk: Desk, trace: Trace[Match], field: Field, caption: str) -> Panel:
    return MatchingViews(trace, desk.palette).grid(field.point.title, caption, field)


def _words_only(field: Field) -> Field:
    axis = field.axes[0]
    return field.take([*axis.positions("a"), *axis.positions("b")])


def _opening(desk: Desk) -> Shown:
    trace = _match(desk)
    score = trace.prediction.score
    bars = [("Same meaning", score), ("Different meaning", 1 - score)]
    panel = labelled_bars(
        "The verdict", "The two sum to one.", bars, ("Verdict", "Probability"), desk.palette, ".1%"
    )
    finding = f"For the two questions above, it says {_said(trace)}. Change them at any step."
    return Shown(trace, panel, "2 probabilities", finding)


def _keywords(desk: Desk) -> Shown:
    trace = _match(desk)
    axis, verdict = trace["keyword_mask"].axes[0], trace.prediction
    keywords = {"a": verdict.keywords_a, "b": verdict.keywords_b}
    colours = []
    for token in axis.tokens:
        extents = ((keyword.start, keyword.end) for keyword in keywords.get(token.part, ()))
        is_keyword = any(start <= token.start < end for start, end in extents)
        colours.append(theme.KEYWORD if is_keyword else theme.MUTED)
    caption = "One sequence for both questions. Keywords are orange."
    panel = token_boxes("The input", caption, [("Input", axis.tokens, colours)], desk.palette)
    first = listing(quoted(keyword.text) for keyword in verdict.keywords_a) or "none"
    second = listing(quoted(keyword.text) for keyword in verdict.keywords_b) or "none"
    finding = f"Keywords of the first question: {first}. Of the second: {second}."
    return Shown(trace, panel, f"{len(axis)} tokens", finding)


def _ordinary(desk: Desk) -> Shown:
    trace = _match(desk)
    field = trace["last_attention"].at(None)
    word, weight = strongest(_words_only(field.at(0)))
    caption = "The mean of all heads in the last layer. Each row sums to one."
    finding = f"Of your words, [CLS] looks most at {quoted(word)}: {weight:.0%} of its attention."
    shapes = shape("attention", trace["last_attention"], "heads", *_SQUARE)
    return Shown(trace, _grid(desk, trace, field, caption), shapes, finding)


def _mask(desk: Desk) -> Shown:
    trace = _match(desk)
    mask = trace["keyword_mask"]
    finding = f"{int(mask.values.sum()):,} of the {mask.values.size:,} cells are open."
    if not (trace.prediction.keywords_a and trace.prediction.keywords_b):
        finding += " A question without keywords leaves the other's words nothing to look at."
    return Shown(
        trace, MatchingViews(trace, desk.palette).mask(), shape("mask", mask, *_SQUARE), finding
    )


def _received(trace: Trace[Match]) -> Field:
    """The attention that each word gets in the keyword layer, over all its places."""
    field = trace["keyword_attention"].at(None)
    return summed_by_word(
        _words_only(Field(field.at(0).point, field.values.sum(0), field.axes[1:]))
    )


def _most_seen(desk: Desk) -> Exercise | None:
    received = _received(_match(desk))
    keywords = received.take(np.flatnonzero(received.values).tolist())
    question = "Under this mask, which keyword will get the most attention in all?"
    reveal = "It is {word}. It gets {value:.1f} in all, where each word gives out 1."
    return which_word(question, keywords, reveal) if keywords.values.size else None


def _keyword_layer(desk: Desk) -> Shown:
    trace = _match(desk)
    word, total = strongest(_received(trace))
    caption = "The mean of all heads. Each row sums to one, or is empty."
    finding = (
        f"{quoted(word)} gets the most attention, counting every place where it stands."
        if total
        else "With no keywords, every row is empty."
    )
    shapes = shape("attention", trace["keyword_attention"], "heads", *_SQUARE)
    return Shown(
        trace, _grid(desk, trace, trace["keyword_attention"].at(None), caption), shapes, finding
    )


def _without_mask(desk: Desk) -> Exercise:
    before, after = _match(desk), _match(desk, edits=("off:keyword_mask",))
    flips = before.prediction.match != after.prediction.match
    reveal = f"With the mask: {_said(before)}. Without: {_said(after)}."
    return yes_or_no("If the mask were lifted, would the verdict flip?", flips, reveal)


def _verdict(desk: Desk) -> Shown:
    trace = _match(desk)
    runs = {
        "As trained": trace,
        "Mask lifted": _match(desk, edits=("off:keyword_mask",)),
        "Keyword attention off": _match(desk, edits=("off:keyword_attention",)),
    }
    bars = [(name, run.prediction.score) for name, run in runs.items()]
    caption = (
        "Parts are switched off after training, which is not the paper's retrained comparison."
    )
    panel = labelled_bars(
        "Three runs", caption, bars, ("Run", "Likely the same"), desk.palette, ".1%"
    )
    flipping = [
        name.lower() for name, run in runs.items() if run.prediction.match != trace.prediction.match
    ]
    finding = f"It says {_said(trace)}, and so do the other two runs."
    if flipping:
        finding = f"It says {_said(trace)}, but not with the {' or the '.join(flipping)}."
    if note := keyword_note(trace.prediction):
        finding += f"\n{note}"
    return Shown(trace, panel, "2 probabilities", finding)


def _swapped(desk: Desk) -> Exercise:
    trace = _match(desk)
    other = desk.trace("keyword-bert", trace.text("b"), trace.text("a"))
    same = abs(trace.prediction.score - other.prediction.score) < 1e-6
    reveal = (
        f"It gives {trace.prediction.score:.3%} one way and {other.prediction.score:.3%} the "
        f"other. Nothing in the network forces the two to agree."
    )
    return yes_or_no(
        "If the questions change places, is the probability exactly the same?", same, reveal
    )


STEPS = (
    Step(
        "Start",
        (0, 0),
        "Do two questions mean the same?",
        "A help desk can answer a new factual question by finding a stored one that means the "
        "same. No answer is extracted from a passage here; the model only judges a pair. The hard "
        "pairs differ in one word, so Keyword-BERT (2020) gives such words a branch of their own.",
        r"(A, B) \longrightarrow P(\text{same meaning})",
        _opening,
        after=(),
    ),
    Step(
        "Keywords",
        (1, 0),
        "Join the texts and mark the keywords",
        "Both questions become one sequence of tokens, after [CLS] and each closed by [SEP]. A "
        "dictionary marks the keywords. It was made by counting which words are far more common "
        "in one subject than in the rest; names count too.",
        r"\text{[CLS]}\ A\ \text{[SEP]}\ B\ \text{[SEP]}",
        _keywords,
        after=(),
    ),
    Step(
        "BERT",
        (2, 1),
        "Let every token look at every token",
        "Each token's vector passes through the layers of BERT, a transformer. In each, "
        "self-attention lets it take in any other token, in shares set by a softmax. Several heads "
        "do this at once.",
        r"\mathrm{softmax}\big(Q K^\top / \sqrt d\,\big)\, V",
        _ordinary,
    ),
    Step(
        "Mask",
        (2, 2),
        "Allow only the other side's keywords",
        "For the second branch, a mask closes most cells. A token may look only at the other "
        "question, and there only at its keywords.",
        r"m_{ij} = 1 \iff j \text{ is a keyword of the other text}",
        _mask,
        _most_seen,
    ),
    Step(
        "Keyword layer",
        (3, 2),
        "Attend under the mask",
        "One more layer runs beside BERT's last. It too reads what BERT's earlier layers made, but "
        "under the mask. So each word is held against the words of the other question that are "
        "likely to matter.",
        r"\mathrm{softmax}\big(Q K^\top / \sqrt d \text{ where } m = 1\big)\, V",
        _keyword_layer,
        _without_mask,
        after=("BERT", "Mask"),
    ),
    Step(
        "Verdict",
        (4, 0),
        "Join both branches",
        "Pooling takes the keyword layer's mean over each question. Those two vectors, their "
        "differences and the ordinary [CLS] vector go through a last small layer, which gives the "
        "probability.",
        r"[\,h_{\text{CLS}};\ h_A;\ h_B;\ h_A - h_B;\ h_B - h_A\,] \to P",
        _verdict,
        _swapped,
        after=("BERT", "Keyword layer"),
    ),
)
LESSON = Lesson("Keyword-BERT", INPUTS, with_claim("Keyword-BERT", STEPS + keyword_data.STEPS))
