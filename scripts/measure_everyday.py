"""A model's scores on the everyday test sets, by kind of text.

Usage: python scripts/measure_everyday.py FOLDER MODEL [dev]

FOLDER is what scripts/prepare_everyday.py wrote. Choose between runs on "dev", never on the test.
"""

import sys
from pathlib import Path

import pandas as pd

import mrc_core
from mrc_core import Task
from mrc_core.analysis.evaluate import evaluate
from mrc_core.analysis.scoring.metrics import answer_scores, rule_for
from mrc_core.data.datasets import load_pairs
from mrc_core.data.questions import load_questions
from mrc_core.predictors.protocols import MatchingModel, ReadingModel, SelectionModel


def reading_scores(model: ReadingModel | SelectionModel, file: Path) -> dict[str, float]:
    """F1 is over the answerable questions, and is 0 for one that the reader declines."""
    questions = load_questions(file).examples
    found = model.predict_many([(item.question, item.context) for item in questions])
    rows: list[dict[str, float]] = []
    for item, prediction in zip(questions, found, strict=True):
        golds, best = [gold.text for gold in item.golds or ()], prediction.answers[0]
        if not golds:
            rows.append({"unanswerable_declined": prediction.abstains})
            continue
        row: dict[str, float] = {"answerable_declined": prediction.abstains}
        if model.task is Task.SELECTION:
            row["top1"] = any(best.start <= start < best.end for start, _ in item.gold_places)
        else:
            row["answerable_f1"] = answer_scores(prediction.text, golds, rule_for([item.context]))[
                1
            ]
        rows.append(row)
    return dict(100 * pd.DataFrame(rows, dtype=float).mean())


def matching_scores(model: MatchingModel, file: Path) -> dict[str, float]:
    pairs = load_pairs(file).examples
    verdicts = model.predict_many([(pair.text_a, pair.text_b) for pair in pairs])
    right = pd.Series([v.match == pair.label for v, pair in zip(verdicts, pairs, strict=True)])
    by_kind = right.groupby([pair.extras["kind"] for pair in pairs]).mean()
    return {"accuracy": 100 * right.mean(), **dict(100 * by_kind)}


def scores(folder: Path, name: str, part: str = "test") -> dict[str, float]:
    model = mrc_core.load(name)
    language = "zh" if model.language == "Chinese" else "en"
    if isinstance(model, MatchingModel):
        return matching_scores(model, folder / f"pairs-{language}-{part}.jsonl")
    if isinstance(model, ReadingModel | SelectionModel):
        return reading_scores(model, folder / f"reading-{language}-{part}.json")
    return evaluate(folder / f"ranking-{language}-{part}.jsonl", name).metrics


if __name__ == "__main__":
    for metric, value in scores(Path(sys.argv[1]), *sys.argv[2:]).items():
        print(f"{metric}: {value:.1f}")
