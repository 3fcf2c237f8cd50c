"""The back end for a running server: a bounded number of requests in flight."""

import threading
from collections.abc import Iterator
from queue import SimpleQueue
from typing import Any

from periodlab.config.models import ServerModel
from periodlab.core.errors import UserError
from periodlab.llm.budget import Account, Usage, upper_bound
from periodlab.llm.remote.api import Api, Failure
from periodlab.llm.remote.dialects import chat_body, read_rejection, read_reply
from periodlab.llm.remote.self_hosted import check_server, count_prompt
from periodlab.llm.request import Completion, Request

# So many requests in a row that use up their retries mean that the server is down.
GIVE_UP_AFTER = 8
# How vLLM turns down `chat_template_kwargs` for a model that has no Jinja template, and so no switch for thinking.
NO_TEMPLATE = "chat_template is not supported"


class ServerBackend:
    def __init__(self, model: ServerModel, key: str | None = None) -> None:
        self._model, self._api, self._account = model, Api(model, key), Account(model)
        self._has_template = True
        self._requests: SimpleQueue[tuple[str, Request] | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[str, Completion | Exception]] = SimpleQueue()
        self._workers = self._exhausted = 0
        # Once set, it is the answer to every request not yet sent.
        self._halt: UserError | None = None
        if not model.hosted:
            try:
                self._api.persist(lambda: check_server(self._api))
            except Failure:
                self._api.close()
                raise

    def submit(self, key: str, request: Request) -> None:
        self._requests.put((key, request))
        if self._workers < self._model.concurrency:
            self._workers += 1
            # A daemon, unlike an executor's thread, does not make Ctrl-C wait for a reply.
            threading.Thread(target=self._work, daemon=True).start()

    def collect(self) -> Iterator[tuple[str, Completion | UserError]]:
        while True:
            key, outcome = self._answers.get()
            if not isinstance(outcome, Completion | UserError):
                raise outcome
            yield key, outcome
            if self._answers.empty():
                return

    def close(self) -> None:
        self._halt = UserError("the job has stopped")
        for _ in range(self._workers):
            self._requests.put(None)
        self._api.close()

    def _work(self) -> None:
        for key, request in iter(self._requests.get, None):
            outcome: Completion | Exception
            try:
                outcome = self._halt or self._answer(request)
                self._exhausted = 0
            except Failure as failure:
                outcome = failure
                self._exhausted += failure.fault == "passing"
                if failure.fault == "service" or self._exhausted >= GIVE_UP_AFTER:
                    self._halt = failure
            except UserError as error:  # The run may buy no more.
                outcome = self._halt = error
            except Exception as error:  # Raised again by `collect`, which would otherwise wait for ever.
                outcome = error
            self._answers.put((key, outcome))

    def _answer(self, request: Request) -> Completion:
        model, api = self._model, self._api
        body = self._body(request)
        room, bound = model.context_tokens - request.max_tokens, upper_bound(request)
        doubtful = not model.hosted and bound.prompt_tokens > room
        try:
            prompt_tokens = api.persist(lambda: count_prompt(api, body)) if doubtful else 0
            if not doubtful or prompt_tokens <= room:
                completion = self._buy(request, bound)
                prompt_tokens = completion.prompt_tokens or 0
                if model.hosted or prompt_tokens <= room:
                    return completion
        except Failure as failure:
            if NO_TEMPLATE in str(failure) and "chat_template_kwargs" in body:
                self._has_template = False
                return self._answer(request)
            return read_rejection(model, failure)
        return Completion("", "overflow", prompt_tokens, 0, model.model)

    def _body(self, request: Request, blanks: int = 0) -> dict[str, Any]:
        body = chat_body(self._model, request, blanks)
        if not self._has_template:
            del body["chat_template_kwargs"]
        return body

    def _buy(self, request: Request, bound: Usage) -> Completion:
        """Each send is charged at its upper bound, which stands unless the outcome shows that it cost less."""
        path = "/api/chat" if self._model.dialect == "ollama" else "chat/completions"
        blanks = 0

        def send() -> Completion:
            self._account.reserve(bound)
            completion = read_reply(self._api, self._api.json(path, self._body(request, blanks)), request.cap)
            self._account.settle(bound.settled_by(completion), bound)
            return completion

        def failed(failure: Failure) -> None:
            nonlocal blanks
            blanks += failure.blank
            self._account.settle(bound * failure.billed, bound)

        return self._api.persist(send, failed)
