"""The back end for a running server: a bounded number of requests in flight."""

import threading
from collections.abc import Iterator
from queue import SimpleQueue

from periodlab.config.models import ServerModel
from periodlab.core.errors import UserError
from periodlab.llm.budget import prompt_token_bound
from periodlab.llm.remote.api import Api, Failure
from periodlab.llm.remote.chat import chat_body, read_rejection, read_reply
from periodlab.llm.remote.context import check_server, count_prompt
from periodlab.llm.request import Completion, Request

# So many requests in a row that use up their retries mean that the server is down.
GIVE_UP_AFTER = 8


class ServerBackend:
    def __init__(self, model: ServerModel, key: str | None = None) -> None:
        self._model, self._api = model, Api(model, key)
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
            except Exception as error:  # Raised again by `collect`, which would otherwise wait for ever.
                outcome = error
            self._answers.put((key, outcome))

    def _answer(self, request: Request) -> Completion:
        model, api = self._model, self._api
        body = chat_body(model, request)
        path = "/api/chat" if model.dialect == "ollama" else "chat/completions"
        room = model.context_tokens - request.max_tokens
        doubtful = not model.hosted and prompt_token_bound(request) > room
        try:
            prompt_tokens = api.persist(lambda: count_prompt(api, body)) if doubtful else 0
            if not doubtful or prompt_tokens <= room:
                completion = api.persist(lambda: read_reply(api, api.json(path, body)))
                prompt_tokens = completion.prompt_tokens
                if model.hosted or prompt_tokens <= room:
                    return completion
        except Failure as failure:
            return read_rejection(model, failure)
        return Completion("", "overflow", prompt_tokens, 0, model.model)
