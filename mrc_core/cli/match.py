"""Say whether two questions mean the same."""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mrc_core.cli.exports import add_export_flags, predict_and_export
from mrc_core.readers.catalog import load, matcher_for
from mrc_core.text import check_pair_input


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("text_a", metavar="A")
    parser.add_argument("text_b", metavar="B")
    parser.add_argument(
        "--model", metavar="M", help="default: keyword-bert, or keyword-bert-zh for Chinese"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--keywords", metavar="W,W", help="use these keywords and no others")
    source.add_argument("--dictionary", type=Path, metavar="F", help="use this dictionary")
    add_export_flags(parser)


def run(args: Namespace) -> Any:
    check_pair_input(args.text_a, args.text_b)
    model = load(args.model or matcher_for(args.text_a, args.text_b), task="matching")
    keywords = None
    if args.keywords is not None:
        keywords = [word.strip() for word in re.split("[,，]", args.keywords) if word.strip()]
    texts = (args.text_a, args.text_b)
    verdict = predict_and_export(args, model, *texts, keywords=keywords, dictionary=args.dictionary)
    return {"model": model.name, **asdict(verdict)}


def show(result: Any) -> str:
    verdict = "Same meaning" if result["match"] else "Different meaning"
    lines = [f"{verdict} (probability of the same: {result['score']:.1%})"]
    for side in "ab":
        found = ", ".join(keyword["text"] for keyword in result[f"keywords_{side}"])
        lines.append(f"Keywords of {side.upper()}: {found or '(none)'}")
    return "\n".join([*lines, *(f"Note: {notice}" for notice in result["notices"])])
