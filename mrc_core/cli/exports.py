"""The --trace and --html flags that `ask` and `match` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def add_export_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--trace", type=Path, metavar="F.json", help="save the forward pass")
    parser.add_argument("--html", type=Path, metavar="F.html", help="save its figures as one page")


def predict_and_export(args: Namespace, model: Any, *texts: str, **settings: Any) -> Any:
    """The model's result. A trace is recorded only if a flag asks for one."""
    if not args.trace and not args.html:
        return model.predict(*texts, **settings)
    trace = model.trace(*texts, **settings)
    if args.trace:
        from mrc_core.trace_file import save_trace

        save_trace(trace, args.trace)
    if args.html:
        from mrc_core.figures.handout import save_html

        save_html(trace, args.html)
    return trace.prediction
