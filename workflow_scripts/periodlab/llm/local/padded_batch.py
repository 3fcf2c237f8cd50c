"""Decodes any architecture through the library's own `generate`, a padded batch at a time."""

import inspect
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from periodlab.llm.local.loading import switches_encoding
from periodlab.llm.local.sampling import Row, extend


class PaddedBatch:
    """Stands in for `SlotBatch`, but one step takes every row to its end. Sampling stays ours, with each row's seed."""

    def __init__(self, network: Any, max_rows: int, max_tokens: int, window: int) -> None:
        self.network, self.max_rows, self.max_tokens, self._window = network, max_rows, max_tokens, window
        self.rows: list[Row] = []
        # A model that cannot be told where a row starts may read its padding, so its rows must be of one length.
        told = "position_ids" in inspect.signature(network.forward).parameters
        self._pads = told and not switches_encoding(network.config, window)
        # `generate` would act on the model's own settings, on top of ours.
        network.generation_config = GenerationConfig()

    @property
    def running(self) -> list[Row]:
        return [row for row in self.rows if not row.finished]

    @property
    def size(self) -> tuple[int, int]:
        """The rows that memory was taken for, and the tokens in each."""
        return len(self.rows), _width(self.rows)

    def token_bytes(self) -> int:
        """A generous guess at one token's cache, and at its activations and attention while all prompts are read."""
        config = self.network.config.get_text_config()
        heads = getattr(config, "num_attention_heads", 1)
        shared = (getattr(config, "num_key_value_heads", None) or heads) / heads
        states = config.hidden_size * (2 * config.num_hidden_layers * shared + 16) * self.network.dtype.itemsize
        return int(states + 4 * self._window * (2 * heads if config._attn_implementation == "eager" else 1))

    def has_room(self, row: Row) -> bool:
        rows = [*self.running, row]
        if len(rows) == 1:
            return True
        # A finished row moves on with the others, and must not pass the model's last position.
        fits = len(rows) <= min(self.max_rows, self.max_tokens // _width(rows)) and _width(rows) <= self._window
        return fits and (self._pads or row.length == rows[0].length)

    def add(self, row: Row, waiting: int) -> None:
        self.rows = [*self.running, row]

    @torch.inference_mode()
    def step(self, stop_ids: set[int]) -> list[Row]:
        """Write every running row's reply, and return the rows."""
        rows = self.rows = self.running
        tokens = torch.zeros(len(rows), max(row.length for row in rows), dtype=torch.long)
        mask = torch.zeros_like(tokens)
        for index, row in enumerate(rows):
            tokens[index, -row.length :], mask[index, -row.length :] = torch.from_numpy(row.tokens[: row.length]), 1

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            """Leaves greedy search only the token that each row has sampled."""
            extend(self.running, logits[[not row.finished for row in rows]], stop_ids)
            chosen = torch.tensor([[row.tokens[row.length - 1]] for row in rows], device=logits.device).long()
            return torch.full_like(logits, -torch.inf).scatter_(1, chosen, 0)

        def finished(ids: Tensor, *_: object, **__: object) -> Tensor:
            return ids.new_full((len(rows),), not self.running, dtype=torch.bool)

        self.network.generate(
            input_ids=tokens.to(self.network.device),
            attention_mask=mask.to(self.network.device),
            max_new_tokens=_width(rows) - tokens.shape[1],
            logits_processor=[choose],
            stopping_criteria=[finished],
            do_sample=False,
            use_cache=True,
            pad_token_id=0,
        )
        return rows

    def clear(self) -> list[Row]:
        """Empty the batch, and return the rows that were running."""
        running, self.rows = self.running, []
        return running


def _width(rows: list[Row]) -> int:
    """The longest start, and after it the longest reply that is still allowed."""
    return max(row.length for row in rows) + max(len(row.tokens) - row.length for row in rows)
