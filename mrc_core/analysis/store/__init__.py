"""Keeping analyses: the SQLite database, notes, and the file that holds a whole analysis."""
