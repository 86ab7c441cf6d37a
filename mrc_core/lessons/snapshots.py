"""The stages of one small BiDAF's training, which `mrc train --snapshots` kept."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from mrc_core.files import read_stored
from mrc_core.files.paths import bundled
from mrc_core.predictors.protocols import ReadingModel

FOLDER = bundled("assets") / "snapshots"


@dataclass(frozen=True)
class Snapshot:
    """The scores are percentages on a sample of SQuAD dev, which training never saw."""

    name: str  # of its folder
    steps: int
    examples: int
    exact_match: float
    f1: float


def _config(name: str) -> dict[str, Any]:
    return read_stored(FOLDER / name / "config.json", "model")


@cache
def snapshots() -> tuple[Snapshot, ...]:
    """From the random start to the end of the run."""
    found = []
    for folder in sorted(FOLDER.glob("step-*")):
        record = _config(folder.name)["training"]
        scores = (record["dev"]["exact_match"], record["dev"]["f1"])
        found.append(Snapshot(folder.name, record["step"], record["examples_seen"], *scores))
    return tuple(found)


@cache
def open_snapshot(name: str) -> ReadingModel:
    """A snapshot as a reader. All share the shipped word vectors."""
    # Imported here, so that listing the lessons does not import torch.
    from mrc_core.models.bidaf import BiDAF, ReaderConfig
    from mrc_core.models.parts.checkpoint import load_weights, vectors_for
    from mrc_core.predictors.words.recurrent import RecurrentReader

    config = _config(name)
    network = BiDAF(ReaderConfig(**config["network"]))
    weights = load_weights(network, FOLDER / name)
    return RecurrentReader(f"bidaf-{name}", network, vectors_for(FOLDER, config), weights)
