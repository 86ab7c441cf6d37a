"""Reading a packed file in a child process, whose memory and time are capped.

A small PDF, workbook, Word or Parquet file can ask its library for any amount of either, and
nothing shows that beforehand. The child watches itself, which works alike on every system.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from mrc_core.errors import InputError
from mrc_core.files import unreadable
from mrc_core.work import pause

MAX_MEMORY = 10**9  # bytes that the child may hold
_TOO_LARGE, _TOO_SLOW = 71, 72  # its exit statuses
_GLANCE = 0.02  # seconds between two looks at the child

Result = TypeVar("Result")


def read_in_child(
    read: Callable[[bytes, str], Result], data: bytes, name: str, seconds: float
) -> Result:
    """`read(data, name)`, which must be a module's function. Cancelling the job ends the child.

    Raises:
        InputError: The one that `read` raised, or else if it crashed, or needed more than
            `MAX_MEMORY` or more than `seconds` of the processor.
    """
    command = [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve()"]
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    try:
        with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as reply:
            pickle.dump((read, data, name, seconds, MAX_MEMORY), request)
            request.seek(0)
            child = subprocess.Popen(
                command,
                stdin=request,
                stdout=reply,
                stderr=subprocess.DEVNULL,
                env=os.environ | settings,
            )
            status = _status_of(child)
            reply.seek(0)
            outcome = pickle.load(reply) if status == 0 else _refusal(status, name, seconds)
    except OSError as error:
        raise unreadable(name, error) from error
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _status_of(child: subprocess.Popen[bytes]) -> int:
    try:
        while True:
            pause()
            with suppress(subprocess.TimeoutExpired):
                return child.wait(_GLANCE)
    finally:
        child.kill()
        child.wait()


def _refusal(status: int, name: str, seconds: float) -> InputError:
    if status == _TOO_LARGE:
        return InputError(
            "{file} needs more than {limit:,} MB of memory to be read. Split it.",
            file=name,
            limit=MAX_MEMORY // 10**6,
        )
    if status == _TOO_SLOW:
        return InputError(
            "{file} takes more than {limit:g} seconds to read. Split it.", file=name, limit=seconds
        )
    return InputError("{file} is damaged. Download or export it again.", file=name)


def serve() -> None:
    """The child's part: read one request from standard input, and write the outcome."""
    reply, sys.stdout = sys.stdout.buffer, sys.stderr  # a library may print
    read, data, name, seconds, memory = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_watch, args=(seconds, memory), daemon=True).start()
    outcome: Any
    try:
        outcome = read(data, name)
    except InputError as error:
        outcome = error
    except MemoryError:
        os._exit(_TOO_LARGE)
    pickle.dump(outcome, reply)
    reply.flush()
    os._exit(0)


def _watch(seconds: float, memory: int) -> None:
    import psutil

    process = psutil.Process()
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        if process.memory_info().rss > memory:
            os._exit(_TOO_LARGE)
        time.sleep(_GLANCE)
    os._exit(_TOO_SLOW)
