"""How well a reader or selector tells a question's own paragraph from another of its article.

Usage: python scripts/measure_no_answer.py FILE MODEL [--limit N] [--of-five N]

The other paragraph lacks the answer's text. Where an article has only one paragraph, as in CMRC,
it comes from the rest of the file. With --of-five, so many questions are also asked of their own
paragraph among four others.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import mrc_core
from mrc_core.data.examples import Question, seeded_sample
from mrc_core.data.questions import load_questions
from mrc_core.trace.results import Prediction


class Paragraphs:
    def __init__(self, questions: Sequence[Question]) -> None:
        self.by_article: dict[str, list[str]] = defaultdict(list)
        for title, context in dict.fromkeys((item.title, item.context) for item in questions):
            self.by_article[title].append(context)
        self.everything = [text for article in self.by_article.values() for text in article]
        self.rng = random.Random(0)

    def without_answer(self, item: Question, count: int) -> list[str]:
        article = self.by_article[item.title]
        pool = article if len(article) > 1 else self.everything
        answers = [gold.text for gold in item.golds or ()]
        lacking = [text for text in pool if not any(answer in text for answer in answers)]
        return self.rng.sample(lacking, count) if len(lacking) >= count else []


def no_answer_probability(prediction: Prediction) -> float:
    for probability in (prediction.no_answer_score, prediction.no_sentence_score):
        if probability is not None:
            return probability
    raise SystemExit("This model gives no probability that there is no answer.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("model")
    parser.add_argument("--limit", type=int, default=1_000)
    parser.add_argument("--of-five", type=int, default=0)
    args = parser.parse_args()
    questions = load_questions(args.file).examples
    paragraphs, model = Paragraphs(questions), mrc_core.load(args.model)

    true_pairs, false_pairs = [], []
    for item in seeded_sample(questions, args.limit):
        for other in paragraphs.without_answer(item, 1):
            true_pairs.append((item.question, item.context))
            false_pairs.append((item.question, other))
    own, others = (list(model.predict_many(pairs)) for pairs in (true_pairs, false_pairs))
    on_true, on_false = (np.array([*map(no_answer_probability, found)]) for found in (own, others))
    auroc = (1 + np.sign(on_false[:, None] - on_true).mean()) / 2
    print(f"{len(true_pairs):,} questions: AUROC {auroc:.3f}")
    print(f"Abstains on {np.mean([found.abstains for found in own]):.1%} of true pairs")
    print(f"Abstains on {np.mean([found.abstains for found in others]):.1%} of the others")

    chosen_rightly = []
    for item in seeded_sample(questions, args.of_five) if args.of_five else ():
        if passages := paragraphs.without_answer(item, 4):
            place = paragraphs.rng.randrange(5)
            passages.insert(place, item.context)
            chosen_rightly.append(
                model.predict(item.question, passages).answers[0].passage == place
            )
    if chosen_rightly:
        print(f"The right one of five: {np.mean(chosen_rightly):.1%} of {len(chosen_rightly):,}")


if __name__ == "__main__":
    main()
