"""The requests that are being decoded together, each in its own slot of the cache."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from periodlab.llm.local.attention import SlotCache, Span, Step, spans
from periodlab.llm.local.graphs import Replayer
from periodlab.llm.local.sampling import Decoding, Row, extend

WIDTH_STEP = 128
PREFILL_TOKENS = 512
# A pass of the model costs about as much as this many more tokens in another.
TOKENS_PER_PASS = 32
# A recorded step has a fixed shape, so its rows and its length are rounded up to multiples of these.
GRAPH_ROWS, GRAPH_LENGTH = 8, 256
# Not cuDNN, which builds a plan for each new shape.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class SlotBatch:
    """Row i lies in slot i. A finished row stays until the next step, since its sequel starts with the same tokens."""

    def __init__(self, network: Any, max_rows: int, max_tokens: int, graphs: bool = False) -> None:
        self.network, self.max_rows, self.max_tokens = network, max_rows, max_tokens
        self.cache = SlotCache()
        self.rows: list[Row] = []
        self._replayer = Replayer(graphs)

    @property
    def running(self) -> list[Row]:
        return [row for row in self.rows if not row.finished]

    @property
    def size(self) -> tuple[int, int]:
        """The rows that memory was taken for, and the tokens in each."""
        return self.cache.slots, self.cache.width

    def token_bytes(self) -> int:
        """The cache's size for one token, found by running one."""
        probe = SlotBatch(self.network, 1, 1)
        probe.add(Row("", np.zeros(2, dtype=np.int32), 2, 2, Decoding(), 0, 0), 0)
        probe.read_prompts()
        return sum(states.nbytes for layer in probe.cache.layers.values() for states in layer) // probe.cache.width

    def has_room(self, row: Row) -> bool:
        rows = [*self.running, row]
        return len(rows) <= self._capacity(_width(rows))

    @torch.inference_mode()
    def add(self, row: Row, waiting: int) -> None:
        """Give `row` a slot, with as much of its start as another slot holds. `waiting` more may follow."""
        rows = [*self.running, row]
        width = _width(rows)
        if len(rows) > self.cache.slots or width > self.cache.width:
            slots = min(self._capacity(width), max(len(rows) + waiting, len(self.rows)))
            if slots < len(self.rows):
                self._drop_finished()
            self.cache.resize(slots, width)
        common = [(row.shared_with(other), other) for other in self.rows]
        held = max((min(count, other.cached) for count, other in common), default=0)
        if any(count >= held + TOKENS_PER_PASS for count, _ in common):
            self.read_prompts()
        shared = [min(count, other.cached) for count, other in common]
        free = [slot for slot, other in enumerate(self.rows) if other.finished]
        slot = max(free, key=shared.__getitem__, default=len(self.rows))
        row.cached = max(shared, default=0)
        if row.cached and not (free and shared[slot] == row.cached):
            self.cache.copy(shared.index(row.cached), slot, row.cached)
        self.rows[slot : slot + 1] = [row]

    @torch.inference_mode()
    def read_prompts(self) -> None:
        """Cache all but the last token of every row, with the prompts of several rows in one pass."""
        while unread := [(slot, row) for slot, row in enumerate(self.rows) if row.cached < row.length - 1]:
            columns, groups, start = [], [], 0
            for slot, row in unread:
                positions = np.arange(row.cached, min(row.cached + PREFILL_TOKENS - start, row.length - 1))
                columns.append(np.stack([row.tokens[positions], positions, np.full_like(positions, slot)]))
                row.cached += len(positions)
                tokens = range(start, start := start + len(positions))
                # GPU kernels want an aligned mask.
                groups.append(Span(tokens, range(slot, slot + 1), _round_up(row.cached, 16)))
                if start == PREFILL_TOKENS:
                    break
            self._run(self.network.base_model, torch.from_numpy(np.hstack(columns)).to(self.network.device), groups)

    @torch.inference_mode()
    def step(self, stop_ids: set[int]) -> list[Row]:
        """Give each running row one more token, and return those that it finishes."""
        self._drop_finished()
        self.read_prompts()
        extend(self.rows, self._logits(np.array([row.tokens[row.length - 1] for row in self.rows])), stop_ids)
        return [row for row in self.rows if row.finished]

    def clear(self) -> list[Row]:
        """Free the cache, and return the rows that were running."""
        running = self.running
        self.cache, self.rows, self._replayer = SlotCache(), [], Replayer(self._replayer.enabled)
        return running

    def _logits(self, tokens: NDArray[np.int64]) -> Tensor:
        lengths = [row.length for row in self.rows]
        if self._replayer.enabled or self.network.device.type == "cuda":
            # The extra rows write to slots that nobody holds.
            rows = range(min(_round_up(len(lengths), GRAPH_ROWS), self.cache.slots))
            groups = [Span(rows, rows, min(_round_up(max(lengths), GRAPH_LENGTH), self.cache.width))]
        else:
            groups = spans(lengths, [row.shared_with(other) for row, other in pairwise(self.rows)])
        inputs = np.zeros((3, groups[-1].slots.stop), dtype=np.int64)
        inputs[:2, : len(lengths)], inputs[2] = (tokens, np.subtract(lengths, 1)), np.arange(inputs.shape[1])
        logits = self._replayer.run(
            (*groups, self.cache.resizes),
            lambda values: self._run(self.network, values, groups).logits,
            torch.from_numpy(inputs).to(self.network.device),
        )
        return logits[0, : len(lengths)]

    def _run(self, module: Any, inputs: Tensor, groups: list[Span]) -> Any:
        """`inputs` stacks tokens, their positions and their slots."""
        step = Step(self.cache, inputs[1], inputs[2], groups)
        with sdpa_kernel(KERNELS):
            return module(input_ids=inputs[:1], position_ids=inputs[1:2], use_cache=False, step=step)

    def _drop_finished(self) -> None:
        """Fill each gap with the last row, so that a step reads one dense block of slots."""
        for slot in reversed(range(len(self.rows))):
            if self.rows[slot].finished:
                if slot < len(self.rows) - 1:
                    self.cache.copy(len(self.rows) - 1, slot, self.rows[-1].cached)
                self.rows[slot] = self.rows[-1]
                self.rows.pop()

    def _capacity(self, width: int) -> int:
        return max(1, min(self.max_rows, self.max_tokens // width))


def _width(rows: list[Row]) -> int:
    return _round_up(max(len(row.tokens) for row in rows), WIDTH_STEP)


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step
