"""MV-LSTM: rank candidates by their few strongest matches."""

from dataclasses import replace
from typing import Any

from mrc_core.figures.draw.adjusting import share_scales
from mrc_core.figures.draw.captions import titled, with_commas
from mrc_core.figures.views.ranking import FORMS, RankingViews
from mrc_core.language import translatable, translate
from mrc_core.lessons import claims
from mrc_core.lessons.exercises import Exercise, highest, yes_or_no
from mrc_core.lessons.findings import clauses, cosine, counted, is_chinese, listing, quoted, shape
from mrc_core.lessons.parts import Desk, Input, Lesson, Shown, Step
from mrc_core.trace import Trace
from mrc_core.trace.results import Cell, Relevance

QUERY = Input("query", translatable("Question"), "Who invented the telephone?", "谁改进了造纸术？")
CANDIDATE = Input(
    "candidate",
    translatable("Candidate 1"),
    "The telephone was patented by Bell.",
    "造纸术由蔡伦改进。",
)
RIVAL = Input(
    "rival", translatable("Candidate 2"), "The telephone rang twice.", "造纸术传到了欧洲。"
)
INPUTS = (QUERY, CANDIDATE, RIVAL)


def _is_chinese(desk: Desk) -> bool:
    return is_chinese(*(desk.texts[box.key] for box in INPUTS))


def _best_cell(trace: Trace[Relevance]) -> Cell:
    """The steps draw its slice. The cosine form has only one."""
    return max(trace.prediction.cells, key=lambda cell: cell.value)


def _trace(
    desk: Desk, candidate: str | None = None, model: str = "mv-lstm-cosine", **settings: Any
) -> Trace[Relevance]:
    """The pass for a candidate, by default the first. Chinese has only the tensor form."""
    model = "mv-lstm-zh" if _is_chinese(desk) else model
    return desk.run(model, desk.text(QUERY), candidate or desk.text(CANDIDATE), **settings)


def _scores(desk: Desk, **settings: Any) -> dict[str, float]:
    return {
        translate(box.label): _trace(desk, desk.text(box), **settings).prediction.score
        for box in (CANDIDATE, RIVAL)
    }


def _winner(scores: dict[str, float]) -> str:
    first, *tied = highest(scores, "z.2f")
    return translate("neither") if tied else first.lower()


def _opening(desk: Desk) -> Shown:
    finding = translate(
        "The higher score goes to {winner}. The picture and the next steps follow candidate 1.",
        winner=_winner(_scores(desk)),
    )
    return Shown(_trace(desk, detail=True), None, translate("1 score for each candidate"), finding)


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
            "Neighbouring tokens have a mean cosine of {was:.2f} before the BiLSTM and {now:.2f} "
            "after it.",
            was=was,
            now=now,
        )
    return Shown(trace, None, shape("v", after, "tokens", "units"), finding)


def _joins_equal_words(trace: Trace[Relevance], cell: Cell) -> bool:
    _, question, candidate = trace["interaction"].axes
    one, other = question.tokens[cell.question], candidate.tokens[cell.candidate]
    return one.text.lower() == other.text.lower()


def _same_word_wins(desk: Desk) -> Exercise:
    trace = _trace(desk)
    value = f"{_best_cell(trace).value:.2f}"
    best = [cell for cell in trace.prediction.cells if f"{cell.value:.2f}" == value]
    truths = {_joins_equal_words(trace, cell) for cell in best}
    question = translate("Will the strongest match be between a word and the same word?")
    pairs = listing(map(RankingViews(trace).word_pair, best))
    reveal = translate("The strongest pair is {pair}, at {value}.", pair=pairs, value=value)
    return yes_or_no(question, truths.pop() if len(truths) == 1 else None, reveal)


def _interaction(desk: Desk) -> Shown:
    trace = _trace(desk)
    best = _best_cell(trace)
    pair, value = RankingViews(trace).word_pair(best), f"{best.value:.2f}"
    finding = translate("The strongest pair is {pair}, at {value}.", pair=pair, value=value)
    shapes = shape("s", trace["interaction"].at(0), "question tokens", "candidate tokens")
    return Shown(trace, None, shapes, finding)


