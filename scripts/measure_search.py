"""P@k of BM25, plain and keyword-boosted, when searching a pair file for each duplicate.

Usage: python scripts/measure_search.py PAIRS_FILE

The bank is every distinct second text. Each first text with a duplicate is a query, and counts
at k if a duplicate of it is among the best k, as in Miao et al. 2020. A copy of the query itself
is passed over.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from mrc_core.analysis.scoring.metrics import bootstrap_interval
from mrc_core.data.datasets import load_pairs
from mrc_core.keywords.dictionary import shipped_dictionary
from mrc_core.keywords.search import Bank
from mrc_core.predictors.catalog import matcher_for

DEPTHS = (1, 3, 5, 10)


def main(path: Path) -> None:
    pairs = load_pairs(path).examples
    bank = Bank(list(dict.fromkeys(pair.text_b for pair in pairs)))
    duplicates = defaultdict(set)
    for pair in pairs:
        if pair.label and pair.text_a != pair.text_b:
            duplicates[pair.text_a].add(pair.text_b)
    hits = []
    for boost in (None, shipped_dictionary(matcher_for(*bank.texts[:1_000]))):
        rows = []
        for query, right in duplicates.items():
            results = [bank.texts[i] for i, _ in bank.search(query, max(DEPTHS) + 1, boost)]
            results = [text for text in results if text != query]
            rows.append([not right.isdisjoint(results[:depth]) for depth in DEPTHS])
        hits.append(np.where(rows, 100.0, 0.0).T)
    print(f"{len(duplicates):,} queries, a bank of {len(bank.texts):,}")
    for depth, plain, boosted in zip(DEPTHS, *hits, strict=True):
        low, high = bootstrap_interval(boosted - plain)
        change = f"{np.mean(boosted - plain):+.1f} ({low:+.1f} to {high:+.1f})"
        print(f"| P@{depth} | {plain.mean():.1f} | {boosted.mean():.1f} | {change} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
