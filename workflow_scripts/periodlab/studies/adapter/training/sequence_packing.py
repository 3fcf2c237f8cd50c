"""Several examples in one forward pass, with no padding, and with a shared start computed once.

The tokens form a tree: examples part where their prompts first differ. Linear layers see each token of the tree once.
Attention alone sees the examples, as rows, so that none can attend to another.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from periodlab.llm.local.devices import before_ampere
from periodlab.studies.adapter.training.examples import Example

ATTENTION = "periodlab_packed"


@dataclass(frozen=True)
class Pack:
    """The examples of one pass, as a tree of tokens."""

    # One entry for each token of the tree: the token, its position, and one of its places in `rows`, flattened.
    tokens: Tensor
    positions: Tensor
    places: Tensor
    # For each reply, the indices of its prompt's tokens and its own. Padding comes last, where no token can see it.
    rows: Tensor
    # For each token of each reply: the index of the token before it.
    predictors: Tensor


def pack(examples: Sequence[Example], device: torch.device) -> Pack:
    width = max(len(example.prompt) + len(reply) - 1 for example in examples for reply in example.replies)
    nodes: dict[tuple[int, int], int] = {}
    tokens, positions, places, predictors = (list[int]() for _ in range(4))
    rows: list[list[int]] = []
    for example in examples:
        for reply in example.replies:
            row, node = [], -1
            for position, token in enumerate(example.prompt + reply[:-1]):
                node = nodes.setdefault((node, token), len(tokens))
                if node == len(tokens):
                    tokens.append(token)
                    positions.append(position)
                    places.append(len(rows) * width + position)
                row.append(node)
            predictors += row[-len(reply) :]
            rows.append(row + [0] * (width - len(row)))
    return Pack(*(torch.tensor(column, device=device) for column in (tokens, positions, places, rows, predictors)))


def passes(examples: Sequence[Example], max_tokens: int) -> Iterator[list[Example]]:
    """Split a batch into forward passes. Examples of like length go together, so that rows need little padding."""
    group: list[Example] = []
    total = 0
    for example in sorted(examples, key=_size):
        if group and total + _size(example) > max_tokens:
            yield group
            group, total = [], 0
        group.append(example)
        total += _size(example)
    yield group


def _size(example: Example) -> int:
    return len(example.prompt) + example.reply_tokens


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    pack: Pack,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    # On a CPU the bf16 kernel is no faster, and at some lengths four times slower.
    dtype = value.dtype if value.is_cuda else torch.float32
    if before_ampere(query.device.type):
        # Its one fast kernel needs a key head for each query head.
        key, value = (states.repeat_interleave(query.shape[1] // states.shape[1], 1) for states in (key, value))

    def as_rows(states: Tensor) -> Tensor:
        gathered = states[0].transpose(0, 1).to(dtype).index_select(0, pack.rows.flatten())
        return torch.unflatten(gathered, 0, pack.rows.shape).transpose(1, 2)

    mask, width = None, pack.rows.shape[1]
    if sliding_window and sliding_window < width:
        mask = torch.ones(width, width, dtype=torch.bool, device=query.device).tril().triu(1 - sliding_window)
    with torch.autocast("cpu", enabled=False):
        output = scaled_dot_product_attention(
            as_rows(query), as_rows(key), as_rows(value), mask, is_causal=mask is None, scale=scaling, enable_gqa=True
        )
    return output.transpose(1, 2).flatten(0, 1).index_select(0, pack.places)[None].to(value.dtype), None


AttentionInterface.register(ATTENTION, attend)
