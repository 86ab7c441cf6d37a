"""Scoring a model, or another system's predictions, on a data file."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from tqdm import tqdm

from mrc_core.analysis.datasets import (
    Pair,
    Problem,
    Question,
    load_pairs,
    load_predictions,
    load_questions,
    seeded_sample,
)
from mrc_core.analysis.lists import CandidateList, load_lists
from mrc_core.errors import InputError
from mrc_core.metrics import answer_scores, needs_character_f1, ranking_scores
from mrc_core.readers.base import Reader, chunks
from mrc_core.readers.catalog import load
from mrc_core.results import Prediction
from mrc_core.sentences import overlaps

if TYPE_CHECKING:
    from mrc_core.readers.matcher import Matcher
    from mrc_core.readers.ranker import Ranker
    from mrc_core.readers.selecting import Selector

Row = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")
FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Evaluation:
    """`metrics` are percentages. `rows` has one entry for each example that was run."""

    rows: list[Row]
    metrics: dict[str, float]
    problems: list[Problem] = field(default_factory=list)
    skipped: int = 0
    notices: list[str] = field(default_factory=list)
    sentences_kept: float | None = None  # the mean for a question, where sentences are selected


def _percent(rows: Sequence[Row], *names: str, prefix: str = "") -> dict[str, float]:
    columns = {name: [row[name] for row in rows if row.get(name) is not None] for name in names}
    return {prefix + name: 100 * float(np.mean(own)) for name, own in columns.items() if own}


def _progress(items: Iterable[Item], total: int, shown: bool) -> Iterable[Item]:
    return tqdm(items, total=total, unit="row", disable=not shown, mininterval=1, leave=False)


def _isolated(
    run: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]
) -> Iterator[Result | InputError]:
    """Run in batches. An item that the model refuses gives its error and spares the others."""
    for chunk in chunks(items, 256):
        try:
            yield from run(chunk)
        except InputError as error:
            alone = (result for item in chunk for result in _isolated(run, [item]))
            yield from alone if len(chunk) > 1 else [error]


def _answer_rows(questions: Sequence[Question], answers: Sequence[str | None]) -> Evaluation:
    """Score each answer. A missing one (None) scores zero, as in the official scripts."""
    by_character = needs_character_f1(
        [gold.text for item in questions for gold in item.golds or ()]
    )
    rows = []
    for item, answer in zip(questions, answers, strict=True):
        golds = [gold.text for gold in item.golds or ()]
        exact, f1 = (0.0, 0.0) if answer is None else answer_scores(answer, golds, by_character)
        rows.append({
            "row": item.row,
            "id": item.id,
            "question": item.question,
            "gold": " | ".join(dict.fromkeys(golds)),
            "prediction": answer or "",
            "exact_match": None if item.golds is None else exact,
            "f1": None if item.golds is None else f1,
        })  # fmt: skip
    metrics = _percent(rows, "exact_match", "f1")
    if any(item.golds == () for item in questions):
        for prefix, wanted in (("answerable_", True), ("unanswerable_", False)):
            own = [r for r, item in zip(rows, questions, strict=True) if bool(item.golds) == wanted]
            metrics |= _percent(own, "exact_match", "f1", prefix=prefix)
    metrics |= _percent(_worst_variants(rows), "exact_match", "f1", prefix="worst_variant_")
    notices = ["F1 is character F1, since the answers are written without spaces."] * by_character
    if not metrics:
        notices.append("The file has no gold answers, so nothing is scored. Use --out for answers.")
    return Evaluation(rows, metrics, notices=notices)


def _worst_variants(rows: Sequence[Row]) -> list[Row]:
    """AddSent's published score takes each question's worst variant. Other files have none."""
    variants = defaultdict(list)
    for row in rows:
        if row["f1"] is not None:
            variants[row["id"].partition("-high-conf")[0]].append(row)
    if not any("-high-conf" in row["id"] for row in rows):
        return []
    return [min(own, key=lambda row: row["f1"]) for own in variants.values()]


def score_predictions(answers: Mapping[str, str], questions: Sequence[Question]) -> Evaluation:
    missing = [item for item in questions if item.id not in answers]
    if len(missing) == len(questions):
        raise InputError("None of the file's question ids is in the predictions file.")
    scored = _answer_rows(questions, [answers.get(item.id) for item in questions])
    problems = [
        Problem(item.row, f"No prediction for id {item.id!r}; scored 0.") for item in missing
    ]
    return replace(scored, problems=problems)


def score_reader(
    reader: Reader, questions: Sequence[Question], oracle: bool = False, progress: bool = False
) -> Evaluation:
    """With `oracle`, the reader is given only the sentence that holds the first gold answer."""
    from mrc_core.readers.selecting import oracle_query

    def run(items: Sequence[Question]) -> list[Prediction]:
        queries = reader.queries([(item.question, item.context) for item in items])
        if oracle:
            golds = [next(iter(item.gold_ranges), None) for item in items]
            queries = [oracle_query(*both) for both in zip(queries, golds, strict=True)]
        return reader.answer(queries)

    results = list(
        zip(questions, _progress(_isolated(run, questions), len(questions), progress), strict=True)
    )
    problems = [Problem(item.row, str(r)) for item, r in results if isinstance(r, InputError)]
    done = [(item, r) for item, r in results if isinstance(r, Prediction)]
    scored = _answer_rows([item for item, _ in done], [found.text for _, found in done])
    for row, (_, found) in zip(scored.rows, done, strict=True):
        best = found.answers[0]
        span = {"start": best.start, "end": best.end, "score": best.score}
        row |= (
            {"start": None, "end": None, "score": found.no_answer_score} if found.abstains else span
        )
    kept = [sum(s.kept for s in found.sentences) for _, found in done if found.sentences]
    return replace(
        scored,
        problems=problems,
        skipped=len(problems),
        notices=[*scored.notices, *_distinct_notices(found.notices for _, found in done)],
        sentences_kept=float(np.mean(kept)) if kept else None,
    )


def _distinct_notices(notices: Iterable[Sequence[str]]) -> list[str]:
    counts: dict[str, int] = defaultdict(int)
    for notice in (notice for own in notices for notice in own):
        counts[notice] += 1
    commonest = sorted(counts.items(), key=lambda item: -item[1])[:5]
    return [f"In {count:,} of the rows: {notice}" for notice, count in commonest]


def score_selector(
    selector: "Selector", questions: Sequence[Question], progress: bool = False
) -> Evaluation:
    """A sentence is right if any gold answer lies in it."""
    results = selector.predict_many((item.question, item.context) for item in questions)
    rows, notices = [], []
    for item, found in zip(questions, _progress(results, len(questions), progress), strict=True):
        right = [
            any(overlaps((s.start, s.end), g) for g in item.gold_ranges) for s in found.sentences
        ]
        scores = ranking_scores([sentence.score for sentence in found.sentences], right)
        row: Row = {
            "row": item.row,
            "id": item.id,
            "question": item.question,
            "sentence": found.text,
        }
        rows.append(row | {"top1": scores["p_at_1"], "map": scores["map"]})
        notices.append(found.notices)
    return Evaluation(rows, _percent(rows, "top1", "map"), notices=_distinct_notices(notices))


def score_matcher(matcher: "Matcher", pairs: Sequence[Pair], progress: bool = False) -> Evaluation:
    verdicts = matcher.predict_many((pair.text_a, pair.text_b) for pair in pairs)
    rows, notices = [], []
    for pair, verdict in zip(pairs, _progress(verdicts, len(pairs), progress), strict=True):
        rows.append(
            {**vars(pair), "score": verdict.score, "accuracy": float(verdict.match == pair.label)}
        )
        notices.append([notice for notice in verdict.notices if "has no keyword" not in notice])
    return Evaluation(rows, _percent(rows, "accuracy"), notices=_distinct_notices(notices))


def score_ranker(
    ranker: "Ranker", lists: Sequence[CandidateList], progress: bool = False
) -> Evaluation:
    """Over the questions that have a right candidate. Ties count against it, so order is moot."""
    rows, notices = [], []
    for own in _progress(lists, len(lists), progress):
        ranked = ranker.rank(own.question, [*own.wrong, *own.right])
        row: Row = {
            "row": own.row,
            "id": own.id,
            "question": own.question,
            "best": ranked.ranking[0].text,
        }
        scores = [candidate.score for candidate in ranked.ranking]
        right = [candidate.index >= len(own.wrong) for candidate in ranked.ranking]
        rows.append(row | ranking_scores(scores, right))
        notices.append(ranked.notices)
    return Evaluation(
        rows, _percent(rows, "map", "mrr", "p_at_1"), notices=_distinct_notices(notices)
    )


def evaluate(
    file: FilePath,
    model: FilePath | None = None,
    *,
    predictions: FilePath | None = None,
    select: str | None = None,
    selector: FilePath = "selector",
    limit: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """What `mrc evaluate` does. `limit` takes a seeded sample; the model decides the task."""
    if (model is None) == (predictions is None):
        raise InputError("Give either a model or a predictions file.")
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    oracle = select == "oracle"
    if model is None:
        if select:
            raise InputError("Sentence selection needs a model, not a predictions file.")
    else:
        task, rule = ("reading", None) if oracle else (None, select)
        loaded = load(model, task=task, select=rule, selector=selector)

    if model is not None and loaded.task == "matching":
        pairs = load_pairs(Path(file))
        scored = score_matcher(loaded, seeded_sample(pairs.examples, limit), progress)
        return replace(scored, problems=pairs.problems, skipped=pairs.skipped)
    if model is not None and loaded.task == "ranking":
        lists = load_lists(Path(file), limit)
        scored = score_ranker(loaded, lists.examples, progress)
        return replace(scored, problems=lists.problems, skipped=lists.skipped)
    data = load_questions(Path(file))
    questions = seeded_sample(data.examples, limit)
    if predictions is not None:
        scored = score_predictions(load_predictions(Path(predictions)), questions)
    elif loaded.task == "selection":
        scored = score_selector(loaded, questions, progress)
    else:
        scored = score_reader(loaded, questions, oracle, progress)
    problems = sorted([*data.problems, *scored.problems], key=lambda problem: problem.row)
    return replace(scored, problems=problems, skipped=data.skipped + scored.skipped)
