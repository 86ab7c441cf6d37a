"""`python bootstrap.py demo` in a fresh clone, against the first release's."""

import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator

from bench.common import ROOT, Figure, Missing, time_ratio

FIRST_RELEASE = "cebebcb"


def _seconds_to_install(commit: str) -> float:
    """With `--help`, the command ends where it would begin to serve. pip's cache is off."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
        if subprocess.call(["git", "checkout", "--quiet", commit], cwd=folder):
            raise Missing(f"this clone lacks commit {commit}")
        fresh = {"PIP_NO_CACHE_DIR": "1", "PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": ""}
        command = [sys.executable, "bootstrap.py", "demo", "--help"]
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, env=os.environ | fresh, capture_output=True, check=True)
        return time.perf_counter() - began


def measure(settings: Namespace) -> Iterator[Figure]:
    ours, first = _seconds_to_install("HEAD"), _seconds_to_install(FIRST_RELEASE)
    yield time_ratio("installing the app, against the first release", ours, first, most=0.5)
