"""Scoring a model on a data file, and keeping the results."""
