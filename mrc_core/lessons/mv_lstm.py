"""MV-LSTM: rank candidates by their few strongest matches."""

from dataclasses import replace
from typing import Any

from mrc_core.figures.draw.teaching import labelled_bars
from mrc_core.figures.views.ranking import FORMS, RankingViews
from mrc_core.language import translatable, translate
from mrc_core.lessons.claims import with_claim
from mrc_core.lessons.parts import (
    UNITS_SHOWN,
    Desk,
    Exercise,
    Input,
    Lesson,
    Shown,
    Step,
    clauses,
    cosine,
    counted,
    first_units,
    is_chinese,
    quoted,
    shape,
    yes_or_no,
)
from mrc_core.trace import Trace
from mrc_core.trace.results import Cell, Relevance

INPUTS = (
    Input("query", translatable("Question"), "Who invented the telephone?", 3, "谁改进了造纸术？"),
    Input(
        "candidate",
        translatable("Candidate 1"),
        "The telephone was patented by Bell.",
        3,
        "造纸术由蔡伦改进。",
    ),
    Input(
        "rival", translatable("Candidate 2"), "The telephone rang twice.", 3, "造纸术传到了欧洲。"
    ),
)
_SIDES = {"candidate": translatable("Candidate 1"), "rival": translatable("Candidate 2")}
_ONLY_TENSOR = translatable(
    "For Chinese we have only the tensor form, which the step Other forms explains."
)


def _is_chinese(desk: Desk) -> bool:
    return is_chinese(*(desk.texts[box.key] for box in INPUTS))


def _best_cell(trace: Trace[Relevance]) -> Cell:
    """The steps draw its slice. The cosine form has only one."""
    return max(trace.prediction.cells, key=lambda cell: cell.value)


def _trace(
    desk: Desk, key: str = "candidate", form: str = "Cosine", **settings: Any
) -> Trace[Relevance]:
    texts = (
        desk.text("query", "question"),
        desk.text(key, "first candidate" if key == "candidate" else "second candidate"),
    )
    model = "mv-lstm-zh" if _is_chinese(desk) else FORMS[form]
    return desk.run(model, "trace", *texts, **settings)


def _scores(desk: Desk, form: str = "Cosine", **settings: Any) -> dict[str, float]:
    return {
        translate(name): _trace(desk, key, form, **settings).prediction.score
        for key, name in _SIDES.items()
    }


def _winner(scores: dict[str, float]) -> str:
    return (
        translate("neither")
        if len(set(scores.values())) == 1
        else max(scores, key=scores.__getitem__)
    )


def _opening(desk: Desk) -> Shown:
    scores = _scores(desk)
    caption = translate("Scores have no unit; only their order means something.")
    panel = labelled_bars(
        translate("Scores"),
        caption,
        list(scores.items()),
        (translate("Candidate"), translate("Score")),
        desk.palette,
    )
    finding = translate(
        "The higher score goes to {winner}. The next steps follow candidate 1.",
        winner=_winner(scores).lower(),
    )
    return Shown(_trace(desk), panel, translate("1 score for each candidate"), finding)


def _positions(desk: Desk) -> Shown:
    trace = _trace(desk, detail=True)
    before, after = trace["candidate_words"], trace["candidate_encoded"]
    words = after.axes[0].tokens
    pairs = [(i, i + 1) for i in range(len(words) - 1)]
    finding = translate("A single token has no neighbours to learn from.")
    if pairs:
        was, now = (
            sum(cosine(f.values[i], f.values[j]) for i, j in pairs) / len(pairs)
            for f in (before, after)
        )
        finding = translate(
            "Neighbouring words have a mean cosine of {was:.2f} before the BiLSTM and {now:.2f} "
            "after it.",
            was=was,
            now=now,
        )
    caption = translate(
        "One column for each position: the first {shown} of its units.",
        shown=UNITS_SHOWN,
    )
    panel = desk.strips(translate("Candidate 1 after the BiLSTM"), caption, first_units(after))
    return Shown(trace, panel, shape("v", after, "tokens", "units"), finding)


