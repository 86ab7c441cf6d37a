"""Score a model, or a file of predictions, on a data file."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import count
from mrc_core.cli.exports import problem_lines
from mrc_core.files import check_writable, write_bytes


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", metavar="M")
    source.add_argument("--predictions", type=Path, metavar="F", help="JSON of {id: answer}")
    parser.add_argument("--select", metavar="RULE", help="top:K, dyn:TH, tfidf:K or oracle")
    parser.add_argument(
        "--selector", default="selector", metavar="M", help="the model for --select"
    )
    parser.add_argument("--limit", type=count, metavar="N", help="score a seeded sample of N rows")
    parser.add_argument("--out", type=Path, metavar="ROWS.csv", help="write each row's result")


def run(args: Namespace) -> Any:
    from mrc_core.analysis.evaluate import evaluate
    from mrc_core.spreadsheet import csv_bytes

    if args.out:
        check_writable(args.out)
    result = evaluate(
        args.file,
        args.model,
        predictions=args.predictions,
        select=args.select,
        selector=args.selector,
        limit=args.limit,
        progress=True,
    )
    if args.out and result.rows:
        table = [list(result.rows[0]), *(list(row.values()) for row in result.rows)]
        write_bytes(args.out, csv_bytes(table))
    return {
        "count": len(result.rows),
        "skipped": result.skipped,
        "problems": [asdict(problem) for problem in result.problems],
        "metrics": result.metrics,
        "sentences_kept": result.sentences_kept,
        "notices": result.notices,
    }


def show(result: Any) -> str:
    lines = [f"{result['count']:,} rows run, {result['skipped']:,} skipped"]
    lines += [f"{name}: {value:.3f}" for name, value in result["metrics"].items()]
    if result["sentences_kept"]:
        lines.append(f"sentences kept: {result['sentences_kept']:.2f} for each question")
    lines += [f"Note: {notice}" for notice in result["notices"]]
    return "\n".join(lines + problem_lines(result["problems"]))
