"""The gate that a rewrite must pass to count as saying the same thing."""
