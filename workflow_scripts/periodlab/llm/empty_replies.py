"""What keeps a service's empty and cut-off replies from being bought by the thousand, or replayed for ever."""

from dataclasses import replace
from itertools import count

from periodlab.config.models import Model
from periodlab.core.errors import UserError
from periodlab.llm.budget import halt_buying
from periodlab.llm.keys import request_key
from periodlab.llm.request import Completion, Request
from periodlab.llm.store import VOID, Store

TRIAL_REQUESTS = 8


def ran_out_while_reasoning(completion: Completion) -> bool:
    """Whether a reply is cut off with far less text than its tokens would make: under two bytes for each."""
    return completion.finish == "length" and (completion.completion_tokens or 1) * 2 > len(completion.text.encode())


def key_after(key: str) -> str:
    """Where the answer goes that replaces a void one."""
    return f"{key}@again"


def is_void(store: Store, identity: str, key: str, request: Request) -> bool:
    """Whether the empty answer under `key` is to be asked for again."""
    if store.get(key_after(key)) or store.get(key + VOID):
        return True
    # If a retry brought text, whatever followed was built on that text.
    for attempt in count(request.attempt + 1):
        if not (retry := store.get(request_key(identity, replace(request, attempt=attempt)))):
            break
        if not retry.empty:
            return False
    record = store.record(key)
    assert record
    if record["completion"]["finish"] == "length":
        return bool(record["request"].get("spare_tokens", 0) < request.spare_tokens)
    # Records without this setting date from when `content: null` was stored as an empty text.
    return "spare_tokens" not in record["request"]


class Trial:
    """A job's first requests to a service. Until one of them brings a usable reply, a paid model is sent no more."""

    def __init__(self, model: Model) -> None:
        self._model, self._open = model, model.remote
        self._keys: list[str] = []
        self._bad: dict[str, Completion | UserError] = {}
        # Whether the store has supplied a usable reply.
        self._worked_before = False

    def admit(self, unsent: list[str]) -> list[str]:
        """Take out of `unsent` the keys that may go now. The trial's are spread evenly over them."""
        admitted = list(unsent)
        if self._open:
            places = TRIAL_REQUESTS - len(self._keys)
            chosen = unsent[:: max(1, len(unsent) // TRIAL_REQUESTS)][:places]
            self._keys += chosen
            admitted = chosen if self._model.paid else admitted
        unsent[:] = [key for key in unsent if key not in admitted] if len(admitted) < len(unsent) else []
        return admitted

    def withdraw(self, key: str) -> None:
        self._keys = [other for other in self._keys if other != key]

    def recall(self, request: Request, stored: Completion) -> None:
        self._worked_before = self._worked_before or _is_usable(request, stored)

    def judge(self, key: str, request: Request, outcome: Completion | UserError) -> None:
        if isinstance(outcome, UserError):
            self._open &= self._model.paid
        # The retries that an earlier job left undone are its hardest requests, and say nothing of the rest.
        elif _is_usable(request, outcome) or (request.attempt and self._worked_before):
            self._open = False
        if self._open:
            self._bad[key] = outcome

    def enforce(self, store: Store, label: str, finished: bool) -> None:
        """Raise UserError if the trial has failed, or a smaller job has `finished` with only empty replies."""
        if not self._open:
            return
        errors = [outcome for outcome in self._bad.values() if isinstance(outcome, UserError)]
        empty = {key: reply for key, reply in self._bad.items() if isinstance(reply, Completion) and reply.empty}
        nothing_kept = finished and not self._worked_before and len(self._bad) == len(empty) > 1
        if not (nothing_kept or sum(key in self._bad for key in self._keys) == TRIAL_REQUESTS):
            return
        for key, reply in empty.items():
            store.put(key + VOID, replace(reply, prompt_tokens=0, completion_tokens=0), {})
        stopped = (
            f"{label}: stopped, since none of the first {len(self._bad)} requests to {self._model.name} was of use"
        )
        if errors:
            raise UserError(f"{stopped}: {errors[0]}")
        capped = any(isinstance(reply, Completion) and reply.finish == "length" for reply in self._bad.values())
        advice = (
            "raise thinking_tokens, max_tokens or tokens_per_word, or lower `effort`" if capped else "check the server"
        )
        reason = f"{stopped}: {len(empty)} replies were empty and {len(self._bad) - len(empty)} cut off; {advice}"
        if self._model.paid:
            halt_buying(self._model, reason)
        raise UserError(reason)


def _is_usable(request: Request, completion: Completion) -> bool:
    if completion.finish != "length":
        return not completion.empty
    return request.enough_words is not None and len(completion.text.split()) >= max(1, request.enough_words)
