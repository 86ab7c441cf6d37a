"""Reading the blocks of training_data/everyday, and holding some of them out."""

from pathlib import Path

FOLDER = Path(__file__).parents[2] / "training_data" / "everyday"
HELD_OUT = 10  # every tenth block of the training files is for choosing between runs

Block = list[str]


def read_blocks(part: str, kind: str, language: str) -> list[Block]:
    """The lines of each block of the files `part/kind-language*.txt`."""
    blocks = []
    for path in sorted((FOLDER / part).glob(f"{kind}-{language}*.txt")):
        blocks += [block.splitlines() for block in path.read_text("utf-8").strip().split("\n\n")]
    return blocks


def train_and_dev(kind: str, language: str) -> tuple[list[Block], list[Block]]:
    blocks = read_blocks("train", kind, language)
    train = [block for place, block in enumerate(blocks) if place % HELD_OUT]
    return train, blocks[::HELD_OUT]
