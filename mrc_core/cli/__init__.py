"""The `mrc` command.

Each command is a module with `configure(parser)`, `run(args)`, which returns what `--json`
prints, and `show(result)` for people. A module imports torch only inside `run`.
"""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from mrc_core import __version__
from mrc_core.errors import InputError
from mrc_core.predictors.registry import load_plugin
from mrc_core.serving import bound_library_caches

COMMANDS = (
    "demo",
    "models",
    "ask",
    "match",
    "rank",
    "evaluate",
    "analyses",
    "keywords",
    "negatives",
    "train",
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _add_plugin_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE",
        help="first import this module, which may register models; repeat for more",
    )


def _load_plugins(words: Sequence[str]) -> None:
    """Before the command's flags are declared, since a plug-in adds to what they accept."""
    parser = _Parser(prog="mrc", add_help=False, allow_abbrev=False)
    _add_plugin_flag(parser)
    for module in parser.parse_known_args(words)[0].plugin:
        load_plugin(module)


def _parser(wanted: Sequence[str]) -> ArgumentParser:
    """Once a command is named, only its module is imported."""
    parser = _Parser(prog="mrc", description="See how reading-comprehension models work.")
    parser.add_argument("--version", action="version", version=f"mrc-lens {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [name for name in wanted if name in COMMANDS] or COMMANDS:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("--json", action="store_true", help="print one JSON value")
        _add_plugin_flag(command)
        module.configure(command)
        command.set_defaults(command=module)
    return parser


def _print(text: str) -> None:
    """Print even where the terminal's encoding lacks some of the user's characters."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, errors="backslashreplace").decode(encoding), flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    bound_library_caches()
    try:
        _load_plugins(words)
        args = _parser(words[:1]).parse_args(words)
        args.argv = words
        result = args.command.run(args)
        _print(json.dumps(result, allow_nan=False) if args.json else args.command.show(result))
    except InputError as error:
        print(f"mrc: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    return 0
