"""List the shipped models and their measured scores."""

from argparse import ArgumentParser, Namespace
from typing import Any


def configure(parser: ArgumentParser) -> None:
    """This command has no flags of its own."""


def run(args: Namespace) -> Any:
    from mrc_core.predictors.cards import cards

    return cards()


def show(result: Any) -> str:
    lines = []
    for card in result:
        size = f"{card['parameters'] / 1e6:.1f}M weights"
        lines.append(f"{card['name']}: {card['task']}, {', '.join(card['languages'])}, {size}")
        lines.append(f"  trained on {card['trained_on']}")
        lines += [f"  {s['value']:5.1f} {s['metric']} on {s['data']}" for s in card["scores"]]
    lines.append("Also: hf:<hub id or folder>, or a folder written by `mrc train`.")
    return "\n".join(lines)
