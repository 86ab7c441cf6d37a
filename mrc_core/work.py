"""Sharing one processor among many visitors: bounded, cancellable jobs that take turns.

Long loops call `pause()`. Outside a job it does nothing. Inside one, it is where the job is
cancelled, hands over its turn, or gives way to pages that are being drawn. Python runs one thread
at a time, so a busy thread that never gave way would slow every page by far more than its share.
"""

import atexit
import math
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from mrc_core.errors import InputError

LONGEST_COURTESY = 1.0  # seconds that a job gives way at a stretch, so that it ends on a busy day
SHORTEST_STRETCH = 0.1  # seconds that it may work after so long a wait

Item = TypeVar("Item")
_local = threading.local()


class Cancelled(Exception):
    """Nobody wants this job's result any more."""


def pause() -> None:
    if job := getattr(_local, "job", None):
        job.queue.pause(job)


def paced(items: Iterable[Item], every: int = 200) -> Iterator[Item]:
    """The same items, with a pause now and then."""
    for number, item in enumerate(items):
        if number % every == 0:
            pause()
        yield item


def report(done: int, total: int) -> None:
    """Say how far the current job is, and pause."""
    if job := getattr(_local, "job", None):
        job.note(done, total)
    pause()


def preview(text: str) -> None:
    """Say what the current job has written so far, and pause."""
    if job := getattr(_local, "job", None):
        job.so_far = text
    pause()


def _without_locals(failure: BaseException) -> BaseException:
    """Free what a failed job held. A traceback keeps the variables of every function in it."""
    cause: BaseException | None = failure
    while cause:
        traceback.clear_frames(cause.__traceback__)
        cause = cause.__context__
    return failure


class Attendance:
    """Counts the pages that someone is waiting for right now."""

    def __init__(self) -> None:
        self._count = 0
        self._changed = threading.Condition()

    @contextmanager
    def _shifted(self, step: int) -> Iterator[None]:
        self._add(step)
        try:
            yield
        finally:
            self._add(-step)

    def _add(self, step: int) -> None:
        with self._changed:
            self._count += step
            self._changed.notify_all()

    def drawing(self) -> Any:
        """A context in which jobs give way."""
        return self._shifted(1)

    def resting(self) -> Any:
        """Inside `drawing`: the page now waits for a job, which must not wait for the page."""
        return self._shifted(-1)

    def wait_until_quiet(self) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._count <= 0, LONGEST_COURTESY)


class Job:
    """One piece of work. `owners` maps those who want it to the time their interest lapses."""

    def __init__(self, queue: "WorkQueue", key: Hashable) -> None:
        self.queue = queue
        self.key = key
        self.future: Future[Any] = Future()
        self.owners: dict[str, float] = {}
        self.done = 0
        self.total = 0
        self.so_far = ""  # the text that it has written, if it writes one
        self.started = False
        self.turn_began = 0.0
        self.undisturbed_until = 0.0
        self._first_report: tuple[float, int] | None = None

    def note(self, done: int, total: int) -> None:
        if self._first_report is None or done < self.done:
            self._first_report = (time.monotonic(), done)
        self.done, self.total = done, total

    def renew(self, owner: str, lease: float) -> None:
        self.owners[owner] = time.monotonic() + lease

    @property
    def wanted(self) -> bool:
        return max(self.owners.copy().values(), default=0) > time.monotonic()

    @property
    def seconds_left(self) -> float | None:
        """At the rate so far, waiting included. None until there is a rate."""
        began, first = self._first_report or (0.0, self.done)
        if self.done <= first:
            return None
        return (time.monotonic() - began) / (self.done - first) * (self.total - self.done)


class WorkQueue:
    """Runs one job at a time. After `turn` seconds a job goes to the back of the line."""

    def __init__(
        self,
        turn: float = math.inf,
        most: int = 64,
        most_each: int = 3,
        attendance: Attendance | None = None,
    ) -> None:
        self.turn = turn
        self.most = most
        self.most_each = most_each
        self.attendance = attendance
        self._jobs: dict[Hashable, Job] = {}
        self._line: deque[Job] = deque()
        self._changed = threading.Condition()
        atexit.register(self._stop)

    def submit(
        self, key: Hashable, owner: str, work: Callable[[], Any], lease: float = math.inf
    ) -> Job:
        """The job for `key`, started if need be. It is dropped once every owner's lease is over."""
        with self._changed:
            if (job := self._jobs.get(key)) is None:
                self._check_room(owner)
                job = self._jobs[key] = Job(self, key)
                self._line.append(job)
                threading.Thread(target=self._run, args=(job, work), daemon=True).start()
            job.renew(owner, lease)
            return job

    def find(self, key: Hashable) -> Job | None:
        return self._jobs.get(key)

    def withdraw(self, owner: str, matching: Callable[[Any], bool]) -> None:
        """Give up the jobs whose keys match. Those that others want too go on."""
        with self._changed:
            for job in self._jobs.values():
                if matching(job.key):
                    job.owners.pop(owner, None)
            self._changed.notify_all()

    def ahead_of(self, job: Job) -> int:
        with self._changed:
            return self._line.index(job) if job in self._line else 0

    def pause(self, job: Job) -> None:
        with self._changed:
            if len(self._line) > 1 and time.monotonic() - job.turn_began > self.turn:
                self._line.rotate(-1)
                self._changed.notify_all()
                self._await_turn(job)
            self._drop_if_unwanted(job)
        if self.attendance is None or time.monotonic() <= job.undisturbed_until:
            return
        if not self.attendance.wait_until_quiet():
            job.undisturbed_until = time.monotonic() + SHORTEST_STRETCH

    def _check_room(self, owner: str) -> None:
        running = [job for job in self._jobs.values() if owner in job.owners]
        if len(running) >= self.most_each:
            raise InputError(
                "You already have {most_each} long tasks running. Wait for one, or cancel it.",
                most_each=self.most_each,
            )
        if len(self._jobs) >= self.most:
            raise InputError("The server's queue is full. Try again in a minute.")

    def _drop_if_unwanted(self, job: Job) -> None:
        if not job.wanted:
            del self._jobs[job.key]  # under the lock, so that nobody joins a job that is ending
            raise Cancelled

    def _await_turn(self, job: Job) -> None:
        while self._line[0] is not job:
            self._drop_if_unwanted(job)
            self._changed.wait(1)
        job.started = True
        job.turn_began = time.monotonic()

    def _run(self, job: Job, work: Callable[[], Any]) -> None:
        _local.job = job
        try:
            with self._changed:
                self._await_turn(job)
            pause()
            result, failure = work(), None
        except BaseException as error:  # whoever waits for the job is given it
            result, failure = None, _without_locals(error)
        del work  # the failure's traceback keeps this frame, and the work holds its input
        with self._changed:
            if self._jobs.get(job.key) is job:
                del self._jobs[job.key]
            self._line.remove(job)
            self._changed.notify_all()
        if failure:
            job.future.set_exception(failure)
        else:
            job.future.set_result(result)

    def _stop(self) -> None:
        """A thread that is still inside torch when Python exits would abort the process."""
        with self._changed:
            for job in self._jobs.values():
                job.owners.clear()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._line, 5)
