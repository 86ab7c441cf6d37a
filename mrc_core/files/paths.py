"""Where the bundled app and weights live."""

from pathlib import Path


def bundled(name: str) -> Path:
    """Find demo/ or assets/, inside an installed package or beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    installed = package / f"_{name}"
    return installed if installed.is_dir() else package.parent / name
