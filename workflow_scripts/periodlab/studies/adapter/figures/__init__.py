"""The adapter study's figures."""