def _same_word_wins(desk: Desk) -> Exercise:
    trace = _trace(desk)
    best = _best_cell(trace)
    _, question, candidate = trace["interaction"].axes
    one, other = question.tokens[best.question], candidate.tokens[best.candidate]
    reveal = translate(
        "It joins {one} and {other}, at {value:.2f}.",
        one=quoted(one),
        other=quoted(other),
        value=best.value,
    )
    same = one.text.lower() == other.text.lower()
    return yes_or_no(
        translate("Will the strongest match be between a word and the same word?"), same, reveal
    )


def _interaction(desk: Desk) -> Shown:
    trace = _trace(desk)
    views = RankingViews(trace, desk.palette)
    best = _best_cell(trace)
    panel = views.interaction(best.slice)
    panel.figure.layout.shapes = ()
    caption = translate("Each cell is the cosine of two positions; nothing sums to one.")
    finding = translate(
        "The strongest pair is {pair}, at {value:.2f}.",
        pair=views.word_pair(best),
        value=best.value,
    )
    if _is_chinese(desk):
        caption = translate("Each cell is a learned comparison of two positions, not their cosine.")
        finding += "\n" + translate(_ONLY_TENSOR)
    shapes = shape("s", trace["interaction"].at(0), "question tokens", "candidate tokens")
    return Shown(trace, replace(panel, caption=caption), shapes, finding)


def _pooling(desk: Desk) -> Shown:
    trace = _trace(desk)
    views, drawn = RankingViews(trace, desk.palette), _best_cell(trace).slice
    cells, _ = views.cells(drawn)
    pairs = ", ".join(f"{views.word_pair(cell)} {cell.value:.2f}" for cell in cells)
    finding = translate(
        "Of {count}, pooling keeps: {pairs}.",
        count=counted(trace["interaction"].values[drawn].size, "cells"),
        pairs=pairs,
    )
    return Shown(
        trace, views.interaction(drawn), translate("q: {count} values", count=len(cells)), finding
    )


def _with_one_cell(desk: Desk) -> Exercise | None:
    if _is_chinese(desk):  # each slice would keep a cell
        return None
    full, single = _winner(_scores(desk)), _winner(_scores(desk, k=1))
    reveal = translate(
        "With all pooled cells {full} wins; with one, {single}. The model was not retrained for "
        "this.",
        full=full.lower(),
        single=single.lower(),
    )
    return yes_or_no(
        translate("If only the single strongest cell counted, would the winner change?"),
        full != single,
        reveal,
    )


def _score(desk: Desk) -> Shown:
    trace = _trace(desk)
    drawn = _best_cell(trace).slice
    bars = [
        (translate("{name}, cell {rank}", name=translate(name), rank=rank), float(value))
        for key, name in _SIDES.items()
        for rank, value in enumerate(_trace(desk, key)["pooled"].values[drawn], 1)
    ]
    caption = translate("All that the last layers are told about each candidate.")
    axes = (translate("Cell"), translate("Cosine"))
    if _is_chinese(desk):
        caption = translate(
            "The values of slice {number}. The last layers get those of every slice.",
            number=drawn + 1,
        )
        axes = (translate("Cell"), translate("Value"))
    panel = labelled_bars(translate("Pooled values"), caption, bars, axes, desk.palette)
    first, second = _scores(desk).values()
    finding = translate(
        "From these come the scores {first:.2f} and {second:.2f}.", first=first, second=second
    )
    return Shown(
        None,
        panel,
        translate("{count} values → 1 score", count=trace["pooled"].values.size),
        finding,
    )


def _winners(desk: Desk) -> dict[str, str]:
    return {translate(form): _winner(_scores(desk, form)).lower() for form in FORMS}


