"""Prose from the Brown corpus's tagged files, which hold a `word/tag` for each token and a sentence on each line."""

import re

_SPACING = [
    # The corpus doubles a `?`, `!` or `;` that ends one of its lines.
    (r"([?!;]) \1", r"\1"),
    (r"`` ?", "“"),
    (r" ?''", "”"),
    # It puts every stop after the closing quote.
    (r"” ([.,?!])", r"\1”"),
    (r" ([.,?!;:)])", r"\1"),
    (r"\( ", "("),
]


def detag(tagged: str) -> str:
    """Paragraphs between blank lines, without the headlines."""
    paragraphs = []
    for block in re.split(r"\n(?=\t)", tagged):
        tokens = [token.rpartition("/") for token in block.split()]
        text = " ".join(word for word, _, tag in tokens if "-hl" not in tag)
        for pattern, replacement in _SPACING:
            text = re.sub(pattern, replacement, text)
        paragraphs.append(text)
    return "\n\n".join(filter(None, paragraphs)) + "\n"
