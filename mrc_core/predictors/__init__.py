"""Text in, results and traces out: tokenising, windows and decoding around each network."""

from mrc_core.moved import old_attributes

__getattr__ = old_attributes(__name__)
