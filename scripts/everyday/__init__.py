"""Turning the plain text of training_data/everyday into files that `mrc` trains and scores on."""
