"""BiDAF in eleven steps, between an opening and one word's story."""

from dataclasses import replace

import numpy as np

from mrc_core.figures.prose import percent
from mrc_core.figures.reading import ReadingViews
from mrc_core.figures.theme import token_key
from mrc_core.lessons import arithmetic, bidaf_words
from mrc_core.lessons.claims import with_claim
from mrc_core.lessons.parts import (
    BOTH_TEXTS,
    OPENING,
    SINGAPORE,
    UNITS_SHOWN,
    Desk,
    Exercise,
    Lesson,
    Shown,
    Step,
    answer_position,
    answered,
    best_span,
    cosine,
    counted,
    does_the_answer_change,
    first_units,
    labelled,
    on_words,
    quoted,
    shape,
    strongest,
    which_word,
)
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

CLICK_A_CELL = "Click a cell to see its arithmetic."


def pointer_shapes(trace: Trace[Prediction]) -> str:
    return (
        f"one start and one end number for each of {counted(len(trace['start'].values), 'tokens')}"
    )


def opening(desk: Desk, model: str = "bidaf", name: str = "BiDAF") -> Shown:
    trace = desk.read(model)
    finding = (
        f"On the text above, {name} answers {answered(trace)}. Change the question or the passage "
        "at any step, and every number is computed again."
    )
    shapes = pointer_shapes(trace)
    return Shown(trace, ReadingViews(trace, desk.palette).pointers(), shapes, finding)


def best_cell(field: Field) -> tuple[int, int]:
    """The largest cell between two words."""
    row, column = np.unravel_index(np.argmax(on_words(field)), field.values.shape)
    return int(row), int(column)


def picked_cell(desk: Desk, field: Field, default: tuple[int, int]) -> tuple[int, int]:
    return desk.position(field.axes[0], default[0]), desk.position(field.axes[1], default[1])


def _best_partner(desk: Desk) -> Exercise | None:
    field = desk.read(detail=True)["similarity"]
    last = [i for i, token in enumerate(field.axes[1].tokens) if token.text.isalnum()] or [0]
    asked = quoted(field.axes[1].tokens[last[-1]])
    column = Field(
        replace(field.point, axes=("context",)), field.values[:, last[-1]], field.axes[:1]
    )
    question = f"Next the two texts meet. Which passage word will match {asked} best?"
    return which_word(question, column, "It is {word}, with a similarity of {value:.2f}.")


