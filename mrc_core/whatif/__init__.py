"""Changing a model's input, and measuring what its answer depended on."""
