"""Answer a question about a passage."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import add_encoding_flag, add_model_flags, count, model_options
from mrc_core.cli.documents import add_document_flags, add_stages, passages_from, stage_lines
from mrc_core.cli.exports import add_export_flags, predict_and_export
from mrc_core.cli.generating import add_generator_flags, generator_json, generator_lines, prompted
from mrc_core.cli.results import as_json, notice_lines, one_line
from mrc_core.cli.what_if import (
    add_contrast_flags,
    add_what_if_flags,
    check_contrast_flags,
    contrast_json,
    contrast_lines,
    what_if,
    what_if_lines,
)
from mrc_core.errors import InputError
from mrc_core.predictors.base import check_top_k
from mrc_core.predictors.catalog import default_model, load
from mrc_core.tasks import Task
from mrc_core.text import check_reading_input
from mrc_core.text.passages import as_context


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--question", required=True, metavar="Q")
    passage = parser.add_mutually_exclusive_group(required=True)
    passage.add_argument(
        "--context",
        action="extend",
        nargs="+",
        metavar="TEXT",
        help="the passage; repeat for several",
    )
    passage.add_argument(
        "--context-file",
        action="extend",
        nargs="+",
        type=Path,
        metavar="F",
        help="a text file that holds one, or a PDF",
    )
    add_encoding_flag(parser)
    add_document_flags(parser)
    add("--model", metavar="M", help="default: bidaf, or bidaf-zh for Chinese")
    add("--top-k", type=count, default=5, metavar="N", help="default: 5")
    add("--select", metavar="RULE", help="read some sentences: top:K, dyn:TH, tfidf:K")
    add("--selector", metavar="M", help="the model for --select; default: by the text's script")
    add_model_flags(parser, abstain=True)
    add_what_if_flags(parser, "off:q2c or silence:c2q:question=Where")
    add_contrast_flags(parser)
    add_generator_flags(parser)
    add_export_flags(parser)


def run(args: Namespace) -> Any:
    passages, file_notices, stages = passages_from(args)
    context = as_context(passages if len(passages) > 1 else passages[0])
    check_reading_input(args.question, context)
    check_top_k(args.top_k)
    check_contrast_flags(args)
    name = args.model or default_model(Task.READING, args.question, context)
    model = load(name, options=model_options(args))
    task = model.task
    if not task.has_passage:
        raise InputError(
            f"{name} is {task.description}, so it does not read passages. "
            f"Use it with `mrc {task.command}`."
        )
    if task is Task.SELECTION and (args.edit or args.importance or args.breaking):
        raise InputError("--edit, --importance and --break need a reader. Use --select with one.")
    model = prompted(args, model)
    edits = {"edits": args.edit} if args.edit else {}
    prediction = predict_and_export(args, model, args.question, context, top_k=args.top_k, **edits)
    trials = what_if(
        args,
        model,
        (args.question, [context]),
        lambda question, texts: model.predict(question, texts[0], args.top_k).split(),
        lambda: model.trace_or_result(args.question, context),
        [(span.start, span.end) for span in prediction.answers[:1]],
    )
    trials |= contrast_json(args, model, context)
    trials |= generator_json(args, model, context, prediction)
    result = {"model": name, **as_json(prediction.split(), file_notices), **trials}
    if stages is not None:
        add_stages(result, stages)
    return result


def _headline(result: Any) -> str:
    if not result["answers"]:
        return "no answer"
    if result["evidence"]:
        return f"cannot say yes or no; the evidence is {one_line(result['evidence']['text'])}"
    best = result["answers"][0]
    answer = f"{one_line(best['text'])} ({best['score']:.1%})"
    if result["abstains"]:
        chance = result["no_answer_score"]
        return f"probably not in the passage ({chance:.1%}); the best guess is {answer}"
    return answer


def show(result: Any) -> str:
    lines = []
    spans = result["answers"]
    if result["evidence"]:
        lines.append("This reader can only mark words, so it cannot say yes or no. The evidence:")
        spans = [result["evidence"]]
    elif not spans:
        lines.append("No answer.")
    elif result["abstains"]:
        chance = result["no_answer_score"]
        lines.append(f"The answer is probably not in the passage ({chance:.1%}). The best guesses:")
    for span in spans:
        text = one_line(span["text"])
        place = f"[{span['start']}:{span['end']}]"
        if span["start"] is None:
            place = "(not in the passage)"
        elif "label" in span:
            place = f"({span['label']})"
        elif result["passages"]:
            place += f" of passage {span['passage'] + 1}"
        lines.append(f"{span['score']:6.1%}  {text}  {place}")
    lines += stage_lines(result)
    if passages := result["passages"]:
        shares = [f"{number}: {passage['share']:.1%}" for number, passage in enumerate(passages, 1)]
        lines.append(f"Each passage's share: {', '.join(shares)}")
    if sentences := result["sentences"]:
        kept = [sentence for sentence in sentences if sentence["kept"]]
        lines.append(f"Kept {len(kept)} of {len(sentences)} sentences.")
    lines += generator_lines(result)
    lines += contrast_lines(result)
    return "\n".join([*lines, *what_if_lines(result, _headline), *notice_lines(result)])
