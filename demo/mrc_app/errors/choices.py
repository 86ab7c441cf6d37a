"""Errors: the choices that belong to one file, which are kept across reloads too."""

from typing import Any

from mrc_app.state.settings import Setting
from mrc_core.analysis.cuts.groups import Group
from mrc_core.analysis.store.analyses import Analysis

ANALYSIS = Setting("analysis", int)
HIDDEN_LABEL: dict[str, Any] = {"label_visibility": "collapsed"}


def choice(name: str, analysis: Analysis, allowed: type = str, default: Any = None) -> Setting:
    """One file's setting, such as its "model", "changes" or selected "row"."""
    return Setting(f"{name}-{analysis.id}-{analysis.digest[:8]}", allowed, default)


def picked(analysis: Analysis, kind: str) -> Group | None:
    """The clicked bar of one kind: a "slice" of the file, or an "outcome" of a comparison."""
    group = choice(f"picked-{kind}", analysis, list).value
    return (group[0], group[1]) if group else None


def pick(analysis: Analysis, kind: str, group: Group | None) -> None:
    """Cut the table to a bar's rows, all of them. None, or the same bar again, undoes that."""
    if picked(analysis, kind) == group:
        group = None
    choice(f"picked-{kind}", analysis, list).put(list(group) if group else None)
    for name in ("shown-rows", "compared-rows"):
        choice(name, analysis).put("all" if group else None)
