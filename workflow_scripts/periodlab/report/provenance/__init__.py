"""The record of what a result came from."""
