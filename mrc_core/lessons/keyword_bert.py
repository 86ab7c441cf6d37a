"""Keyword-BERT: do two questions mean the same?"""

from collections import defaultdict
from typing import Any

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import paragraph, percent
from mrc_core.figures.draw.teaching import token_boxes
from mrc_core.figures.headlines import keyword_note
from mrc_core.language import translatable, translate
from mrc_core.lessons import claims, keyword_data
from mrc_core.lessons.exercises import Exercise, highest, which, yes_or_no
from mrc_core.lessons.findings import counted, listing, quoted, shape, strongest
from mrc_core.lessons.parts import Desk, Input, Lesson, Shown, Step
from mrc_core.trace import Trace
from mrc_core.trace.results import Match

INPUTS = (
    Input(
        "text-a",
        translatable("First question"),
        "How do I quit my job immediately?",
        "路边停车怎么交费",
    ),
    Input(
        "text-b",
        translatable("Second question"),
        "How do I resign from my job right away?",
        "路边停车怎么计时",
    ),
)
_SQUARE = ("tokens", "tokens")


def _match(desk: Desk, **settings: Any) -> Trace[Match]:
    return desk.trace("keyword-bert", *map(desk.text, INPUTS), **settings)


def _said(score: float) -> str:
    """The verdict, from the probability that both questions mean the same."""
    if score > 0.5:
        return translate("“same” ({chance} likely the same)", chance=percent(score))
    return translate("“different” ({chance} likely the same)", chance=percent(score))


def _opening(desk: Desk) -> Shown:
    trace = _match(desk)
    verdict = trace.prediction
    finding = translate("Its verdict is {verdict}.", verdict=_said(verdict.score))
    chosen = translate("This example was chosen because the keyword layer decides it.")
    matters = ((verdict.score_without_keywords or 0) > 0.5) != verdict.match
    remarks = [chosen] if matters and desk.holds_examples(*INPUTS) else []
    return Shown(trace, None, translate("2 probabilities"), finding, remarks)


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
    field = trace["last_attention"].at(None).at(0)
    axis = field.axes[0]
    word, weight = strongest(field.take([*axis.positions("a"), *axis.positions("b")]))
    finding = translate(
        "Markers aside, [CLS] looks most at {word}: {weight:.0%} of its attention.",
        word=quoted(word),
        weight=weight,
    )
    shapes = shape(translate("attention"), trace["last_attention"], "heads", *_SQUARE)
    return Shown(trace, None, shapes, finding)


def _mask(desk: Desk) -> Shown:
    trace = _match(desk)
    mask = trace["keyword_mask"]
    finding = translate(
        "{count:,} of the {total:,} cells are open.",
        count=int(mask.values.sum()),
        total=mask.values.size,
    )
    if not (trace.prediction.keywords_a and trace.prediction.keywords_b):
        why = translate("A question without keywords leaves the other's words nothing to look at.")
        finding = paragraph(finding, why)
    return Shown(trace, None, shape(translate("mask"), mask, *_SQUARE), finding)


def _received(trace: Trace[Match]) -> dict[str, float]:
    """The attention that each keyword gets in the keyword layer, over all its tokens and places."""
    field, verdict = trace["keyword_attention"].at(None), trace.prediction
    spellings: dict[str, str] = {}
    totals: dict[str, float] = defaultdict(float)
    for part, keywords in (("a", verdict.keywords_a), ("b", verdict.keywords_b)):
        for keyword in keywords:
            columns = [
                token.part == part and keyword.start <= token.start < keyword.end
                for token in field.axes[1].tokens
            ]
            spelling = spellings.setdefault(keyword.text.lower(), keyword.text)
            totals[spelling] += float(field.values[:, columns].sum())
    return totals


def _most_seen(desk: Desk) -> Exercise | None:
    received = _received(_match(desk))
    question = translate("Under this mask, which keyword will get the most attention in all?")
    return which(question, received, ".1f") if received else None


def _keyword_layer(desk: Desk) -> Shown:
    trace = _match(desk)
    finding = translate("With no keywords, every row is empty.")
    if received := _received(trace):
        finding = translate(
            "Adding up each keyword's columns, the most attention goes to {words}: {total:.1f}.",
            words=listing(map(quoted, highest(received, ".1f"))),
            total=max(received.values()),
        )
    shapes = shape(translate("attention"), trace["keyword_attention"], "heads", *_SQUARE)
    return Shown(trace, None, shapes, finding)


