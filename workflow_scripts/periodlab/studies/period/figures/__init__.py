"""The period study's figures."""
