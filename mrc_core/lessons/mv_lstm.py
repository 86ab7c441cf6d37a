"""MV-LSTM: rank candidates by their few strongest matches."""

from dataclasses import replace
from typing import Any

from mrc_core.figures.ranking import FORMS, RankingViews
from mrc_core.figures.teaching import labelled_bars
from mrc_core.lessons.claims import with_claim
from mrc_core.lessons.parts import (
    UNITS_SHOWN,
    Desk,
    Exercise,
    Input,
    Lesson,
    Shown,
    Step,
    cosine,
    counted,
    first_units,
    quoted,
    shape,
    yes_or_no,
)
from mrc_core.trace import Trace
from mrc_core.trace.results import Relevance

INPUTS = (
    Input("query", "Question", "Who invented the telephone?", 3),
    Input("candidate", "Candidate 1", "The telephone was patented by Bell.", 3),
    Input("rival", "Candidate 2", "The telephone rang twice.", 3),
)
_SIDES = {"candidate": "Candidate 1", "rival": "Candidate 2"}


def _trace(
    desk: Desk, key: str = "candidate", form: str = "Cosine", **settings: Any
) -> Trace[Relevance]:
    texts = (
        desk.text("query", "question"),
        desk.text(key, "first candidate" if key == "candidate" else "second candidate"),
    )
    return desk.run(FORMS[form], "trace", *texts, **settings)


def _scores(desk: Desk, form: str = "Cosine", **settings: Any) -> dict[str, float]:
    return {
        name: _trace(desk, key, form, **settings).prediction.score for key, name in _SIDES.items()
    }


def _winner(scores: dict[str, float]) -> str:
    return "neither" if len(set(scores.values())) == 1 else max(scores, key=scores.__getitem__)


def _opening(desk: Desk) -> Shown:
    scores = _scores(desk)
    caption = "Scores have no unit; only their order means something."
    panel = labelled_bars(
        "Scores", caption, list(scores.items()), ("Candidate", "Score"), desk.palette
    )
    finding = (
        f"The higher score goes to {_winner(scores).lower()}. The next steps follow candidate 1."
    )
    return Shown(_trace(desk), panel, "1 score for each candidate", finding)


def _positions(desk: Desk) -> Shown:
    trace = _trace(desk, detail=True)
    before, after = trace["candidate_words"], trace["candidate_encoded"]
    words = after.axes[0].tokens
    pairs = [(i, i + 1) for i in range(len(words) - 1)]
    finding = "A single token has no neighbours to learn from."
    if pairs:
        was, now = (
            sum(cosine(f.values[i], f.values[j]) for i, j in pairs) / len(pairs)
            for f in (before, after)
        )
        finding = (
            f"Neighbouring words have a mean cosine of {was:.2f} before the BiLSTM and {now:.2f} "
            f"after it."
        )
    caption = f"One column for each position: the first {UNITS_SHOWN} of its units."
    panel = desk.strips("Candidate 1 after the BiLSTM", caption, first_units(after))
    return Shown(trace, panel, shape("v", after, "tokens", "units"), finding)


def _same_word_wins(desk: Desk) -> Exercise:
    trace = _trace(desk)
    best = trace.prediction.cells[0]
    _, question, candidate = trace["interaction"].axes
    one, other = question.tokens[best.question], candidate.tokens[best.candidate]
    reveal = f"It joins {quoted(one)} and {quoted(other)}, at {best.value:.2f}."
    same = one.text.lower() == other.text.lower()
    return yes_or_no("Will the strongest match be between a word and the same word?", same, reveal)


def _interaction(desk: Desk) -> Shown:
    trace = _trace(desk)
    views = RankingViews(trace, desk.palette)
    panel = views.interaction()
    panel.figure.layout.shapes = ()
    caption = "Each cell is the cosine of two positions; nothing sums to one."
    best = trace.prediction.cells[0]
    finding = f"The strongest pair is {views.word_pair(best)}, at {best.value:.2f}."
    shapes = shape("s", trace["interaction"].at(0), "question tokens", "candidate tokens")
    return Shown(trace, replace(panel, caption=caption), shapes, finding)


def _pooling(desk: Desk) -> Shown:
    trace = _trace(desk)
    views, cells = RankingViews(trace, desk.palette), trace.prediction.cells
    pairs = ", ".join(f"{views.word_pair(cell)} {cell.value:.2f}" for cell in cells)
    finding = f"Of {counted(trace['interaction'].values.size, 'cells')}, pooling keeps: {pairs}."
    return Shown(trace, views.interaction(), f"q: {trace['pooled'].values.size} values", finding)


