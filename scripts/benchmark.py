"""Time from Enter to drawn figure, against a bare Streamlit page that draws it from stored arrays.

Usage: python scripts/benchmark.py [ROUNDS]

Both pages are timed in one Chromium, in turns, on a 150-word passage. Each round asks a new
question, so no cache answers it. The bare page has one text box and one chart.
"""

import json
import pickle
import statistics
import sys
import tempfile
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

import mrc_core
from mrc_core.figures.handout import views_of
from mrc_core.paths import bundled

TARGET = 1.5
WARM_UP = 3
BARE_PAGE = """
import pickle
import plotly.graph_objects as go
import streamlit as st

stored = st.cache_resource(lambda: pickle.load(open("figures.pickle", "rb")))()
question = st.text_input("Question", next(iter(stored)))
figure = go.Figure(stored[question])
size = {"width": figure.layout.width, "height": figure.layout.height}
st.plotly_chart(figure, theme=None, key="figure", **size)
"""
# Resolves in the frame after the one in which the new question's word first labels the figure.
STOPWATCH = """word => { window.timed = new Promise(done => {
  document.addEventListener("keydown", () => {
    const began = performance.now();
    const look = () => [...document.querySelectorAll(".ytick")].some(t => t.textContent === word)
      ? requestAnimationFrame(() => done(performance.now() - began)) : requestAnimationFrame(look);
    look();
  }, { once: true, capture: true });
}); }"""


def timed(page: Page, question: str) -> float:
    box = page.get_by_role("textbox", name="Question")
    box.fill(question)
    page.evaluate(STOPWATCH, question.rstrip("?").split()[-1])
    box.press("Enter")
    return float(page.evaluate("window.timed"))


def main(rounds: int) -> None:
    sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
    browsing: Any = import_module("browsing")
    examples = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))
    passage = " ".join(examples["reading"]["A longer passage"]["passage"].split()[:150])
    questions = [f"Who built a clock after {1700 + i}?" for i in range(rounds + WARM_UP + 1)]
    reader = mrc_core.load("bidaf")
    figures = {
        q: views_of(reader.trace(q, passage))["Similarity"]().figure.to_dict() for q in questions
    }

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "bare.py").write_text(BARE_PAGE)
        (folder / "figures.pickle").write_bytes(pickle.dumps(figures))
        # The same server settings, so that only the pages differ.
        (folder / ".streamlit").mkdir()
        config = ".streamlit/config.toml"
        (folder / config).write_bytes((bundled("demo") / config).read_bytes())
        urls = {
            "MRC Lens": browsing.serving([sys.executable, "-m", "mrc_core", "demo"]),
            "bare page": browsing.serving(
                [sys.executable, "-m", "streamlit", "run", "bare.py"], "--server.port", folder
            ),
        }
        browser = browsing.launch(stack.enter_context(sync_playwright()))
        pages = {name: browser.new_page(viewport={"width": 1366, "height": 768}) for name in urls}
        for name, page in pages.items():
            browsing.visit(page, stack.enter_context(urls[name]))
        browsing.enter(pages["MRC Lens"], "Passage", passage)
        times: dict[str, list[float]] = {name: [] for name in pages}
        for question in questions[1:]:
            for name, page in pages.items():
                times[name].append(timed(page, question))
                browsing.settle(page)
        browser.close()

    medians = {name: statistics.median(own[WARM_UP:]) for name, own in times.items()}
    for name, median in medians.items():
        print(f"{name}: {median:.0f} ms (median of {rounds}, {len(passage.split())} words)")
    print(f"ratio: {medians['MRC Lens'] / medians['bare page']:.2f} (target: at most {TARGET})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 21)
