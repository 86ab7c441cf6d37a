"""Where the app's computing happens: in queues that all visitors share, once for each request."""

import html
import threading
import uuid
from collections.abc import Callable, Hashable
from concurrent.futures import wait
from contextlib import nullcontext
from operator import itemgetter
from typing import Any, Protocol, TypeVar, runtime_checkable

import streamlit as st
from cachetools import LRUCache

from mrc_app.widgets.display import Stopped
from mrc_core.language import translatable, translate
from mrc_core.trace import Trace
from mrc_core.work import Attendance, Cancelled, Job, WorkQueue

Result = TypeVar("Result")

LEASE = 10.0  # seconds for which work goes on after its page stopped asking for it
_GLANCE, _BUTTON_AFTER = 0.25, 4  # seconds between looks at a job, and looks before "Cancel" shows
_QUICK_ROWS = 300  # a longer table would hold up the short requests behind it
_CANCELLED = "cancelled"
_WORKING = translatable("Working")

attendance = Attendance()
quick = WorkQueue(most=256, most_each=256)  # short inputs on small models: first come, first served
heavy = WorkQueue(turn=0.5, most=64, most_each=4, attendance=attendance)
parsing = WorkQueue(most=32, most_each=2, attendance=attendance)  # one whole file at a time


@runtime_checkable
class Measured(Protocol):
    """A result that knows about how much memory it holds."""

    @property
    def nbytes(self) -> int: ...


class Memory:
    """The latest results, up to a number and a size. Being frozen, they can be shared."""

    def __init__(self, entries: int, megabytes: int) -> None:
        self.most = megabytes * 10**6
        self.least = self.most // entries
        self._kept: LRUCache[Hashable, tuple[Any, int]] = LRUCache(self.most, itemgetter(1))
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> tuple[Any, int] | None:
        """A result and its size."""
        with self._lock:
            return self._kept.get(key)

    def through(self, key: Hashable, work: Callable[[], Result], size: int = 0) -> Result:
        if entry := self.find(key):
            return entry[0]
        result = work()
        size = max(size, _size(result), self.least)
        with self._lock:
            self._kept[key] = (result, min(size, self.most))
        return result


results, tables = Memory(200, 300), Memory(200, 500)


def _size(result: Any) -> int:
    first = result[0] if isinstance(result, tuple) and result else result
    if isinstance(first, Trace):
        words = max((len(axis) for field in first.fields for axis in field.axes), default=0)
        return sum(field.values.nbytes for field in first.fields) + 200 * words
    return first.nbytes if isinstance(first, Measured) else 0


def lane_for(rows: int) -> WorkQueue:
    return quick if rows <= _QUICK_ROWS else heavy


def tab() -> str:
    """Tells this browser tab from all others."""
    return str(st.session_state.setdefault("tab", uuid.uuid4().hex))


def progress_text(job: Job, doing: str, unit: str = "") -> tuple[float, str]:
    """How far a job is, as a share and in words."""
    ahead = job.queue.ahead_of(job)
    if ahead and not (job.started and job.total):
        if ahead == 1:
            return 0.0, translate("Waiting for the server: 1 task ahead of yours…")
        return 0.0, translate(
            "Waiting for the server: {count:,} tasks ahead of yours…", count=ahead
        )
    doing = translate(doing)
    if not job.total:
        return 0.0, f"{doing}…"
    amount = f"{job.done / job.total:.0%}"
    if unit:
        amount = translate(
            "{done:,} of {total:,} {unit}", done=job.done, total=job.total, unit=translate(unit)
        )
    left = job.seconds_left
    if left is not None and left < 90:
        amount = translate("{amount}, about {left:.0f} s left", amount=amount, left=left)
    elif left is not None:
        amount = translate("{amount}, about {left:.0f} min left", amount=amount, left=left / 60)
    text = translate("{doing}: {amount}", doing=doing, amount=amount)
    return min(job.done / job.total, 1.0), text


def _so_far_html(text: str) -> str:
    """An answer that is still being written, set like a finished one."""
    label = translate("Answer")
    return (
        f'<div class="mrc-result"><span class="mrc-label">{label}</span>'
        f'<span class="mrc-best mrc-long" dir="auto">{html.escape(text)}▍</span></div>'
    )


def _watch(job: Job, doing: str, name: int) -> None:
    """Show a job's progress until it ends, and keep its lease."""

    def cancel() -> None:
        st.session_state[_CANCELLED] = name
        job.queue.withdraw(tab(), lambda key: key == job.key)

    place = st.empty()
    glances = 0
    while wait([job.future], _GLANCE).not_done:
        job.renew(tab(), LEASE)
        if glances == 0:
            box = place.container(gap="xsmall")
            written = box.empty()
            row = box.container(horizontal=True, vertical_alignment="center")
            bar = row.empty()
        if job.so_far:
            written.html(_so_far_html(job.so_far))
        bar.progress(*progress_text(job, doing))
        glances += 1
        if glances == _BUTTON_AFTER:
            row.button(translate("Cancel"), key=f"cancel-{name}", on_click=cancel)
    place.empty()


def computed(
    key: Hashable,
    work: Callable[[], Result],
    lane: WorkQueue = quick,
    doing: str = _WORKING,
    size: int = 0,
    memory: Memory = results,
) -> Result:
    """The result of `work`, which must not draw. The page shows its progress meanwhile."""
    if entry := memory.find(key):
        return entry[0]
    name = hash(key)
    if st.session_state.get(_CANCELLED) == name:
        st.button(
            translate("Run it again"),
            key=f"again-{name}",
            on_click=st.session_state.pop,
            args=[_CANCELLED],
        )
        raise Stopped(translatable("Cancelled. Your input is still here."))
    for queue in (quick, heavy, parsing):  # a tab waits for one thing at a time
        queue.withdraw(tab(), lambda other: other != key)
    job = lane.submit(key, tab(), lambda: memory.through(key, work, size), LEASE)
    with nullcontext() if lane is quick else attendance.resting():
        _watch(job, doing, name)
    if isinstance(job.future.exception(), Cancelled):  # the lease ran out, as when a laptop sleeps
        return computed(key, work, lane, doing, size, memory)
    return job.future.result()
