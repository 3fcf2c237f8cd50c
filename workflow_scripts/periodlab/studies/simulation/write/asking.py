"""Asks until a reply is usable."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from periodlab.llm.replies.endings import breaks_off, whole_sentences
from periodlab.llm.replies.faults import is_refusal, repeated_words, words_in
from periodlab.llm.replies.thoughts import without_thoughts
from periodlab.llm.request import Conversation, Request

MAX_REPEATED = 0.25


@dataclass(frozen=True)
class Reply:
    paragraphs: list[str]
    # Why the last attempt could not be used; empty if it could.
    fault: str
    attempts: int
    cut_off: bool = False
    # The model that really answered.
    model: str = ""


def ask(request: Request, clean: Callable[[str], list[str]], retries: int) -> Conversation[Reply]:
    """A reply that breaks off is kept to its last whole sentence. It must have the request's `enough_words`."""
    min_words = request.enough_words or 0
    for attempt in range(retries + 1):
        completion = yield replace(request, attempt=attempt)
        if completion.finish == "overflow":
            return Reply([], "the prompt and max_tokens do not fit the model's context", attempt + 1)
        paragraphs = clean(completion.text)
        words = words_in(paragraphs)
        cut_off = completion.finish == "length" or bool(paragraphs and breaks_off(paragraphs[-1]))
        whole = whole_sentences(paragraphs) if cut_off else paragraphs
        if completion.finish == "refusal" or is_refusal(without_thoughts(completion.text)):
            fault = "the model refused"
        elif repeated_words(words) > MAX_REPEATED * len(words):
            fault = "the reply goes round in circles"
        elif len(words_in(whole)) < min_words:
            fault = f"the reply has under {min_words} usable words"
        else:
            return Reply(whole, "", attempt + 1, cut_off, completion.model)
    return Reply([], fault, retries + 1)
