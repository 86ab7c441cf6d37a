"""Rank candidates for a question."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import (
    add_encoding_flag,
    add_model_flags,
    add_prompts_flag,
    count,
    model_options,
)
from mrc_core.cli.exports import add_export_flags, export_ranking
from mrc_core.cli.results import as_json, notice_lines
from mrc_core.cli.what_if import add_what_if_flags, what_if, what_if_lines
from mrc_core.errors import InputError
from mrc_core.files import read_unpacked
from mrc_core.predictors.catalog import default_model, load
from mrc_core.predictors.limits import check_candidates
from mrc_core.tasks import Task
from mrc_core.text import MAX_CANDIDATE_LENGTH


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--question", required=True, metavar="Q")
    add("--candidates-file", type=Path, required=True, metavar="F", help="one on each line")
    add_encoding_flag(parser)
    add("--model", metavar="M", help="default: mv-lstm, or mv-lstm-zh for Chinese")
    add("--k", type=count, metavar="N", help="pool fewer cells than the model was trained with")
    add_model_flags(parser)
    add_prompts_flag(parser)
    add_what_if_flags(parser, "silence:word:candidate=cup:line=2")
    add_export_flags(parser)


def run(args: Namespace) -> Any:
    from mrc_core.data.datasets import load_texts

    file = read_unpacked(args.candidates_file, args.encoding)
    candidates = load_texts(file, MAX_CANDIDATE_LENGTH)
    if candidates.problems:  # leaving one out would shift every later index
        problem = candidates.problems[0]
        raise InputError(f"{args.candidates_file}, row {problem.row}: {problem.message}")
    check_candidates(candidates.examples)
    name = args.model or default_model(Task.RANKING, args.question, *candidates.examples)
    model = load(name, task=Task.RANKING, options=model_options(args))
    ranked = model.rank(args.question, candidates.examples, args.k, args.edit)
    best = ranked.ranking[0]
    export_ranking(args, model, candidates.examples, ranked)
    trials = what_if(
        args,
        model,
        (args.question, candidates.examples),
        lambda question, texts: model.rank(question, texts, args.k),
        lambda: model.trace_or_result(args.question, best.text, k=args.k),
    )
    return {"model": name, **as_json(ranked, candidates.notices), **trials}


def _headline(result: Any) -> str:
    best = result["ranking"][0]
    return f"[{best['index']}] {best['text']} comes first ({best['score']:.3f})"


def show(result: Any) -> str:
    lines = [
        f"{candidate['score']:7.3f}  [{candidate['index']}] {candidate['text']}"
        for candidate in result["ranking"]
    ]
    return "\n".join([*lines, *what_if_lines(result, _headline), *notice_lines(result)])
