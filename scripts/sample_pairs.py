"""Write a seeded sample of a file of pairs, with so many of each kind.

Usage: python scripts/sample_pairs.py PAIRS.jsonl OUT.jsonl SEED KIND=COUNT...
"""

import sys

import pandas as pd

if __name__ == "__main__":
    source, out, seed, *wanted = sys.argv[1:]
    by_kind = dict(list(pd.read_json(source, lines=True, dtype=False).groupby("kind")))
    counts = dict(word.split("=") for word in wanted)
    samples = [by_kind[kind].sample(int(n), random_state=int(seed)) for kind, n in counts.items()]
    pd.concat(samples).to_json(out, orient="records", lines=True, force_ascii=False)
