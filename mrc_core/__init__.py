"""Run reading-comprehension and text-matching models, and see what happens inside them.

>>> import mrc_core
>>> passage = "Singapore is a small country located in Southeast Asia."
>>> mrc_core.load("bidaf").predict("Where is Singapore situated?", passage).answers[0].text
'Southeast Asia'

Importing the package loads neither torch nor pandas; a name that needs them does on first use.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mrc_core.errors import InputError
from mrc_core.notices import Notice
from mrc_core.predictors.catalog import load
from mrc_core.predictors.registry import register
from mrc_core.tasks import Task
from mrc_core.trace import Point, Trace, edits, results

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Notice",
    "Point",
    "Task",
    "Trace",
    "__version__",
    "analyse",
    "broken",
    "calibration",
    "compare",
    "evaluate",
    "importance",
    "load",
    "load_trace",
    "register",
    "save_html",
    "save_trace",
    "slices",
]

_IMPORTED_ON_USE = {
    "analyse": "mrc_core.analysis.evaluate",
    "evaluate": "mrc_core.analysis.evaluate",
    "calibration": "mrc_core.analysis.summary",
    "compare": "mrc_core.analysis.summary",
    "slices": "mrc_core.analysis.summary",
    "save_html": "mrc_core.figures.export.handout",
    "load_trace": "mrc_core.trace.file",
    "save_trace": "mrc_core.trace.file",
    "broken": "mrc_core.whatif.breaking",
    "importance": "mrc_core.whatif.importance",
}

# Traces that users pickled with the first release name these two modules by their paths of then.
sys.modules["mrc_core.edits"] = edits
sys.modules["mrc_core.results"] = results

if TYPE_CHECKING:
    from mrc_core.analysis.evaluate import analyse, evaluate
    from mrc_core.analysis.summary import calibration, compare, slices
    from mrc_core.figures.export.handout import save_html
    from mrc_core.trace.file import load_trace, save_trace
    from mrc_core.whatif.breaking import broken
    from mrc_core.whatif.importance import importance
else:

    def __getattr__(name: str) -> Any:
        if name in _IMPORTED_ON_USE:
            return getattr(import_module(_IMPORTED_ON_USE[name]), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
