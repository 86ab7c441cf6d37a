"""The steps that Read, Match and Rank have in common."""
