"""Rank candidates for a question."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import count
from mrc_core.cli.exports import add_export_flags, export
from mrc_core.cli.what_if import add_what_if_flags, what_if, what_if_lines
from mrc_core.errors import InputError
from mrc_core.predictors.catalog import load
from mrc_core.trace.edits import for_line


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--question", required=True, metavar="Q")
    add("--candidates-file", type=Path, required=True, metavar="F", help="one on each line")
    add("--model", default="mv-lstm", metavar="M", help="default: mv-lstm")
    add("--k", type=count, metavar="N", help="pool fewer cells than the model was trained with")
    add_what_if_flags(parser, "silence:word:candidate=cup:line=2")
    add_export_flags(parser)


def run(args: Namespace) -> Any:
    from mrc_core.data.datasets import load_texts

    candidates = load_texts(args.candidates_file)
    for problem in candidates.problems:  # leaving one out would shift every later index
        raise InputError(f"{args.candidates_file}, row {problem.row}: {problem.message}")
    model = load(args.model, task="ranking")
    ranked = model.rank(args.question, candidates.examples, args.k, args.edit)
    best = ranked.ranking[0]
    if args.trace or args.html:
        edits = for_line(args.edit, best.index + 1, best.text)
        export(args, model.trace(args.question, best.text, args.k, edits))
    more = what_if(
        args,
        model,
        (args.question, candidates.examples),
        lambda question, texts: model.rank(question, texts, args.k),
        lambda: model.trace(args.question, best.text, args.k),
    )
    return {"model": args.model, **asdict(ranked), **more}


def _headline(result: Any) -> str:
    best = result["ranking"][0]
    return f"[{best['index']}] {best['text']} comes first ({best['score']:.3f})"


def show(result: Any) -> str:
    lines = [f"{own['score']:7.3f}  [{own['index']}] {own['text']}" for own in result["ranking"]]
    lines += what_if_lines(result, _headline)
    return "\n".join([*lines, *(f"Note: {notice}" for notice in result["notices"])])