def _by_form(winners: dict[str, str]) -> str:
    listed = clauses(f"{form}: {name}" for form, name in winners.items())
    return translate("The winner, by form. {listed}.", listed=listed)


def _forms_agree(desk: Desk) -> Exercise | None:
    if _is_chinese(desk):
        return None
    winners = _winners(desk)
    reveal = _by_form(winners)
    question = translate(
        "Two other ways of comparing come next. Will all three pick the same winner?"
    )
    return yes_or_no(question, len(set(winners.values())) == 1, reveal)


def _forms(desk: Desk) -> Shown:
    trace = _trace(desk, form="Tensor")
    if _is_chinese(desk):
        finding = translate(
            "The Chinese model has this tensor form. English text compares all three."
        )
    else:
        finding = _by_form(_winners(desk))
    shapes = shape("s", trace["interaction"], "slices", "question tokens", "candidate tokens")
    liveliest = int(trace["pooled"].values.sum(1).argmax())
    return Shown(trace, RankingViews(trace, desk.palette).interaction(liveliest), shapes, finding)


STEPS = (
    Step(
        translatable("Start"),
        (0, 0),
        translatable("Which candidate answers best?"),
        translatable(
            "Given a factual question and some candidate sentences, MV-LSTM (2016) scores each "
            "one, and the best comes first. It picks a whole sentence, and marks no words in it. "
            "Such a ranker can find the passage that a reader is then given."
        ),
        r"(\text{question}, \text{candidate}) \longrightarrow \text{score}",
        _opening,
        after=(),
    ),
    Step(
        translatable("Positions"),
        (1, 0),
        translatable("See the sentence from every position"),
        translatable(
            "Each token starts as a vector, and a BiLSTM reads them. Its output at a position "
            "describes the whole sentence as seen from that word. These are the many views that "
            "the “MV” stands for. The cosine tells how alike two of them are."
        ),
        r"v_t = [\,\overrightarrow{h}_t;\ \overleftarrow{h}_t\,]",
        _positions,
        _same_word_wins,
        after=(),
    ),
    Step(
        translatable("Interaction"),
        (2, 0),
        translatable("Compare every view with every view"),
        translatable(
            "Each position of the question is compared with each of the candidate, which fills a "
            "matrix. The simplest comparison is the cosine. Since views know their neighbours, "
            "the same word in another setting need not score 1."
        ),
        r"s_{ij} = \frac{u_i \cdot v_j}{\lVert u_i \rVert\, \lVert v_j \rVert}",
        _interaction,
    ),
    Step(
        translatable("Pooling"),
        (3, 0),
        translatable("Keep the k strongest cells"),
        translatable(
            "Pooling keeps only the few largest values of the whole matrix (their number is "
            "called k), in order, and forgets where they were. So sentences of any length give "
            "the same count of numbers."
        ),
        r"q = \mathrm{top}_k(s)",
        _pooling,
        _with_one_cell,
    ),
    Step(
        translatable("Score"),
        (4, 0),
        translatable("Turn them into a score"),
        translatable(
            "Two small layers make one number of the pooled values. Training showed the model a "
            "right and a wrong candidate at a time, and pushed the right one's score to be higher "
            "by 1."
        ),
        r"\text{score} = w \cdot \mathrm{ReLU}(W q + b) + c",
        _score,
        _forms_agree,
    ),
    Step(
        translatable("Other forms"),
        (5, 0),
        translatable("Learn the comparison too"),
        translatable(
            "The bilinear form puts a learned matrix in place of the cosine. The tensor form has "
            "several, called slices, and pools each apart, so each may look for another kind of "
            "match."
        ),
        r"s_{ij} = \mathrm{ReLU}\big(u_i^\top M^{[1:c]} v_j + W [u_i; v_j] + b\big)",
        _forms,
        after=(),
    ),
)
LESSON = Lesson(translatable("MV-LSTM"), INPUTS, with_claim("MV-LSTM", STEPS))
