"""Tags and parses prose with spaCy's model."""
