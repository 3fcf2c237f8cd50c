"""The simulation study's figures."""
