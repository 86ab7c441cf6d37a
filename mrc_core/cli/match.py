"""Say whether two questions mean the same."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import add_model_flags, add_prompts_flag, model_options
from mrc_core.cli.exports import add_export_flags, predict_and_export
from mrc_core.cli.results import as_json, notice_lines
from mrc_core.cli.what_if import add_what_if_flags, what_if, what_if_lines
from mrc_core.predictors.catalog import default_model, load
from mrc_core.tasks import Task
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
    add_model_flags(parser)
    add_prompts_flag(parser)
    add_what_if_flags(parser, "off:keyword_mask or silence:word:a=China")
    add_export_flags(parser)


def run(args: Namespace) -> Any:
    check_pair_input(args.text_a, args.text_b)
    name = args.model or default_model(Task.MATCHING, args.text_a, args.text_b)
    model = load(name, task=Task.MATCHING, options=model_options(args))
    keywords = None
    if args.keywords is not None:
        keywords = [word.strip() for word in re.split("[,，]", args.keywords) if word.strip()]
    texts = (args.text_a, args.text_b)
    settings = {"keywords": keywords, "dictionary": args.dictionary}
    verdict = predict_and_export(args, model, *texts, **settings, edits=args.edit)
    trials = what_if(
        args,
        model,
        (args.text_a, [args.text_b]),
        lambda first, others: model.predict(first, others[0], **settings),
        lambda: model.trace_or_result(*texts, **settings),
    )
    return {"model": model.name, **as_json(verdict), **trials}


def _headline(result: Any) -> str:
    verdict = "Same meaning" if result["match"] else "Different meaning"
    if result["measure"] is not None:
        return f"{verdict} ({result['measure']} {result['score']:.3f})"
    return f"{verdict} (probability of the same: {result['score']:.1%})"


def show(result: Any) -> str:
    lines = [_headline(result)]
    if result["keyword_share"] is not None or result["keywords_a"] or result["keywords_b"]:
        for side in "ab":
            keywords = ", ".join(keyword["text"] for keyword in result[f"keywords_{side}"])
            lines.append(f"Keywords of {side.upper()}: {keywords or '(none)'}")
    if result["keyword_share"] is not None:
        lines.append(
            f"Through the keyword layer: {result['keyword_share']:.0%} of the verdict's margin. "
            f"Without its output the probability is {result['score_without_keywords']:.1%}."
        )
    return "\n".join([*lines, *what_if_lines(result, _headline), *notice_lines(result)])
