"""A program written against a release keeps working.

`fixtures/v1/surface.json` lists the first release's modules, public names, arguments and flags.
A name maps to its arguments, or to null if it is not called. An argument is spelled `name`, with
`=` after it if it is optional and `:` before it if it can only be passed by keyword.
"""

import inspect
import json
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import pytest

SURFACE = json.loads((Path(__file__).parent / "fixtures/v1/surface.json").read_text("utf-8"))


def spell(parameter):
    if parameter.kind is parameter.VAR_POSITIONAL:
        return "*"
    if parameter.kind is parameter.VAR_KEYWORD:
        return "**"
    before = ":" if parameter.kind is parameter.KEYWORD_ONLY else ""
    after = "" if parameter.default is parameter.empty else "="
    return f"{before}{parameter.name}{after}"


def arguments_of(function):
    return [spell(parameter) for parameter in inspect.signature(function).parameters.values()]


def bare(argument):
    return argument.strip(":=")


def differences(released, current):
    """The ways in which a call written for the released arguments could now fail."""
    problems = []
    by_name = {bare(argument): argument for argument in current}
    for position, argument in enumerate(released):
        name = bare(argument)
        by_position = not argument.startswith((":", "*"))
        if name not in by_name:
            problems.append(f"lost {name}")
        elif by_position and (by_name[name][0] == ":" or current.index(by_name[name]) != position):
            problems.append(f"moved {name}")
        elif argument.endswith("=") and not by_name[name].endswith("="):
            problems.append(f"now requires {name}")
    released_names = {bare(argument) for argument in released}
    for name, argument in by_name.items():
        if name not in released_names and not argument.endswith(("=", "*")):
            problems.append(f"now requires {name}")
    return problems


def flags_of(command):
    parser = ArgumentParser()
    import_module(f"mrc_core.cli.{command}").configure(parser)
    return _flags(parser)


def _flags(parser):
    flags = []
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for name, subcommand in action.choices.items():
                flags += [f"{name} {flag}" for flag in _flags(subcommand)]
        else:
            flags += action.option_strings
    return flags


@pytest.mark.parametrize("module_name", SURFACE["modules"])
def test_released_names_and_arguments_remain(module_name):
    module = import_module(module_name)
    problems = []
    for path, released in SURFACE["modules"][module_name].items():
        value = module
        try:
            for part in path.split("."):
                value = getattr(value, part)
        except AttributeError:
            problems.append(f"{path} is gone")
            continue
        if released is not None:
            changes = differences(released.split(), arguments_of(value))
            problems += [f"{path} {change}" for change in changes]
    assert not problems


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_released_flags_remain(command):
    assert set(SURFACE["commands"][command].split()) <= set(" ".join(flags_of(command)).split())


@pytest.mark.parametrize(
    ("current", "expected"),
    [
        ("a b= c=", []),
        ("a", ["lost b"]),
        ("a b", ["now requires b"]),
        ("a c= b=", ["moved b"]),
        ("a :b=", ["moved b"]),
        ("a b= :c", ["now requires c"]),
    ],
)
def test_a_broken_call_is_noticed(current, expected):
    assert differences(["a", "b="], current.split()) == expected
