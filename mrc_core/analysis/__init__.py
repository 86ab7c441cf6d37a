"""Data files, and scoring a model on them."""
