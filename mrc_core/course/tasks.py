"""A worksheet's tasks, all of which can be done on paper.

The numbers that a task gives and its solution both come from the step's trace.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.figures.draw.captions import titled, with_commas
from mrc_core.language import translatable, translate
from mrc_core.lessons.findings import answer_position, best_cell, quoted
from mrc_core.lessons.parts import Shown
from mrc_core.trace import Axis, Trace
from mrc_core.trace.results import Prediction, Relevance

MOST_COLUMNS = 15  # that a printed table has room for
_RIVALS = 3
_ROUNDED = translatable(
    "Every number is rounded here, so a calculator may differ in the last digit."
)


@dataclass(frozen=True)
class Task:
    """A question, the lines of its solution, and any table that it needs, header first."""

    question: str
    solution: Sequence[str]
    table: Sequence[Sequence[str]] = ()


def _words(axis: Axis) -> list[str]:
    return [token.text for token in axis.tokens]


def _numbered(axis: Axis, position: int) -> str:
    return f"{position + 1} {axis.tokens[position].text}"


def _highest(values: NDArray[np.floating], count: int) -> list[int]:
    return [int(position) for position in np.argsort(-values, kind="stable")[:count]]


def _similarity(trace: Trace[Prediction]) -> Task | None:
    field = trace["similarity"]
    t, j = best_cell(field)
    task = translate(
        "Here are the three terms for the passage's “{word}” and the question's “{asked}”. What is "
        "their similarity? Which terms would change if another passage token took its place?",
        word=field.axes[0].tokens[t].text,
        asked=field.axes[1].tokens[j].text,
    )
    terms = (trace["context_term"].values[t], trace["question_term"].values[j])
    row = [f"{term:z.2f}" for term in (*terms, trace["product_term"].values[t, j])]
    total = f"{' + '.join(row)} ≈ {field.values[t, j]:z.2f}".replace("+ -", "− ")
    change = translate("The first and the third. The second depends on the question alone.")
    return Task(task, [total, change], [["w₁ · H", "w₂ · U", "w₃ · (H ∘ U)"], row])


def _softmax_of_a_word(trace: Trace[Prediction]) -> Task | None:
    similarity = trace["similarity"]
    passage, question = similarity.axes
    t = answer_position(trace, passage)
    j = int(similarity.values[t].argmax())
    task = translate(
        "Here are the similarities of the passage's “{word}” to each question token. Take their "
        "softmax: what share of its attention goes to “{asked}”?",
        word=passage.tokens[t].text,
        asked=question.tokens[j].text,
    )
    row = [passage.tokens[t].text, *(f"{value:z.2f}" for value in similarity.values[t])]
    powers = [f"{power:,.2f}" for power in np.exp(similarity.values[t].astype(float))]
    share = f"exp({row[j + 1]}) ÷ ({' + '.join(powers)}) ≈ {trace['c2q'].values[t, j]:.3f}"
    return Task(task, [share, translate(_ROUNDED)], [["", *_words(question)], row])


def _row_maxima(trace: Trace[Prediction]) -> Task | None:
    similarity, maxima, q2c = trace["similarity"], trace["row_max"].values, trace["q2c"].values
    passage, question = similarity.axes
    if len(passage) < 2:
        return None
    best = _highest(maxima, _RIVALS)
    first, second = best[:2]
    task = translate(
        "Here are the similarities of some passage tokens. Ring the highest in each row. Which "
        "gets the most Q2C weight, and how many times as much as the next?"
    )
    rows = [
        [_numbered(passage, t), *(f"{value:z.2f}" for value in similarity.values[t])]
        for t in sorted(best)
    ]
    solution = translate(
        "“{word}” gets exp({gap:.2f}) ≈ {ratio:.3g} times as much as “{other_word}”, since their "
        "highest similarities are {highest:z.2f} and {second_highest:z.2f}.",
        word=passage.tokens[first].text,
        gap=float(maxima[first] - maxima[second]),
        ratio=float(q2c[first] / q2c[second]),
        other_word=passage.tokens[second].text,
        highest=float(maxima[first]),
        second_highest=float(maxima[second]),
    )
    return Task(task, [solution, translate(_ROUNDED)], [["", *_words(question)], *rows])


def _span_search(trace: Trace[Prediction]) -> Task | None:
    start, end, spans = trace["start"], trace["end"], trace["spans"].values
    first, more = map(int, np.unravel_index(np.nanargmax(spans), spans.shape))
    likely = {first, first + more, *_highest(start.values, _RIVALS), *_highest(end.values, _RIVALS)}
    task = translate(
        "Here are the likeliest starts and ends, by position. Find the span with the highest "
        "score. It cannot end before it starts, or be longer than {longest} tokens.",
        longest=spans.shape[1],
    )
    places = sorted(likely)
    rows = [
        [name, *(f"{field.values[t]:.3f}" for t in places)]
        for name, field in (
            (translate("Start probability"), start),
            (translate("End probability"), end),
        )
    ]
    product = f"{start.values[first]:.3f} × {end.values[first + more]:.3f}"
    solution = titled(
        quoted(trace.prediction.answers[0].text), f"{product} ≈ {spans[first, more]:.3f}"
    )
    header = ["", *(_numbered(start.axes[0], t) for t in places)]
    return Task(task, [solution], [header, *rows])


def _threshold(trace: Trace[Prediction]) -> Task | None:
    scores = [sentence.score for sentence in trace.prediction.sentences]
    if len(scores) < 2:
        return None
    best, second = _highest(np.array(scores), 2)
    task = translate(
        "Here are the sentences' scores. From which th on is a second sentence kept, and which one?"
    )
    solution = translate(
        "Sentence {number}, from th = 1 − {score:.4f} ÷ {best:.4f} ≈ {threshold:.4f} on.",
        number=second + 1,
        score=scores[second],
        best=scores[best],
        threshold=1 - scores[second] / scores[best],
    )
    header = [translate("Sentence"), *(str(number + 1) for number in range(len(scores)))]
    row = [translate("Score"), *(f"{score:.4f}" for score in scores)]
    return Task(task, [solution], [header, row])


def _pooling(trace: Trace[Relevance]) -> Task | None:
    drawn = max(trace.prediction.cells, key=lambda cell: cell.value).slice
    matrix, pooled = trace["interaction"].at(drawn), trace["pooled"].values[drawn]
    question, candidate = matrix.axes
    task = translate(
        "Here is one whole matrix. Ring the cells that pooling keeps with k = {count}, and list "
        "their values in order.",
        count=len(pooled),
    )
    rows = [
        [word, *(f"{value:z.2f}" for value in values)]
        for word, values in zip(_words(candidate), matrix.values.T, strict=True)
    ]
    solution = with_commas(f"{value:z.2f}" for value in pooled[: matrix.values.size])
    return Task(task, [solution], [["", *_words(question)], *rows])


def _from_trace(make: Callable[[Trace[Any]], Task | None], shown: Shown) -> Task | None:
    return make(shown.trace) if shown.trace else None


def _from_counts(shown: Shown) -> Task | None:
    """A step's own arithmetic: the task gives its counts, and the solution its formula."""
    if not shown.working:
        return None
    title, counts, solution = shown.working
    task = translate("{counts}. Work out the {title}.", counts=counts, title=title)
    return Task(task, [solution, shown.finding])


