"""A package for each study, and one that publishes them together."""
