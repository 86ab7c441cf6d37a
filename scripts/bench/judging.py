"""What the judge costs on a log, in plain forward passes of its entailment model."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import count

import pandas as pd
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import mrc_core
from bench.common import Figure, medians, seconds, time_ratio
from mrc_core.analysis.judging.judge import DEFAULT, ENGLISH_MODEL

ROWS = 8
_NUMBERS = count(100)  # no sentence comes twice, so nothing is served from a cache


def _row() -> dict[str, object]:
    n = next(_NUMBERS)
    return {
        "question": f"How long is the warranty of model {n}?",
        "contexts": [
            f"Model {n} weighs {n + 7} grams. It is sold in three colours and ships from Leeds.",
            f"The warranty of model {n} lasts {n % 40 + 6} months. It does not cover water damage.",
            f"Model {n + 1} has a warranty of two years. Its battery can be replaced at home.",
            f"Repairs to model {n} take five days. A courier collects the device free of charge.",
        ],
        "reference": f"Model {n} is guaranteed for {n % 40 + 6} months.",
        "response": (
            f"The warranty of model {n} runs for {n % 40 + 6} months [2]. Water damage to model "
            f"{n} is not covered [2]. You can extend the warranty for {n} dollars."
        ),
    }


def _judge(rows: int) -> None:
    mrc_core.evaluate(pd.DataFrame([_row() for _ in range(rows)]), judge=DEFAULT)


def measure(settings: Namespace) -> Iterator[Figure]:
    torch.set_num_threads(2)
    model = AutoModelForSequenceClassification.from_pretrained(ENGLISH_MODEL, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH_MODEL)
    pair = (
        "The warranty of model 9 lasts 24 months. It does not cover water damage.",
        "The warranty of model 9 runs for 24 months.",
    )

    @torch.inference_mode()
    def plain_passes() -> None:
        for _ in range(ROWS):
            model(**tokenizer(*pair, return_tensors="pt"))

    plain, few = medians([plain_passes, lambda: _judge(ROWS)], min(settings.rounds, 3))
    many = seconds(lambda: _judge(10 * ROWS))
    name = "a row of four passages and three sentences, in plain passes on one pair"
    yield time_ratio(name, many / 10 / ROWS, plain / ROWS, most=8)
    yield time_ratio(f"judging {10 * ROWS} rows, against {ROWS}", many, few, most=11)
