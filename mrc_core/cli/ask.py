"""Answer a question about a passage."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import count
from mrc_core.cli.exports import add_export_flags, predict_and_export
from mrc_core.cli.what_if import add_what_if_flags, what_if, what_if_lines
from mrc_core.errors import InputError
from mrc_core.files import read_text
from mrc_core.predictors.catalog import load
from mrc_core.text import check_reading_input


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--question", required=True, metavar="Q")
    passage = parser.add_mutually_exclusive_group(required=True)
    passage.add_argument("--context", metavar="TEXT", help="the passage")
    passage.add_argument("--context-file", type=Path, metavar="F", help="a text file that holds it")
    parser.add_argument("--model", default="bidaf", metavar="M", help="default: bidaf")
    parser.add_argument("--top-k", type=count, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--select", metavar="RULE", help="read some sentences: top:K, dyn:TH, tfidf:K"
    )
    parser.add_argument(
        "--selector", default="selector", metavar="M", help="the model for --select"
    )
    add_what_if_flags(parser, "off:q2c or silence:c2q:question=Where")
    add_export_flags(parser)


def run(args: Namespace) -> Any:
    context = read_text(args.context_file) if args.context_file else args.context
    check_reading_input(args.question, context)
    model = load(args.model, select=args.select, selector=args.selector)
    if other := {"matching": "match", "ranking": "rank"}.get(model.task):
        raise InputError(f"{args.model} does not read passages. Use it with `mrc {other}`.")
    if model.task != "reading" and (args.edit or args.importance or args.breaking):
        raise InputError("--edit, --importance and --break need a reader. Use --select with one.")
    edits = {"edits": args.edit} if args.edit else {}
    prediction = predict_and_export(args, model, args.question, context, top_k=args.top_k, **edits)
    more = what_if(
        args,
        model,
        (args.question, [context]),
        lambda question, texts: model.predict(question, texts[0], args.top_k),
        lambda: model.trace(args.question, context),
        [(span.start, span.end) for span in prediction.answers[:1]],
    )
    return {"model": args.model, "abstains": prediction.abstains, **asdict(prediction), **more}


def _headline(result: Any) -> str:
    best, nothing = result["answers"][0], result["no_answer_score"] or 0
    if nothing > best["score"]:
        return f"no answer ({nothing:.1%})"
    return f"{' '.join(best['text'].split())} ({best['score']:.1%})"


def show(result: Any) -> str:
    lines = (
        [f"No answer ({result['no_answer_score']:.1%}). The best spans:"]
        if result["abstains"]
        else []
    )
    for span in result["answers"]:
        text = " ".join(span["text"].split())
        lines.append(f"{span['score']:6.1%}  {text}  [{span['start']}:{span['end']}]")
    if sentences := result["sentences"]:
        lines.append(f"Kept {sum(s['kept'] for s in sentences)} of {len(sentences)} sentences.")
    lines += what_if_lines(result, _headline)
    return "\n".join([*lines, *(f"Note: {notice}" for notice in result["notices"])])
