"""Flags that commands share, and argument types whose errors say what was expected."""

import math
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import TypeVar

from mrc_core.predictors.catalog import ModelOptions

Number = TypeVar("Number", int, float)


def _number(
    kind: Callable[[str], Number], allowed: Callable[[Number], bool], expected: str
) -> Callable[[str], Number]:
    def parse(text: str) -> Number:
        try:
            if allowed(value := kind(text)):
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


count = _number(int, lambda value: value >= 1, "a whole number of 1 or more")
whole = _number(int, lambda value: 0 <= value < 2**32, "a whole number of 0 or more")
port = _number(int, lambda value: 1 <= value <= 65535, "a port from 1 to 65535")
finite = _number(float, math.isfinite, "a number")
positive = _number(float, lambda value: 0 < value < math.inf, "a number above 0")
share = _number(float, lambda value: 0 <= value < 1, "a number from 0 to below 1")


def add_model_flags(parser: ArgumentParser, abstain: bool = False) -> None:
    """--device, and for a command that may run a reader, --abstain and --no-abstain."""
    parser.add_argument("--device", metavar="D", help="cpu (default), cuda, mps, ...")
    if abstain:
        parser.add_argument(
            "--abstain",
            action=BooleanOptionalAction,
            help="whether a reader may say that the passage has no answer",
        )


def add_prompts_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--prompts",
        nargs=2,
        metavar=("FIRST", "SECOND"),
        help="what an embedder puts before each text; default: what it was trained with",
    )


def model_options(args: Namespace) -> ModelOptions:
    """The options that a command's flags set. Each flag is named after its option."""
    names = {option.name for option in fields(ModelOptions)}
    return ModelOptions(**{name: value for name, value in vars(args).items() if name in names})


def add_encoding_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="E", help="the file's, if it is guessed wrongly")
