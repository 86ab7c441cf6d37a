"""The predictors around the five papers' networks."""
