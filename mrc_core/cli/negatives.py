"""Generate look-alike pairs that differ in meaning, to train a matcher on."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import count, finite, whole
from mrc_core.cli.exports import problem_lines
from mrc_core.files import check_writable, write_bytes
from mrc_core.keywords.dictionary import Dictionary, shipped_dictionary
from mrc_core.predictors.catalog import matcher_for

_SHOWN = 10


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("questions", type=Path, metavar="QUESTIONS", help="one on each line, or a data file")
    add("--dictionary", type=Path, metavar="F", help="default: the shipped one for the script")
    add("--out", type=Path, metavar="F", help="write pairs for `mrc train`: .csv, or JSON Lines")
    add("--limit", type=count, metavar="N", help="start from a seeded sample of N questions")
    add("--alpha", type=finite, default=0.6, help="a negative scores below this share (0.6)")
    add("--beta", type=finite, default=0.2, help="and its keywords differ by more than this (0.2)")
    add("--seed", type=whole, default=0)


def run(args: Namespace) -> Any:
    from mrc_core.data.datasets import load_texts
    from mrc_core.keywords.negatives import NegativeMaker, pairs_file

    if args.out:
        check_writable(args.out)
    questions = load_texts(args.questions)
    if args.dictionary:
        dictionary = Dictionary.load(args.dictionary)
    else:
        dictionary = shipped_dictionary(matcher_for(*questions.examples[:1_000]))
    maker = NegativeMaker(questions.examples, dictionary, args.alpha, args.beta)
    pairs = list(maker.make(args.limit, args.seed))
    if args.out:
        write_bytes(args.out, pairs_file(pairs, as_csv=args.out.suffix.lower() == ".csv"))
    return {
        "count": len(pairs),
        "pairs": [asdict(pair) for pair in pairs],
        "problems": [asdict(problem) for problem in questions.problems],
    }


def show(result: Any) -> str:
    lines = [
        f"{result['count']:,} negatives"
        + (f"; the first {_SHOWN}:" if result["count"] > _SHOWN else "")
    ]
    for pair in result["pairs"][:_SHOWN]:
        lines += [pair["text_a"], f"  {pair['text_b']}", f"  {pair['reason']}"]
    return "\n".join(lines + problem_lines(result["problems"]))
