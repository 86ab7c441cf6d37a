"""Output that commands share: the --trace and --html flags, and lists of bad rows."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mrc_core.trace.edits import for_line
from mrc_core.trace.results import Ranking

_PROBLEMS_SHOWN = 10


def problem_lines(problems: list[dict[str, Any]]) -> list[str]:
    shown = problems[:_PROBLEMS_SHOWN]
    lines = [f"Row {problem['row']}: {problem['message']}" for problem in shown]
    if (more := len(problems) - _PROBLEMS_SHOWN) > 0:
        lines.append(f"... and {more:,} more problems; --json lists them all.")
    return lines


def add_export_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--trace", type=Path, metavar="F.json", help="save the forward pass")
    parser.add_argument("--html", type=Path, metavar="F.html", help="save its figures as one page")


def predict_and_export(args: Namespace, model: Any, *texts: str, **settings: Any) -> Any:
    """The model's result. A trace is recorded only if a flag asks for one."""
    if not args.trace and not args.html:
        return model.predict(*texts, **settings)
    trace = model.trace(*texts, **settings)
    before = None
    if args.html and trace.edits:
        before = model.trace(*texts, **settings | {"edits": ()})
    export(args, trace, before)
    return trace.prediction


def export(args: Namespace, trace: Any, before: Any = None, options: Any = None) -> None:
    if args.trace:
        from mrc_core.trace.file import save_trace

        save_trace(trace, args.trace)
    if args.html:
        from mrc_core.figures.export.handout import save_html

        save_html(trace, args.html, before, options)


def export_ranking(args: Namespace, model: Any, candidates: Sequence[str], ranked: Ranking) -> None:
    """The best candidate's pass. Its handout also holds the ranking, before and after edits."""
    if not args.trace and not args.html:
        return
    from mrc_core.figures.export.handout import HandoutOptions
    from mrc_core.figures.views.ranking import ranking_table

    best = ranked.ranking[0]
    edits = for_line(args.edit, best.index + 1, best.text)
    trace = model.trace(args.question, best.text, args.k, edits)
    before = model.trace(args.question, best.text, args.k) if edits else None
    unedited = model.rank(args.question, candidates, args.k) if args.edit else None
    export(args, trace, before, HandoutOptions(tables=[ranking_table(ranked, unedited)]))
