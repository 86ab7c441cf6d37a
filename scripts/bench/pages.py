"""The app in Chromium, against bare Streamlit pages."""

import logging
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mrc_core
from bench.common import (
    DISTILBERT,
    ROOT,
    WARM_UP,
    Figure,
    app,
    bare_page,
    browsing,
    chromium,
    enter_to_figure,
    long_example,
    time_ratio,
)
from mrc_core.figures.views import views_of
from mrc_core.files.paths import bundled

STORED_FIGURES = """
import pickle
import plotly.graph_objects as go
import streamlit as st

stored = st.cache_resource(lambda: pickle.load(open("figures.pickle", "rb")))()
question = st.text_input("Question", next(iter(stored)))
figure = go.Figure(stored[question])
size = {"width": figure.layout.width, "height": figure.layout.height}
st.plotly_chart(figure, theme=None, key="figure", **size)
"""
STORED_VIEWS = """
import pickle
import streamlit as st

stored = st.cache_resource(lambda: pickle.load(open("figures.pickle", "rb")))()
figure = stored[st.segmented_control("View", list(stored), default=next(iter(stored)))]
size = {"width": figure["layout"]["width"], "height": figure["layout"]["height"]}
st.plotly_chart(figure, theme=None, key="figure", **size)
"""
SWAPPED_VIEWS = ("similarity", "c2q")
# Resolves in the frame after the one in which another heatmap is drawn.
_VIEW_STOPWATCH = """() => { window.timed = new Promise(done => {
  const picture = () => document.querySelector(".js-plotly-plot .hm image")?.href.baseVal;
  const before = picture();
  document.addEventListener("click", () => {
    const began = performance.now();
    const look = () => picture() && picture() !== before
      ? requestAnimationFrame(() => done(performance.now() - began)) : requestAnimationFrame(look);
    look();
  }, { once: true, capture: true });
}); }"""
WHOLE_LABELS = "[data-stage=similarity] text"
# The median milliseconds of script, layout and paint for each of 60 moves of the pointer.
_POINTING = """async () => {
  const svg = document.querySelector(".mrc-whole svg");
  const stage = svg.querySelector("[data-stage=c2q]");
  const { left, top, width, height } = stage.getBoundingClientRect();
  const times = [];
  for (let i = 0; i < 60; i++) {
    const place = { clientX: left + width * (i % 7) / 7, clientY: top + height * (0.4 + i / 110) };
    await new Promise(requestAnimationFrame);
    const began = performance.now();
    svg.dispatchEvent(new PointerEvent("pointermove", { ...place, pointerType: "mouse" }));
    await new Promise((painted) => setTimeout(painted));
    times.push(performance.now() - began);
  }
  return times.sort((one, other) => one - other)[30];
}"""
FRAME = 1000 / 60  # milliseconds
EMPTY_PAGE = "import streamlit as st\nimport torch\n\nst.html('<p id=ready>Ready</p>')"
STARTS = 5
ONE_FIGURE = "5991fa6"  # a commit


@contextmanager
def _app_of_one_figure() -> Iterator[str]:
    """Serve the release whose Read opens on a single Plotly figure."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
        subprocess.run(["git", "-C", folder, "checkout", "--quiet", ONE_FIGURE], check=True)
        command = [sys.executable, "-m", "mrc_core", "demo"]
        with browsing.serving(command, cwd=folder, PYTHONPATH=folder, MRC_HOME=folder) as url:
            yield url


def _enter(new_tab: Callable[[], Any], rounds: int) -> Iterator[Figure]:
    """The whole model against one Plotly figure. Each round's question is new to every cache."""
    passage, reader = long_example(150), mrc_core.load("bidaf")
    questions = [f"Who built a clock after {1700 + i}?" for i in range(rounds + WARM_UP + 1)]
    stored = {q: reader.trace(q, passage).figure("Similarity").to_dict() for q in questions}
    with ExitStack() as stack:
        bare = stack.enter_context(
            bare_page(STORED_FIGURES, {"figures.pickle": pickle.dumps(stored)})
        )
        whole, single, theirs = new_tab(), new_tab(), new_tab()
        sent: list[Any] = []
        received: list[int] = []

        def listen(socket: Any) -> None:
            socket.on("framesent", lambda frame: sent.append(frame))
            socket.on("framereceived", lambda frame: received.append(len(frame)))

        whole.on("websocket", listen)
        whole.on("request", lambda request: sent.append(request))
        url = stack.enter_context(app())
        browsing.visit(whole, url)
        single.goto(stack.enter_context(_app_of_one_figure()))
        single.wait_for_selector("g.ytick", timeout=browsing.PATIENCE)
        for page in (whole, single):
            browsing.enter(page, "Passage", passage)
        theirs.goto(stack.enter_context(bare()))
        theirs.wait_for_selector("g.ytick", timeout=browsing.PATIENCE)
        times: dict[Any, list[float]] = {whole: [], single: [], theirs: []}
        sizes = []
        for question in questions[1:]:
            received.clear()
            for page, taken in times.items():
                taken.append(
                    enter_to_figure(page, question, WHOLE_LABELS if page is whole else ".ytick")
                )
                page.wait_for_timeout(300)
            sizes.append(sum(received))
        picture, figure, bare_figure = (statistics.median(t[WARM_UP:]) for t in times.values())
        yield time_ratio(
            f"Enter to the whole model, against the figure of {ONE_FIGURE}",
            picture,
            figure,
            most=1.3,
        )
        yield time_ratio(
            "Enter to the whole model, against a stored figure", picture, bare_figure, most=1.5
        )
        yield Figure("kB sent for the whole model on 150 words", max(sizes) / 1000, most=300)
        sent.clear()
        yield Figure("frames for a repaint on pointing", whole.evaluate(_POINTING) / FRAME, most=1)
        whole.locator("[data-stage=c2q]").click()
        whole.get_by_role("button", name="Play").click()
        whole.wait_for_timeout(500)
        yield Figure("server calls for pointing, pinning and Play", len(sent), most=0)
        for page in times:
            page.close()


