"""Output that commands share: the --trace and --html flags, and lists of bad rows."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

_PROBLEMS_SHOWN = 10


def problem_lines(problems: list[dict[str, Any]]) -> list[str]:
    lines = [f"Row {p['row']}: {p['message']}" for p in problems[:_PROBLEMS_SHOWN]]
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
    unedited = args.html and trace.edits and model.trace(*texts, **settings | {"edits": ()})
    export(args, trace, unedited or None)
    return trace.prediction


def export(args: Namespace, trace: Any, before: Any = None) -> None:
    if args.trace:
        from mrc_core.trace.file import save_trace

        save_trace(trace, args.trace)
    if args.html:
        from mrc_core.figures.handout import save_html

        save_html(trace, args.html, before)
