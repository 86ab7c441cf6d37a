"""List the shipped models and their measured scores."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mrc_core.predictors.cards import cards
from mrc_core.predictors.catalog import task_of
from mrc_core.predictors.registry import REGISTERED


def configure(parser: ArgumentParser) -> None:
    """This command has no flags of its own."""


def run(args: Namespace) -> Any:
    return cards()


def show(result: Any) -> str:
    lines = []
    for card in result:
        size = f"{card['parameters'] / 1e6:.1f}M weights"
        languages = ", ".join(card["languages"])
        lines.append(f"{card['name']}: {card['task']}, {languages}, {size}")
        lines.append(f"  trained on {card['trained_on']}")
        for score in card["scores"]:
            lines.append(f"  {score['value']:5.1f} {score['metric']} on {score['data']}")
    lines += [f"{name}: {task_of(name)}, from a plug-in" for name in REGISTERED]
    lines.append("Also: hf:<hub id or folder>, or a folder written by `mrc train`.")
    return "\n".join(lines)
