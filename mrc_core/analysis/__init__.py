"""Scoring a model on a data file, and keeping the results."""

from mrc_core.moved import old_attributes

__getattr__ = old_attributes(__name__)
