"""How often a reader answers from the right one of five paragraphs of an article.

Usage: python scripts/measure_passages.py SQUAD_DEV_FILE [MODEL] [QUESTIONS]

The other four are drawn from the same article, whether or not they hold the answer's words too.
"""

import random
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path

import mrc_core
from mrc_core.data.datasets import load_questions, seeded_sample

OTHERS = 4


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("model", nargs="?", default="bidaf")
    parser.add_argument("questions", nargs="?", type=int, default=500)
    settings = parser.parse_args()

    questions = load_questions(settings.file).examples
    articles: dict[str, dict[str, None]] = defaultdict(dict)
    for item in questions:
        articles[item.title][item.context] = None

    rng = random.Random(0)
    pairs = []
    right_places = []
    for item in seeded_sample(questions, settings.questions):
        others = [paragraph for paragraph in articles[item.title] if paragraph != item.context]
        passages = rng.sample(others, OTHERS)
        right_places.append(rng.randrange(OTHERS + 1))
        passages.insert(right_places[-1], item.context)
        pairs.append((item.question, passages))

    predictions = mrc_core.load(settings.model, task="reading").predict_many(pairs, top_k=1)
    hits = [
        prediction.answers[0].passage == place
        for prediction, place in zip(predictions, right_places, strict=True)
    ]
    print(f"{hits.count(True) / len(hits):.1%} of {len(hits):,} questions")


if __name__ == "__main__":
    main()
