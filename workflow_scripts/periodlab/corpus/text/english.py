"""Whether a text is in English."""

import re

# Frequent in any English prose, and rare in the languages nearest to it (unlike "a", "in", "was" and "is").
MARKERS = re.compile(
    "the|and|of|to|that|with|you|it|she|his|they|not|but|this|from|were|have|had|would|which|what|there|their|him"
    "|be|at|by|my|are|been|when|could|your"
)
# Terse English still has twice this share.
MIN_SHARE = 0.07
# Fewer words than this are too few to judge.
MIN_WORDS = 40
STRETCHES, STRETCH_CHARACTERS = 20, 500


def is_english(text: str) -> bool:
    """Judged on stretches from end to end, so that a preface in another language decides nothing."""
    step = max(STRETCH_CHARACTERS, len(text) // STRETCHES)
    stretches = " ".join(text[start : start + STRETCH_CHARACTERS] for start in range(0, len(text), step))
    words = re.findall(r"[^\W\d_]{1,12}", stretches.lower())
    return len(words) < MIN_WORDS or sum(map(bool, map(MARKERS.fullmatch, words))) >= MIN_SHARE * len(words)
