"""Writes novels under each condition."""
