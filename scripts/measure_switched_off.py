"""How often switching off the keyword layer, or the second hop, changes a model's result.

Usage: python scripts/measure_switched_off.py FILE MODEL

It prints a row of a card's "switched_off". "better" and "worse" count the examples whose score
rises and falls when the part is off: F1 of a reader's best guess, or a matcher's verdict.
"""

import json
import sys
from pathlib import Path

import numpy as np

import mrc_core
from mrc_core.analysis.scoring.metrics import answer_scores
from mrc_core.data.datasets import load_pairs
from mrc_core.data.questions import load_questions
from mrc_core.predictors.protocols import MatchingModel, ReadingModel

Outcome = tuple[bool, float, float]  # whether the result changed; its score with, and without


def without_second_hop(reader: ReadingModel, file: Path) -> list[Outcome]:
    outcomes = []
    for item in load_questions(file).examples:
        if golds := [gold.text for gold in item.golds or ()]:
            on, off = (
                reader.predict(item.question, item.context, edits=edits).answers[0].text
                for edits in ((), ["off:hop2"])
            )
            outcomes.append((on != off, answer_scores(on, golds)[1], answer_scores(off, golds)[1]))
    return outcomes


def without_keyword_layer(matcher: MatchingModel, file: Path) -> list[Outcome]:
    pairs = load_pairs(file).examples
    verdicts = matcher.predict_many([(pair.text_a, pair.text_b) for pair in pairs])
    outcomes: list[Outcome] = []
    for pair, verdict in zip(pairs, verdicts, strict=True):
        if verdict.score_without_keywords is None:
            raise SystemExit("This matcher has no keyword layer.")
        on, off = verdict.match, verdict.score_without_keywords >= 0.5
        outcomes.append((on != off, on == pair.label, off == pair.label))
    return outcomes


def main(file: Path, name: str) -> None:
    model = mrc_core.load(name)
    if isinstance(model, MatchingModel):
        outcomes = without_keyword_layer(model, file)
    else:
        outcomes = without_second_hop(mrc_core.load(name, task="reading"), file)
    changed, on, off = np.array(outcomes, dtype=float).T
    row = {
        "examples": len(outcomes),
        "changed": int(changed.sum()),
        "better": int((off > on).sum()),
        "worse": int((off < on).sum()),
        "score_with": round(100 * on.mean(), 1),
        "score_without": round(100 * off.mean(), 1),
    }
    print(json.dumps(row))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
