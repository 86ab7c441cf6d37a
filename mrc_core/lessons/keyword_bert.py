"""Keyword-BERT: do two questions mean the same?"""

from typing import Any

import numpy as np

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import percent
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.teaching import labelled_bars, token_boxes
from mrc_core.figures.headlines import keyword_note
from mrc_core.figures.views.matching import MatchingViews
from mrc_core.language import translatable, translate
from mrc_core.lessons import keyword_data
from mrc_core.lessons.claims import with_claim
from mrc_core.lessons.parts import (
    Desk,
    Exercise,
    Input,
    Lesson,
    Shown,
    Step,
    counted,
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
    Input(
        "text-a",
        translatable("First question"),
        "What factors affect China's GDP?",
        chinese="哪些因素会影响中国的GDP",
    ),
    Input(
        "text-b",
        translatable("Second question"),
        "What factors affect America's GDP?",
        chinese="哪些因素会影响美国的GDP",
    ),
)
_SQUARE = ("tokens", "tokens")


def _match(desk: Desk, **settings: Any) -> Trace[Match]:
    texts = (desk.text("text-a", "first question"), desk.text("text-b", "second question"))
    return desk.trace("keyword-bert", *texts, **settings)


def _said(trace: Trace[Match]) -> str:
    verdict = trace.prediction
    if verdict.match:
        return translate("“same” ({chance} likely the same)", chance=percent(verdict.score))
    return translate("“different” ({chance} likely the same)", chance=percent(verdict.score))


def _grid(desk: Desk, trace: Trace[Match], field: Field, caption: str) -> Panel:
    return MatchingViews(trace, desk.palette).grid(field.point.title, caption, field)


def _words_only(field: Field) -> Field:
    axis = field.axes[0]
    return field.take([*axis.positions("a"), *axis.positions("b")])


def _opening(desk: Desk) -> Shown:
    trace = _match(desk)
    score = trace.prediction.score
    bars = [(translate("Same meaning"), score), (translate("Different meaning"), 1 - score)]
    panel = labelled_bars(
        translate("The verdict"),
        translate("The two sum to one."),
        bars,
        (translate("Verdict"), translate("Probability")),
        desk.palette,
        ".1%",
    )
    finding = translate(
        "For the two questions above, it says {verdict}. Change them at any step.",
        verdict=_said(trace),
    )
    return Shown(trace, panel, translate("2 probabilities"), finding)


def _keywords(desk: Desk) -> Shown:
    trace = _match(desk)
    axis, verdict = trace["keyword_mask"].axes[0], trace.prediction
    keywords = {"a": verdict.keywords_a, "b": verdict.keywords_b}
    colours = []
    for token in axis.tokens:
        extents = ((keyword.start, keyword.end) for keyword in keywords.get(token.part, ()))
        is_keyword = any(start <= token.start < end for start, end in extents)
        colours.append(theme.KEYWORD if is_keyword else theme.MUTED)
    caption = translate("One sequence for both questions. Keywords are orange.")
    panel = token_boxes(
        translate("The input"), caption, [(translate("Input"), axis.tokens, colours)], desk.palette
    )
    first = listing(quoted(keyword.text) for keyword in verdict.keywords_a) or translate("none")
    second = listing(quoted(keyword.text) for keyword in verdict.keywords_b) or translate("none")
    finding = translate(
        "Keywords of the first question: {first}. Of the second: {second}.",
        first=first,
        second=second,
    )
    return Shown(trace, panel, counted(len(axis), "tokens"), finding)


def _ordinary(desk: Desk) -> Shown:
    trace = _match(desk)
    field = trace["last_attention"].at(None)
    word, weight = strongest(_words_only(field.at(0)))
    caption = translate("The mean of all heads in the last layer. Each row sums to one.")
    finding = translate(
        "Of your words, [CLS] looks most at {word}: {weight:.0%} of its attention.",
        word=quoted(word),
        weight=weight,
    )
    shapes = shape(translate("attention"), trace["last_attention"], "heads", *_SQUARE)
    return Shown(trace, _grid(desk, trace, field, caption), shapes, finding)


