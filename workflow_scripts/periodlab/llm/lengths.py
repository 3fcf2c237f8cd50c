"""The sizes of prompts and replies, worked out in bytes so that no request depends on a tokenizer."""

# English runs to over 4 bytes a token, so this errs towards a shorter prompt.
BYTES_PER_TOKEN = 3
BYTES_PER_WORD = 6
# Allows for what a chat template puts round a message.
MESSAGE_BYTES = 32
# For what is expected, rather than for what is safe.
USUAL_BYTES_PER_TOKEN = 4.3
USUAL_TOKENS_PER_WORD = 1.3


def size(*messages: str) -> int:
    return sum(len(message.encode()) + MESSAGE_BYTES for message in messages)


def room(context_tokens: int, max_tokens: int) -> int:
    """The bytes that a prompt may hold."""
    return (context_tokens - max_tokens) * BYTES_PER_TOKEN
