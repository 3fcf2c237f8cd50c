"""The tally of tokens, and the cap on what a run may buy.

Every job of a run is given the run's folder in PERIODLAB_RUN and its budget in PERIODLAB_BUDGET. The folder holds the
ledger: one small file for each job's sends and for each batch, so that no two writers change the same total.
"""

import os
import tempfile
import threading
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from periodlab.config.models import Budget, Model
from periodlab.core.errors import UserError
from periodlab.core.files import write_text
from periodlab.core.locks import locked
from periodlab.llm.request import Completion, Request

RUN_VARIABLE, BUDGET_VARIABLE = "PERIODLAB_RUN", "PERIODLAB_BUDGET"
# Room for what a chat template adds: role markers, and a system header of its own.
TOKENS_PER_MESSAGE = 8
TOKENS_PER_PROMPT = 64


@dataclass(frozen=True)
class Usage:
    """Requests and their tokens, whether spent, expected or at their upper bound."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        prompts, replies = self.prompt_tokens + other.prompt_tokens, self.completion_tokens + other.completion_tokens
        return Usage(self.requests + other.requests, prompts, replies)

    def __mul__(self, times: float) -> "Usage":
        return Usage(*(round(amount * times) for amount in vars(self).values()))

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def cost(self, model: Model) -> float | None:
        """None if the model lacks a price."""
        if model.input_price is None or model.output_price is None:
            return None
        return (self.prompt_tokens * model.input_price + self.completion_tokens * model.output_price) / 1e6

    def settled_by(self, completion: Completion) -> "Usage":
        """This upper bound, with each count that the service reported in its place."""
        prompt, reply = completion.prompt_tokens, completion.completion_tokens
        return Usage(
            1, self.prompt_tokens if prompt is None else prompt, self.completion_tokens if reply is None else reply
        )


def upper_bound(request: Request) -> Usage:
    """No tokenizer makes more of the prompt, since a token holds at least one byte."""
    prompt = TOKENS_PER_PROMPT + sum(TOKENS_PER_MESSAGE + len(message.content.encode()) for message in request.messages)
    return Usage(1, prompt, request.cap)


def check_budget(budget: Budget, purchases: Iterable[tuple[Model, Usage]], tokens: int = 0, cost: float = 0) -> None:
    """Raise UserError if the paid `purchases`, on top of the `tokens` and `cost` spent so far, could pass the cap."""
    paid = [(model, usage) for model, usage in purchases if model.paid and usage.tokens]
    tokens += sum(usage.tokens for _, usage in paid)
    cost += sum(usage.cost(model) or 0 for model, usage in paid)
    names = ", ".join(sorted({model.name for model, _ in paid}))
    # With no limit set at all, nothing may be bought.
    if (budget.max_tokens is not None or budget.max_cost is None) and tokens > (budget.max_tokens or 0):
        raise UserError(
            f"this run could buy up to {tokens:,} tokens from {names}, and the budget allows "
            f"{budget.max_tokens or 0:,}; to go on, set budget.max_tokens to {tokens} or more"
        )
    if budget.max_cost is None:
        return
    if unpriced := [model.name for model, usage in paid if usage.cost(model) is None]:
        raise UserError(f"budget.max_cost needs the input_price and output_price of model {unpriced[0]}")
    if cost > budget.max_cost:
        raise UserError(
            f"this run could spend up to {cost:,.2f} on {names}, and the budget allows {budget.max_cost:,.2f}; "
            "to go on, raise budget.max_cost"
        )


class Account:
    """One entry of the run's ledger. A job that dies leaves what it had reserved charged."""

    def __init__(self, model: Model, name: str = "") -> None:
        self._model, self._name = model, name or uuid.uuid4().hex
        self._total, self._turn = Usage(), threading.Lock()

    def reserve(self, bound: Usage) -> None:
        """Charge the most that a send can cost, or raise UserError if it must not be sent."""
        if (note := _halt_note(self._model)) and note.exists():
            raise UserError(note.read_text(encoding="utf-8"))
        if not self._model.paid:
            return
        if BUDGET_VARIABLE not in os.environ:
            example = '{"max_tokens": 100000}'
            raise UserError(f"model {self._model.name} is paid; outside a run, set {BUDGET_VARIABLE}, as in {example}")
        budget = Budget.model_validate_json(os.environ[BUDGET_VARIABLE])
        with self._turn, locked(folder := _ledger()):
            # Writing before reading keeps the cap even on a file system without locks.
            self._write(self._total + bound)
            others = [path.read_text().split() or ["0", "0"] for path in folder.glob("*.spent") if path != self._file]
            tokens, cost = sum(int(entry[0]) for entry in others), sum(float(entry[1]) for entry in others)
            try:
                check_budget(budget, [(self._model, self._total)], tokens, cost)
            except UserError as error:
                self._write(self._total + bound * -1)
                raise UserError(f"with what it has spent so far, {error}, or start another run") from None

    def settle(self, spent: Usage, reserved: Usage | None = None) -> None:
        """Charge `spent` in place of what was `reserved`; by default, of all that the account holds."""
        # A batch that an earlier run sent has no entry in this one's ledger.
        if self._model.paid and self._file.exists():
            with self._turn, locked(_ledger()):
                self._write(self._total + spent + reserved * -1 if reserved else spent)

    @property
    def _file(self) -> Path:
        return _ledger() / f"{self._name}.spent"

    def _write(self, total: Usage) -> None:
        self._total = total
        # In place and at one length: NFS may go on showing other computers a file that was replaced.
        with os.fdopen(os.open(self._file, os.O_WRONLY | os.O_CREAT, 0o666), "w") as file:
            file.write(f"{total.tokens:20d} {total.cost(self._model) or 0:30.12f}\n")


def halt_buying(model: Model, reason: str) -> None:
    """Keep the run's other jobs, and a cluster's retries of this one, from sending the model anything more."""
    if note := _halt_note(model):
        write_text(note, reason)


def _halt_note(model: Model) -> Path | None:
    return Path(run, "halted", model.name) if (run := os.environ.get(RUN_VARIABLE)) else None


def _ledger() -> Path:
    return Path(os.environ.get(RUN_VARIABLE) or _own_folder().name, "ledger")


@cache
def _own_folder() -> tempfile.TemporaryDirectory[str]:
    """Outside a run, the budget holds for the process."""
    return tempfile.TemporaryDirectory(prefix="periodlab-")
