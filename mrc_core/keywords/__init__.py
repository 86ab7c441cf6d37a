"""Keyword dictionaries: mining them from a corpus, and finding their words in a text."""
