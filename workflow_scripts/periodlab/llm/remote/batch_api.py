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
from periodlab.llm.budget import Usage, halt_buying
from periodlab.llm.remote.api import Answer, Api, Failure, parse_json
from periodlab.llm.remote.dialects import chat_body, read_rejection, read_reply
from periodlab.llm.remote.tickets import ENDPOINT, Ticket, Tickets
from periodlab.llm.request import Completion, Request
from periodlab.llm.store import Store

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
FINAL = ("completed", "failed", "expired", "cancelled")
# With the default retries and poll_seconds, a job waits out some six hours without a network.
MAX_FAILED_LOOKS = 100


class BatchBackend:
    def __init__(self, model: BatchModel, store: Store, label: str) -> None:
        self._model, self._store, self._label = model, store, label
        self._api = Api(model)
        self._tickets = Tickets(model, self._api, store.folder / "batches")
        self._queued: dict[str, Request] = {}
        self._failed: dict[str, UserError] = {}
        self._tries: Counter[str] = Counter()
        self._blanks: Counter[str] = Counter()
        # The most requests to send after a wave has been rejected for the account's cap on queued tokens.
        self._room: int | None = None
        # Set once the user has cancelled a batch.
        self._cancelled = ""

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
            if self._cancelled:
                self._failed |= dict.fromkeys(self._queued, UserError(self._cancelled))
                return []
            sent = {key for ticket in tickets for key in ticket.requests}
            missing = [key for key in self._queued if key not in sent][: self._room]
            for keys, lines in self._files(missing):
                tickets.append(self._tickets.create(lines, {key: self._queued[key] for key in keys}))
        names = ", ".join(ticket.batch for ticket in tickets)
        print(f"{self._label}: waiting for {names}; you can quit, and run the same command later", flush=True)
        return tickets

    def _files(self, keys: list[str]) -> Iterator[tuple[list[str], bytes]]:
        part: list[str] = []
        lines = bytearray()
        for key in keys:
            body = chat_body(self._model, self._queued[key], self._blanks[key])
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
                batch = self._look(ticket, MAX_FAILED_LOOKS)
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
        if batch.status == "cancelled":
            self._cancelled = f"{batch.id} was cancelled, so this run sends no further batch to {self._model.name}"
            halt_buying(self._model, self._cancelled)
        failures = self._harvest(ticket)
        errors = (batch.errors.data if batch.errors else None) or []
        overfull = any(error.code == "token_limit_exceeded" for error in errors)
        # Smaller waves come first, and cost nothing to try.
        if overfull and len(ticket.requests) > 1:
            return True
        said = self._api.hide_key(f": {errors[0].message}") if errors else ""
        for_good = batch.status == "cancelled" or (batch.status == "failed" and not overfull)
        undone = Failure(f"{batch.id} ended as {batch.status}{said}", "passing")
        for key in ticket.requests:
            if key in self._queued and not self._store.get(key):
                failure = undone if for_good else failures.get(key, undone)
                if for_good or failure.is_final(self._tries[key], self._model.retries):
                    self._failed[key] = failure
                self._tries[key] += 1
                self._blanks[key] += failure.blank
        return overfull

    def _harvest(self, ticket: Ticket) -> dict[str, Failure]:
        """Store every answer, even one that no conversation now wants: it has been paid for. Then close the ticket."""
        failures, spent = {}, Usage()
        for result in self._about(ticket, lambda: self._download(ticket)):
            if (key := result.get("custom_id")) in ticket.requests:
                bound = ticket.bound(key)
                try:
                    completion = self._read(ticket, result, bound.completion_tokens)
                    self._store.put(key, completion, ticket.requests[key])
                    spent += bound.settled_by(completion)
                except Failure as failure:
                    failures[key] = failure
                    spent += bound * failure.billed
        self._tickets.close(ticket, spent)
        return failures

    def _read(self, ticket: Ticket, result: dict[str, Any], cap: int) -> Completion:
        if not (response := result.get("response")):
            error = result.get("error") or {}
            code, said = (error.get("code"), error.get("message")) if isinstance(error, dict) else ("", error)
            message = self._api.hide_key(f"{ticket.batch} did not answer a request ({code}): {said}")
            # `batch_expired` and `batch_cancelled` mean that the request was never run.
            raise Failure(message, "passing", billed=not str(code).startswith("batch_"))
        if response.get("status_code", 200) == 200:
            return read_reply(self._api, response.get("body"), cap)
        return read_rejection(self._model, self._api.failure(response["status_code"], response.get("body")))

    def _look(self, ticket: Ticket, patience: int = 0) -> Batch:
        return self._about(ticket, lambda: self._api.sdk.batches.retrieve(ticket.batch), patience)

    def _download(self, ticket: Ticket) -> list[dict[str, Any]]:
        """A finished batch's results. Files that lack any of those that the batch counts are a passing failure."""
        batch, sdk = self._api.sdk.batches.retrieve(ticket.batch), self._api.sdk
        # As bytes: text would also be split at the Unicode line separators inside a reply.
        good, bad = (
            [parse_json(line) for line in io.BytesIO(sdk.files.content(file).content) if line.strip()] if file else []
            for file in (batch.output_file_id, batch.error_file_id)
        )
        counted = batch.request_counts.completed if batch.request_counts else 0
        if len(good) < counted or (batch.output_file_id and not good):
            raise Failure(f"the results of {ticket.batch} came with {len(good)} of its {counted} answers", "passing")
        return good + bad

    def _about(self, ticket: Ticket, call: Callable[[], Answer], patience: int = 0) -> Answer:
        """Make a call about a batch. With `patience`, start afresh so many times when its retries run out."""
        try:
            return self._api.persist(call)
        except Failure as failure:
            if failure.status == 404:
                raise UserError(
                    f"{ticket.batch} or its results are not in this account, which keeps them for 30 days; "
                    f"use the key that sent it, or delete {ticket.path} to buy its requests again"
                ) from None
            if failure.fault != "passing" or not patience:
                raise UserError(
                    f"{failure}; the same command will find {ticket.batch} again, unless you delete {ticket.path}"
                ) from None
        time.sleep(self._model.poll_seconds)
        return self._about(ticket, call, patience - 1)
