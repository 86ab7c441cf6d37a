"""From the options of `mrc train` to a finished run."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch

from mrc_core.data.datasets import load_pairs
from mrc_core.data.examples import Dataset, Example, seeded_sample
from mrc_core.data.lists import load_lists
from mrc_core.data.questions import load_questions
from mrc_core.errors import InputError
from mrc_core.files import check_writable
from mrc_core.predictors.devices import checked_device
from mrc_core.predictors.registry import for_training
from mrc_core.tasks import Task
from mrc_core.training.loop import STATE, Run, Schedule, Training
from mrc_core.training.options import Options

# A resumed run may differ from its start in these alone.
_FREE_ON_RESUME = ("out", "resume", "device", "dev", "dev_limit", "dev_checks")


def _examples(
    load: Callable[[Path], Dataset[Example]], paths: Sequence[Path], limit: int | None
) -> list[Example]:
    examples = []
    for path in paths:
        dataset = load(path)
        examples += dataset.examples
        for notice in dataset.notices:
            print(f"{path}: {notice}", file=sys.stderr)
        for problem in dataset.problems[:5]:
            print(f"{path}, row {problem.row}: {problem.message}", file=sys.stderr)
        if len(dataset.problems) > 5:
            print(f"{path}: {len(dataset.problems) - 5:,} more problems", file=sys.stderr)
    return seeded_sample(examples, limit)


def _training(options: Options) -> tuple[Training, Schedule]:
    common: dict[str, Any] = {
        "seed": options.seed,
        "dev_checks": options.dev_checks,
        "bfloat16": options.bfloat16,
        "snapshots": options.snapshots,
    }
    calibration_files = [options.calibrate] if options.calibrate else []
    task = for_training(options.model).task
    if task is Task.MATCHING:
        from mrc_core.training.matching import MatchingTraining

        pairs = _examples(load_pairs, options.train, options.limit)
        dev_pairs = _examples(load_pairs, [options.dev], options.dev_limit)
        held_out = _examples(load_pairs, calibration_files, None)
        schedule = Schedule(options.epochs or 1, steady=0.1, clip=1.0, **common)
        return MatchingTraining(options, pairs, dev_pairs, held_out), schedule
    if task is Task.RANKING:
        from mrc_core.training.ranking import RankingTraining

        # Sampling each file first spares retrieval for questions that would be left out.
        lists = _examples(partial(load_lists, limit=options.limit), options.train, options.limit)
        dev_lists = _examples(partial(load_lists, limit=options.dev_limit), [options.dev], None)
        return RankingTraining(options, lists, dev_lists), Schedule(
            options.epochs or 1, average=0.99, **common
        )

    train = _examples(load_questions, options.train, options.limit)
    dev = _examples(load_questions, [options.dev], options.dev_limit)
    if not any(item.gold_ranges for item in dev):
        raise InputError(f"{options.dev} has no gold answers to score against.")
    schedule = Schedule(options.epochs or 3, average=0.998, **common)
    if task is Task.SELECTION:
        from mrc_core.training.selecting import SelectingTraining

        calibration = _examples(load_questions, calibration_files, None)
        return SelectingTraining(options, train, dev, calibration), schedule
    from mrc_core.training.reading import ReadingTraining

    return ReadingTraining(options, train, dev), schedule


def _recorded(value: Any) -> Any:
    """An option as the folder keeps it. A file is known by its name, as folders get moved."""
    if isinstance(value, list | tuple):
        return [_recorded(item) for item in value]
    return value.name if isinstance(value, Path) else value


def train(options: Options, command: str) -> dict[str, Any]:
    """Run or resume training, and return its record. `command` is kept for the model's card."""
    checked_device(options.device)
    check_writable(options.out / STATE)
    if not (options.out / STATE).exists() and (options.out / "config.json").exists():
        raise InputError(f"{options.out} already holds a model. Choose another --out.")
    if (options.out / STATE).exists() and not options.resume:
        raise InputError(f"{options.out} holds a run. Add --resume, or choose another --out.")
    torch.set_flush_denormal(True)  # saturated gates otherwise slow a CPU several times over
    try:
        torch.manual_seed(options.seed)
        training, schedule = _training(options)
        settings = {k: _recorded(v) for k, v in asdict(options).items() if k not in _FREE_ON_RESUME}
        recipe = {"command": command, "options": settings, "dev_file": options.dev.name}
        run = Run(training, schedule, options.out, recipe)
        run.resume()
        return run.train()
    finally:
        torch.set_flush_denormal(False)
