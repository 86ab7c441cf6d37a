"""The settings of one `mrc train` call."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """None stands for the model's own default. docs/training.md explains each setting."""

    model: str
    train: Sequence[Path]
    dev: Path
    out: Path
    resume: bool = False
    device: str = "cpu"
    seed: int = 0
    epochs: float | None = None
    learning_rate: float | None = None
    batch_size: int = 32
    dropout: float = 0.15
    limit: int | None = None
    dev_limit: int | None = None
    dev_checks: int = 8
    calibrate: Path | None = None
    # Models that read whole words
    vectors: Path | None = None
    init: str | None = None
    hidden: int | None = None
    oracle: bool = False
    aqsl: float = 1.0
    # Selector
    transfer: str | None = None
    modify: str | None = None
    normalise: bool = True
    # MV-LSTM
    k: int = 5
    # Keyword-BERT
    backbone: str | None = None
    layers: int | None = None
    frozen_layers: int | None = None
    keyword_layer: bool = True
    dictionary: Path | None = None
    drop_cls: float = 0.0
    # Variations of the training data
    stretches: float = 0.0
    unanswerable: float = 0.0
    careless: float = 0.0
    plain: int = 0
    distractors: float = 0.0
    pointers: float = 0.0
    longest: int | None = None
    # Readers
    span_limit: int | None = None
    overlap: float = 0.0
    # A model for another language
    graft: str | None = None
    bfloat16: bool = False
    # Watching a reader learn
    snapshots: int = 0
    random_start: bool = False
