"""The flags --against and --target of `mrc ask`: why this answer and not that."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from mrc_core.errors import InputError
from mrc_core.notices import code_of


def add_contrast_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--against", metavar="WORDS", help="find what favours the answer over this second one")
    add("--target", metavar="WORDS", help="with --against: the first answer, if not the model's")


def check_contrast_flags(args: Namespace) -> None:
    if args.target is not None and args.against is None:
        raise InputError("--target needs a second answer to be compared with. Add --against.")
    if args.against is not None and args.edit:
        raise InputError("--against tests the model as trained. Leave --edit out.")


def contrast_json(args: Namespace, model: Any, context: str) -> dict[str, Any]:
    """What the flags add to the command's JSON."""
    if args.against is None:
        return {}
    from mrc_core.whatif.contrast import contrast
    from mrc_core.whatif.rivals import find_rivals

    trace = model.trace_or_result(args.question, context)
    test = contrast(model, trace, find_rivals(model, trace, args.target, args.against))
    result = {
        "target": test.rivals.target.text,
        "against": test.rivals.against.text,
        "margin": test.output,
        "baseline": test.baseline,
        "gap": test.gap,
        "verdict": test.verdict,
        "notice_codes": list(map(code_of, test.notices)),
        "words": test.rows(),
        "heads": None if test.heads is None else test.heads.values.tolist(),
        "parts": test.parts,
        "layers": [asdict(layer) for layer in test.layers],
    }
    return {"contrast": result}


def contrast_lines(result: dict[str, Any]) -> list[str]:
    if "contrast" not in result:
        return []
    test = result["contrast"]
    lines = [test["verdict"]]
    losses = dict(test["parts"])
    for layer, row in enumerate(test["heads"] or (), 1):
        losses |= {f"layer {layer} head {head}": loss for head, loss in enumerate(row, 1)}
    if largest := sorted(losses, key=lambda name: -abs(losses[name]))[:3]:
        listed = ", ".join(f"{name} {losses[name]:+.2f}" for name in largest)
        lines.append(f"Margin lost with one part switched off: {listed}")
    for number, layer in enumerate(test["layers"], 1):
        target, against = layer["log_scores"]
        best = " ".join(layer["best"].split()) or "(no answer)"
        lines.append(f"Layer {number}: margin {target - against:+.2f}, would answer {best}")
    return lines
