"""Move a model that was trained further part of the way back to the weights that it began with.

Usage: python scripts/blend_weights.py START_FOLDER TRAINED_FOLDER SHARE OUT_FOLDER

SHARE of each weight comes from the start. Such a blend keeps most of what was newly learnt, and
wins back most of what was forgotten (Wortsman et al. 2022, arXiv 2109.01903).
"""

import shutil
import sys
from pathlib import Path

from mrc_core.files import read_stored, write_stored
from mrc_core.models.parts.checkpoint import WEIGHTS, load_tensors, save_tensors
from mrc_core.training.loop import STATE


def main(start: Path, trained: Path, share: float, out: Path) -> None:
    before, after = (load_tensors(folder / WEIGHTS)[0] for folder in (start, trained))
    blended = {name: weight.lerp(before[name], share) for name, weight in after.items()}
    shutil.copytree(trained, out, ignore=shutil.ignore_patterns(STATE))
    config = read_stored(trained / "config.json", "model")
    save_tensors(out / WEIGHTS, blended, int8=config["architecture"] == "keyword-bert")
    record = config["training"]
    record["command"] += f"\npython scripts/blend_weights.py {start} {trained} {share} {out}"
    record["dev_before_blending"] = record.pop("dev")
    write_stored(out / "config.json", "model", config)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]), Path(sys.argv[4]))
