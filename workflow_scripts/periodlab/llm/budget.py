"""Upper bounds on what a run may buy, and the cap on them."""

from collections.abc import Iterable
from dataclasses import dataclass

from periodlab.config.models import Budget, Model
from periodlab.core.errors import UserError
from periodlab.llm.request import Request

# Room for what a chat template adds: role markers, and a system header of its own.
TOKENS_PER_MESSAGE = 8
TOKENS_PER_PROMPT = 64


@dataclass(frozen=True)
class Purchase:
    """At most what is still to be asked of one model."""

    model: Model
    requests: int
    prompt_tokens: int
    completion_tokens: int

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def cost(self) -> float | None:
        """None if the model lacks a price."""
        if self.model.input_price is None or self.model.output_price is None:
            return None
        return (self.prompt_tokens * self.model.input_price + self.completion_tokens * self.model.output_price) / 1e6


def prompt_token_bound(request: Request) -> int:
    """No fewer tokens than any tokenizer makes of the prompt, since a token holds at least one byte."""
    return TOKENS_PER_PROMPT + sum(TOKENS_PER_MESSAGE + len(message.content.encode()) for message in request.messages)


def check_budget(budget: Budget, purchases: Iterable[Purchase]) -> None:
    """Raise UserError if the paid ones among `purchases` could together pass the cap."""
    paid = [purchase for purchase in purchases if purchase.model.paid and purchase.tokens]
    tokens = sum(purchase.tokens for purchase in paid)
    names = ", ".join(sorted({purchase.model.name for purchase in paid}))
    # With no limit set at all, nothing may be bought.
    if (budget.max_tokens is not None or budget.max_cost is None) and tokens > (budget.max_tokens or 0):
        raise UserError(
            f"this run could buy up to {tokens:,} tokens from {names}, and the budget allows "
            f"{budget.max_tokens or 0:,}; to go on, set budget.max_tokens to {tokens} or more"
        )
    if budget.max_cost is None:
        return
    for purchase in paid:
        if purchase.cost is None:
            raise UserError(f"budget.max_cost needs the input_price and output_price of model {purchase.model.name}")
    if (cost := sum(purchase.cost or 0 for purchase in paid)) > budget.max_cost:
        raise UserError(
            f"this run could spend up to {cost:,.2f} on {names}, and the budget allows {budget.max_cost:,.2f}; "
            "to go on, raise budget.max_cost"
        )
