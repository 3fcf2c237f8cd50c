"""Calls to an HTTP API: its key, what each kind of failure means, and back-off."""

import json
import logging
import os
import random
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import Any, Literal, TypeVar

import httpx2
import openai

from periodlab.config.models import ApiModel
from periodlab.core.errors import UserError
from periodlab.llm.request import Completion

log = logging.getLogger(__name__)
Answer = TypeVar("Answer")

FIRST_PAUSE, LONGEST_PAUSE, LONGEST_RETRY_AFTER = 1.0, 60.0, 3600.0
# A reply without content is paid for each time, so it is asked for less often than after an error.
EMPTY_RESENDS = 2
# A shorter key is a placeholder such as "ollama", and may be an ordinary word of a novel.
SHORTEST_SECRET = 12
# OpenAI may report a reply that reached its cap as an error.
CAP_REACHED = "max_tokens or model output limit was reached"

# `passing`: worth another try. `request`: this request will never work. `service`: none will.
Fault = Literal["passing", "request", "service"]


class Failure(UserError):
    """`billed` says that the service may have charged for the call all the same."""

    def __init__(
        self, message: str, fault: Fault, status: int = 0, code: str = "", pause: float = 0, billed: bool = False
    ) -> None:
        super().__init__(message)
        self.fault, self.status, self.code, self.pause, self.billed = fault, status, code, pause, billed

    @property
    def blank(self) -> bool:
        """Whether the service did reply, but without content."""
        return self.status == 200

    def is_final(self, resends: int, retries: int) -> bool:
        """Whether to give up on a request that has been sent again so many times."""
        return self.fault != "passing" or resends >= (min(retries, EMPTY_RESENDS) if self.blank else retries)


class Api:
    def __init__(self, model: ApiModel, key: str | None = None) -> None:
        self.model = model
        self._key = key or _key_from_environment(model)
        self._reached = False
        self._closed = threading.Event()
        self.sdk = openai.OpenAI(
            base_url=model.url,
            # Given no key, the SDK would send OPENAI_API_KEY.
            api_key=self._key or "none",
            # The SDK's own retries would create a batch twice.
            max_retries=0,
            timeout=httpx2.Timeout(model.timeout_seconds, connect=30),
            # A cluster's proxy cannot reach this computer's loopback, and has no business with it.
            http_client=openai.DefaultHttpxClient(trust_env=not model.loopback),
        )

    def close(self) -> None:
        self._closed.set()
        self.sdk.close()

    def json(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """One GET, or POST of `body`. A path with a leading slash starts beside `/v1` and not under it."""
        url = self.model.url.removesuffix("/v1") + path if path.startswith("/") else path
        send = self.sdk.get if body is None else partial(self.sdk.post, body=body)
        return parse_json(send(url, cast_to=httpx2.Response).content)

    def persist(self, call: Callable[[], Answer], failed: Callable[[Failure], None] = lambda _: None) -> Answer:
        """Make the call until it works or cannot, telling `failed` of each failure. No Failure holds the key."""
        attempt = 0
        while True:
            try:
                answer = call()
            except (openai.APIError, json.JSONDecodeError) as error:
                failure = self._diagnose(error, attempt)
            except Failure as error:
                failure = error
            else:
                self._reached = True
                return answer
            failed(failure)
            if failure.is_final(attempt, self.model.retries):
                raise failure
            pause = max(failure.pause, min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.5, 1))
            log.info("%s; trying again in %.1f s", failure, pause)
            if self._closed.wait(pause):
                raise failure
            attempt += 1

    def failure(self, status: int, body: Any, pause: float = 0) -> Failure:
        """What an error reply means."""
        error = body.get("error", body) if isinstance(body, dict) else body
        details = error if isinstance(error, dict) else {"message": error}
        code = f"{details.get('code')} {details.get('type')}"
        said = " ".join(self.hide_key(str(details.get("message") or error)).split())[:400]
        fault: Fault = "request"
        if status == 401:
            # The reply may quote a part of the key.
            fault, said = "service", f"put a valid key in {self.model.key_variable or 'the variable api_key_env names'}"
        elif status == 404:
            fault, said = "service", f"{said}; check `model` and `base_url`"
        elif status in (402, 403) or re.search("insufficient_quota|billing", code):
            fault = "service"
        elif status in (408, 409, 429) or status >= 500:
            fault = "passing"
        billed = status == 408 or status >= 500 or CAP_REACHED in said
        return Failure(f"{self.model.url} answered {status}: {said}", fault, status, code, pause, billed)

    def hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def cleaned(self, completion: Completion) -> Completion:
        """Without the key, should the server have echoed it."""
        if len(self._key) < SHORTEST_SECRET:
            return completion
        text, model, revision = map(self.hide_key, (completion.text, completion.model, completion.revision))
        return replace(completion, text=text, model=model, revision=revision)

    def _diagnose(self, error: Exception, attempt: int) -> Failure:
        if isinstance(error, openai.APIStatusError):
            self._reached = True
            return self.failure(error.status_code, error.body, _retry_after(error.response.headers))
        cause = self.hide_key(str(error.__cause__ or error))
        unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
        # A server that was never there is a mistake in the config, and not worth minutes of waiting.
        if isinstance(error.__cause__, httpx2.ConnectError) and not self._reached and attempt > 0:
            return Failure(f"cannot reach {self.model.url} ({cause}); check the server and base_url", "service")
        return Failure(f"no whole reply from {self.model.url} ({cause})", "passing", billed=not unsent)


def parse_json(data: bytes) -> Any:
    """A stray byte or a raw control character does not cost the reply that holds it."""
    return json.loads(data.decode("utf-8-sig", errors="replace"), strict=False)


def _key_from_environment(model: ApiModel) -> str:
    if model.key_variable is None:
        return ""
    key = os.environ.get(model.key_variable, "").strip()
    if not re.fullmatch(r"[!-~]+", key):
        fault = "holds spaces or characters that no key has" if key else "is not set"
        raise UserError(f"model {model.name} takes its key from the variable {model.key_variable}, which {fault}")
    return key


def _retry_after(headers: Mapping[str, str]) -> float:
    """The header holds seconds or a date."""
    value = headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return min(float(value), LONGEST_RETRY_AFTER)
    date = parsedate_tz(value)
    return min(mktime_tz(date) - time.time(), LONGEST_RETRY_AFTER) if date else 0
