"""What the rules need to know, and the checks before a run."""
