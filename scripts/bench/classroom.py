"""Thirty visitors of one server: 29 light clients and a real browser, against one alone."""

import os
import random
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import numpy as np
import psutil

import mrc_core
from bench.common import (
    LARGE_FILE_WAIT,
    Figure,
    app,
    browsing,
    chromium,
    clients,
    long_passage,
    questions,
    squad,
    time_ratio,
)
from mrc_core.cli.demo import MOST_WORKERS
from mrc_core.figures.draw.captions import percent

CLASS, EVERY = 30, 20  # visitors, and the seconds between one's requests
PAGES = ("Read", "Match", "Learn", "Rank", "Compare")
# Each page in English and then in Chinese, by the ending of the models' names.
TURNS = [(page, ending) for ending in ("", "-zh") for page in PAGES]
LONE_REQUESTS = 90
_ASKED = {"": questions(), "-zh": questions("questions-zh.json")}
_LABELS = {
    "Match": ("First question", "Second question"),
    "Rank": ("Question", "Candidates, one on each line"),
}


@dataclass(frozen=True)
class Request:
    """Each has texts of its own, so that no cache answers it and a mix-up would show."""

    page: str
    ending: str
    question: str
    other: str

    @classmethod
    def of(cls, visitor: int, turn: int) -> "Request":
        rng = random.Random(f"{visitor} {turn}")
        page, ending = TURNS[(visitor + turn) % len(TURNS)]
        item, *others = rng.sample(_ASKED[ending], 5)
        mark = f"({visitor}, {turn})"
        if page == "Match":
            return cls(page, ending, item.question, f"{others[0].question} {mark}")
        if page == "Rank":
            lines = dict.fromkeys(f"{q.context[:80]} {mark}" for q in (item, *others))
            return cls(page, ending, item.question, "\n".join(lines))
        # A lesson takes at most 120 tokens, and each Chinese character is one.
        passage = item.context[:100] if ending else item.context
        return cls(page, ending, item.question, f"{passage} {mark}")

    @property
    def values(self) -> dict[str, str]:
        labels = _LABELS.get(self.page, ("Question", "Passage"))
        return dict(zip(labels, (self.question, self.other), strict=True))

    def alone(self) -> str:
        """What the page must show, computed with no server."""
        if self.page == "Match":
            matcher = mrc_core.load(f"keyword-bert{self.ending}")
            return percent(matcher.predict(self.question, self.other).score)
        if self.page == "Rank":
            lines = self.other.splitlines()
            ranked = mrc_core.load(f"mv-lstm{self.ending}").rank(self.question, lines).ranking
            return lines[ranked[0].index]
        prediction = mrc_core.load(f"bidaf{self.ending}").predict(self.question, self.other)
        best = prediction.answers[0]
        if self.page == "Learn" and not prediction.text:
            return f"({percent(prediction.no_answer_score)}; its best guess is “{best.text}”)"
        return f"“{best.text}” ({percent(best.score)})"