def _similarity(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["similarity"]
    t, j = best_cell(field)
    one, other = field.axes[0].tokens[t], field.axes[1].tokens[j]
    kind = "the same word" if one.text.lower() == other.text.lower() else "two different ones"
    finding = (
        f"Among words, the strongest cell joins {quoted(one)} and {quoted(other)}: {kind}, at "
        f"{field.values[t, j]:.2f}."
    )
    t, j = picked_cell(desk, field, (t, j))
    working = arithmetic.similarity(trace, t, j)
    panel = ReadingViews(trace, desk.palette).similarity()
    return Shown(
        trace,
        panel,
        shape("S", field, *BOTH_TEXTS),
        finding,
        working,
        CLICK_A_CELL,
        focus=field.axes[0].tokens[t],
    )


def _c2q(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["c2q"]
    t = answer_position(trace, field.axes[0])
    asked, weight = strongest(field.at(t))
    span = "best guess" if trace.prediction.abstains else "answer"
    finding = (
        f"{quoted(field.axes[0].tokens[t])}, where the {span} starts, gives most to "
        f"{quoted(asked)}: {weight:.0%} of its attention."
    )
    t, j = picked_cell(desk, field, (t, int(field.values[t].argmax())))
    working = arithmetic.c2q(trace, t, j)
    panel = ReadingViews(trace, desk.palette).c2q()
    return Shown(
        trace,
        panel,
        shape("a", field, *BOTH_TEXTS),
        finding,
        working,
        CLICK_A_CELL,
        focus=field.axes[0].tokens[t],
    )


def _q2c(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field, best = trace["q2c"], trace.prediction.answers[0]
    word, weight = strongest(field)
    where = "lies in" if best.start <= word.start < best.end else "is not part of"
    span = "best guess" if trace.prediction.abstains else "answer"
    finding = f"{quoted(word)} gets the most, {weight:.0%}. It {where} the {span}."
    t = desk.position(field.axes[0], int(field.values.argmax()))
    working = arithmetic.q2c(trace, t)
    maxima = trace["row_max"].described(title="Each passage word's best similarity")
    caption = "The lower bars are the softmax of the upper ones, and sum to one."
    panel = desk.strips("Q2C", caption, maxima, field, pointing=trace["c2q"])
    hint = "Click a bar to see its arithmetic."
    return Shown(
        trace,
        panel,
        shape("b", field, "passage tokens"),
        finding,
        working,
        hint,
        focus=field.axes[0].tokens[t],
    )


def _fusion(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    fused = trace["fused"]
    sizes = [np.linalg.norm(part, axis=1) for part in np.split(fused.values, 4, axis=1)]
    names = ("1 the word", "2 its question", "3 word × question", "4 word × summary")
    field = labelled("G", fused.axes[0], dict(zip(names, sizes, strict=True)), "distribution")
    caption = "Each cell is the length of one quarter of a word's vector; nothing sums to one."
    word = fused.axes[0].tokens[int(sizes[2].argmax())]
    finding = f"Part 3, where word and question are multiplied, is largest for {quoted(word)}."
    return Shown(
        trace,
        desk.strips("The four parts of G", caption, field),
        shape("G", fused, "tokens", "units"),
        finding,
    )


def _modelling(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["modelled"]
    distances = np.linalg.norm(field.values - field.values.mean(0), axis=1)
    apart = labelled("", field.axes[0], {"distance": distances}, "scores")
    word = field.axes[0].tokens[int(on_words(apart).argmax())]
    caption = (
        f"The first {UNITS_SHOWN} of each word's {len(field.axes[1])} units. Look for units that "
        f"change at the answer."
    )
    finding = f"The word whose vector now lies furthest from the passage's mean is {quoted(word)}."
    return Shown(
        trace,
        desk.strips("M", caption, first_units(field)),
        shape("M", field, "tokens", "units"),
        finding,
    )


def _spans(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    views, words = ReadingViews(trace, desk.palette), trace["start"].axes[0]
    best = trace.prediction.answers[0]
    first = answer_position(trace, words)
    last = max(i for i, token in enumerate(words.tokens) if token.end <= best.end)
    keys = [token_key(token) for token in words.tokens]
    if clicked := [keys.index(key) for key in desk.picked if key in keys]:
        first, last = clicked[-1], clicked[0]  # a cell's column is its end, and its row its start
    finding = f"The winner is {best_span(trace)}"
    for runner_up in trace.prediction.answers[1:2]:
        finding += f"; next comes {quoted(runner_up.text)} ({percent(runner_up.score)})"
    finding += "."
    if trace.prediction.abstains:
        finding += " But all scores are so low that the answer is probably not in the passage."
    grid = views.spans()
    # A blank cell must take a click too, or the cell that was hovered over last would get it.
    grid.figure.update_traces(hoverongaps=True, hovertemplate="%{hovertext}<extra></extra>")
    shapes = shape("p¹, p²", trace["start"], "tokens")
    working = arithmetic.span(trace, first, last)
    return Shown(trace, grid, shapes, finding, working, CLICK_A_CELL, also=views.pointers())


def _journey(trace: Trace[Prediction], t: int, known: bool) -> str:
    words, best = trace["start"].axes[0], trace.prediction.answers[0]
    word, asked = words.tokens[t], strongest(trace["c2q"].at(t))
    place = 1 + int((trace["start"].values > trace["start"].values[t]).sum())
    others = [i for i in range(len(words)) if i != t]
    vectors = trace["context_encoded"].values
    closest = max(others, key=lambda i: cosine(vectors[i], vectors[t]), default=None)
    papers = "has an entry of its own" if known else "is not listed, and is pieced together"
    company = (
        "It finds nobody else."
        if closest is None
        else f"It comes out most like {quoted(words.tokens[closest])}."
    )
    chosen = best.start <= word.start < best.end
    verdict = "It is in." if chosen else "It is not in."
    stages = [
        f"Two classes. {quoted(word)} learns what it means (it {papers}) and how it is spelled.",
        f"The waiting room. It talks with its neighbours. {company}",
        f"The interview. Alone with the question, it heeds {quoted(asked[0])} most "
        f"({asked[1]:.0%}).",
        f"Comparing notes. As the answer's first word it is number {place} of {len(words)} "
        f"({percent(float(trace['start'].values[t]))}).",
        f"The list goes up: {quoted(best.text)}. {verdict}",
    ]
    return "\n".join(stages)


def _story(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    words = trace["start"].axes[0]
    t = desk.position(words, answer_position(trace, words))
    panel = desk.strips("Start", trace["start"].point.reading, trace["start"])
    story = _journey(trace, t, not trace["assembled"].values[t])
    return Shown(trace, panel, "", story, hint="Click any passage word to follow it instead.")


STEPS = (
    Step(
        "Start",
        (0, 0),
        "What BiDAF does",
        f"{OPENING} BiDAF (bidirectional attention flow, 2016) gives every word a chance of "
        f"starting the answer and a chance of ending it. The next eleven steps show how.",
        r"\text{(passage, question)} \longrightarrow \text{(start, end)}",
        opening,
        after=(),
    ),
    *bidaf_words.STEPS[:-1],
    replace(bidaf_words.STEPS[-1], exercise=_best_partner),
    Step(
        "Similarity",
        (5, 0),
        "Compare every word with every word",
        "Now the texts meet. Each passage word is scored against each question word, which fills "
        "a matrix S. A score has three learned terms: one for each word alone, and one for their "
        "product, unit by unit, which is large where the two agree.",
        r"S_{tj} = w_1 \cdot H_t + w_2 \cdot U_j + w_3 \cdot (H_t \circ U_j)",
        _similarity,
    ),
    Step(
        "C2Q",
        (6, 1),
        "Each passage word looks at the question",
        "This is the first direction of attention, C2Q. A softmax turns one passage word's scores "
        "into shares. The word then takes a blend of the question's vectors in those shares: the "
        "question as this word sees it.",
        r"a_t = \mathrm{softmax}(S_{t:}) \qquad \tilde U_t = \textstyle\sum_j a_{tj} U_j",
        _c2q,
        lambda desk: does_the_answer_change(
            desk,
            "bidaf",
            "If every word shared its attention evenly, would the answer change?",
            "off:c2q",
        ),
    ),
    Step(
        "Q2C",
        (6, 2),
        "The question picks out passage words",
        "The other direction, Q2C, keeps only each passage word's best score. One softmax over the "
        "passage makes these into shares. They blend the passage into a single summary vector, "
        "the same for every word.",
        r"b = \mathrm{softmax}_t(\max_j S_{tj}) \qquad \tilde h = \textstyle\sum_t b_t H_t",
        _q2c,
        lambda desk: does_the_answer_change(
            desk,
            "bidaf",
            "If that summary were replaced by zeros, would the answer change?",
            "off:q2c",
        ),
    ),
    Step(
        "G",
        (7, 0),
        "Put four views of each word together",
        "Each passage word now gets one long vector, G, of four parts: the word itself; the "
        "question as it sees it; the product of those two; and its product with the summary. No "
        "word is thrown away, which is why attention is said to flow.",
        r"G_t = [\,H_t;\ \tilde U_t;\ H_t \circ \tilde U_t;\ H_t \circ \tilde h\,]",
        _fusion,
    ),
    Step(
        "Modelling",
        (8, 0),
        "Read the passage again, knowing the question",
        "Two more BiLSTM layers run over G. An answer often matches nothing in the question "
        "itself, but stands near words that do. These layers can carry that news along the "
        "sentence.",
        r"M = \mathrm{BiLSTM}(\mathrm{BiLSTM}(G))",
        _modelling,
    ),
    Step(
        "Span",
        (9, 0),
        "Choose the start and the end",
        "Each word is scored as a start and, after one more BiLSTM, as an end; a softmax makes "
        "each set of scores into probabilities. A span's score is its start's times its end's. The "
        "best span that does not end before it starts is the answer.",
        r"\begin{gathered} p^1 = \mathrm{softmax}(w \cdot [G; M]) \\"
        r" p^2 = \mathrm{softmax}(w' \cdot [G; M^2]) \quad \text{score} = p^1_k \, p^2_l"
        r" \end{gathered}",
        _spans,
    ),
    Step(
        "Story",
        (10, 0),
        "One word's journey",
        "Think of an audition for a small choir, the answer. Every passage word tries out. Each "
        "first takes two classes, in meaning and in spelling; chats with its neighbours in the "
        "waiting room; meets the question alone; and compares notes with the rest. Then the list "
        "goes up. A choir that leaves out good singers has low recall. One that takes everybody "
        "has low precision.",
        "",
        _story,
        after=(),
    ),
)
LESSON = Lesson("BiDAF", SINGAPORE, with_claim("BiDAF", STEPS))
