"""Compares the adapters with each other, with a prompt and with real books."""
