"""Score a model, or a file of predictions, on a data file, and give each failure a cause."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import count
from mrc_core.cli.exports import problem_lines
from mrc_core.errors import InputError
from mrc_core.files import check_writable, write_bytes

_SLICES_SHOWN, _SLICES_GIVEN = 5, 200


def _column(text: str) -> tuple[str, str]:
    ours, sign, theirs = text.partition("=")
    if not sign:
        raise ArgumentTypeError(f"expected NAME=COLUMN, as in answer=Gold, not {text!r}")
    return ours.strip().lower(), theirs


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", metavar="M")
    source.add_argument("--predictions", type=Path, metavar="F", help="JSON of {id: answer}")
    add("--select", metavar="RULE", help="top:K, dyn:TH, tfidf:K or oracle")
    add("--selector", default="selector", metavar="M", help="the model for --select")
    add("--limit", type=count, metavar="N", help="score a seeded sample of N rows")
    add(
        "--column", type=_column, action="append", default=[], metavar="NAME=COLUMN",
        help="say which of the file's columns is which; repeat for more",
    )  # fmt: skip
    second = parser.add_mutually_exclusive_group().add_argument
    second("--against", metavar="M", help="compare with a second model")
    second("--against-predictions", type=Path, metavar="F", help="compare with these predictions")
    second(
        "--what-if", action="append", default=[], metavar="CHANGE",
        help="compare with the model under an edit, break:KIND or remove:most|least|random",
    )  # fmt: skip
    add("--out", type=Path, metavar="ROWS.csv", help="write each row's result, as .csv or .xlsx")
    add("--report", type=Path, metavar="F.html", help="write the summary as one page")


def _compared(args: Namespace, table: Any, settings: dict[str, Any]) -> tuple[Any, Any]:
    """The second system's name and comparison, and the table with each row's outcome."""
    from mrc_core.analysis import summary
    from mrc_core.analysis.evaluate import evaluate

    if args.what_if:
        name = " + ".join(args.what_if)
        second = evaluate(
            args.file, args.model, select=args.select, changes=args.what_if, **settings
        )
    else:
        name = str(args.against or args.against_predictions)
        second = evaluate(args.file, args.against, predictions=args.against_predictions, **settings)
    # Several questions can share a line of the file, so each is numbered within its line.
    first, other = (
        t.set_index(["row", t.groupby("row").cumcount()]) if len(t) else t
        for t in (table, second.table)
    )
    alike = len(other) and summary.main_metric(first) == summary.main_metric(other)
    comparison = summary.compare(first, other) if alike else None
    if comparison is None:
        raise InputError(f"No row is scored in the same way by both, so {name} cannot be compared.")
    added = {"other": summary.said(other), "outcome": comparison.outcomes}
    return (name, comparison), table.assign(
        **{n: v.reindex(first.index).values for n, v in added.items()}
    )


def _check_second(args: Namespace) -> None:
    """Before the first run, which may be long."""
    from mrc_core.data.datasets import load_predictions
    from mrc_core.predictors.catalog import load
    from mrc_core.whatif.changes import check_changes

    if args.what_if and not args.model:
        raise InputError("--what-if needs a model, not a predictions file.")
    if args.what_if:
        check_changes(load(args.model), args.what_if)
    if args.against:
        load(args.against, task=load(args.model).task if args.model else "reading")
    if args.against_predictions:
        load_predictions(args.against_predictions)


def run(args: Namespace) -> Any:
    from mrc_core.analysis import summary
    from mrc_core.analysis.evaluate import evaluate
    from mrc_core.data.headers import UnclearColumns
    from mrc_core.files.spreadsheet import csv_bytes, table_rows, xlsx_bytes

    for path in filter(None, (args.out, args.report)):
        check_writable(path)
    _check_second(args)
    settings = {
        "selector": args.selector,
        "limit": args.limit,
        "columns": dict(args.column),
        "progress": True,
    }
    try:
        result = evaluate(
            args.file, args.model, predictions=args.predictions, select=args.select, **settings
        )
    except UnclearColumns as error:
        header = ", ".join(name[:40] for name in error.header[:20])
        raise InputError(f"{error} Use --column NAME=COLUMN; the file has: {header}.") from error
    table, against, compared = result.table, None, {}
    if args.against or args.against_predictions or args.what_if:
        against, table = _compared(args, table, settings)
        names = ("metric", "before", "after", "difference", "interval", "counts")
        compared = {
            "comparison": {"with": against[0], **{n: getattr(against[1], n) for n in names}}
        }
    if args.out and result.rows:
        write = xlsx_bytes if args.out.suffix.lower() == ".xlsx" else csv_bytes
        write_bytes(args.out, write(table_rows(table)))
    if args.report:
        from mrc_core.figures.report import report_html

        title = f"{Path(args.model or args.predictions).name} on {args.file.name}"
        write_bytes(args.report, report_html(title, table, result.problems, against))
    return {
        "count": len(result.rows),
        "skipped": result.skipped,
        "problems": [asdict(problem) for problem in result.problems],
        "metrics": result.metrics,
        "intervals": result.intervals,
        "causes": summary.causes(table),
        "slices": summary.slices(table).head(_SLICES_GIVEN).to_dict("records"),
        "sentences_kept": result.sentences_kept,
        "notices": result.notices,
        **compared,
    }


def show(result: Any) -> str:
    lines = [f"{result['count']:,} rows run, {result['skipped']:,} skipped"]
    lines += [f"{name}: {value:.3f}" for name, value in result["metrics"].items()]
    if result["sentences_kept"]:
        lines.append(f"sentences kept: {result['sentences_kept']:.2f} for each question")
    sections = {
        "95% intervals": [
            f"{n} {low:.1f} to {high:.1f}" for n, (low, high) in result["intervals"].items()
        ],
        "Causes of failure": [f"{n:>6,}  {cause}" for cause, n in result["causes"].items()],
        "Worst slices": [
            f"{own['score']:6.1f}  {own['facet']} = {own['value'][:60]} ({own['count']:,} rows)"
            for own in result["slices"][:_SLICES_SHOWN]
        ],
    }
    if own := result.get("comparison"):
        sections[f"With {own['with']}"] = [
            "{metric} {before:.1f} to {after:.1f}: {difference:+.1f}".format(**own)
            + " (paired 95% interval {:+.1f} to {:+.1f})".format(*own["interval"]),
            ", ".join(f"{n:,} {name}" for name, n in own["counts"].items()),
        ]
    for title, listed in sections.items():
        lines += [f"{title}:", *(f"  {line}" for line in listed)] if listed else []
    lines += [f"Note: {notice}" for notice in result["notices"]]
    return "\n".join(lines + problem_lines(result["problems"]))
