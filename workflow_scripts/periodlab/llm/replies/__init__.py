"""Takes usable prose out of a model's reply."""
