"""Score a model, or a file of predictions, on a data file, and give each failure a cause."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mrc_core.cli.arguments import add_encoding_flag, add_model_flags, count
from mrc_core.cli.exports import problem_lines
from mrc_core.cli.results import notice_lines
from mrc_core.errors import InputError
from mrc_core.files import check_writable, write_bytes

if TYPE_CHECKING:
    from pandas import DataFrame

    from mrc_core.analysis.evaluate import Evaluation
    from mrc_core.analysis.summary import Comparison
    from mrc_core.data.formats.tables import Table

_FLIPS_SHOWN = 20
_SLICES_SHOWN = 5
_SLICES_IN_JSON = 200


def _column(text: str) -> tuple[str, str]:
    ours, sign, theirs = text.partition("=")
    if not sign:
        raise ArgumentTypeError(f"expected NAME=COLUMN, as in answer=Gold, not {text!r}")
    return ours.strip().lower(), theirs


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    first = parser.add_mutually_exclusive_group().add_argument
    first(
        "--model",
        metavar="M",
        help="default: a log's own responses, or the shipped model for the file's task and script",
    )
    first("--predictions", type=Path, metavar="F", help="another system's answers, by id")
    add("--select", metavar="RULE", help="top:K, dyn:TH, tfidf:K or oracle")
    add("--selector", metavar="M", help="the model for --select; default: by the text's script")
    add_model_flags(parser, abstain=True)
    add("--limit", type=count, metavar="N", help="score a seeded sample of N rows")
    add(
        "--column",
        type=_column,
        action="append",
        default=[],
        metavar="NAME=COLUMN",
        help="say which of the file's columns is which; repeat for more",
    )
    add_encoding_flag(parser)
    add(
        "--judge",
        metavar="words|hf:ID",
        help="for free text; default: an entailment model for each row's language",
    )
    add(
        "--slice",
        action="append",
        default=[],
        metavar="NAME=FILTER",
        help='also score these rows, as in long="passage_length > 150 and question has who"',
    )
    add(
        "--rewrite",
        action="append",
        default=[],
        metavar="PATTERN=>REPLACEMENT",
        help='compare with the model on rewritten questions, as in "What=>Which"',
    )
    second = parser.add_mutually_exclusive_group().add_argument
    second("--against", metavar="M", help="compare with a second model")
    second("--against-predictions", type=Path, metavar="F", help="compare with these predictions")
    second(
        "--what-if",
        action="append",
        default=[],
        metavar="CHANGE",
        help="compare with the model under an edit, break:KIND or remove:most|least|random",
    )
    add("--out", type=Path, metavar="ROWS.csv", help="write each row's result, as .csv or .xlsx")
    add("--report", type=Path, metavar="F.html", help="write the summary as one page")


def _check_second(args: Namespace, data: "Table") -> "Table | None":
    """Fail before the first run, which may be long. Gives the second predictions, if any."""
    from mrc_core.analysis.evaluate import default_model_for
    from mrc_core.data.formats.tables import open_table
    from mrc_core.data.predictions import load_predictions
    from mrc_core.data.tasks import load_any
    from mrc_core.predictors.catalog import load, tasks_of
    from mrc_core.tasks import Task
    from mrc_core.whatif.changes import check_changes

    if args.what_if:
        if args.predictions:
            raise InputError("--what-if and --rewrite need a model, not a predictions file.")
        if args.against or args.against_predictions:
            raise InputError("--rewrite makes the second system, so leave out --against.")
        if args.model is None:  # a log's responses cannot be changed, so a model stands first too
            task, dataset = load_any(data, dict(args.column))
            args.model = default_model_for(task, dataset.examples)
        check_changes(load(args.model), args.what_if)
    if args.against:
        task_of_first = Task.READING if args.predictions else None
        if args.model:
            task = load(args.model).task
            task_of_first = task if len(tasks_of(args.model)) == 1 else None  # or the file chooses
        load(args.against, task=task_of_first, abstain=args.abstain)
    if args.against_predictions:
        predictions = open_table(args.against_predictions)
        if "prediction" not in dict(args.column):
            load_predictions(predictions)
        return predictions
    return None


def _evaluations(args: Namespace) -> tuple["Evaluation", "Evaluation | None"]:
    """The first system's, and the second's if there is one. The file is parsed once."""
    from mrc_core.analysis.evaluate import evaluate
    from mrc_core.data.formats.tables import open_table

    data = open_table(args.file, args.encoding)
    second_predictions = _check_second(args, data)
    shared: dict[str, Any] = {
        "selector": args.selector,
        "limit": args.limit,
        "columns": dict(args.column),
        "device": args.device,
        "judge": args.judge,
        "progress": True,
    }
    is_only_for_second = args.against and args.predictions
    first = evaluate(
        data,
        args.model,
        predictions=args.predictions,
        select=args.select,
        slices=args.slice,
        abstain=None if is_only_for_second else args.abstain,
        **shared,
    )
    if second_predictions is not None:
        return first, evaluate(data, predictions=second_predictions, **shared)
    if args.against:
        return first, evaluate(data, args.against, abstain=args.abstain, **shared)
    if args.what_if:
        changed = {"select": args.select, "changes": args.what_if, "abstain": args.abstain}
        return first, evaluate(data, args.model, **changed, **shared)
    return first, None


def _by_line(table: "DataFrame") -> "DataFrame":
    """Several questions can share a line of the file, so each is numbered within its line."""
    return table.set_index(["row", table.groupby("row").cumcount()])


def _compared(first: "DataFrame", second: "DataFrame", name: str) -> tuple["Comparison", Any]:
    """The comparison, and the first table with each row's other result and outcome."""
    from mrc_core.analysis import summary

    comparison = None
    if len(first) and len(second):
        comparison = summary.compare(_by_line(first), _by_line(second))
    if comparison is None:
        raise InputError(f"No row is scored in the same way by both, so {name} cannot be compared.")
    lines = _by_line(first).index
    other = summary.said(_by_line(second)).reindex(lines).to_numpy()
    outcome = comparison.outcomes.reindex(lines).to_numpy()
    return comparison, first.assign(other=other, outcome=outcome)


