"""Fits and validates the scale."""
