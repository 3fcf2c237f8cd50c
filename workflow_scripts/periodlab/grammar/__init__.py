"""Counts a text's grammar, and places it on a scale."""