@dataclass
class Log:
    waits: list[float] = field(default_factory=list)  # of the light clients
    shown: list[tuple[Request, str]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def ask(self, client: Any, request: Request) -> None:
        self.waits.append(client.run(request.values))
        self.faults += client.faults
        data = client.prose
        texts = ["".join(piece[0] for piece in text["segments"]) for text in data["texts"]]
        own = request.other.splitlines() if request.page == "Rank" else [request.other]
        if texts[0] != request.question or texts[1] not in own:
            self.faults.append("another visitor's text")
        if request.page == "Rank":
            self.shown.append((request, texts[1]))
        elif request.page in ("Read", "Compare"):
            best, score = data["answers"][0]["options"][0]
            self.shown.append((request, f"“{best}” ({percent(score)})"))
        else:
            self.shown.append(
                (request, percent(data["verdict"]["score"]) if data.get("verdict") else client.text)
            )

    def visit(self, client: Any, request: Request, typing: float) -> None:
        client.go_to(request.page)
        self.faults += client.faults
        time.sleep(typing)
        self.ask(client, request)

    def browse(self, page: Any, request: Request) -> None:
        browsing.go_to(page, request.page)
        if request.page == "Learn":
            browsing.press(page, "Change the text")
        for label, text in request.values.items():
            browsing.enter(page, label, text)
        page.keyboard.press("Escape")
        self.faults += page.locator(
            "[data-testid=stException], [data-testid=stAlertContentError]"
        ).all_inner_texts()
        if request.page == "Rank":
            self.shown.append((request, page.locator(".mrc-text").last.text_content()))
        elif request.page in ("Read", "Compare"):
            best, chance = (
                page.locator(f".mrc-{name}").first.inner_text() for name in ("best", "chance")
            )
            self.shown.append((request, f"“{best}” ({chance})"))
        else:
            self.shown.append(
                (request, page.locator(".mrc-chance, .mrc-finding").first.inner_text())
            )

    @property
    def slow(self) -> float:
        return float(np.percentile(self.waits, 95))

    @property
    def wrong(self) -> list[str]:
        unlike = [(request, text) for request, text in self.shown if request.alone() not in text]
        return self.faults + [f"{request}: {text[:200]}" for request, text in unlike]


def _memory(url: str) -> Callable[[], float]:
    port = url.rpartition(":")[2]
    [server] = (child for child in psutil.Process().children() if port in child.cmdline())
    return lambda: sum(each.memory_info().rss for each in (server, *server.children())) / 1e6


def _warm_up(url: str) -> None:
    """Each of the server's processes draws each page once. Visitors are given them in turn."""
    for _ in range(min(os.cpu_count() or 1, MOST_WORKERS)):
        _alone(url, 200, len(TURNS), Log())


def _alone(url: str, visitor: int, count: int, log: Log) -> Log:
    with clients.Client(url) as client:
        for turn in range(count):
            log.visit(client, Request.of(visitor, turn), 0.2)
    return log


def _class(url: str, page: Any, minutes: float, log: Log) -> list[float]:
    """Gives the server's memory at each of the browser's turns."""
    memory, end = _memory(url), time.monotonic() + 60 * minutes

    def student(visitor: int) -> None:
        rng = random.Random(visitor)
        time.sleep(rng.uniform(0, EVERY))
        with clients.Client(url) as client:
            for turn in range(10**6):
                if time.monotonic() > end:
                    return
                pause = rng.uniform(0.75, 1.25) * EVERY
                log.visit(client, Request.of(visitor, turn), pause / 2)
                time.sleep(pause / 2)

    sizes: list[float] = []
    with ThreadPoolExecutor(CLASS) as pool:
        students = [pool.submit(student, visitor) for visitor in range(1, CLASS)]
        while (began := time.monotonic()) < end:
            log.browse(page, Request.of(0, len(sizes)))
            page.wait_for_timeout(1000 * max(began + EVERY - time.monotonic(), 0))
            sizes.append(memory())
        for future in students:
            future.result()
    return sizes


def _together(url: str, log: Log) -> Log:
    visitors = [clients.Client(url) for _ in range(CLASS)]
    requests = [Request.of(100 + i, 0) for i in range(CLASS)]
    for client, request in zip(visitors, requests, strict=True):
        client.go_to(request.page)
    with ThreadPoolExecutor(CLASS) as pool:
        list(pool.map(log.ask, visitors, requests))
    for client in visitors:
        client.closing.close()
    return log


def _beside_heavy_work(url: str, page: Any, log: Log) -> Log:
    """One visitor scores SQuAD's training file, and another sends the longest passages."""
    browsing.go_to(page, "Errors")
    browsing.add_file(page, squad("squad-train-v1.1.json.gz"), wait=False, timeout=LARGE_FILE_WAIT)
    done = Event()

    def longest() -> None:
        with clients.Client(url) as client:
            for turn in range(10**6):
                if done.is_set():
                    return
                client.run({"Question": f"Who won in {turn}?", "Passage": long_passage(200_000)})
                log.faults += client.faults

    with ThreadPoolExecutor(1) as pool:
        heavy = pool.submit(longest)
        try:
            _alone(url, 300, LONE_REQUESTS, log)
        finally:
            done.set()
        heavy.result()
    return log


def _wrong(name: str, logs: Sequence[Log]) -> Figure:
    detail = (
        f"[of {sum(len(log.shown) for log in logs)} requests] "
        f"{[fault for log in logs for fault in log.wrong][:3] or ''}"
    )
    return Figure(
        f"errors and answers unlike those computed alone, {name}",
        sum(len(log.wrong) for log in logs),
        detail,
        most=0,
    )


def measure(settings: Namespace) -> Iterator[Figure]:
    with app("--shared") as url:
        _warm_up(url)
        lone, lone_memory = _alone(url, 201, LONE_REQUESTS, Log()), _memory(url)()
    with chromium() as new_tab, app("--shared") as url:
        page, log = new_tab(), Log()
        browsing.visit(page, url)
        _warm_up(url)
        sizes = _class(url, page, settings.minutes, log)
        yield _wrong("in class", [lone, log])
        yield time_ratio("95th-percentile wait, against a lone user's", log.slow, lone.slow, most=3)
        yield Figure(
            "memory, against a lone user's",
            max(sizes) / lone_memory,
            f"[{max(sizes):.0f} MB, {lone_memory:.0f} MB]",
            most=2,
        )
        settled = sizes[len(sizes) * 3 // 5 - 1]
        yield Figure(
            "memory at the end, against three fifths through",
            sizes[-1] / settled,
            str([round(size) for size in sizes]),
            most=1.05,
        )
        in_a_row = CLASS * float(np.mean(lone.waits))
        burst = _together(url, Log())
        yield time_ratio(
            "all 30 press Enter together: longest wait, against 30 lone ones",
            max(burst.waits),
            in_a_row,
            most=0.5,
        )
        with app("--shared", "--workers", "1") as single:
            _warm_up(single)
            on_one = _together(single, Log())
        yield time_ratio("the same with one process", max(on_one.waits), in_a_row)
        beside = _beside_heavy_work(url, page, Log())
        yield time_ratio(
            "95th-percentile wait beside a large file and the longest passage",
            beside.slow,
            lone.slow,
            most=3,
        )
        yield _wrong("in these three", [burst, on_one, beside])
