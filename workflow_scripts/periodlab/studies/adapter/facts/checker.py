"""Asks a language model whether a rewrite says what its source says."""

import re
from collections.abc import Sequence
from pathlib import Path

from periodlab.config.models import Budget, Device, Model, Sampling
from periodlab.config.rewriting import Facts
from periodlab.core.errors import UserError
from periodlab.llm.budget import Purchase, check_budget, prompt_token_bound
from periodlab.llm.client import Client, ask_once
from periodlab.llm.replies.cleaning import without_thinking
from periodlab.llm.request import Completion, Request
from periodlab.llm.templates import ChatTemplate

VERDICT_TOKENS = 16
_VERDICT = re.compile(r"\W*(?:(?:verdict|answer)\W+)?(yes|no)(?:[*_\"']*\s*(?:$|[.!:\n—–])|,|\s+-)", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:no|but|however|except|although|though)\b(?! [a-z]+ (?:is|are|was|were)\b)", re.I)


class Question:
    def __init__(self, settings: Facts, model: Model) -> None:
        self._template = ChatTemplate(settings.prompt, ("source", "rewrite"))
        # Reasoning models reject a temperature, or loop without one.
        self._sampling = Sampling() if model.reasons else Sampling(temperature=0)
        self._tokens = VERDICT_TOKENS + model.reasons * settings.thinking_tokens
        asked = {self.request(*pair).messages for pair in ("aa", "ab", "ba")}
        if len(asked) < 3 or any(messages[-1].role != "user" for messages in asked):
            raise UserError(
                f"{settings.prompt} must show {{{{ source }}}} and {{{{ rewrite }}}}, and end in the user's turn"
            )

    def request(self, source: str, rewrite: str) -> Request:
        return Request(self._template.messages(source=source, rewrite=rewrite), self._sampling, self._tokens, 0)


def read_verdict(reply: Completion) -> bool | None:
    """True only for a plain yes; None if the reply opens with neither word, or takes its yes back."""
    text = without_thinking(reply.text)
    if reply.finish not in ("stop", "length") or not (match := _VERDICT.match(text)):
        return None
    if match[1].lower() == "no":
        return False
    return None if _RESERVATION.search(text, match.end()) else True


class Checker:
    def __init__(self, settings: Facts, model: Model, store: Path, device: Device, budget: Budget) -> None:
        self.question, self.budget = Question(settings, model), budget
        self.client = Client(model, store, device, "fact check")

    def verdicts(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[bool | None, str]]:
        """Each verdict, with the reply that it was read from."""
        requests = [self.question.request(*pair) for pair in pairs]
        if self.client.model.paid:
            self._afford(requests)
        return [(read_verdict(reply), reply.text or reply.finish) for reply in self.client.complete(requests)]

    def _afford(self, requests: list[Request]) -> None:
        model, spent = self.client.model, self.client.new
        pending = {replay.pending for replay in self.client.replay(map(ask_once, requests)) if replay.pending}
        prompts = spent.prompt_tokens + sum(map(prompt_token_bound, pending))
        replies = spent.completion_tokens + sum(request.max_tokens for request in pending)
        try:
            check_budget(self.budget, [Purchase(model, spent.requests + len(pending), prompts, replies)])
        except UserError as error:
            raise UserError(f"fact check: {error}, or run again to go on from the stored verdicts") from error
