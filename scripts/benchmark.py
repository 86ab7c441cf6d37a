"""Every speed and memory figure of MRC Lens, each as a ratio measured within this run.

Usage: python scripts/benchmark.py [ROUNDS] [--only PART...] [--minutes M]

All servers bind to loopback. See docs/measurements.md for what each part needs.
"""

import sys
from argparse import ArgumentParser
from importlib import import_module

from bench.common import Figure, Missing

PARTS = ("models", "pages", "bertviz_peer", "files", "bounds", "generators", "classroom", "install")


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("rounds", nargs="?", type=int, default=21, help="for each median")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--minutes", type=float, default=5, help="how long the class works")
    settings = parser.parse_args()
    figures: list[Figure] = []
    complete = True
    for part in settings.only:
        print(f"\n{part}", flush=True)
        try:
            for figure in import_module(f"bench.{part}").measure(settings):
                figures.append(figure)
                print(f"  {figure}", flush=True)
        except Missing as error:
            complete = False
            print(f"  not measured: {error}")
    return int(not complete or not all(figure.holds for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
