"""The dearest requests within the stated limits, in a process whose memory is capped.

Times are the processor's, so that other work on the machine does not count.
"""

import io
import random
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from time import process_time

import torch

import mrc_core
from bench.common import Figure, Missing, long_passage, medians, questions, time_ratio
from bench.shapes import SHAPES, cost_of
from mrc_core import load
from mrc_core.cli import main
from mrc_core.predictors.limits import MAX_CANDIDATES, MAX_TOP_K, MAX_TRACE_CELLS
from mrc_core.serving import bound_library_caches
from mrc_core.text import MAX_PASSAGE_CHARACTERS, MAX_QUESTION_CHARACTERS
from mrc_core.text.passages import MAX_PASSAGES

CAP = 10**9  # bytes that a request may take beyond the loaded models
QUESTION = "Who built the clock?"

# Each sign is a token, so these have the most tokens that their length allows.
LONGEST_QUESTION = "?" * MAX_QUESTION_CHARACTERS
LONGEST_PASSAGE = "," * MAX_PASSAGE_CHARACTERS
SINGLE_CHARACTERS = [chr(0x4E00 + number) for number in range(1_000)]

REQUESTS: dict[str, Callable[[], object]] = {
    "ranking 1,000 one-character candidates for a question of 1,000 signs": lambda: load(
        "mv-lstm"
    ).rank(LONGEST_QUESTION, SINGLE_CHARACTERS),
    "ranking candidates of 1,000 signs for it": lambda: load("mv-lstm").rank(
        LONGEST_QUESTION, [character + LONGEST_QUESTION[1:] for character in SINGLE_CHARACTERS[:20]]
    ),
    "selecting among 300 short sentences for it": lambda: load("selector").trace(
        LONGEST_QUESTION, "Go on. " * 300
    ),
    "reading 300 one-character passages for it": lambda: load("bidaf").trace(
        LONGEST_QUESTION, SINGLE_CHARACTERS[:300]
    ),
    "the largest trace, with the most answers": lambda: load("ruminating").trace(
        "?" * (MAX_TRACE_CELLS // MAX_PASSAGE_CHARACTERS), LONGEST_PASSAGE, top_k=MAX_TOP_K
    ),
}


def _memory(name: str) -> int:
    """One of this process's memory figures, in bytes."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0])


def _under_the_cap() -> list[Figure]:
    """Runs in a process of its own. Memory that one request leaves behind counts for the next."""
    import resource

    bound_library_caches()
    for name in ("bidaf", "ruminating", "selector"):
        load(name).predict(QUESTION, "Bo did.")
    load("mv-lstm").rank(QUESTION, ["Bo did."])
    loaded = _memory("VmRSS")
    limit = _memory("VmData") + CAP
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    figures = []
    for name, request in REQUESTS.items():
        Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
        try:
            request()
        except (MemoryError, RuntimeError) as error:  # torch raises the second
            figures.append(
                Figure(f"memory against 1 GB, {name}", float("inf"), repr(error), most=1)
            )
            continue
        extra = _memory("VmHWM") - loaded
        figures.append(Figure(f"memory against 1 GB, {name}", extra / CAP, most=1))
    return figures


def _shapes() -> Iterator[Figure]:
    for name, (make, _) in SHAPES.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, memory = pool.submit(cost_of, name, make()).result()
        yield Figure(f"time against 30 s, {name}", seconds / 30, most=1)
        yield Figure(f"memory against 2 GB, {name}", memory / (2 * 10**9), most=1)


def _command(*words: object) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        status = main([str(word) for word in words])
    if status:
        raise RuntimeError(errors.getvalue())


def _made_questions(count: int) -> list[str]:
    """Distinct questions: the opening of one example and the end of another, and a number."""
    rng = random.Random(0)
    examples = [item.question.split() for item in questions()]
    return [
        " ".join([*rng.choice(examples)[:3], str(number), *rng.choice(examples)[3:]])
        for number in range(count)
    ]


def _growth(folder: Path, rounds: int) -> Iterator[Figure]:
    def rank(count: int) -> Callable[[], object]:
        return partial(load("mv-lstm").rank, QUESTION, _made_questions(count))

    def read(count: int) -> Callable[[], object]:
        return partial(load("bidaf").predict, QUESTION, [long_passage(400)] * count)

    def shorten(characters: int) -> Callable[[], object]:
        texts = ("--question", QUESTION, "--context", long_passage(characters))
        return partial(_command, "ask", *texts, "--break", "shorten")

    def negatives(count: int) -> Callable[[], object]:
        path = folder / f"{count}.txt"
        path.write_text("\n".join(_made_questions(count)), "utf-8")
        return partial(_command, "negatives", path)

    for name, work, size in (
        ("candidates", rank, 200),
        ("passages", read, 20),
        ("characters, --break shorten", shorten, 2_000),
        ("questions, mrc negatives", negatives, 300),
    ):
        large, small = medians([work(10 * size), work(size)], rounds, process_time)
        yield time_ratio(f"{10 * size:,} against {size:,} {name}", large, small, most=12)


def _refusals(rounds: int) -> Iterator[Figure]:
    reader = load("bidaf")
    too_much = {
        "candidates": partial(load("mv-lstm").rank, QUESTION, ["a"] * (12 * MAX_CANDIDATES)),
        "passages": partial(reader.predict, QUESTION, ["a"] * (12 * MAX_PASSAGES)),
        "answers": partial(reader.predict, QUESTION, "Bo did.", top_k=1_000 * MAX_TOP_K),
    }

    def refuse(request: Callable[[], object]) -> None:
        try:
            request()
        except mrc_core.InputError:
            return
        raise AssertionError("A request past the limit was not refused.")

    paragraph = partial(reader.predict, QUESTION, long_passage(800))
    for name, request in too_much.items():
        times = medians([partial(refuse, request), paragraph], rounds, process_time)
        yield time_ratio(f"refusing too many {name}, against reading a paragraph", *times, most=1)


def measure(settings: Namespace) -> Iterator[Figure]:
    if sys.platform != "linux":
        raise Missing("memory is capped and read by Linux's means")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield from pool.submit(_under_the_cap).result()
    yield from _shapes()
    torch.set_num_threads(1)  # a thread that waits for another would count as working
    with tempfile.TemporaryDirectory() as folder:
        yield from _growth(Path(folder), min(settings.rounds, 5))
    yield from _refusals(settings.rounds)
