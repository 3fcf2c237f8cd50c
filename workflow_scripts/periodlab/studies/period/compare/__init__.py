"""Places texts on the scale, and compares the conditions."""
