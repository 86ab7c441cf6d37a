"""The flags of what-if trials: --edit, --importance and --break, and for `ask` also --against."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from mrc_core.cli.results import as_json
from mrc_core.errors import InputError
from mrc_core.notices import code_of
from mrc_core.trace.edits import NOT_AN_ABLATION
from mrc_core.whatif.perturb import RULES

_WORDS_SHOWN = 5


def add_what_if_flags(parser: ArgumentParser, example: str) -> None:
    add = parser.add_argument
    add(
        "--edit",
        action="append",
        default=[],
        metavar="EDIT",
        help=f"change the running model, as in {example}; repeat to stack",
    )
    add("--importance", action="store_true", help="test whether attention mattered")
    add("--break", dest="breaking", choices=list(RULES), help="also run on input changed this way")


def _importance(model: Any, trace: Any) -> dict[str, Any]:
    from mrc_core.whatif.importance import importance

    test = importance(model, trace)
    return {
        "target": test.target,
        "output": test.output,
        "baseline": test.baseline,
        "gap": test.gap,
        "correlations": test.correlations,
        "verdict": test.verdict,
        "notice_codes": list(map(code_of, test.notices)),
        "words": test.rows(test.attention),
        "removals": [asdict(removal) for removal in test.removals],
    }


def what_if(
    args: Namespace,
    model: Any,
    inputs: tuple[str, Sequence[str]],
    run: Callable[[str, Sequence[str]], Any],
    trace: Callable[[], Any],
    spared: Sequence[tuple[int, int]] = (),
) -> dict[str, Any]:
    """What the flags add to a command's JSON. `run` and `trace` use the unedited model."""
    if args.edit and (args.importance or args.breaking):
        raise InputError("--importance and --break test the model as trained. Leave --edit out.")
    added: dict[str, Any] = {}
    if args.edit:
        added |= {"edits": args.edit, "before": as_json(run(*inputs))}
    if args.importance:
        added["importance"] = _importance(model, trace())
    if args.breaking:
        from mrc_core.whatif.breaking import broken

        new = broken(model, args.breaking, *inputs, spared)
        texts = {"kind": args.breaking, "question": new.question, "texts": new.others}
        added["broken"] = texts | as_json(run(new.question, new.others), new.notices)
    return added


def what_if_lines(result: dict[str, Any], headline: Callable[[Any], str]) -> list[str]:
    """`headline` puts one result in a few words."""
    lines = []
    if "before" in result:
        lines.append(f"Without the edits: {headline(result['before'])}")
        if any(edit.startswith("off:") for edit in result["edits"]):
            lines.append(f"Note: {NOT_AN_ABLATION}")
    if test := result.get("importance"):
        lines.append(test["verdict"])
        for name in ("attention", "gradients", "leave_one_out"):
            best = sorted(test["words"], key=lambda word: -word[name])[:_WORDS_SHOWN]
            agreement = ""
            if (correlation := test["correlations"].get(name)) is not None:
                agreement = f" (rank correlation with attention {correlation:+.2f})"
            listed = ", ".join(word["text"] for word in best)
            lines.append(f"Top words by {name.replace('_', ' ')}{agreement}: {listed}")
    if new := result.get("broken"):
        lines += ["Changed input:", *(f"  {text}" for text in (new["question"], *new["texts"]))]
        lines.append(f"Result: {headline(new)}")
        lines += [f"Note: {notice}" for notice in new["notices"] if notice not in result["notices"]]
    return lines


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
