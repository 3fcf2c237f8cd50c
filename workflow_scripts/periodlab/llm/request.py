"""Requests to language models, their completions, and what a back end must do with them."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

from periodlab.config.models import Sampling
from periodlab.core.errors import UserError
from periodlab.core.files import stable_number


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    sampling: Sampling
    max_tokens: int
    seed: int
    # A retry is a new request, or a stored refusal would replay for ever. It gets its own random stream.
    attempt: int = 0
    # Neither of the next two is in the store's key.
    # Added to the cap only if the model turns out to reason though the config does not say so.
    spare_tokens: int = 0
    # The fewest words with which a reply that is cut off is still of use; None if it never is.
    enough_words: int | None = None
    # Each of these words has `favour` added to its logit until the reply has used it. Only a model in the job heeds it.
    favoured: tuple[str, ...] = ()
    favour: float = 0

    @property
    def cap(self) -> int:
        return self.max_tokens + self.spare_tokens

    @property
    def stream_seed(self) -> int:
        """The seed of this attempt's random stream, small enough for every server."""
        return stable_number(self.seed, self.attempt) % 2**31


# `overflow`: the prompt and `max_tokens` do not fit the model's context, and nothing was generated.
Finish = Literal["stop", "length", "refusal", "overflow"]


@dataclass(frozen=True)
class Completion:
    text: str
    finish: Finish
    # None where a service did not report them.
    prompt_tokens: int | None
    completion_tokens: int | None
    # The model that really answered, which a service may have swapped for the one asked for.
    model: str
    revision: str = ""

    @property
    def empty(self) -> bool:
        """Whether the model was free to answer, and no text came of it."""
        return self.finish in ("stop", "length") and not self.text.strip()


Result = TypeVar("Result")

# Work that needs a model: it yields a request, is sent the completion, and at last returns its result.
Conversation = Generator[Request, Completion, Result]


class Backend(Protocol):
    """Answers requests in whatever order and grouping is fastest."""

    def submit(self, key: str, request: Request) -> None:
        """Queue a request. No work need start before `collect`."""

    def collect(self) -> Iterator[tuple[str, Completion | UserError]]:
        """Work on the queued requests for a step or a wave, and yield each answer as it arrives.

        The caller stores each answer before it takes the next, and submits follow-ups between calls.
        A request that has failed for good is answered with the error, so that the others can go on.
        """

    def close(self) -> None:
        """Free the model, the server or the connections."""