def _mask(desk: Desk) -> Shown:
    trace = _match(desk)
    mask = trace["keyword_mask"]
    finding = translate(
        "{count:,} of the {total:,} cells are open.",
        count=int(mask.values.sum()),
        total=mask.values.size,
    )
    if not (trace.prediction.keywords_a and trace.prediction.keywords_b):
        finding += " " + translate(
            "A question without keywords leaves the other's words nothing to look at."
        )
    return Shown(
        trace,
        MatchingViews(trace, desk.palette).mask(),
        shape(translate("mask"), mask, *_SQUARE),
        finding,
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
    question = translate("Under this mask, which keyword will get the most attention in all?")
    reveal = translate("It is {word}. It gets {value:.1f} in all, where each word gives out 1.")
    return which_word(question, keywords, reveal) if keywords.values.size else None


def _keyword_layer(desk: Desk) -> Shown:
    trace = _match(desk)
    word, total = strongest(_received(trace))
    caption = translate("The mean of all heads. Each row sums to one, or is empty.")
    finding = (
        translate(
            "{word} gets the most attention, counting every place where it stands.",
            word=quoted(word),
        )
        if total
        else translate("With no keywords, every row is empty.")
    )
    shapes = shape(translate("attention"), trace["keyword_attention"], "heads", *_SQUARE)
    return Shown(
        trace, _grid(desk, trace, trace["keyword_attention"].at(None), caption), shapes, finding
    )


def _without_mask(desk: Desk) -> Exercise:
    before, after = _match(desk), _match(desk, edits=("off:keyword_mask",))
    flips = before.prediction.match != after.prediction.match
    reveal = translate(
        "With the mask: {before}. Without: {after}.", before=_said(before), after=_said(after)
    )
    return yes_or_no(translate("If the mask were lifted, would the verdict flip?"), flips, reveal)


def _verdict(desk: Desk) -> Shown:
    trace = _match(desk)
    runs = {
        translate("As trained"): trace,
        translate("Mask lifted"): _match(desk, edits=("off:keyword_mask",)),
        translate("Keyword attention off"): _match(desk, edits=("off:keyword_attention",)),
    }
    bars = [(name, run.prediction.score) for name, run in runs.items()]
    caption = translate(
        "Parts are switched off after training, which is not the paper's retrained comparison."
    )
    panel = labelled_bars(
        translate("Three runs"),
        caption,
        bars,
        (translate("Run"), translate("Likely the same")),
        desk.palette,
        ".1%",
    )
    flipping = [
        name.lower() for name, run in runs.items() if run.prediction.match != trace.prediction.match
    ]
    finding = translate("It says {verdict}, and so do the other two runs.", verdict=_said(trace))
    if flipping:
        changes = translate(" or the ").join(flipping)
        finding = translate(
            "It says {verdict}, but not with the {changes}.", verdict=_said(trace), changes=changes
        )
    if note := keyword_note(trace.prediction):
        finding += f"\n{note}"
    return Shown(trace, panel, translate("2 probabilities"), finding)


def _swapped(desk: Desk) -> Exercise:
    trace = _match(desk)
    other = desk.trace("keyword-bert", trace.text("b"), trace.text("a"))
    same = abs(trace.prediction.score - other.prediction.score) < 1e-6
    reveal = translate(
        "It gives {score:.3%} one way and {other_score:.3%} the other. Nothing in the network "
        "forces the two to agree.",
        score=trace.prediction.score,
        other_score=other.prediction.score,
    )
    return yes_or_no(
        translate("If the questions change places, is the probability exactly the same?"),
        same,
        reveal,
    )


STEPS = (
    Step(
        translatable("Start"),
        (0, 0),
        translatable("Do two questions mean the same?"),
        translatable(
            "A help desk can answer a new factual question by finding a stored one that means the "
            "same. No answer is extracted from a passage here; the model only judges a pair. The "
            "hard pairs differ in one word, so Keyword-BERT (2020) gives such words a branch of "
            "their own."
        ),
        r"(A, B) \longrightarrow P(\text{same meaning})",
        _opening,
        after=(),
    ),
    Step(
        translatable("Keywords"),
        (1, 0),
        translatable("Join the texts and mark the keywords"),
        translatable(
            "Both questions become one sequence of tokens, after [CLS] and each closed by [SEP]. "
            "A dictionary marks the keywords. It was made by counting which words are far more "
            "common in one subject than in the rest; names count too."
        ),
        r"\text{[CLS]}\ A\ \text{[SEP]}\ B\ \text{[SEP]}",
        _keywords,
        after=(),
    ),
    Step(
        translatable("BERT"),
        (2, 1),
        translatable("Let every token look at every token"),
        translatable(
            "Each token's vector passes through the layers of BERT, a transformer. In each, "
            "self-attention lets it take in any other token, in shares set by a softmax. Several "
            "heads do this at once."
        ),
        r"\mathrm{softmax}\big(Q K^\top / \sqrt d\,\big)\, V",
        _ordinary,
    ),
    Step(
        translatable("Mask"),
        (2, 2),
        translatable("Allow only the other side's keywords"),
        translatable(
            "For the second branch, a mask closes most cells. A token may look only at the other "
            "question, and there only at its keywords."
        ),
        r"m_{ij} = 1 \iff j \text{ is a keyword of the other text}",
        _mask,
        _most_seen,
    ),
    Step(
        translatable("Keyword layer"),
        (3, 2),
        translatable("Attend under the mask"),
        translatable(
            "One more layer runs beside BERT's last. It too reads what BERT's earlier layers "
            "made, but under the mask. So each word is held against the words of the other "
            "question that are likely to matter."
        ),
        r"\mathrm{softmax}\big(Q K^\top / \sqrt d \text{ where } m = 1\big)\, V",
        _keyword_layer,
        _without_mask,
        after=("BERT", "Mask"),
    ),
    Step(
        translatable("Verdict"),
        (4, 0),
        translatable("Join both branches"),
        translatable(
            "Pooling takes the keyword layer's mean over each question. Those two vectors, their "
            "differences and the ordinary [CLS] vector go through a last small layer, which gives "
            "the probability."
        ),
        r"[\,h_{\text{CLS}};\ h_A;\ h_B;\ h_A - h_B;\ h_B - h_A\,] \to P",
        _verdict,
        _swapped,
        after=("BERT", "Keyword layer"),
    ),
)
LESSON = Lesson(
    translatable("Keyword-BERT"), INPUTS, with_claim("Keyword-BERT", STEPS + keyword_data.STEPS)
)
