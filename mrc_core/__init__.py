"""Run reading-comprehension and text-matching models, and see what happens inside them.

>>> import mrc_core
>>> passage = "Singapore is a small country located in Southeast Asia."
>>> mrc_core.load("bidaf").predict("Where is Singapore situated?", passage).answers[0].text
'Southeast Asia'
"""

from mrc_core.errors import InputError
from mrc_core.readers.catalog import load

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "load"]
