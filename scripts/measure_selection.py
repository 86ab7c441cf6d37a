"""Full, Oracle, TF-IDF, top-1 and Dyn on one file: F1, sentences kept, and speed against Full.

Usage: python scripts/measure_selection.py FILE MODEL [--long] [--limit N] [--rule RULE]...

With --long, each question is asked of its whole article, the paragraphs joined.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import mrc_core
from mrc_core.analysis.evaluate import score_reader
from mrc_core.analysis.scoring.metrics import bootstrap_interval
from mrc_core.data.answers import Gold
from mrc_core.data.examples import Question, seeded_sample
from mrc_core.data.questions import load_questions
from mrc_core.text import tokenize
from mrc_core.text.sentences import split_sentences


def on_whole_articles(questions: Sequence[Question]) -> list[Question]:
    offsets: dict[str, dict[str, int]] = defaultdict(dict)
    for item in questions:
        paragraphs = offsets[item.title]
        paragraphs.setdefault(item.context, sum(len(text) + 2 for text in paragraphs))
    articles = {title: "\n\n".join(paragraphs) for title, paragraphs in offsets.items()}

    def moved(item: Question) -> Question:
        shift = offsets[item.title][item.context]
        golds = (Gold(g.text, g.start + shift) for g in item.golds or () if g.start is not None)
        return replace(item, context=articles[item.title], golds=tuple(golds))

    return [moved(item) for item in questions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("model")
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--rule", action="append")
    args = parser.parse_args()
    questions = load_questions(args.file).examples
    questions = seeded_sample(on_whole_articles(questions) if args.long else questions, args.limit)
    sentences = np.mean([len(split_sentences(q.context, tokenize(q.context))) for q in questions])
    mrc_core.load(args.model, select="top:1").predict("Warm?", "Yes.")

    print(f"{len(questions):,} questions\n\n| Rule | F1 | Against Full (95%) | Sentences | Speed |")
    full, seconds = None, {}
    for rule in ["full", *(args.rule or ["oracle", "tfidf:1", "top:1", "dyn"])]:
        reader = mrc_core.load(args.model, select=None if rule in ("full", "oracle") else rule)
        began = time.process_time()
        scored = score_reader(reader, questions, oracle=rule == "oracle")
        seconds[rule] = time.process_time() - began
        full = full or scored
        changes = [100 * (a["f1"] - b["f1"]) for a, b in zip(scored.rows, full.rows, strict=True)]
        low, high = bootstrap_interval(changes)
        worst = scored.metrics.get("worst_variant_f1")
        f1 = f"{scored.metrics['f1']:.1f}" + (f" (worst variant {worst:.1f})" if worst else "")
        print(
            f"| {rule} | {f1} | {np.mean(changes):+.1f} ({low:+.1f} to {high:+.1f}) | "
            f"{scored.sentences_kept or sentences:.1f} | {seconds['full'] / seconds[rule]:.1f}× |",
            flush=True,
        )


if __name__ == "__main__":
    main()
