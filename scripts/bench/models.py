"""The models alone, on two threads."""

import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

import mrc_core
from bench.common import (
    DISTILBERT,
    Figure,
    in_a_process,
    long_example,
    long_passage,
    medians,
    questions,
    time_ratio,
)

QUESTION = "What was the profession of John Harrison?"
PAIR = (
    "How can an adult learn the cello?",
    "What is a good way to start playing cello as an adult?",
)
_HELP = """import sys
from mrc_core.cli import main
try:
    main(["--help"])
finally:
    print(sum(name in sys.modules for name in ("torch", "streamlit")))"""
_LONG = "import mrc_core; from bench.common import long_passage as text; r = mrc_core.load('bidaf')"


def plain_distilbert(implementation: str = "sdpa") -> tuple[Any, Any]:
    transformers.logging.disable_progress_bar()
    kind = transformers.AutoModelForQuestionAnswering
    model = kind.from_pretrained(DISTILBERT, attn_implementation=implementation).eval()
    return model, transformers.AutoTokenizer.from_pretrained(DISTILBERT)


def _attention_difference(passage: str) -> float:
    """Against plain eager attention, at [CLS] to [CLS], which merging pieces leaves alone."""
    model, tokenizer = plain_distilbert("eager")
    with torch.inference_mode():
        output = model(**tokenizer(QUESTION, passage, return_tensors="pt"), output_attentions=True)
    ours = mrc_core.load(f"hf:{DISTILBERT}").trace(QUESTION, passage)["attention"].values
    return float(np.abs(torch.cat(output.attentions).numpy()[..., 0, 0] - ours[..., 0, 0]).max())


def _dyn_against_full(rounds: int) -> Figure:
    """Each of the built-in questions alone, as the app asks them."""
    pairs = [(item.question, item.context) for item in questions()]

    def read_all(select: str | None) -> Callable[[], object]:
        reader = mrc_core.load("bidaf", select=select)
        return lambda: [reader.predict(*pair) for pair in pairs]

    full, selecting = medians([read_all(None), read_all("dyn")], max(rounds // 4, 1))
    name = "bidaf on a paragraph, against bidaf behind dyn"
    return time_ratio(name, full / len(pairs), selecting / len(pairs), least=1)


def measure(settings: Namespace) -> Iterator[Figure]:
    torch.set_num_threads(2)
    passage, rounds = long_example(125), settings.rounds
    for name in ("bidaf", "ruminating", f"hf:{DISTILBERT}", "keyword-bert"):
        model, texts = mrc_core.load(name), PAIR if name == "keyword-bert" else (QUESTION, passage)
        traced, predicted = medians(
            [partial(model.trace, *texts), partial(model.predict, *texts)], 3 * rounds
        )
        yield time_ratio(
            f"trace against predict, {name.rpartition('/')[2]}", traced, predicted, most=1.3
        )

    model, tokenizer = plain_distilbert()
    inputs = tokenizer(QUESTION, passage, return_tensors="pt")
    forward = torch.inference_mode()(lambda: model(**inputs))
    theirs, ours = medians(
        [forward, partial(mrc_core.load("bidaf").trace, QUESTION, passage)], 3 * rounds
    )
    name = f"DistilBERT's forward pass ({inputs['input_ids'].numel()} tokens) against bidaf's trace"
    yield time_ratio(name, theirs, ours, least=10)
    yield Figure(
        "attention's largest difference from plain transformers",
        _attention_difference(passage),
        most=1e-4,
    )

    yield _dyn_against_full(rounds)

    sizes, trace = (200_000, 20_000), partial(mrc_core.load("bidaf").trace, QUESTION)
    long, short = medians([partial(trace, long_passage(size)) for size in sizes], rounds)
    yield time_ratio("200,000 against 20,000 characters, time", long, short, most=11)
    long, short = (in_a_process(_LONG, f"r.trace('Who?', text({size}))")[1] for size in sizes)
    yield Figure("the same, peak memory", long / short, f"[{long:.0f} MB, {short:.0f} MB]", most=2)
    output = subprocess.run([sys.executable, "-c", _HELP], capture_output=True, text=True).stdout
    yield Figure("torch and Streamlit, imported by mrc --help", int(output.split()[-1]), most=0)
