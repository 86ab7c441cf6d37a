"""Run reading-comprehension and text-matching models, and see what happens inside them.

>>> import mrc_core
>>> passage = "Singapore is a small country located in Southeast Asia."
>>> mrc_core.load("bidaf").predict("Where is Singapore situated?", passage).answers[0].text
'Southeast Asia'
"""

from importlib import import_module
from typing import Any

from mrc_core.errors import InputError
from mrc_core.moved import keep_old_paths, old_attributes
from mrc_core.predictors.catalog import load

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "analyse", "load"]

keep_old_paths()
__getattr__ = old_attributes(__name__)


def analyse(file: Any, model: Any = None, **settings: Any) -> Any:
    """A model's results on a data file, as a pandas DataFrame with the cause of each failure.

    `settings` are those of `mrc_core.analysis.evaluate.evaluate`, such as `predictions=`.
    """
    return import_module("mrc_core.analysis.evaluate").analyse(file, model, **settings)
