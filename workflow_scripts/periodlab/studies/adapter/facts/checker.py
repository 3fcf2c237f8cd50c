"""The question whether a rewrite says what its source says: how a model is asked it, and what that may cost."""

import re
from collections.abc import Sequence

from periodlab.config.models import ApiModel, Model, Sampling
from periodlab.config.rewriting import Facts
from periodlab.core.errors import UserError
from periodlab.llm.budget import Usage, upper_bound
from periodlab.llm.forecast import Forecast
from periodlab.llm.lengths import BYTES_PER_WORD, USUAL_BYTES_PER_TOKEN
from periodlab.llm.replies.thoughts import without_thoughts
from periodlab.llm.request import Completion, Request
from periodlab.llm.templates import ChatTemplate

VERDICT_TOKENS = 16
# Most passages need one verdict, since only a candidate that has passed the other checks is sent.
USUAL_CHECKS = 1.5
# Counted at a token for each byte, so that this pays for about four times as many.
MOST_CHECKS = 4
_VERDICT = re.compile(r"\W*(?:(?:verdict|answer)\W+)?(yes|no)(?:[*_\"']*\s*(?:$|[.!:\n—–])|,|\s+-)", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:no|but|however|except|although|though)\b(?! [a-z]+ (?:is|are|was|were)\b)", re.I)


class Question:
    def __init__(self, settings: Facts, model: Model) -> None:
        self._template = ChatTemplate(settings.prompt, ("source", "rewrite"))
        # Reasoning models reject a temperature, or loop without one.
        at_openai = isinstance(model, ApiModel) and model.host == "api.openai.com"
        reasons = model.reasons or (model.reasons_by_default and at_openai)
        self._sampling = Sampling() if reasons else Sampling(temperature=0)
        self._spare = model.spare_tokens(settings.thinking_tokens)
        self._tokens = VERDICT_TOKENS + model.reasons * settings.thinking_tokens
        asked = {self.request(*pair).messages for pair in ("aa", "ab", "ba")}
        if len(asked) < 3 or any(messages[-1].role != "user" for messages in asked):
            raise UserError(
                f"{settings.prompt} must show {{{{ source }}}} and {{{{ rewrite }}}}, and end in the user's turn"
            )

    def request(self, source: str, rewrite: str) -> Request:
        messages = self._template.messages(source=source, rewrite=rewrite)
        return Request(messages, self._sampling, self._tokens, 0, spare_tokens=self._spare, enough_words=1)


def read_verdict(reply: Completion) -> bool | None:
    """True only for a plain yes; None if the reply opens with neither word, or takes its yes back."""
    text = without_thoughts(reply.text)
    if reply.finish not in ("stop", "length") or not (match := _VERDICT.match(text)):
        return None
    if match[1].lower() == "no":
        return False
    return None if _RESERVATION.search(text, match.end()) else True


def forecast_checks(
    stage: str, settings: Facts, checker: Model, passages: int, words: int, each: float = USUAL_CHECKS
) -> Forecast:
    """Candidates do not exist when the budget is checked, so this bound is a generous guess. The ledger is the cap."""
    request = Question(settings, checker).request("", "")
    prompts = passages * upper_bound(request).prompt_tokens + 2 * BYTES_PER_WORD * words
    replies = passages * (request.cap if checker.reasons_by_default else request.max_tokens)
    expected = Usage(passages, round(prompts / USUAL_BYTES_PER_TOKEN), replies // 8) * each
    bound = Usage(passages, prompts, replies) * MOST_CHECKS
    return Forecast(f"fact checks, {stage}", checker, "passages' verdicts", passages, passages, expected, bound)


def announce_cost(settings: Facts, checker: Model | None, sources: Sequence[str], each: float = USUAL_CHECKS) -> None:
    if checker and checker.paid:
        found = forecast_checks("", settings, checker, len(sources), sum(len(text.split()) for text in sources), each)
        print(
            f"{checker.name} is paid: expect about {found.describe(found.expected)}, less what the store holds",
            flush=True,
        )
