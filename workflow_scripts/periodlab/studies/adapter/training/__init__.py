"""Trains the adapters and the small judge."""
