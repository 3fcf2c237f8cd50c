"""Keeps a reasoning model's thoughts, and stray control tokens, out of its text."""

import re

OPEN_THOUGHT, CLOSE_THOUGHT = "<think>", "</think>"
_THOUGHT = re.compile(
    r"<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)|\A(?:(?!<think).)*?</think(?:ing)?>|<\|\w+\|>",
    re.DOTALL | re.IGNORECASE,
)


def without_thoughts(reply: str, opens_in_thought: bool = False) -> str:
    """A reply that ends while still thinking is empty. Some templates open the thought in the prompt."""
    text, found = _THOUGHT.subn("", OPEN_THOUGHT * opens_in_thought + reply.encode(errors="ignore").decode())
    return text.strip() if found else text