def _pooling(desk: Desk) -> Shown:
    trace = _trace(desk)
    views, drawn = RankingViews(trace, desk.palette), _best_cell(trace).slice
    cells, _ = views.cells(drawn)
    finding = translate(
        "Of {count}, pooling keeps: {pairs}.",
        count=counted(trace["interaction"].values[drawn].size, "cells"),
        pairs=with_commas(f"{views.word_pair(cell)} {cell.value:.2f}" for cell in cells),
    )
    shapes = translate("q: {count} values", count=trace["pooled"].values.size)
    return Shown(trace, views.interaction(drawn), shapes, finding)


def _with_one_cell(desk: Desk) -> Exercise | None:
    if _is_chinese(desk):  # each slice would keep a cell
        return None
    full, single = _winner(_scores(desk)), _winner(_scores(desk, k=1))
    reveal = translate(
        "With all pooled cells {full} wins; with one, {single}. The model was not retrained for "
        "this.",
        full=full,
        single=single,
    )
    return yes_or_no(
        translate("If only the single strongest cell counted, would the winner change?"),
        full != single,
        reveal,
    )


def _score(desk: Desk) -> Shown:
    trace = _trace(desk, detail=True)
    first, second = _scores(desk).values()
    finding = translate(
        "Candidate 1 gets {first:z.2f}. In the same way, candidate 2 gets {second:z.2f}.",
        first=first,
        second=second,
    )
    shapes = translate("{count} values → 1 score", count=trace["pooled"].values.size)
    return Shown(trace, None, shapes, finding)


def _winners(desk: Desk) -> dict[str, str]:
    return {translate(form): _winner(_scores(desk, model=model)) for form, model in FORMS.items()}


def _by_form(winners: dict[str, str]) -> str:
    each = clauses(titled(form, name) for form, name in winners.items())
    return translate("The winner, by form. {listed}.", listed=each)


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
    trace = _trace(desk, model="mv-lstm")
    if _is_chinese(desk):
        finding = translate(
            "The Chinese model has this tensor form. English text compares all three."
        )
    else:
        finding = _by_form(_winners(desk))
    shapes = shape("s", trace["interaction"], "slices", "question tokens", "candidate tokens")
    return Shown(trace, None, shapes, finding)


def _echo(desk: Desk) -> Trace[Relevance]:
    """The pass for a sentence that repeats the question and answers nothing."""
    opening = "常有人问：" if _is_chinese(desk) else "People ask: "
    return _trace(desk, opening + desk.text(QUERY).strip())


def _echo_wins(desk: Desk) -> Exercise:
    echo = _echo(desk)
    scores = {"echo": echo.prediction.score, "answer": _trace(desk).prediction.score}
    question = translate(
        "One more candidate: {text} Will it score above candidate 1?",
        text=quoted(echo.text("candidate")),
    )
    reveal = translate("It scores {echo:z.2f}, and candidate 1 scores {answer:z.2f}.", **scores)
    winners = highest(scores, "z.2f")
    return yes_or_no(question, None if len(winners) > 1 else winners == ("echo",), reveal)


def _repeated_question(desk: Desk) -> Shown:
    echo, answer = _echo(desk), _trace(desk)
    equal = [cell.slice for cell in echo.prediction.cells if _joins_equal_words(echo, cell)]
    drawn = max(equal, key=equal.count, default=0)  # the slice that shows it best
    titles = (translate("The repeated question"), translate("Candidate 1"))
    panels, remarks = [], []
    for title, trace in zip(titles, (echo, answer), strict=True):
        views = RankingViews(trace, desk.palette)
        panel = views.interaction(drawn)
        panels.append(replace(panel, title=titled(title, panel.title)))
        cells, _ = views.cells(drawn)
        rings = translate(
            "{equal} of {count} rings join a token with itself, and their mean is {mean:z.2f}.",
            equal=sum(_joins_equal_words(trace, cell) for cell in cells),
            count=len(cells),
            mean=sum(cell.value for cell in cells) / len(cells),
        )
        remarks.append(titled(title, rings))
    share_scales([panel.figure for panel in panels], desk.palette)
    scores = {"echo": echo.prediction.score, "answer": answer.prediction.score}
    finding = translate("It scores {echo:z.2f}, and candidate 1 scores {answer:z.2f}.", **scores)
    if highest(scores, "z.2f") == ("echo",):
        finding = translate("The repetition wins, by {echo:z.2f} to {answer:z.2f}.", **scores)
    shapes = translate("1 score for each candidate")
    return Shown(echo, panels[0], shapes, finding, remarks, also=panels[1])


