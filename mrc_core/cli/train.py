"""Train a model and write a folder that --model loads."""

import shlex
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import count, finite, positive, share, whole
from mrc_core.errors import InputError
from mrc_core.predictors.registry import trainable
from mrc_core.tasks import Task
from mrc_core.training.options import Options

READERS = trainable(Task.READING)
RANKERS = trainable(Task.RANKING)
MATCHERS = trainable(Task.MATCHING)
WORD_MODELS = (*READERS, "selector", *RANKERS)
ONLY_FOR = {
    **dict.fromkeys(("vectors", "hidden"), WORD_MODELS),
    **dict.fromkeys(("transfer", "modify", "normalise"), ("selector",)),
    **dict.fromkeys(
        ("backbone", "layers", "frozen_layers", "keyword_layer", "dictionary"), MATCHERS
    ),
    "calibrate": ("selector", *MATCHERS),
    **dict.fromkeys(("oracle", "span_limit", "overlap", "snapshots"), READERS),
    **dict.fromkeys(("stretches", "unanswerable", "plain", "longest"), (*READERS, "selector")),
    **dict.fromkeys(("distractors", "pointers"), ("selector",)),
    "drop_cls": MATCHERS,
    "careless": (*READERS, "selector", *MATCHERS),
    "k": RANKERS,
    "aqsl": ("ruminating",),
    "random_start": ("bidaf",),
}


def configure(parser: ArgumentParser) -> None:
    parser.argument_default = SUPPRESS
    add = parser.add_argument
    add("model", choices=trainable(), help="or a reader that --plugin registers")
    add("--train", type=Path, nargs="+", required=True, metavar="FILE")
    add("--dev", type=Path, required=True, metavar="FILE", help="scored, never trained on")
    add("--out", type=Path, required=True, metavar="FOLDER")
    add("--resume", action="store_true", help="go on from the last saved step in --out")
    add("--device", metavar="D", help="cpu (default), cuda, mps, ...")
    add("--bfloat16", action="store_true", help="faster where the processor has such numbers")
    add("--init", metavar="MODEL", help="start from this model's weights")
    add("--graft", metavar="ID", help="add this multilingual model's Chinese characters")
    add("--careless", type=share, help="share of questions typed as if in a hurry")
    add("--calibrate", type=Path, metavar="FILE", help="held-out rows to fit probabilities to")
    add("--seed", type=whole)
    add("--epochs", type=positive, help="may be a fraction")
    add("--learning-rate", type=positive)
    add("--dropout", type=share)
    add("--batch-size", type=count)
    add("--limit", type=count, metavar="N", help="train on a seeded sample of N rows")
    add("--dev-limit", type=count, metavar="N", help="score a seeded sample of N dev rows")
    add("--dev-checks", type=count, metavar="N", help="how often to score dev (default 8)")

    add = parser.add_argument_group("readers, the selector and MV-LSTM").add_argument
    add("--vectors", type=Path, metavar="F", help="a GloVe or word2vec text file")
    add("--hidden", type=count, help="units in each LSTM direction (default 64; MV-LSTM 50)")
    add("--k", type=count, help="MV-LSTM: cells pooled from each slice (default 5)")
    add("--aqsl", type=finite, metavar="W", help="ruminating: weight of that loss (default 1)")
    add("--oracle", action="store_true", help="train a reader on the gold sentences alone")
    add("--transfer", metavar="S_READER", help="selector: start from this S-Reader's encoder")
    add("--modify", metavar="READER", help="selector: relabel gold sentences this reader fails on")
    add("--normalise", action=BooleanOptionalAction, help="selector: softmax over each paragraph")

    add = parser.add_argument_group("readers and the selector").add_argument
    add("--unanswerable", type=share, help="questions with no answer for each one with an answer")
    add("--stretches", type=share, help="share of passages cut into one to three sentences")
    add("--plain", type=count, metavar="N", help="add N short, plain questions made by rule")
    add("--longest", type=count, metavar="N", help="cut passages to about N words (default 300)")
    add("--span-limit", type=count, metavar="N", help="readers: the longest answer, in words")
    add("--overlap", type=positive, metavar="W", help="readers: weight of a loss on expected F1")
    add("--snapshots", type=count, metavar="N", help="readers: keep N stages, most of them early")
    add("--random-start", action="store_true", help="bidaf: equal words do not match at first")
    add("--pointers", type=positive, metavar="W", help="selector: weight of S-Reader's span loss")
    add("--distractors", type=share, help="selector: share of questions given a look-alike")

    add = parser.add_argument_group("keyword-bert").add_argument
    add("--drop-cls", type=share, help="share of batches judged by the keyword layer alone")
    add("--backbone", metavar="ID", help="a BERT model on the hub, or its folder")
    add("--layers", type=count, metavar="N", help="use only the backbone's first N layers")
    add("--keyword-layer", action=BooleanOptionalAction, help="without it, plain BERT")
    add("--frozen-layers", type=whole, metavar="N", help="lower layers left as they are")
    add("--dictionary", type=Path, metavar="F", help="default: the shipped model's")


def run(args: Namespace) -> Any:
    given = vars(args)
    settings = {field.name: given[field.name] for field in fields(Options) if field.name in given}
    # A reader that was registered after this file was imported takes the first reader's flags.
    model = args.model if args.model in (*WORD_MODELS, *MATCHERS) else READERS[0]
    for name in settings:
        if name in ONLY_FOR and model not in ONLY_FOR[name]:
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{flag} is for {', '.join(ONLY_FOR[name])}, not for {args.model}.")
    from mrc_core.training.start import train

    command = shlex.join(["mrc", *(word for word in args.argv if word != "--resume")])
    return {"folder": str(args.out), **train(Options(**settings), command)}


def show(result: Any) -> str:
    scores = ", ".join(f"{name} {value:.2f}" for name, value in result["dev"].items())
    return f"Dev: {scores}\nUse it with --model {shlex.quote(result['folder'])}"
