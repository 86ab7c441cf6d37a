"""The queue's promises, shown with events and not with clocks."""

import gc
import threading
import weakref

import numpy as np
import pytest

from mrc_core import InputError
from mrc_core.work import Attendance, Cancelled, WorkQueue, pause, report

PATIENCE = 60


def until(event, started=None):
    def work():
        if started:
            started.set()
        while not event.wait(0.001):
            pause()
        return "done"

    return work


def test_identical_requests_share_one_job():
    queue, go, calls = WorkQueue(), threading.Event(), []
    jobs = [queue.submit("same", who, lambda: calls.append(go.wait())) for who in "abc"]
    go.set()
    jobs[0].future.result(PATIENCE)
    assert jobs[0] is jobs[1] is jobs[2] and calls == [True]


def test_an_endless_job_hands_over_its_turn():
    queue, stop = WorkQueue(turn=0), threading.Event()
    endless = queue.submit("long", "a", until(stop))
    assert queue.submit("short", "b", lambda: 7).future.result(PATIENCE) == 7
    assert not endless.future.done()
    stop.set()
    assert endless.future.result(PATIENCE) == "done"


def test_a_job_ends_when_its_last_owner_withdraws():
    queue, never, started = WorkQueue(), threading.Event(), threading.Event()
    job, _ = (queue.submit("key", who, until(never, started)) for who in "ab")
    waiting = queue.submit("next", "c", lambda: pytest.fail("it was cancelled in the line"))
    started.wait(PATIENCE)
    assert (queue.ahead_of(waiting), waiting.started) == (1, False)
    queue.withdraw("c", lambda key: True)
    queue.withdraw("a", lambda key: True)
    assert isinstance(waiting.future.exception(PATIENCE), Cancelled) and job.wanted
    queue.withdraw("b", lambda key: True)
    assert isinstance(job.future.exception(PATIENCE), Cancelled)
    assert queue.submit("key", "a", lambda: "again").future.result(PATIENCE) == "again"


def test_a_job_that_nobody_watches_lapses():
    job = WorkQueue().submit("key", "a", until(threading.Event()), lease=0)
    assert isinstance(job.future.exception(PATIENCE), Cancelled)


def test_the_queue_is_bounded():
    queue, stop = WorkQueue(most=3, most_each=2), threading.Event()
    for key, who in enumerate("aab"):
        queue.submit(key, who, until(stop))
    for who, message in (("a", "already have 2"), ("c", "queue is full")):
        with pytest.raises(InputError, match=message):
            queue.submit("more", who, until(stop))
    stop.set()


def test_jobs_give_way_to_pages_but_still_end():
    attendance = Attendance()
    with attendance.drawing():
        assert not attendance.wait_until_quiet()
        with attendance.resting():
            assert attendance.wait_until_quiet()
        job = WorkQueue(attendance=attendance).submit("key", "a", lambda: report(1, 4))
        job.future.result(PATIENCE)
    assert (job.done, job.total) == (1, 4)


@pytest.mark.parametrize("failure", [Cancelled, InputError("Too large."), MemoryError])
def test_a_job_that_ends_badly_frees_its_memory_without_the_collector(failure):
    held = []

    def work():
        large = np.zeros(10)
        held.append(weakref.ref(large))
        raise failure

    gc.disable()
    try:
        job = WorkQueue().submit("key", "ann", work)
        assert job.future.exception(10) is not None and held[0]() is None
    finally:
        gc.enable()