_TENSOR = r"s_{ij} = \mathrm{ReLU}\big(u_i^\top M^{[1:c]} v_j + W [u_i; v_j] + b\big)"
STEPS = (
    Step(
        "start",
        translatable("Opening"),
        translatable("Which candidate answers best?"),
        translatable(
            "Given a factual question and some candidate sentences, MV-LSTM (2016) scores each "
            "one, and the best comes first. It picks a whole sentence, and marks no words in it. "
            "Such a ranker can find the passage that a reader is then given."
        ),
        r"(\text{question}, \text{candidate}) \longrightarrow \text{score}",
        _opening,
    ),
    Step(
        "positions",
        translatable("Positions"),
        translatable("See the sentence from every position"),
        translatable(
            "Each token starts as a vector, and a BiLSTM reads them. Its output at a position "
            "describes the whole sentence as seen from that word. These are the many views that "
            "the “MV” stands for. The cosine tells how alike two of them are."
        ),
        r"v_t = [\,\overrightarrow{h}_t;\ \overleftarrow{h}_t\,]",
        _positions,
        _same_word_wins,
        stages=("candidate_encoded", "candidate_words"),
    ),
    Step(
        "interaction",
        translatable("Interaction"),
        translatable("Compare every view with every view"),
        translatable(
            "Each position of the question is compared with each of the candidate, which fills a "
            "matrix. The simplest comparison is the cosine. Since views know their neighbours, "
            "the same word in another setting need not score 1."
        ),
        r"s_{ij} = \frac{u_i \cdot v_j}{\lVert u_i \rVert\, \lVert v_j \rVert}",
        _interaction,
        stages=("interaction",),
    ),
    Step(
        "pooling",
        translatable("Pooling"),
        translatable("Keep the k strongest cells"),
        translatable(
            "Pooling keeps only the few largest values of the whole matrix (their number is "
            "called k), in order, and forgets where they were. So sentences of any length give "
            "the same count of numbers."
        ),
        r"q = \mathrm{top}_k(s)",
        _pooling,
        _with_one_cell,
        stages=("pooled",),
    ),
    Step(
        "score",
        translatable("Score"),
        translatable("Turn them into a score"),
        translatable(
            "Two small layers make one number of the pooled values. Training showed the model a "
            "right and a wrong candidate at a time, and pushed the right one's score to be higher "
            "by 1."
        ),
        r"\text{score} = w \cdot \mathrm{ReLU}(W q + b) + c",
        _score,
        _forms_agree,
        stages=("hidden_terms", "score", "pooled"),
    ),
    Step(
        "other-forms",
        translatable("Other forms"),
        translatable("Learn the comparison too"),
        translatable(
            "The bilinear form puts a learned matrix in place of the cosine. The tensor form has "
            "several, called slices, and pools each apart, so each may look for another kind of "
            "match."
        ),
        _TENSOR,
        _forms,
        _echo_wins,
        stages=("interaction",),
    ),
    Step(
        "repeated-question",
        translatable("A repeated question"),
        translatable("A sentence that only repeats the question"),
        translatable(
            "This candidate answers nothing. But each word of the question meets itself there, "
            "among the same neighbours, along a diagonal of the matrix. Pooling hands on only how "
            "strong the best cells are. So the score cannot see that the one thing asked for is "
            "missing."
        ),
        r"\text{score} = f\big(\mathrm{top}_k(s)\big)",
        _repeated_question,
        stages=("interaction", "pooled"),
    ),
)
#: The Chinese model has the tensor form, so its matrix holds no cosines.
_TENSOR_STEPS = (
    replace(
        STEPS[2],
        text=translatable(
            "Each position of the question is compared with each of the candidate, which fills a "
            "matrix. The Chinese model has the tensor form: it learns several ways of comparing, "
            "and each fills a matrix of its own, called a slice."
        ),
        formula=_TENSOR,
    ),
    replace(
        STEPS[3],
        text=translatable(
            "From each slice, pooling keeps only the few largest values (their number is called "
            "k), in order, and forgets where they were. So sentences of any length give the same "
            "count of numbers."
        ),
    ),
    replace(
        STEPS[5],
        text=translatable(
            "The paper has two simpler ways to compare: the cosine, which learns nothing, and the "
            "bilinear form, with one learned matrix. The tensor form has several, so that each "
            "slice may look for another kind of match."
        ),
    ),
)
LESSON = Lesson("mv-lstm", translatable("MV-LSTM"), INPUTS, (*STEPS, claims.MV_LSTM), _TENSOR_STEPS)