def _without_mask(desk: Desk) -> Exercise:
    before, after = _match(desk).prediction, _match(desk, edits=("off:keyword_mask",)).prediction
    reveal = translate(
        "With the mask: {before}. Without: {after}.",
        before=_said(before.score),
        after=_said(after.score),
    )
    question = translate("If the mask were lifted, would the verdict flip?")
    return yes_or_no(question, before.match != after.match, reveal)


def _verdict(desk: Desk) -> Shown:
    trace = _match(desk)
    verdict = trace.prediction
    finding = translate("Its verdict is {verdict}.", verdict=_said(verdict.score))
    return Shown(trace, None, translate("2 probabilities"), finding, [keyword_note(verdict) or ""])


def _swapped(desk: Desk) -> Exercise:
    trace = _match(desk)
    other = desk.trace("keyword-bert", trace.text("b"), trace.text("a"))
    one_way, other_way = (f"{run.prediction.score:.3%}" for run in (trace, other))
    reveal = translate(
        "It gives {score} one way and {other_score} the other. Nothing in the network forces the "
        "two to agree.",
        score=one_way,
        other_score=other_way,
    )
    question = translate("If the questions change places, is the probability exactly the same?")
    return yes_or_no(question, None if one_way == other_way else False, reveal)


STEPS = (
    Step(
        "start",
        translatable("Opening"),
        translatable("Do two questions mean the same?"),
        translatable(
            "A help desk can answer a new factual question by finding a stored one that means the "
            "same. No answer is extracted from a passage here; the model only judges a pair. The "
            "hard pairs differ in one word, so Keyword-BERT (2020) gives such words a branch of "
            "their own."
        ),
        r"(A, B) \longrightarrow P(\text{same meaning})",
        _opening,
    ),
    Step(
        "keywords",
        translatable("Keywords"),
        translatable("Join the texts and mark the keywords"),
        translatable(
            "Both questions become one sequence of tokens, after [CLS] and each closed by [SEP]. "
            "A dictionary marks the keywords. It was made by counting which words are far more "
            "common in one subject than in the rest; names count too."
        ),
        r"\text{[CLS]}\ A\ \text{[SEP]}\ B\ \text{[SEP]}",
        _keywords,
    ),
    Step(
        "bert",
        translatable("BERT"),
        translatable("Let every token look at every token"),
        translatable(
            "Each token's vector passes through the layers of BERT, a transformer. In each, "
            "self-attention lets it take in any other token, in shares set by a softmax. Several "
            "heads do this at once."
        ),
        r"\mathrm{softmax}\big(Q K^\top / \sqrt d\,\big)\, V",
        _ordinary,
        stages=("last_attention", "layer_attention"),
    ),
    Step(
        "mask",
        translatable("Mask"),
        translatable("Allow only the other side's keywords"),
        translatable(
            "For the second branch, a mask closes most cells. A token may look only at the other "
            "question, and there only at its keywords."
        ),
        r"m_{ij} = 1 \iff j \text{ is a keyword of the other text}",
        _mask,
        _most_seen,
        stages=("keyword_mask",),
    ),
    Step(
        "keyword-layer",
        translatable("Keyword layer"),
        translatable("Attend under the mask"),
        translatable(
            "One more layer runs beside BERT's last. It too reads what BERT's earlier layers "
            "made, but under the mask. So each word is held against the words of the other "
            "question that are likely to matter."
        ),
        r"\mathrm{softmax}\big(Q K^\top / \sqrt d \text{ where } m = 1\big)\, V",
        _keyword_layer,
        _without_mask,
        stages=("keyword_attention", "keyword_mask"),
    ),
    Step(
        "verdict",
        translatable("Verdict"),
        translatable("Join both branches"),
        translatable(
            "Pooling takes the keyword layer's mean over each question. Those two vectors, their "
            "differences and the ordinary [CLS] vector go through a last small layer, which gives "
            "the probability."
        ),
        r"[\,h_{\text{CLS}};\ h_A;\ h_B;\ h_A - h_B;\ h_B - h_A\,] \to P",
        _verdict,
        _swapped,
        stages=("branches", "verdict"),
    ),
)
LESSON = Lesson(
    "keyword-bert",
    translatable("Keyword-BERT"),
    INPUTS,
    (*STEPS, *keyword_data.STEPS, claims.KEYWORD_BERT),
    chinese_steps=(claims.KEYWORD_BERT_ZH,),
)
