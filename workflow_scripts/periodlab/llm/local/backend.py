"""The back end that runs a model inside the job. A waiting request starts as soon as the batch has room for it."""

import gc
import heapq
import itertools
import logging
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
import torch

from periodlab.config.models import Device, TransformersModel
from periodlab.core.errors import UserError
from periodlab.llm.local.attention import ATTENTION
from periodlab.llm.local.cpu_linear import pack_linear_layers
from periodlab.llm.local.devices import before_ampere, free_bytes, is_out_of_memory
from periodlab.llm.local.loading import apply_adapter, is_tested, load_chat, load_config, load_weights, window_of
from periodlab.llm.local.padded_batch import PaddedBatch
from periodlab.llm.local.sampling import Row, resolve
from periodlab.llm.local.slot_batch import SlotBatch
from periodlab.llm.request import Completion, Finish, Request
from periodlab.llm.weights import name_as_run

log = logging.getLogger(__name__)

# The share of free memory that the cache may grow to. Other jobs share the host's, and running out of it kills.
CACHE_SHARE = {"cuda": 0.8, "cpu": 0.5}
FRONT = 0


class LocalBackend:
    """`revision` and `adapter_revision` are hub commits, or empty for folders."""

    def __init__(self, model: TransformersModel, revision: str, adapter_revision: str, device: Device) -> None:
        self.model, self.revision = model, revision
        config = load_config(model, revision)
        self.window, self.chat = window_of(config, model.context_tokens), load_chat(model, revision)
        tested = is_tested(config, self.window)
        network = load_weights(model, revision, device, ATTENTION if tested else None).eval()
        if model.adapter:
            network = apply_adapter(network, model.adapter, adapter_revision).eval()
        # Other architectures may read a linear layer's weights, which packing hides.
        if tested and device == "cpu":
            pack_linear_layers(network)
        self._name = name_as_run(model.model, model.precision, before_ampere(device))
        limits = network, model.max_batch, model.batch_tokens or 0
        graphs = device == "cuda" and model.cuda_graphs
        self.batch = SlotBatch(*limits, graphs) if tested else PaddedBatch(*limits, self.window)
        if model.batch_tokens is None:
            token_bytes = self.batch.token_bytes()
            self.batch.max_tokens = int(free_bytes(network.device) * CACHE_SHARE[device]) // token_bytes
        # A heap: earlier rounds first, and within a round the longest, so that rows of like length run together.
        self._waiting: list[tuple[int, int, int, Row]] = []
        self._round, self._arrivals = FRONT + 1, itertools.count()
        # Called after each step with the tokens of the replies that are under way.
        self.on_step: Callable[[int], None] = lambda tokens: None
        self._answers: deque[tuple[str, Completion | UserError]] = deque()

    def submit(self, key: str, request: Request) -> None:
        prompt = self.chat.prompt(request.messages)
        if len(prompt) + request.max_tokens > self.window:
            self._answer(key, "", "overflow", len(prompt), 0)
            return
        tokens = np.pad(np.array(prompt, dtype=np.int32), (0, request.max_tokens))
        decoding = resolve(request.sampling, self.chat.generation_config)
        row = Row(key, tokens, len(prompt), len(prompt), decoding, request.seed, request.attempt)
        row.favoured = [self.chat.tokenizer.encode(word, add_special_tokens=False) for word in request.favoured]
        row.favour = request.favour
        # A sequel jumps the queue to find its context still cached. When the queue is short it takes its turn
        # instead, or the last few novels would be written at the end, in a nearly empty batch.
        jumps = len(self._waiting) >= len(self.batch.rows) and any(
            other.finished and 2 * row.shared_with(other) >= len(prompt) for other in self.batch.rows
        )
        self._queue(row, FRONT if jumps else self._round)

    def collect(self) -> Iterator[tuple[str, Completion | UserError]]:
        self._round += 1
        while not self._answers and (self._waiting or self.batch.running):
            try:
                self._advance()
                continue
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback holds the tensors.
            self._split()
        while self._answers:
            yield self._answers.popleft()

    def close(self) -> None:
        self.batch = SlotBatch(None, 0, 0)
        gc.collect()
        torch.cuda.empty_cache()

    def _queue(self, row: Row, turn: int) -> None:
        heapq.heappush(self._waiting, (turn, -len(row.tokens), next(self._arrivals), row))

    def _advance(self) -> None:
        while self._waiting and self.batch.has_room(row := self._waiting[0][-1]):
            self.batch.add(row, len(self._waiting) - 1)
            heapq.heappop(self._waiting)
        self._deliver(self.batch.step(self.chat.stop_ids))
        if not self._answers:
            self.on_step(sum(row.length - row.prompt_length for row in self.batch.running))

    def _deliver(self, finished: list[Row]) -> None:
        for row in finished:
            prompt, reply = (part.tolist() for part in np.split(row.tokens[: row.length], [row.prompt_length]))
            finish: Finish = "stop" if reply[-1] in self.chat.stop_ids else "length"
            self._answer(row.key, self.chat.reply(prompt, reply), finish, len(prompt), len(reply))

    def _split(self) -> None:
        """Go on with a cache of half the size. The rows keep the tokens that they have."""
        slots, width = self.batch.size
        if isinstance(self.batch, PaddedBatch):
            # Its step was cut short, and had not yet handed these over.
            self._deliver([row for row in self.batch.rows if row.finished])
        for row in self.batch.clear():
            self._queue(row, FRONT - 1)
        torch.cuda.empty_cache()
        if slots > 1:
            self.batch.max_tokens = slots // 2 * width
            log.warning("%s: out of memory; going on with %d cached tokens", self.model.name, self.batch.max_tokens)
            return
        row = heapq.heappop(self._waiting)[-1]
        problem = (
            f"{self.model.name} runs out of memory on one request of {len(row.tokens):,} tokens; "
            "give the job more memory, lower `context_tokens`, or set `precision: nf4`"
        )
        self._answers.append((row.key, UserError(problem)))

    def _answer(self, key: str, text: str, finish: Finish, prompt_tokens: int, completion_tokens: int) -> None:
        completion = Completion(text, finish, prompt_tokens, completion_tokens, self._name, self.revision)
        self._answers.append((key, completion))
