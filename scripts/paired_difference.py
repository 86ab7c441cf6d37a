"""The first run's scores minus the second's on the same rows, with 95% bootstrap intervals.

Usage: python scripts/paired_difference.py FIRST.csv SECOND.csv   (files of `mrc evaluate --out`)
"""

import sys

import pandas as pd

from mrc_core.analysis.scoring.metrics import bootstrap_interval


def main(first: str, second: str) -> None:
    a, b = (pd.read_csv(path, index_col="row") for path in (first, second))
    for metric in a.columns.intersection(["exact_match", "f1", "top1", "map", "accuracy"]):
        changes = 100 * (a[metric] - b[metric]).dropna()
        low, high = bootstrap_interval(changes.tolist())
        print(f"{metric}: {changes.mean():+.2f} ({low:+.2f} to {high:+.2f}), {len(changes):,} rows")


if __name__ == "__main__":
    main(*sys.argv[1:3])
