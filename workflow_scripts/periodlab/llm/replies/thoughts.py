"""Keeps a reasoning model's thoughts out of its text."""

OPEN_THOUGHT, CLOSE_THOUGHT = "<think>", "</think>"


def without_thoughts(text: str, opens_in_thought: bool) -> str:
    """A reply that ends while still thinking is empty. Some templates open the thought in the prompt."""
    _, closed, after = text.rpartition(CLOSE_THOUGHT)
    if closed:
        return after.partition(OPEN_THOUGHT)[0].lstrip()
    return "" if opens_in_thought else text.partition(OPEN_THOUGHT)[0]