def _with_one_cell(desk: Desk) -> Exercise:
    full, single = _winner(_scores(desk)), _winner(_scores(desk, k=1))
    reveal = (
        f"With all pooled cells {full.lower()} wins; with one, {single.lower()}. The model was not "
        f"retrained for this."
    )
    return yes_or_no(
        "If only the single strongest cell counted, would the winner change?",
        full != single,
        reveal,
    )


def _score(desk: Desk) -> Shown:
    bars = [
        (f"{name}, cell {rank}", float(value))
        for key, name in _SIDES.items()
        for rank, value in enumerate(_trace(desk, key)["pooled"].values[0], 1)
    ]
    caption = "All that the last layers are told about each candidate."
    panel = labelled_bars("Pooled values", caption, bars, ("Cell", "Cosine"), desk.palette)
    first, second = _scores(desk).values()
    finding = f"From these come the scores {first:.2f} and {second:.2f}."
    return Shown(None, panel, f"{len(bars) // 2} values → 1 score", finding)


def _forms_agree(desk: Desk) -> Exercise:
    winners = {form: _winner(_scores(desk, form)) for form in FORMS}
    reveal = "; ".join(f"{form}: {name.lower()}" for form, name in winners.items()) + "."
    question = "Two other ways of comparing come next. Will all three pick the same winner?"
    return yes_or_no(question, len(set(winners.values())) == 1, reveal)


def _forms(desk: Desk) -> Shown:
    trace = _trace(desk, form="Tensor")
    winners = [f"{form}: {_winner(_scores(desk, form)).lower()}" for form in FORMS]
    finding = f"The winner, by form. {'; '.join(winners)}."
    shapes = shape("s", trace["interaction"], "slices", "question tokens", "candidate tokens")
    liveliest = int(trace["pooled"].values.sum(1).argmax())
    return Shown(trace, RankingViews(trace, desk.palette).interaction(liveliest), shapes, finding)


STEPS = (
    Step(
        "Start",
        (0, 0),
        "Which candidate answers best?",
        "Given a factual question and some candidate sentences, MV-LSTM (2016) scores each one, "
        "and the best comes first. It picks a whole sentence, and marks no words in it. Such a "
        "ranker can find the passage that a reader is then given.",
        r"(\text{question}, \text{candidate}) \longrightarrow \text{score}",
        _opening,
        after=(),
    ),
    Step(
        "Positions",
        (1, 0),
        "See the sentence from every position",
        "Each token starts as a vector, and a BiLSTM reads them. Its output at a position "
        "describes the whole sentence as seen from that word. These are the many views that the "
        "“MV” stands for. The cosine tells how alike two of them are.",
        r"v_t = [\,\overrightarrow{h}_t;\ \overleftarrow{h}_t\,]",
        _positions,
        _same_word_wins,
        after=(),
    ),
    Step(
        "Interaction",
        (2, 0),
        "Compare every view with every view",
        "Each position of the question is compared with each of the candidate, which fills a "
        "matrix. The simplest comparison is the cosine. Since views know their neighbours, the "
        "same word in another setting need not score 1.",
        r"s_{ij} = \frac{u_i \cdot v_j}{\lVert u_i \rVert\, \lVert v_j \rVert}",
        _interaction,
    ),
    Step(
        "Pooling",
        (3, 0),
        "Keep the k strongest cells",
        "Pooling keeps only the few largest values of the whole matrix (their number is called k), "
        "in order, and forgets where they were. So sentences of any length give the same count of "
        "numbers.",
        r"q = \mathrm{top}_k(s)",
        _pooling,
        _with_one_cell,
    ),
    Step(
        "Score",
        (4, 0),
        "Turn them into a score",
        "Two small layers make one number of the pooled values. Training showed the model a right "
        "and a wrong candidate at a time, and pushed the right one's score to be higher by 1.",
        r"\text{score} = w \cdot \mathrm{ReLU}(W q + b) + c",
        _score,
        _forms_agree,
    ),
    Step(
        "Other forms",
        (5, 0),
        "Learn the comparison too",
        "The bilinear form puts a learned matrix in place of the cosine. The tensor form has "
        "several, called slices, and pools each apart, so each may look for another kind of match.",
        r"s_{ij} = \mathrm{ReLU}\big(u_i^\top M^{[1:c]} v_j + W [u_i; v_j] + b\big)",
        _forms,
        after=(),
    ),
)
LESSON = Lesson("MV-LSTM", INPUTS, with_claim("MV-LSTM", STEPS))
