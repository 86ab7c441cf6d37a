"""Generate look-alike pairs, and rewordings to match, to train a matcher on."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mrc_core.cli.arguments import count, finite, whole
from mrc_core.cli.exports import problem_lines
from mrc_core.errors import InputError
from mrc_core.files import check_writable, write_bytes
from mrc_core.keywords.dictionary import Dictionary, shipped_dictionary
from mrc_core.predictors.catalog import default_model
from mrc_core.tasks import Task

if TYPE_CHECKING:
    from mrc_core.data.examples import Dataset

_SHOWN = 10
_SENTENCE_TOKENS = range(6, 25)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("questions", type=Path, metavar="QUESTIONS", help="one on each line, or a data file")
    add("--dictionary", type=Path, metavar="F", help="default: the shipped one for the script")
    add("--out", type=Path, metavar="F", help="write pairs for `mrc train`: .csv, or JSON Lines")
    add("--limit", type=count, metavar="N", help="start from a seeded sample of N questions")
    add("--alpha", type=finite, default=0.6, help="a negative scores below this share (0.6)")
    add("--beta", type=finite, default=0.2, help="and its keywords differ by more than this (0.2)")
    add(
        "--rules",
        nargs="+",
        metavar="RULE",
        help="for negatives: overlap and swap (the default), neighbour, antonym, order, number; "
        "for positives: synonym, symmetric, moved, polite; or all",
    )
    add("--per-rule", type=count, metavar="N", help="stop each rule at N pairs")
    add("--per-reason", type=count, metavar="N", help="make the same change at most N times")
    add("--sentences", action="store_true", help="use the short sentences of a file's passages")
    add("--seed", type=whole, default=0)


def _sentences(path: Path) -> "Dataset[str]":
    """The sentences of a reading file's passages that are about as short as questions."""
    from mrc_core.data.questions import load_questions
    from mrc_core.text import count_tokens, tokenize
    from mrc_core.text.sentences import sentence_extents

    data = load_questions(path)
    sentences = []
    for passage in dict.fromkeys(item.context for item in data.examples):
        texts = (passage[start:end] for start, end in sentence_extents(passage, tokenize(passage)))
        sentences += [text for text in texts if count_tokens(text) in _SENTENCE_TOKENS]
    if not sentences:
        shortest, longest = _SENTENCE_TOKENS[0], _SENTENCE_TOKENS[-1]
        raise InputError(f"{path} has no sentence of {shortest} to {longest} words.")
    return data.with_examples(sentences)


def run(args: Namespace) -> Any:
    from mrc_core.data.datasets import load_texts
    from mrc_core.keywords.negatives import PAPER_RULES, RULES, NegativeMaker, pairs_file

    if args.out:
        check_writable(args.out)
    questions = _sentences(args.questions) if args.sentences else load_texts(args.questions)
    if args.dictionary:
        dictionary = Dictionary.load(args.dictionary)
    else:
        dictionary = shipped_dictionary(default_model(Task.MATCHING, *questions.examples[:1_000]))
    maker = NegativeMaker(questions.examples, dictionary, args.alpha, args.beta)
    asked = args.rules or PAPER_RULES
    rules = RULES if "all" in asked else tuple(dict.fromkeys(asked))
    pairs = list(maker.make(args.limit, args.seed, rules, args.per_rule, args.per_reason))
    if args.out:
        write_bytes(args.out, pairs_file(pairs, as_csv=args.out.suffix.lower() == ".csv"))
    return {
        "count": len(pairs),
        "pairs": [asdict(pair) for pair in pairs],
        "notices": list(questions.notices),
        "problems": [asdict(problem) for problem in questions.problems],
    }


def show(result: Any) -> str:
    positives = sum(pair["label"] for pair in result["pairs"])
    heading = f"{result['count'] - positives:,} negatives"
    if positives:
        heading += f" and {positives:,} positives"
    if result["count"] > _SHOWN:
        heading += f"; the first {_SHOWN}:"
    lines = [heading]
    for pair in result["pairs"][:_SHOWN]:
        lines += [pair["text_a"], f"  {pair['text_b']}", f"  {pair['reason']}"]
    return "\n".join(lines + result["notices"] + problem_lines(result["problems"]))
