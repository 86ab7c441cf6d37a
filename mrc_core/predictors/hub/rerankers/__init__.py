"""Hugging Face models that score a pair of texts: cross-encoders and sentence embedders."""