def _write_files(
    args: Namespace,
    result: "Evaluation",
    table: "DataFrame",
    against: "tuple[str, Comparison] | None",
) -> None:
    from mrc_core.analysis import summary
    from mrc_core.analysis.exports import labelled, table_rows
    from mrc_core.files.spreadsheet import csv_bytes, xlsx_bytes

    system = " + ".join(filter(None, [Path(result.system).name, args.select]))
    scope = []
    if args.limit and len(result.rows) == args.limit:
        scope.append(f"A seeded sample of {args.limit:,} rows.")
    if args.out and result.rows:
        write = xlsx_bytes if args.out.suffix.lower() == ".xlsx" else csv_bytes
        rows = labelled(table, system, against[0] if against else None, scope)
        write_bytes(args.out, write(table_rows(rows)))
    if args.report:
        from mrc_core.reports.report import report_html

        in_every_report = summary.notices(result.table)
        remarks = [*scope, *(text for text in result.notices if text not in in_every_report)]
        title = f"{system} on {args.file.name}"
        write_bytes(args.report, report_html(title, table, result.problems, against, remarks))


def run(args: Namespace) -> Any:
    from mrc_core.analysis import summary
    from mrc_core.data.headers import UnclearColumns

    for path in filter(None, (args.out, args.report)):
        check_writable(path)
    args.what_if += [f"rewrite:{text}" for text in args.rewrite]
    try:
        result, second = _evaluations(args)
    except UnclearColumns as error:
        raise InputError(f"{error} {error.advice}") from error
    table = result.table
    notices = list(result.notices)
    against = None
    if second is not None:
        name = " + ".join(args.what_if) or str(args.against or args.against_predictions)
        comparison, table = _compared(table, second.table, name)
        against = (name, comparison)
        notices += [f"With {name}: {text}" for text in second.notices if text not in notices]
    _write_files(args, result, table, against)
    printed = {
        "system": result.system,
        "columns": result.columns,
        "count": len(result.rows),
        "skipped": result.skipped,
        "problems": [asdict(problem) for problem in result.problems],
        "metrics": result.metrics,
        "intervals": result.intervals,
        "causes": summary.causes(table),
        "slices": summary.slices(table).head(_SLICES_IN_JSON).to_dict("records"),
        "sentences_kept": result.sentences_kept,
        "notices": notices,
    }
    if against is not None:
        flipped = [int(line) for line, _ in comparison.flipped]
        printed["comparison"] = {"with": name, **comparison.as_dict(), "flipped": flipped}
    return printed


def _section(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *(f"  {line}" for line in lines)] if lines else []


def _comparison_lines(comparison: dict[str, Any]) -> list[str]:
    change = "{metric} {before:.1f} to {after:.1f}: {difference:+.1f}".format(**comparison)
    low, high = comparison["interval"]
    counts = ", ".join(f"{rows:,} {outcome}" for outcome, rows in comparison["counts"].items())
    lines = [f"{change} (paired 95% interval {low:+.1f} to {high:+.1f})", counts]
    if comparison["flipped"]:
        lines.append("flipped rows: " + ", ".join(map(str, comparison["flipped"][:_FLIPS_SHOWN])))
    for name, part in comparison["slices"].items():
        low, high = part["interval"]
        lines.append(f"{name}: {part['difference']:+.1f} ({low:+.1f} to {high:+.1f})")
    return _section(f"With {comparison['with']}", lines)


def _slice_line(part: dict[str, Any]) -> str:
    name = f"{part['facet']} = {part['value'][:60]}"
    if not part["count"]:
        return f"{'':6}  {name} (no rows)"
    interval = f"{part['low']:.0f} to {part['high']:.0f}"
    return f"{part['score']:6.1f}  {name} ({part['count']:,} rows; {interval})"


def show(result: Any) -> str:
    from mrc_core.analysis.cuts.groups import OWN_SLICE

    lines = [f"{result['count']:,} rows run, {result['skipped']:,} skipped"]
    if system := result.get("system"):
        lines.append(f"scored: {system}")
    if taken := result["columns"]:
        lines.append("columns: " + ", ".join(f"{role}={name}" for role, name in taken.items()))
    # The literal scores say little about written answers, and of spans `correct` is exact match.
    is_written = "undecided" in result["metrics"]
    hidden = ("exact_match", "f1", "contains") if is_written else ("correct",)
    metrics = {name: x for name, x in result["metrics"].items() if not name.endswith(hidden)}
    lines += [f"{name}: {value:.3f}" for name, value in metrics.items()]
    if result["sentences_kept"]:
        lines.append(f"sentences kept: {result['sentences_kept']:.2f} for each question")
    intervals = ["{} {:.1f} to {:.1f}".format(name, *result["intervals"][name]) for name in metrics]
    causes = [f"{rows:>6,}  {cause}" for cause, rows in result["causes"].items()]
    own = [_slice_line(part) for part in result["slices"] if part["facet"] == OWN_SLICE]
    worst = [_slice_line(part) for part in result["slices"][len(own) :][:_SLICES_SHOWN]]
    lines += _section("95% intervals", intervals)
    lines += _section("Causes", causes)
    lines += _section("Your slices", own)
    lines += _section("Worst slices", worst)
    if "comparison" in result:
        lines += _comparison_lines(result["comparison"])
    return "\n".join([*lines, *notice_lines(result), *problem_lines(result["problems"])])
