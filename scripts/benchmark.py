"""Every speed and memory figure of MRC Lens, each as a ratio measured within this run.

Usage: python scripts/benchmark.py [ROUNDS] [--only PART...] [--minutes M]

All servers bind to loopback. See docs/measurements.md for what each part needs.
"""

import subprocess
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module

from bench.common import Missing

PARTS = (
    "models",
    "pages",
    "bertviz_peer",
    "files",
    "bounds",
    "judging",
    "generators",
    "classroom",
    "install",
)


def run_part(part: str, settings: Namespace) -> int:
    """Print its figures. Gives 1 if one is missed, or if the part cannot run here."""
    print(f"\n{part}", flush=True)
    all_hold = True
    try:
        for figure in import_module(f"bench.{part}").measure(settings):
            all_hold = all_hold and figure.holds
            print(f"  {figure}", flush=True)
    except Missing as error:
        print(f"  not measured: {error}")
        return 1
    return int(not all_hold)


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("rounds", nargs="?", type=int, default=21, help="for each median")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--minutes", type=float, default=5, help="how long the class works")
    settings = parser.parse_args()
    if len(settings.only) == 1:
        return run_part(settings.only[0], settings)
    # A process for each, since parts change what is global: torch's threads, logging, __main__.
    command = [sys.executable, __file__, str(settings.rounds), "--minutes", str(settings.minutes)]
    statuses = [subprocess.call([*command, "--only", part]) for part in settings.only]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