def _from_finding(question: str, shown: Shown) -> Task:
    """A question that the step's finding answers. A figure of bars is printed as a table."""
    table = []
    if shown.panel and shown.panel.table and len(header := shown.panel.table[0]) == 2:
        table = [header, *((name, f"{value:z.2f}") for name, value in shown.panel.table[1:])]
    return Task(translate(question), [shown.finding], table)


def _thought(question: str, answer: str) -> Callable[[Shown], Task]:
    """A question about the architecture, whose answer is the same for every text."""
    return lambda shown: Task(translate(question), [translate(answer)])


_CLAIM = partial(
    _from_finding, translatable("What do our measurements show, beside the paper's claim?")
)
_ONLY_MARKS = _thought(
    translatable("Could BiDAF answer with a word that is not in the passage? Why?"),
    translatable("No. All that it chooses is a start and an end in the passage."),
)
#: By the ids of a lesson and its step.
_TASKS: dict[tuple[str, str], Callable[[Shown], Task | None]] = {
    ("bidaf", "start"): _ONLY_MARKS,
    ("bidaf", "tokens"): partial(
        _from_finding, translatable("Cut the question and the passage into tokens, and count them.")
    ),
    ("bidaf", "word-vectors"): _thought(
        translatable("Work out the cosine of the vectors (3, 4) and (4, 3). Are they alike?"),
        translatable("(3 × 4 + 4 × 3) ÷ (5 × 5) = 0.96. They point almost the same way."),
    ),
    ("bidaf", "similarity"): partial(_from_trace, _similarity),
    ("bidaf", "c2q"): partial(_from_trace, _softmax_of_a_word),
    ("bidaf", "q2c"): partial(_from_trace, _row_maxima),
    ("bidaf", "g"): _thought(
        translatable("Write out G for H = (1, 2), Ũ = (3, 0) and the summary (2, 2)."),
        "(1, 2, 3, 0, 3, 0, 2, 4)",
    ),
    ("bidaf", "span"): partial(_from_trace, _span_search),
    ("bidaf", "story"): _thought(
        translatable(
            "The right answer has 2 tokens. A reader marks 5, both of those among them. What are "
            "its precision and its recall?"
        ),
        translatable("Precision is 2 ÷ 5 = 40%, and recall is 2 ÷ 2 = 100%."),
    ),
    ("bidaf", "claim"): _CLAIM,
    ("ruminating", "first-hop"): partial(_from_trace, _softmax_of_a_word),
    ("ruminating", "question-gate"): _thought(
        translatable("One unit has the old value 2, z = −1 and f = 0.9. What is its new value?"),
        "0.9 × 2 + 0.1 × (−1) = 1.7",
    ),
    ("ruminating", "answer"): partial(_from_trace, _span_search),
    ("ruminating", "claim"): _CLAIM,
    ("minimal-context", "keep"): partial(_from_trace, _threshold),
    ("minimal-context", "reader"): _thought(
        translatable(
            "A selector keeps the right sentence for 90% of all questions, and the reader gets 80% "
            "of those right. How many are answered rightly in all?"
        ),
        "90% × 80% = 72%",
    ),
    ("minimal-context", "claim"): _CLAIM,
    ("keyword-bert", "mask"): _thought(
        translatable(
            "Question A has 6 tokens, 2 of them in keywords. B has 5, with 1 in a keyword. How "
            "many cells of the mask are open?"
        ),
        "6 × 1 + 5 × 2 = 16",
    ),
    ("keyword-bert", "pmi"): _from_counts,
    ("keyword-bert", "diff-idf"): _from_counts,
    ("keyword-bert", "negatives"): _thought(
        translatable("Why does a model learn little from random pairs as its negatives?"),
        translatable("They share few words, so counting shared words is enough to get them right."),
    ),
    ("keyword-bert", "claim"): _CLAIM,
    ("mv-lstm", "pooling"): partial(_from_trace, _pooling),
    ("mv-lstm", "score"): _thought(
        translatable(
            "In training, the right candidate scores 0.7 and the wrong one 0.2. How far is that "
            "short of the lead that training asks for?"
        ),
        "1 − (0.7 − 0.2) = 0.5",
    ),
    ("mv-lstm", "claim"): _CLAIM,
    ("to-transformers", "one-corner"): _thought(
        translatable(
            "A question has 5 tokens and its passage 10, and 3 markers are added. How many cells "
            "has the square, and how many has BiDAF's corner?"
        ),
        translatable("The square has 18 × 18 = 324, and the corner 10 × 5 = 50."),
    ),
    ("to-generators", "start"): _ONLY_MARKS,
    ("to-generators", "retrieve"): partial(
        _from_finding, translatable("The best two are passed on. What will the generator see?")
    ),
    ("watch-it-learn", "0"): _thought(
        translatable("Training never says where to look. Why does the attention change?"),
        translatable("The weights move so that the right span gets likelier, and they set it."),
    ),
}


def task_for(lesson: str, step: str, shown: Shown) -> Task | None:
    """The task of the step with these ids. None if it has none, or its table is too wide."""
    make = _TASKS.get((lesson, step))
    task = make(shown) if make else None
    return task if task and all(len(row) <= MOST_COLUMNS for row in task.table) else None
