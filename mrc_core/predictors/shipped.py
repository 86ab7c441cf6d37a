"""The models that come with MRC Lens: whichever folders under assets/ hold one."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from mrc_core.files.paths import bundled


def shipped_folder(name: str) -> Path:
    return bundled("assets") / name


def _json_object(path: Path) -> dict[str, Any]:
    """Empty if the file is damaged: that is for `load` to report, not for an import."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


@cache
def shipped_configs() -> dict[str, dict[str, Any]]:
    """Each shipped model's config.json, by name. Folders of word vectors are left out."""
    paths = sorted(bundled("assets").glob("*/config.json"))
    configs = {path.parent.name: _json_object(path) for path in paths}
    return {
        name: config
        for name, config in configs.items()
        if config.get("format") != "mrc-lens-vectors"
    }


@cache
def shipped_title(name: str) -> str:
    """The title on a shipped model's card."""
    return str(_json_object(shipped_folder(name) / "card.json").get("title", name))


def shipped_language(name: str) -> str:
    """English or Chinese. A matcher records it at the top, a word model with its network."""
    config = shipped_configs()[name]
    return config.get("language") or config.get("network", {}).get("language") or "English"
