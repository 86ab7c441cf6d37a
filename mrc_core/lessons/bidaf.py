"""BiDAF in eleven steps, between an opening and one word's story."""

from dataclasses import replace

import numpy as np

from mrc_core import notices
from mrc_core.figures.draw.captions import paragraph, percent, with_commas
from mrc_core.figures.draw.theme import KEYWORD
from mrc_core.language import translatable, translate
from mrc_core.lessons import bidaf_words, claims
from mrc_core.lessons.exercises import Exercise, by_word, does_the_answer_change, which
from mrc_core.lessons.findings import (
    BOTH_TEXTS,
    answer_position,
    answered,
    best_cell,
    content_positions,
    cosine,
    counted,
    labelled,
    quoted,
    scored,
    shape,
    strongest,
)
from mrc_core.lessons.parts import OPENING, PASSAGE, QUESTION, Desk, Lesson, Shown, Step
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction


def pointer_shapes(trace: Trace[Prediction]) -> str:
    return translate(
        "one start and one end number for each of {count}",
        count=counted(len(trace["start"].values), "tokens"),
    )


def _opening(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    finding = translate("BiDAF answers {answer}.", answer=answered(trace))
    return Shown(trace, None, pointer_shapes(trace), finding)


def _best_partner(desk: Desk) -> Exercise | None:
    field = desk.read(detail=True)["similarity"]
    passage, question = field.axes
    j = content_positions(question)[-1]
    asked = translate(
        "Next the two texts meet. Which word of the passage will match {asked} best?",
        asked=quoted(question.tokens[j]),
    )
    return which(asked, by_word(field.arranged("question", "context").at(j)), "z.2f")


def _similarity(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["similarity"]
    t, j = best_cell(field)
    finding = translate(
        "Punctuation aside, the strongest cell joins {one} and {other}, at {value:.2f}.",
        one=quoted(field.axes[0].tokens[t]),
        other=quoted(field.axes[1].tokens[j]),
        value=field.values[t, j],
    )
    return Shown(trace, None, shape("S", field, *BOTH_TEXTS), finding, cell=("similarity", t, j))


def _without_c2q(desk: Desk) -> Exercise:
    question = translate("If all attention were shared evenly, would the answer change?")
    return does_the_answer_change(question, desk.read(), desk.read(edits=("off:c2q",)))


def _without_q2c(desk: Desk) -> Exercise:
    question = translate("If that summary were replaced by zeros, would the answer change?")
    return does_the_answer_change(question, desk.read(), desk.read(edits=("off:q2c",)))


def _what_is_marked(trace: Trace[Prediction]) -> str:
    return translate("best guess") if trace.prediction.abstains else translate("answer")


def _c2q(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["c2q"]
    t = answer_position(trace, field.axes[0])
    asked, weight = strongest(field.at(t))
    span = _what_is_marked(trace)
    finding = translate(
        "{word}, where the {span} starts, gives most to {asked}: {weight:.0%} of its attention.",
        word=quoted(field.axes[0].tokens[t]),
        span=span,
        asked=quoted(asked),
        weight=weight,
    )
    cell = ("c2q", t, int(field.values[t].argmax()))
    return Shown(trace, None, shape("a", field, *BOTH_TEXTS), finding, cell=cell)


def _q2c(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field, best = trace["q2c"], trace.prediction.answers[0]
    word, weight = strongest(field)
    place = translatable("{word} gets the most, {weight:.0%}. It is not part of the {span}.")
    if best.start <= word.start < best.end:
        place = translatable("{word} gets the most, {weight:.0%}. It lies in the {span}.")
    finding = translate(place, word=quoted(word), weight=weight, span=_what_is_marked(trace))
    cell = ("q2c", int(field.values.argmax()))
    return Shown(trace, None, shape("b", field, "passage tokens"), finding, cell=cell)


def _fusion(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    fused = trace["fused"]
    sizes = [np.linalg.norm(part, axis=1) for part in np.split(fused.values, 4, axis=1)]
    words = fused.axes[0]
    names = (
        translate("1 the word"),
        translate("2 its question"),
        translate("3 word × question"),
        translate("4 word × summary"),
    )
    caption = translate("Each cell is the length of one quarter of a vector; nothing sums to one.")
    parts = labelled("G", words, dict(zip(names, sizes, strict=True)))
    panel = desk.strips(translate("The four parts of G"), caption, parts)
    t = int(sizes[2].argmax())
    frame = {"color": KEYWORD, "width": 3}
    panel.figure.add_shape(type="rect", x0=t - 0.5, x1=t + 0.5, y0=1.5, y1=2.5, line=frame)
    finding = translate(
        "Follow part 3 along the passage. Of all words, {word} has the longest there: the framed "
        "cell, at {length:.2f}.",
        word=quoted(words.tokens[t]),
        length=sizes[2][t],
    )
    return Shown(trace, panel, shape("G", fused, "tokens", "units"), finding, focus=words.tokens[t])


def _modelling(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    t = answer_position(trace, trace["start"].axes[0])
    finding = translate(
        "{word} got {weight:.0%} of Q2C. After these layers, its chance of being the start is "
        "{chance}.",
        word=quoted(trace["start"].axes[0].tokens[t]),
        weight=trace["q2c"].values[t],
        chance=percent(float(trace["start"].values[t])),
    )
    shapes = shape("M", trace["modelled"], "tokens", "units")
    return Shown(trace, None, shapes, finding, cell=("start", t))


def _spans(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    spans = with_commas(scored(span.text, span.score) for span in trace.prediction.answers[:3])
    finding = translate("The best spans, in order: {spans}.", spans=spans)
    if trace.prediction.abstains:
        finding = paragraph(
            finding,
            translate("But all scores are so low that the answer is probably not in the passage."),
        )
    return Shown(trace, None, shape("p¹, p²", trace["start"], "tokens"), finding)


def _journey(trace: Trace[Prediction], t: int) -> list[str]:
    """What happens to the passage word at position t, one sentence for each stage."""
    words, best = trace["start"].axes[0], trace.prediction.answers[0]
    word, asked = words.tokens[t], strongest(trace["c2q"].at(t))
    place = 1 + int((trace["start"].values > trace["start"].values[t]).sum())
    others = [i for i in range(len(words)) if i != t]
    vectors = trace["context_encoded"].values
    closest = max(others, key=lambda i: cosine(vectors[i], vectors[t]), default=None)
    papers = (
        translate("is not listed, and is pieced together")
        if trace["assembled"].values[t]
        else translate("has an entry of its own")
    )
    company = (
        translate("It finds nobody else.")
        if closest is None
        else translate("It comes out most like {word}.", word=quoted(words.tokens[closest]))
    )
    chosen = best.start <= word.start < best.end
    verdict = translate("It is in.") if chosen else translate("It is not in.")
    return [
        translate(
            "Two classes. {word} learns what it means (it {papers}) and how it is spelled.",
            word=quoted(word),
            papers=papers,
        ),
        translate("The waiting room. It talks with its neighbours. {company}", company=company),
        translate(
            "The interview. Alone with the question, it heeds {asked} most ({value:.0%}).",
            asked=quoted(asked[0]),
            value=asked[1],
        ),
        translate(
            "Comparing notes. As the answer's start it is number {place} of {count} ({chance}).",
            place=place,
            count=len(words),
            chance=percent(float(trace["start"].values[t])),
        ),
        translate("The list goes up: {text}. {verdict}", text=quoted(best.text), verdict=verdict),
    ]


def _story(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    words = trace["start"].axes[0]
    t = desk.position(words, answer_position(trace, words))
    first, *rest = _journey(trace, t)
    hint = translate("Click any word of the passage to follow it instead.")
    return Shown(trace, None, "", first, rest, cell=("start", t), hint=hint)


STEPS = (
    Step(
        "start",
        translatable("Opening"),
        translatable("What BiDAF does"),
        notices.sentences(
            OPENING,
            translatable(
                "BiDAF (bidirectional attention flow, 2016) gives every word a chance of starting "
                "the answer and a chance of ending it. The next eleven steps show how."
            ),
        ),
        r"\text{(passage, question)} \longrightarrow \text{(start, end)}",
        _opening,
    ),
    *bidaf_words.STEPS[:-1],
    replace(bidaf_words.STEPS[-1], exercise=_best_partner),
    Step(
        "similarity",
        translatable("Similarity"),
        translatable("Compare every word with every word"),
        translatable(
            "Now the texts meet. Each passage word is scored against each question word, which "
            "fills a matrix S. A score has three learned terms: one for each word alone, and one "
            "for their product, unit by unit, which is large where the two agree."
        ),
        r"S_{tj} = w_1 \cdot H_t + w_2 \cdot U_j + w_3 \cdot (H_t \circ U_j)",
        _similarity,
        stages=("similarity",),
    ),
    Step(
        "c2q",
        translatable("C2Q"),
        translatable("Each passage word looks at the question"),
        translatable(
            "This is the first direction of attention, C2Q. A softmax turns one passage word's "
            "scores into shares. The word then takes a blend of the question's vectors in those "
            "shares: the question as this word sees it."
        ),
        r"a_t = \mathrm{softmax}(S_{t:}) \qquad \tilde U_t = \textstyle\sum_j a_{tj} U_j",
        _c2q,
        _without_c2q,
        stages=("c2q", "similarity"),
    ),
    Step(
        "q2c",
        translatable("Q2C"),
        translatable("The question picks out passage words"),
        translatable(
            "The other direction, Q2C, keeps only each passage word's best score. One softmax "
            "over the passage makes these into shares. They blend the passage into a single "
            "summary vector, the same for every word."
        ),
        r"b = \mathrm{softmax}_t(\max_j S_{tj}) \qquad \tilde h = \textstyle\sum_t b_t H_t",
        _q2c,
        _without_q2c,
        stages=("q2c", "row_max"),
    ),
    Step(
        "g",
        translatable("G"),
        translatable("Put four views of each word together"),
        translatable(
            "Each passage word now gets one long vector, G, of four parts: the word itself; the "
            "question as it sees it; the product of those two; and its product with the summary. "
            "No word is thrown away, which is why attention is said to flow."
        ),
        r"G_t = [\,H_t;\ \tilde U_t;\ H_t \circ \tilde U_t;\ H_t \circ \tilde h\,]",
        _fusion,
        stages=("fused",),
    ),
    Step(
        "modelling",
        translatable("Modelling"),
        translatable("Read the passage again, knowing the question"),
        translatable(
            "Two more BiLSTM layers run over G. An answer often matches nothing in the question "
            "itself, but stands near words that do. These layers can carry that news along the "
            "sentence."
        ),
        r"M = \mathrm{BiLSTM}(\mathrm{BiLSTM}(G))",
        _modelling,
        stages=("modelled", "q2c", "fused", "start"),
    ),
    Step(
        "span",
        translatable("Span"),
        translatable("Choose the start and the end"),
        translatable(
            "Each word is scored as a start and, after one more BiLSTM, as an end; a softmax "
            "makes each set of scores into probabilities. A span's score is its start's times its "
            "end's. The best span that does not end before it starts is the answer."
        ),
        r"\begin{gathered} p^1 = \mathrm{softmax}(w \cdot [G; M]) \\"
        r" p^2 = \mathrm{softmax}(w' \cdot [G; M^2]) \quad \text{score} = p^1_k \, p^2_l"
        r" \end{gathered}",
        _spans,
        stages=("start", "end", "answer"),
    ),
    Step(
        "story",
        translatable("Story"),
        translatable("One word's journey"),
        translatable(
            "Think of an audition for a small choir, the answer. Every passage word tries out. "
            "Each first takes two classes, in meaning and in spelling; chats with its neighbours "
            "in the waiting room; meets the question alone; and compares notes with the rest. "
            "Then the list goes up. A choir that leaves out good singers has low recall. One that "
            "takes everybody has low precision."
        ),
        "",
        _story,
        stages=("c2q", "start", "answer"),
    ),
)
LESSON = Lesson("bidaf", translatable("BiDAF"), (QUESTION, PASSAGE), (*STEPS, claims.BIDAF))
