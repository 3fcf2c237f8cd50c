"""What the year reads beside the paper's features."""

WORDS = ("perhaps", "maybe", "scarcely", "indeed")

NAMES = [f"extra:{word}" for word in WORDS]
