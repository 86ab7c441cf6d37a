"""The flags of `ask` that are for generators: --prompt, --check-sources and --question-alone."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from mrc_core.cli.results import one_line
from mrc_core.predictors.protocols import Ability
from mrc_core.trace import Trace
from mrc_core.trace.edits import parse_edits
from mrc_core.trace.generation import Generated
from mrc_core.trace.results import Prediction

_SOURCES_SHOWN = 3


def add_generator_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("for a generator, such as hf:google/flan-t5-small").add_argument
    add("--prompt", metavar="TEMPLATE", help="a text that holds {passage} and {question}")
    add(
        "--check-sources", action="store_true", help="remove each source and score the answer again"
    )
    add("--question-alone", action="store_true", help="also ask without the passage")


def prompted(args: Namespace, model: Any) -> Any:
    """The model with the prompt that was asked for."""
    if args.check_sources or args.question_alone or args.prompt is not None:
        model.require(Ability.GENERATE)
    return model if args.prompt is None else model.prompted(args.prompt)


def generator_json(args: Namespace, model: Any, context: str, result: Prediction) -> dict[str, Any]:
    """Each source with its text, and what the flags add. `context` is the passages joined."""
    if not isinstance(result, Generated):
        return {}
    from mrc_core.whatif.grounding import check_sources, question_alone

    pairs = zip(result.split().sources, result.joined().sources, strict=True)
    additions: dict[str, Any] = {
        "sources": [
            asdict(source) | {"text": context[joined.start : joined.end]}
            for source, joined in pairs
        ]
    }
    # The tests need no attention, so the answer is not written again for them.
    texts = (("question", args.question), ("context", context))
    trace: Trace[Prediction] = Trace(
        model.name, model.weights, texts, result, (), edits=parse_edits(args.edit)
    )
    if args.check_sources:
        check = check_sources(model, trace)
        removed = [
            {"text": sentence.text, "probability": sentence.probability, "fall": sentence.fall}
            for sentence in check.removed
        ]
        additions["source_check"] = {"verdict": check.verdict, "removed": removed}
    if args.question_alone:
        alone = question_alone(model, trace)
        additions["question_alone"] = asdict(alone) | {"verdict": alone.verdict}
    return additions


def generator_lines(result: dict[str, Any]) -> list[str]:
    lines = []
    if absent := dict.fromkeys(word["text"] for word in result.get("words", ()) if word["absent"]):
        lines.append(f"Nowhere in the passage: {', '.join(absent)}")
    if result["sources"]:
        lines.append("Sources:")
    for source in result["sources"][:_SOURCES_SHOWN]:
        lines.append(f"{source['score']:6.1%}  {one_line(source['text'])}")
    if check := result.get("source_check"):
        lines += [check["verdict"], "The answer's probability changes, without each sentence, by:"]
        for sentence in check["removed"]:
            lines.append(f"{-sentence['fall']:+z7.1%}  {one_line(sentence['text'])}")
    if alone := result.get("question_alone"):
        lines.append(f"{alone['verdict']} To the question alone: {one_line(alone['answer'])}")
    return lines
