"""Cutting results into groups of rows, by facets or by filters, and correcting them."""
