"""Reading the blocks of training_data/everyday."""

from pathlib import Path

FOLDER = Path(__file__).parents[2] / "training_data" / "everyday"

Block = list[str]


def read_blocks(part: str, kind: str, language: str) -> list[Block]:
    """The lines of each block of the files `part/kind-language*.txt`."""
    blocks = []
    for path in sorted((FOLDER / part).glob(f"{kind}-{language}*.txt")):
        blocks += [block.splitlines() for block in path.read_text("utf-8").strip().split("\n\n")]
    return blocks
