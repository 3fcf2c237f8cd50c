"""Writes biographies and chapters."""
