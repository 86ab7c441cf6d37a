"""How mining's time and memory grow from 15,000 to 150,000 documents, as ratios.

Usage: python scripts/measure_mining.py CORPUS...
"""

import sys
import time
import tracemalloc
from pathlib import Path

from mrc_core.data.datasets import load_corpus
from mrc_core.data.examples import seeded_sample
from mrc_core.keywords.mining import Mining


def cost(documents: list[tuple[str, str]]) -> tuple[float, int]:
    """Processor seconds, and the peak of bytes allocated in a second run, as tracing is slow."""
    began = time.process_time()
    Mining(documents).dictionary()
    seconds = time.process_time() - began
    tracemalloc.start()
    Mining(documents).dictionary()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def main(paths: list[str]) -> None:
    corpus = [(d.domain, d.text) for path in paths for d in load_corpus(Path(path)).examples]
    samples = [seeded_sample(corpus, size) for size in (15_000, 150_000)]
    (small_time, small_peak), (large_time, large_peak) = map(cost, samples)
    print(f"documents: {len(samples[1]) / len(samples[0]):.1f} times")
    print(f"time: {large_time / small_time:.1f} times ({small_time:.1f} s, {large_time:.1f} s)")
    print(
        f"memory: {large_peak / small_peak:.1f} times ({small_peak >> 20}, {large_peak >> 20} MiB)"
    )


if __name__ == "__main__":
    main(sys.argv[1:])
