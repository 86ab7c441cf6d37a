"""DistilBERT's attention on 160 tokens: the app against BertViz's head view, both in Chromium."""

import re
import statistics
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import torch

from bench.common import (
    DISTILBERT,
    Figure,
    Missing,
    app,
    browsing,
    chromium,
    enter_to_figure,
    long_example,
    time_ratio,
)
from bench.models import plain_distilbert

TOKENS, ROUNDS = 160, 3
# BertViz names these on a CDN. Here they come from Debian's packages.
SCRIPTS = {
    "require.min.js": Path("/usr/share/javascript/requirejs/require.min.js"),
    "jquery.min.js": Path("/usr/share/javascript/jquery/jquery.min.js"),
    "d3.min.js": Path("/usr/share/nodejs/d3/dist/d3.min.js"),
}


@contextmanager
def _serving(files: dict[str, bytes]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(files.get(self.path.lstrip("/"), b""))

        def log_message(self, *unused: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _head_view(model: Any, tokenizer: Any, question: str, passage: str) -> bytes:
    from bertviz import head_view

    inputs = tokenizer(question, passage, return_tensors="pt")
    with torch.inference_mode():
        attentions = model(**inputs, output_attentions=True).attentions
    second = inputs.sequence_ids().index(1)
    page = head_view(attentions, inputs.tokens(), second, html_action="return").data
    local = re.sub(r"(https:)?//cdnjs\.cloudflare\.com/[\w./-]*/", "/", page)
    return f"<!doctype html>{local}".encode()


def measure(settings: Namespace) -> Iterator[Figure]:
    try:
        import bertviz  # noqa: F401

        files = {name: path.read_bytes() for name, path in SCRIPTS.items()}
    except (ImportError, OSError) as error:
        raise Missing(
            "pip install -r scripts/requirements.txt; apt install libjs-requirejs libjs-jquery "
            "node-d3"
        ) from error
    torch.set_num_threads(2)
    model, tokenizer = plain_distilbert("eager")
    questions = [f"Who built a clock after {1900 + 10 * i}?" for i in range(ROUNDS + 1)]
    sizes = range(150, 100, -1)
    passage = next(
        p for p in map(long_example, sizes) if len(tokenizer(questions[0], p).tokens()) <= TOKENS
    )
    received: list[int] = []
    rounds = []
    with chromium() as new_tab, app() as url, _serving(files) as peer:
        ours = new_tab()
        ours.on(
            "websocket", lambda s: s.on("framereceived", lambda frame: received.append(len(frame)))
        )
        browsing.visit(ours, url)
        browsing.pick(ours, "Model", DISTILBERT)
        browsing.enter(ours, "Passage", passage)
        browsing.pick(ours, "View", "Passage to question")
        for question in questions:
            received.clear()
            took = enter_to_figure(ours, question)
            browsing.settle(ours)
            theirs, began = new_tab(), time.perf_counter()
            files["view.html"] = _head_view(model, tokenizer, question, passage)
            theirs.goto(f"{peer}/view.html", timeout=600_000)
            theirs.wait_for_function("document.querySelector('#attention line')", timeout=600_000)
            theirs.evaluate("new Promise(requestAnimationFrame)")
            rounds.append(
                (took, time.perf_counter() - began, sum(received), len(files["view.html"]))
            )
            theirs.close()
    took, their_time, sent, their_bytes = (
        statistics.median(column) for column in zip(*rounds[1:], strict=True)
    )
    count = len(tokenizer(questions[0], passage).tokens())
    yield time_ratio(
        f"text to drawn attention on {count} tokens, against BertViz", took, their_time, most=1 / 3
    )
    detail = f"[{sent / 1e6:.3f} MB, {their_bytes / 1e6:.1f} MB]"
    yield Figure("bytes sent for that view, against BertViz", sent / their_bytes, detail, most=0.01)
