"""Figures and pages of what is larger than one trace: analyses, trials and mined keywords."""
