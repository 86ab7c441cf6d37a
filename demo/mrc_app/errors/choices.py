"""Errors: the names under which the page keeps what the user chose, across reloads too."""

from mrc_app.state.session import keep, put
from mrc_core.analysis.store.analyses import Analysis
from mrc_core.language import translatable
from mrc_core.reports.errors import Group

ANALYSIS = "analysis"
SHOWN_ROWS = "shown-rows"
FAILURES = translatable("Failures")
ALL = translatable("All rows")
NOTED = translatable("With notes")


def key_of(name: str, analysis: Analysis) -> str:
    """A choice that belongs to one file: its "system", "second", "changes", "row" and so on."""
    return f"{name}-{analysis.id}-{analysis.digest[:8]}"


def picked(analysis: Analysis, kind: str) -> Group | None:
    """The clicked bar of one kind: a "slice" of the file, or an "outcome" of a comparison."""
    group = keep(key_of(f"picked-{kind}", analysis))
    return (group[0], group[1]) if group else None


def pick(analysis: Analysis, kind: str, group: Group | None) -> None:
    """A second click lets go. A bar counts all its rows, so the table then shows all of them."""
    if picked(analysis, kind) == group:
        group = None
    put(key_of(f"picked-{kind}", analysis), list(group) if group else None)
    put(key_of(SHOWN_ROWS, analysis), ALL if group else FAILURES)
