"""Creates each batch exactly once, whenever the job may die.

A ticket is written to the store before its batch is created, and its name goes into the batch's metadata.
So a batch whose id was never recorded can be found again in the account's list.
"""

import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final

from periodlab.config.models import BatchModel
from periodlab.core.locks import read_note, write_note
from periodlab.llm.budget import Account, Usage, upper_bound
from periodlab.llm.keys import request_settings
from periodlab.llm.remote.api import Api, Failure
from periodlab.llm.request import Request

ENDPOINT: Final = "/v1/chat/completions"
METADATA_KEY = "periodlab_ticket"
# How far this computer's clock may be ahead of the service's.
CLOCK_SLACK = 2 * 24 * 3600


@dataclass
class Ticket:
    path: Path
    written: float
    # Key -> the settings that its record will hold.
    requests: dict[str, dict[str, Any]]
    batch: str = ""
    # Key -> the most tokens that its prompt can hold.
    prompt_bounds: dict[str, int] = field(default_factory=dict)

    def bound(self, key: str) -> Usage:
        settings = self.requests[key]
        return Usage(1, self.prompt_bounds.get(key, 0), settings["max_tokens"] + settings.get("spare_tokens", 0))

    def save(self) -> None:
        write_note(self.path, {name: value for name, value in vars(self).items() if name != "path"})


class Tickets:
    """One model's open batches. Call with `folder` locked: a ticket that then lacks a batch is a dead job's."""

    def __init__(self, model: BatchModel, api: Api, folder: Path) -> None:
        self.folder, self._model, self._api = folder, model, api

    def holding(self, keys: Collection[str]) -> list[Ticket]:
        """The tickets of the batches that hold any of these requests. Other jobs' batches are left alone."""
        tickets = []
        for path in sorted(self.folder.glob("[!.]*.json")):
            note = read_note(path)
            if note is None or not any(key in keys for key in note["requests"]):
                continue
            ticket = Ticket(path, **note)
            if not ticket.batch:
                ticket.batch = self._find(ticket)
                if not ticket.batch:
                    self.close(ticket, Usage())
                    continue
                ticket.save()
            tickets.append(ticket)
        return tickets

    def close(self, ticket: Ticket, spent: Usage) -> None:
        Account(self._model, ticket.path.stem).settle(spent)
        ticket.path.unlink(missing_ok=True)

    def create(self, lines: bytes, requests: dict[str, Request]) -> Ticket:
        sdk, name = self._api.sdk, uuid.uuid4().hex
        settings = {key: request_settings(request) for key, request in requests.items()}
        bounds = {key: upper_bound(request).prompt_tokens for key, request in requests.items()}
        ticket = Ticket(self.folder / f"{name}.json", time.time(), settings, prompt_bounds=bounds)
        Account(self._model, name).reserve(sum(map(ticket.bound, requests), Usage()))
        try:
            file = self._api.persist(lambda: sdk.files.create(file=(f"{name}.jsonl", lines), purpose="batch"))
        except Failure:
            self.close(ticket, Usage())
            raise
        ticket.save()
        tried = False

        def attempt() -> str:
            nonlocal tried
            # An error or a lost reply does not prove that the last attempt made no batch.
            if tried and (found := self._find(ticket)):
                return found
            tried = True
            return sdk.batches.create(
                input_file_id=file.id, endpoint=ENDPOINT, completion_window="24h", metadata={METADATA_KEY: name}
            ).id

        ticket.batch = self._api.persist(attempt)
        ticket.save()
        return ticket

    def _find(self, ticket: Ticket) -> str:
        def scan() -> str:
            # Newest first, page after page.
            for batch in self._api.sdk.batches.list(limit=100):
                if (batch.metadata or {}).get(METADATA_KEY) == ticket.path.stem:
                    return batch.id
                if batch.created_at < ticket.written - CLOCK_SLACK:
                    break
            return ""

        try:
            if found := self._api.persist(scan):
                return found
            # The service may still be at work on the call that was cut off.
            time.sleep(self._model.poll_seconds)
            return self._api.persist(scan)
        except Failure as failure:
            raise Failure(f"cannot tell whether a batch already exists: {failure}", "service") from None
