"""The back end for the OpenAI Batch API. Each `collect` is one wave."""

import io
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from openai.types import Batch

from periodlab.config.models import BatchModel
from periodlab.core.errors import UserError
from periodlab.core.locks import locked
from periodlab.core.progress import Progress
from periodlab.llm.keys import request_settings
from periodlab.llm.remote.api import Answer, Api, Failure
from periodlab.llm.remote.chat import chat_body, read_rejection, read_reply
from periodlab.llm.remote.tickets import ENDPOINT, Ticket, Tickets
from periodlab.llm.request import Completion, Request
from periodlab.llm.store import Store

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
FINAL = ("completed", "failed", "expired", "cancelled")


class BatchBackend:
    def __init__(self, model: BatchModel, store: Store, label: str) -> None:
        self._model, self._store, self._label = model, store, label
        self._api = Api(model)
        self._tickets = Tickets(self._api, store.folder / "batches", model.poll_seconds)
        self._queued: dict[str, Request] = {}
        self._failed: dict[str, UserError] = {}
        self._tries: Counter[str] = Counter()
        # The most requests to send after a wave has been rejected for the account's cap on queued tokens.
        self._room: int | None = None

    def submit(self, key: str, request: Request) -> None:
        self._queued[key] = request

    def collect(self) -> Iterator[tuple[str, Completion | UserError]]:
        self._wait_for(self._start_wave())
        for key in list(self._queued):
            if outcome := self._store.get(key) or self._failed.pop(key, None):
                del self._queued[key]
                self._tries.pop(key, None)
                yield key, outcome

    def close(self) -> None:
        self._api.close()

    def _start_wave(self) -> list[Ticket]:
        with locked(self._tickets.folder):
            tickets = self._tickets.holding(self._queued)
            # After the tickets, since a job discards a ticket only when it has stored the answers.
            self._store.refresh()
            # Answers that are ready come first, so that their follow-ups join this wave and do not wait for the next.
            finished = [ticket for ticket in tickets if self._look(ticket).status in FINAL]
            if finished or any(self._store.get(key) for key in self._queued):
                return finished
            sent = {key for ticket in tickets for key in ticket.requests}
            missing = [key for key in self._queued if key not in sent][: self._room]
            for keys, lines in self._files(missing):
                tickets.append(self._tickets.create(lines, {key: request_settings(self._queued[key]) for key in keys}))
        names = ", ".join(ticket.batch for ticket in tickets)
        print(f"{self._label}: waiting for {names}; you can quit, and run the same command later", flush=True)
        return tickets

    def _files(self, keys: list[str]) -> Iterator[tuple[list[str], bytes]]:
        part: list[str] = []
        lines = bytearray()
        for key in keys:
            body = chat_body(self._model, self._queued[key])
            line = json.dumps({"custom_id": key, "method": "POST", "url": ENDPOINT, "body": body}).encode() + b"\n"
            if part and (len(part) == MAX_REQUESTS or len(lines) + len(line) > MAX_BYTES):
                yield part, bytes(lines)
                part, lines = [], bytearray()
            part.append(key)
            lines += line
        if part:
            yield part, bytes(lines)

    def _wait_for(self, tickets: list[Ticket]) -> None:
        progress = Progress(self._label, sum(len(ticket.requests) for ticket in tickets), "batched requests")
        live, done = list(tickets), {}
        overfull = False
        while live:
            for ticket in list(live):
                batch = self._look(ticket)
                done[batch.id] = batch.request_counts.completed if batch.request_counts else 0
                if batch.status in FINAL:
                    overfull |= self._settle(ticket, batch)
                    live.remove(ticket)
            if steps := sum(done.values()) - progress.done:
                progress.advance(steps)
            if live or overfull:
                time.sleep(self._model.poll_seconds)
        # Each wave tries its full size first: a rejection takes minutes, and a needlessly small wave may take a day.
        self._room = max(progress.total // 2, 1) if overfull else None

    def _settle(self, ticket: Ticket, batch: Batch) -> bool:
        """Store a finished batch's answers and judge what it left undone. True if it did not fit the queue."""
        failures = self._harvest(ticket, batch)
        ticket.discard()
        errors = (batch.errors.data if batch.errors else None) or []
        overfull = any(error.code == "token_limit_exceeded" for error in errors)
        # Smaller waves come first, and cost nothing to try.
        if overfull and len(ticket.requests) > 1:
            return True
        said = self._api.hide_key(f": {errors[0].message}") if errors else ""
        for_good = batch.status == "cancelled" or (batch.status == "failed" and not overfull)
        undone = Failure(f"{batch.id} ended as {batch.status}{said}", "request" if for_good else "passing")
        for key in ticket.requests:
            if key in self._queued and not self._store.get(key):
                failure = failures.get(key, undone)
                self._tries[key] += 1
                if failure.fault != "passing" or self._tries[key] > self._model.retries:
                    self._failed[key] = failure
        return overfull

    def _harvest(self, ticket: Ticket, batch: Batch) -> dict[str, Failure]:
        """Store every answer, even one that no conversation now wants: it has been paid for."""
        failures = {}
        for file in filter(None, (batch.output_file_id, batch.error_file_id)):
            for result in self._download(ticket, file):
                key = result["custom_id"]
                if key in ticket.requests and result.get("response"):
                    try:
                        self._store.put(key, self._read(result["response"]), ticket.requests[key])
                    except Failure as failure:
                        failures[key] = failure
        return failures

    def _read(self, response: dict[str, Any]) -> Completion:
        if response["status_code"] == 200:
            return read_reply(self._api, response["body"])
        return read_rejection(self._model, self._api.failure(response["status_code"], response["body"]))

    def _look(self, ticket: Ticket) -> Batch:
        return self._about(ticket, lambda: self._api.sdk.batches.retrieve(ticket.batch))

    def _download(self, ticket: Ticket, file: str) -> list[dict[str, Any]]:
        def read() -> list[dict[str, Any]]:
            # As bytes: text would also be split at the Unicode line separators inside a reply.
            return [json.loads(line) for line in io.BytesIO(self._api.sdk.files.content(file).content) if line.strip()]

        return self._about(ticket, read)

    def _about(self, ticket: Ticket, call: Callable[[], Answer]) -> Answer:
        try:
            return self._api.persist(call)
        except Failure as failure:
            if failure.status == 404:
                raise UserError(
                    f"{ticket.batch} or its results are not in this account, which keeps them for 30 days; "
                    f"use the key that sent it, or delete {ticket.path} to buy its requests again"
                ) from None
            raise UserError(f"{failure}; {ticket.batch} goes on, and the same command will find it") from None
