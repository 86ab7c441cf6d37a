"""What the benchmark's parts share."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from mrc_core.data.examples import Question
from mrc_core.data.questions import load_questions
from mrc_core.files.paths import bundled

ROOT = Path(__file__).resolve().parents[2]
DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
WARM_UP = 3
LARGE_FILE_WAIT = 300_000  # milliseconds that a browser waits for SQuAD's training file

sys.path.append(str(ROOT / "tests"))
browsing: Any = import_module("browsing")
clients: Any = import_module("clients")


class Missing(Exception):
    """This part cannot run on this machine. The message says what to install."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    detail: str = ""
    most: float | None = None
    least: float | None = None

    @property
    def holds(self) -> bool:
        return (self.most is None or self.value <= self.most) and self.value >= (self.least or 0)

    def __str__(self) -> str:
        bounds = {"at most": self.most, "at least": self.least}
        target = "".join(f" ({name} {at:.3g})" for name, at in bounds.items() if at is not None)
        mark = "     "
        if target:
            mark = "ok   " if self.holds else "MISS "
        return f"{mark}{self.name}: {self.value:.3g}{target}  {self.detail}"


def time_ratio(name: str, ours: float, theirs: float, **target: float) -> Figure:
    return Figure(
        name, ours / theirs, f"[{1000 * ours:,.1f} ms, {1000 * theirs:,.1f} ms]", **target
    )


def seconds(work: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    work()
    return clock() - began


def medians(
    works: Sequence[Callable[[], Any]], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Timed in turns, so that a slow spell of the machine falls on all alike."""
    times = [[seconds(work, clock) for work in works] for _ in range(WARM_UP + rounds)][WARM_UP:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def questions(file: str = "questions.json") -> list[Question]:
    return load_questions(bundled("assets") / file).examples


def long_example(words: int) -> str:
    examples = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))
    return " ".join(examples["reading"]["longitude"]["passage"].split()[:words])


def long_passage(characters: int) -> str:
    text = " ".join(dict.fromkeys(item.context for item in questions()))
    return (f"{text} " * (characters // len(text) + 1))[:characters]


def squad(name: str) -> Path:
    if not os.environ.get("MRC_DATA"):
        raise Missing("set MRC_DATA to the folder of public data")
    return Path(os.environ["MRC_DATA"]) / "reading" / name


def in_a_process(setup: str, work: str) -> tuple[float, float]:
    """The seconds that `work` takes after `setup`, and the whole process's peak megabytes."""
    # Unlike ru_maxrss, VmHWM does not inherit the parent's peak.
    code = (
        f"import sys, time; sys.path.append({str(ROOT / 'scripts')!r})\n{setup}\n"
        f"began = time.perf_counter()\n{work}\ntook = time.perf_counter() - began\n"
        "print(took, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    if sys.platform != "linux":
        raise Missing("peak memory is read from Linux's /proc")
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    took, peak = map(float, process.stdout.split())
    return took, peak / 1000


@contextmanager
def app(*flags: str) -> Iterator[str]:
    """A fresh `mrc demo` with an empty data folder."""
    command = [sys.executable, "-m", "mrc_core", "demo", *flags]
    compiled = {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed package and its libraries are
    with (
        tempfile.TemporaryDirectory() as home,
        browsing.serving(command, MRC_HOME=home, **compiled) as url,
    ):
        yield url


@contextmanager
def bare_page(script: str, files: dict[str, bytes] | None = None) -> Iterator[Any]:
    """Gives a function that serves a script with the app's own server settings."""
    with tempfile.TemporaryDirectory() as name:
        folder, config = Path(name), ".streamlit/config.toml"
        (folder / ".streamlit").mkdir()
        contents = {"bare.py": script.encode(), config: (bundled("demo") / config).read_bytes()}
        for path, data in (contents | (files or {})).items():
            (folder / path).write_bytes(data)
        command = [sys.executable, "-m", "streamlit", "run", "bare.py"]
        yield lambda: browsing.serving(command, "--server.port", folder)


@contextmanager
def chromium() -> Iterator[Callable[[], Any]]:
    """Gives a function that opens a tab."""
    from playwright.sync_api import sync_playwright

    if not browsing.chromium_path():
        raise Missing("install Chromium, or set MRC_CHROMIUM")
    with sync_playwright() as playwright:
        browser = browsing.launch(playwright)
        yield lambda: browser.new_page(viewport={"width": 1366, "height": 768})
        browser.close()


# Resolves in the frame after the one in which the new question's word first labels the figure.
_STOPWATCH = """([word, labels]) => { window.timed = new Promise(done => {
  document.addEventListener("keydown", () => {
    const began = performance.now();
    const look = () => [...document.querySelectorAll(labels)].some(t => t.textContent === word)
      ? requestAnimationFrame(() => done(performance.now() - began)) : requestAnimationFrame(look);
    look();
  }, { once: true, capture: true });
}); }"""


def enter_to_figure(page: Any, question: str, labels: str = ".ytick") -> float:
    """Seconds from Enter until the question's last word is drawn as a label."""
    box = page.get_by_role("textbox", name="Question")
    box.fill(question)
    page.evaluate(_STOPWATCH, [question.rstrip("?").split()[-1], labels])
    box.press("Enter")
    return float(page.evaluate("window.timed")) / 1000
