"""The `periodlab` command: a thin front to the workflow."""