def _click_to_figure(page: Any, view: str) -> float:
    page.evaluate(_VIEW_STOPWATCH)
    if (stage := page.locator(f"[data-stage={view}] .mrc-stage-title")).count():
        stage.click()
    else:
        page.get_by_test_id("stButtonGroup").get_by_text(view, exact=True).click()
    return float(page.evaluate("window.timed")) / 1000


def _change_of_view(new_tab: Callable[[], Any], rounds: int) -> Figure:
    question, passage = "Who built a clock?", long_example(150)
    views = views_of(mrc_core.load("bidaf").trace(question, passage))
    stored = {title: views[title]().figure.to_dict() for title in SWAPPED_VIEWS}
    with ExitStack() as stack:
        bare = stack.enter_context(
            bare_page(STORED_VIEWS, {"figures.pickle": pickle.dumps(stored)})
        )
        ours, theirs = new_tab(), new_tab()
        browsing.visit(ours, stack.enter_context(app()))
        browsing.ask(ours, question, passage)
        browsing.pick(ours, "View", "Similarity")
        theirs.goto(stack.enter_context(bare()))
        for page in (ours, theirs):
            page.wait_for_selector("g.ytick", timeout=browsing.PATIENCE)
        times: dict[Any, list[float]] = {ours: [], theirs: []}
        for turn in range(1, rounds + WARM_UP + 1):
            for page, taken in times.items():
                taken.append(_click_to_figure(page, SWAPPED_VIEWS[turn % 2]))
                page.wait_for_timeout(300)
        ours.close()
        theirs.close()
    waits = (statistics.median(taken[WARM_UP:]) for taken in times.values())
    return time_ratio("a change of view, against swapping stored figures", *waits, most=1.2)


def _start(new_tab: Callable[[], Any]) -> Figure:
    def timed(serve: Callable[[], Any], drawn: str) -> float:
        page, began = new_tab(), time.perf_counter()
        with serve() as url:
            page.goto(url)
            page.wait_for_function("drawn => document.querySelector(drawn)", arg=drawn, polling=50)
            took = time.perf_counter() - began
            page.close()
        return took

    with bare_page(EMPTY_PAGE) as empty:
        times = [(timed(app, "[data-stage]"), timed(empty, "#ready")) for _ in range(STARTS + 1)][
            1:
        ]
    ours, theirs = (statistics.median(column) for column in zip(*times, strict=True))
    return time_ratio("start to first example, against torch and an empty page", ours, theirs)


def _calls() -> Iterator[Figure]:
    from streamlit.testing.v1 import AppTest

    sys.path.append(str(bundled("demo")))
    logging.disable(logging.WARNING)  # Streamlit warns that no server is running
    page = AppTest.from_file(str(bundled("demo") / "app.py"), default_timeout=300)
    reader = mrc_core.load(f"hf:{DISTILBERT}")
    page.session_state["reader"] = reader.name
    listed = patch.dict(os.environ, MRC_MODELS=reader.name)
    with listed, patch.object(reader, "run", wraps=reader.run) as run:
        page.run()
        run.reset_mock()
        changes = [("view", "question-to-passage"), ("layer", 3), ("head", 5), ("view", "heads")]
        for key, value in changes:
            page.session_state[key] = value
            assert page.run().get("plotly_chart") and not page.exception
    yield Figure("model calls for changing view, layer and head", run.call_count, most=0)


def _early_imports() -> Figure:
    """A server that has drawn its first page must not have loaded transformers."""
    code = (
        "import sys; from streamlit.testing.v1 import AppTest; "
        f"sys.path.append({str(bundled('demo'))!r}); "
        f"page = AppTest.from_file({str(Path(bundled('demo'), 'app.py'))!r}, default_timeout=99); "
        "assert not page.run().exception; print(int('transformers' in sys.modules))"
    )
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    return Figure("transformers, imported for the first page", int(process.stdout), most=0)


def measure(settings: Namespace) -> Iterator[Figure]:
    with chromium() as new_tab:
        yield _start(new_tab)
        yield from _enter(new_tab, settings.rounds)
        yield _change_of_view(new_tab, settings.rounds)
    yield from _calls()
    yield _early_imports()
