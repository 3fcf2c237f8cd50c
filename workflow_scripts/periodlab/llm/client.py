"""Drives conversations through the store and, for what the store lacks, through a back end."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, Self

from periodlab.config.models import BatchModel, Device, Model, ServerModel, VllmModel
from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.core.progress import Progress
from periodlab.llm.budget import Usage
from periodlab.llm.empty_replies import Trial, is_void, key_after, ran_out_while_reasoning
from periodlab.llm.keys import identify, request_key, request_settings
from periodlab.llm.request import Backend, Completion, Conversation, Request, Result
from periodlab.llm.store import Store
from periodlab.llm.weights import Unpinned, find_weights

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 30


@dataclass(frozen=True)
class Replay(Generic[Result]):
    """How far the store takes a conversation: past the answers under `keys`, to a `result` or a `pending` request."""

    keys: list[str]
    pending: Request | None = None
    result: Result | None = None


class Client:
    """Asks one model. `new` and `replayed` total the tokens that the back end and the store have supplied."""

    def __init__(self, model: Model, store: Path, device: Device = "cpu", label: str | None = None) -> None:
        self.model, self.root, self.device, self.label = model, store, device, label or model.name
        self.new, self.replayed = Usage(), Usage()
        self._store: Store | None = None
        self._backend: Backend | None = None
        self._identity = ""
        self._show_progress: Callable[[int], None] = lambda under_way: None
        self._trial, self._reasons = Trial(model), model.reasons_by_default

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with ExitStack() as stack:
            for resource in (self._store, self._backend):
                if resource:
                    stack.callback(resource.close)
            self._store = self._backend = None
        log.info("%s: new %s, replayed %s", self.label, self.new, self.replayed)

    def complete(self, requests: Iterable[Request], label: str | None = None) -> list[Completion]:
        return self.run(map(_ask_once, requests), label)

    def run(self, conversations: Iterable[Conversation[Result]], label: str | None = None) -> list[Result]:
        """Take all the conversations to their ends at once, and return their results in order.

        If some fail, the others are finished and stored before one UserError is raised.
        """
        talks = list(conversations)
        if not talks:
            return []
        store = self._open_store()
        progress = Progress(label or self.label, len(talks), "done", PROGRESS_SECONDS)
        started, tokens_before = time.monotonic(), self.new.completion_tokens
        results: dict[int, Result] = {}
        failures: list[UserError] = []
        # Key -> the request, and the conversations that wait for its answer.
        waiting: dict[str, tuple[Request, list[int]]] = {}
        unsent: list[str] = []
        sent: dict[str, Request] = {}

        def wait(key: str, request: Request, indices: list[int]) -> None:
            if key not in waiting:
                unsent.append(key)
            waiting.setdefault(key, (request, []))[1].extend(indices)

        def show_progress(under_way: int) -> None:
            tokens = self.new.completion_tokens - tokens_before + under_way
            progress.advance(0, f"{tokens:,} new tokens, {tokens / (time.monotonic() - started):,.0f} tokens/s")

        self._show_progress = show_progress
        ready: list[tuple[int, Completion | None]] = [(index, None) for index in range(len(talks))]
        while True:
            for index, answer in ready:
                try:
                    key, request = self._advance(talks[index], answer, [])
                    self.model.check(request.sampling)
                    wait(key, request, [index])
                except StopIteration as end:
                    results[index] = end.value
                    progress.done += 1
                except UserError as error:
                    failures.append(error)
            self._trial.enforce(store, progress.label, finished=not waiting)
            if not waiting:
                break
            ready, asked = [], {key: self._as_sent(waiting[key][0]) for key in self._trial.admit(unsent)}
            sent |= asked
            for key, outcome in self._exchange(store, asked):
                request, indices = waiting.pop(key)
                settings = request_settings(sent.pop(key))
                if isinstance(outcome, UserError):
                    log.error("%s: request %s failed: %s", self.label, key[:12], outcome)
                    failures += [outcome] * len(indices)
                    self._trial.judge(key, request, outcome)
                    continue
                self.new += Usage().settled_by(outcome)
                answer = store.put(key, outcome, settings)
                self._reasons |= ran_out_while_reasoning(answer)
                if answer.empty:
                    again, answer = self._look_up(request)
                    if answer is None:
                        self._trial.withdraw(key)
                        wait(again, request, indices)
                        continue
                self._trial.judge(key, request, answer)
                ready += [(index, answer) for index in indices]
                # A local model reports at each of its steps, with the replies that are under way.
                if self.model.backend != "transformers":
                    show_progress(0)
        if failures:
            raise UserError(
                f"{progress.label}: {len(failures)} of {len(talks)} could not be finished: {failures[0]} "
                "(every answer so far is stored, and the same command goes on from there)"
            )
        return [results[index] for index in range(len(talks))]

    def replay(self, conversations: Iterable[Conversation[Result]]) -> list[Replay[Result]]:
        """Advance each conversation through stored answers alone, with no model, key or network."""
        try:
            self._open_store(resolve=False)
        except Unpinned:
            log.info("%s has not been used with this store", self.model.model)
        replays: list[Replay[Result]] = []
        for conversation in conversations:
            keys: list[str] = []
            try:
                replays.append(Replay(keys, self._advance(conversation, None, keys)[1]))
            except StopIteration as end:
                replays.append(Replay(keys, result=end.value))
        return replays

    def _advance(self, talk: Conversation[Result], answer: Completion | None, used: list[str]) -> tuple[str, Request]:
        """The first request that the store cannot answer, with its key; StopIteration if there is none.

        The keys of the stored answers on the way are added to `used`.
        """
        request = next(talk) if answer is None else talk.send(answer)
        while True:
            key, stored = self._look_up(request)
            if stored is None:
                return key, request
            self.replayed += Usage().settled_by(stored)
            used.append(key)
            self._trial.recall(request, stored)
            request = talk.send(stored)

    def _look_up(self, request: Request) -> tuple[str, Completion | None]:
        """The request's key and its stored answer. An empty answer that no longer stands leads on to a further key."""
        if self._store is None:
            return "", None
        key = request_key(self._identity, request)
        while stored := self._store.get(key):
            self._reasons |= ran_out_while_reasoning(stored)
            if not (self.model.remote and stored.empty and is_void(self._store, self._identity, key, request)):
                break
            key = key_after(key)
        return key, stored

    def _as_sent(self, request: Request) -> Request:
        return request if self._reasons or not request.spare_tokens else replace(request, spare_tokens=0)

    def _exchange(self, store: Store, requests: dict[str, Request]) -> Iterator[tuple[str, Completion | UserError]]:
        """Hand new requests to the back end, and yield what it has for these or earlier ones."""
        self._backend = self._backend or self._start_backend(store)
        rejected = False
        for key, request in requests.items():
            try:
                self._backend.submit(key, request)
            except UserError as error:
                rejected = True
                yield key, error
        # After a rejection there may be nothing left to wait for.
        if not rejected:
            yield from self._backend.collect()

    def _open_store(self, resolve: bool = True) -> Store:
        if self._store is None:
            identity = identify(self.model, self.root, resolve)
            self._identity = digest(identity)
            self._store = Store(self.root, identity, self.model.context_tokens)
        else:
            self._store.refresh()
        return self._store

    def _start_backend(self, store: Store) -> Backend:
        log.info("%s: starting the back end", self.label)
        model = self.model
        if isinstance(model, ServerModel):
            from periodlab.llm.remote.server import ServerBackend

            return ServerBackend(model)
        if isinstance(model, BatchModel):
            from periodlab.llm.remote.batch_api import BatchBackend

            return BatchBackend(model, store, self.label)
        base, adapter = find_weights(model, self.root)
        if isinstance(model, VllmModel):
            from periodlab.llm.remote.vllm import VllmBackend

            return VllmBackend(model, base, adapter, self.root / "logs")
        from periodlab.llm.local.backend import LocalBackend

        backend = LocalBackend(model, base.commit, adapter.commit, self.device)
        backend.on_step = lambda tokens: self._show_progress(tokens)
        return backend


def replay(model: Model, store: Path, conversations: Iterable[Conversation[Result]]) -> list[Replay[Result]]:
    with Client(model, store) as client:
        return client.replay(conversations)


def _ask_once(request: Request) -> Conversation[Completion]:
    return (yield request)
