"""Any amount of prose that has a real novel's words and never repeats itself."""

import random
import re
from functools import cache

from tests.fixtures.real_novels import book

_RUN_WORDS = 4


@cache
def _runs() -> list[str]:
    words = re.findall(r"\b[a-z]{2,}\b", " ".join(map(book, ("austen-emma", "edgeworth-parents", "chesterton-ball"))))
    return [" ".join(words[start : start + _RUN_WORDS]) for start in range(len(words) - _RUN_WORDS)]


def patchwork(words: int, seed: object) -> str:
    """Paragraphs of up to 80 words, whose sentences are runs of four words from anywhere in three novels."""
    draw = random.Random(str(seed))
    sentences = [f"{' '.join(draw.choices(_runs(), k=4)).capitalize()}." for _ in range(-(-words // (4 * _RUN_WORDS)))]
    paragraphs = []
    while sentences:
        paragraphs.append(" ".join(sentences.pop() for _ in range(min(draw.randint(2, 5), len(sentences)))))
    return "\n\n".join(paragraphs)
