"""BiDAF in eleven steps, between an opening and one word's story."""

from dataclasses import replace

import numpy as np

from mrc_core.figures.draw.captions import percent
from mrc_core.figures.draw.theme import token_key
from mrc_core.figures.views.reading import ReadingViews
from mrc_core.language import translatable, translate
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
    scored,
    shape,
    strongest,
    which_word,
)
from mrc_core.notices import sentences
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

CLICK_A_CELL = translatable("Click a cell to see its arithmetic.")


def pointer_shapes(trace: Trace[Prediction]) -> str:
    return translate(
        "one start and one end number for each of {count}",
        count=counted(len(trace["start"].values), "tokens"),
    )


def opening(desk: Desk, model: str = "bidaf", name: str = "BiDAF") -> Shown:
    trace = desk.read(model)
    finding = translate(
        "On the text above, {name} answers {answer}. Change the question or the passage at any "
        "step, and every number is computed again.",
        name=name,
        answer=answered(trace),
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
    question = translate(
        "Next the two texts meet. Which passage word will match {asked} best?", asked=asked
    )
    return which_word(
        question, column, translate("It is {word}, with a similarity of {value:.2f}.")
    )


def _similarity(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["similarity"]
    t, j = best_cell(field)
    one, other = field.axes[0].tokens[t], field.axes[1].tokens[j]
    kind = (
        translate("the same word")
        if one.text.lower() == other.text.lower()
        else translate("two different ones")
    )
    finding = translate(
        "Among words, the strongest cell joins {one} and {other}: {kind}, at {value:.2f}.",
        one=quoted(one),
        other=quoted(other),
        kind=kind,
        value=field.values[t, j],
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
        translate(CLICK_A_CELL),
        focus=field.axes[0].tokens[t],
    )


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
    t, j = picked_cell(desk, field, (t, int(field.values[t].argmax())))
    working = arithmetic.c2q(trace, t, j)
    panel = ReadingViews(trace, desk.palette).c2q()
    return Shown(
        trace,
        panel,
        shape("a", field, *BOTH_TEXTS),
        finding,
        working,
        translate(CLICK_A_CELL),
        focus=field.axes[0].tokens[t],
    )


def _q2c(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field, best = trace["q2c"], trace.prediction.answers[0]
    word, weight = strongest(field)
    span = _what_is_marked(trace)
    if best.start <= word.start < best.end:
        finding = translate(
            "{word} gets the most, {weight:.0%}. It lies in the {span}.",
            word=quoted(word),
            weight=weight,
            span=span,
        )
    else:
        finding = translate(
            "{word} gets the most, {weight:.0%}. It is not part of the {span}.",
            word=quoted(word),
            weight=weight,
            span=span,
        )
    t = desk.position(field.axes[0], int(field.values.argmax()))
    working = arithmetic.q2c(trace, t)
    maxima = trace["row_max"].described(title=translate("Each passage word's best similarity"))
    caption = translate("The lower bars are the softmax of the upper ones, and sum to one.")
    panel = desk.strips("Q2C", caption, maxima, field, pointing=trace["c2q"])
    hint = translate("Click a bar to see its arithmetic.")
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
    names = (
        translate("1 the word"),
        translate("2 its question"),
        translate("3 word × question"),
        translate("4 word × summary"),
    )
    field = labelled("G", fused.axes[0], dict(zip(names, sizes, strict=True)), "distribution")
    caption = translate(
        "Each cell is the length of one quarter of a word's vector; nothing sums to one."
    )
    word = fused.axes[0].tokens[int(sizes[2].argmax())]
    finding = translate(
        "Part 3, where word and question are multiplied, is largest for {word}.", word=quoted(word)
    )
    return Shown(
        trace,
        desk.strips(translate("The four parts of G"), caption, field),
        shape("G", fused, "tokens", "units"),
        finding,
    )


def _modelling(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["modelled"]
    distances = np.linalg.norm(field.values - field.values.mean(0), axis=1)
    apart = labelled("", field.axes[0], {"distance": distances}, "scores")
    word = field.axes[0].tokens[int(on_words(apart).argmax())]
    caption = translate(
        "The first {shown} of each word's {count} units. Look for units that change at the answer.",
        shown=UNITS_SHOWN,
        count=len(field.axes[1]),
    )
    finding = translate(
        "The word whose vector now lies furthest from the passage's mean is {word}.",
        word=quoted(word),
    )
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
    winner = best_span(trace)
    finding = translate("The winner is {winner}.", winner=winner)
    for second in trace.prediction.answers[1:2]:
        runner_up = scored(second.text, second.score)
        finding = translate(
            "The winner is {winner}; next comes {runner_up}.", winner=winner, runner_up=runner_up
        )
    if trace.prediction.abstains:
        finding += " " + translate(
            "But all scores are so low that the answer is probably not in the passage."
        )
    grid = views.spans()
    # A blank cell must take a click too, or the cell that was hovered over last would get it.
    grid.figure.update_traces(hoverongaps=True, hovertemplate="%{hovertext}<extra></extra>")
    shapes = shape("p¹, p²", trace["start"], "tokens")
    working = arithmetic.span(trace, first, last)
    return Shown(
        trace, grid, shapes, finding, working, translate(CLICK_A_CELL), also=views.pointers()
    )


def _journey(trace: Trace[Prediction], t: int, known: bool) -> str:
    words, best = trace["start"].axes[0], trace.prediction.answers[0]
    word, asked = words.tokens[t], strongest(trace["c2q"].at(t))
    place = 1 + int((trace["start"].values > trace["start"].values[t]).sum())
    others = [i for i in range(len(words)) if i != t]
    vectors = trace["context_encoded"].values
    closest = max(others, key=lambda i: cosine(vectors[i], vectors[t]), default=None)
    papers = (
        translate("has an entry of its own")
        if known
        else translate("is not listed, and is pieced together")
    )
    company = (
        translate("It finds nobody else.")
        if closest is None
        else translate("It comes out most like {word}.", word=quoted(words.tokens[closest]))
    )
    chosen = best.start <= word.start < best.end
    verdict = translate("It is in.") if chosen else translate("It is not in.")
    stages = [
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
            "Comparing notes. As the answer's first word it is number {place} of {count} "
            "({chance}).",
            place=place,
            count=len(words),
            chance=percent(float(trace["start"].values[t])),
        ),
        translate("The list goes up: {text}. {verdict}", text=quoted(best.text), verdict=verdict),
    ]
    return "\n".join(stages)


def _story(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    words = trace["start"].axes[0]
    t = desk.position(words, answer_position(trace, words))
    panel = desk.strips(translate("Start"), translate(trace["start"].point.reading), trace["start"])
    story = _journey(trace, t, not trace["assembled"].values[t])
    return Shown(
        trace, panel, "", story, hint=translate("Click any passage word to follow it instead.")
    )


STEPS = (
    Step(
        translatable("Start"),
        (0, 0),
        translatable("What BiDAF does"),
        sentences(
            OPENING,
            translatable(
                "BiDAF (bidirectional attention flow, 2016) gives every word a chance of starting "
                "the answer and a chance of ending it. The next eleven steps show how."
            ),
        ),
        r"\text{(passage, question)} \longrightarrow \text{(start, end)}",
        opening,
        after=(),
    ),
    *bidaf_words.STEPS[:-1],
    replace(bidaf_words.STEPS[-1], exercise=_best_partner),
    Step(
        translatable("Similarity"),
        (5, 0),
        translatable("Compare every word with every word"),
        translatable(
            "Now the texts meet. Each passage word is scored against each question word, which "
            "fills a matrix S. A score has three learned terms: one for each word alone, and one "
            "for their product, unit by unit, which is large where the two agree."
        ),
        r"S_{tj} = w_1 \cdot H_t + w_2 \cdot U_j + w_3 \cdot (H_t \circ U_j)",
        _similarity,
    ),
    Step(
        translatable("C2Q"),
        (6, 1),
        translatable("Each passage word looks at the question"),
        translatable(
            "This is the first direction of attention, C2Q. A softmax turns one passage word's "
            "scores into shares. The word then takes a blend of the question's vectors in those "
            "shares: the question as this word sees it."
        ),
        r"a_t = \mathrm{softmax}(S_{t:}) \qquad \tilde U_t = \textstyle\sum_j a_{tj} U_j",
        _c2q,
        lambda desk: does_the_answer_change(
            desk,
            "bidaf",
            translate("If every word shared its attention evenly, would the answer change?"),
            "off:c2q",
        ),
    ),
    Step(
        translatable("Q2C"),
        (6, 2),
        translatable("The question picks out passage words"),
        translatable(
            "The other direction, Q2C, keeps only each passage word's best score. One softmax "
            "over the passage makes these into shares. They blend the passage into a single "
            "summary vector, the same for every word."
        ),
        r"b = \mathrm{softmax}_t(\max_j S_{tj}) \qquad \tilde h = \textstyle\sum_t b_t H_t",
        _q2c,
        lambda desk: does_the_answer_change(
            desk,
            "bidaf",
            translate("If that summary were replaced by zeros, would the answer change?"),
            "off:q2c",
        ),
    ),
    Step(
        translatable("G"),
        (7, 0),
        translatable("Put four views of each word together"),
        translatable(
            "Each passage word now gets one long vector, G, of four parts: the word itself; the "
            "question as it sees it; the product of those two; and its product with the summary. "
            "No word is thrown away, which is why attention is said to flow."
        ),
        r"G_t = [\,H_t;\ \tilde U_t;\ H_t \circ \tilde U_t;\ H_t \circ \tilde h\,]",
        _fusion,
    ),
    Step(
        translatable("Modelling"),
        (8, 0),
        translatable("Read the passage again, knowing the question"),
        translatable(
            "Two more BiLSTM layers run over G. An answer often matches nothing in the question "
            "itself, but stands near words that do. These layers can carry that news along the "
            "sentence."
        ),
        r"M = \mathrm{BiLSTM}(\mathrm{BiLSTM}(G))",
        _modelling,
    ),
    Step(
        translatable("Span"),
        (9, 0),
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
    ),
    Step(
        translatable("Story"),
        (10, 0),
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
        after=(),
    ),
)
LESSON = Lesson(translatable("BiDAF"), SINGAPORE, with_claim("BiDAF", STEPS))
