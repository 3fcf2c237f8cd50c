"""Attention over a cache with one slot per request, written in place.

A model hands its extra keyword arguments to its attention function, so this needs no change to any model.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

ATTENTION = "periodlab_slots"
# On a CPU, one more call of the attention kernel costs about as much as reading this many positions.
POSITIONS_PER_CALL = 256
# And rows gain from reading their common start together once it is this long.
MIN_COMMON = 96


class SlotCache:
    """Each layer's keys and values, as tensors of (slot, head, position, channel)."""

    def __init__(self) -> None:
        self.slots = self.width = self.resizes = 0
        self.layers: dict[int, list[Tensor]] = {}

    def layer(self, index: int, key: Tensor, value: Tensor) -> list[Tensor]:
        if index not in self.layers:
            self.layers[index] = [self._blank(key), self._blank(value)]
        return self.layers[index]

    def resize(self, slots: int, width: int) -> None:
        """Keep what still fits. One layer is copied at a time, so the cache never exists twice."""
        kept = slice(min(slots, self.slots)), slice(None), slice(min(width, self.width))
        self.slots, self.width, self.resizes = slots, width, self.resizes + 1
        for layer in self.layers.values():
            for side, old in enumerate(layer):
                layer[side] = self._blank(old)
                layer[side][kept] = old[kept]

    def copy(self, source: int, target: int, length: int) -> None:
        for layer in self.layers.values():
            for states in layer:
                states[target, :, :length] = states[source, :, :length]

    def _blank(self, like: Tensor) -> Tensor:
        # Not `empty`: a masked NaN would still spread.
        return like.new_zeros(self.slots, like.shape[1], self.width, like.shape[3])


class Span(NamedTuple):
    """Neighbouring tokens of a pass, the slots that they read, and how many positions of those.

    Either each token has a slot of its own, or all share one. The first `common` positions are alike in all the slots.
    """

    tokens: range
    slots: range
    length: int
    common: int = 0


def spans(lengths: Sequence[int], common: Sequence[int]) -> list[Span]:
    """Group the rows of a decoding step. `common` is how many leading tokens each row shares with the next.

    A group ends where a run of rows with a common start does, or where padding would cost more than another call.
    """
    links = [0, *(count if count >= MIN_COMMON else 0 for count in common), 0]
    groups = [(0, 1, lengths[0])]
    for row, length in enumerate(lengths[1:], 1):
        start, _, longest = groups[-1]
        edge = not links[row] and (links[row - 1] or links[row + 1])
        if edge or max(longest - length, (length - longest) * (row - start)) > POSITIONS_PER_CALL:
            groups.append((row, row + 1, length))
        else:
            groups[-1] = (start, row + 1, max(longest, length))
    return [
        Span(range(start, stop), range(start, stop), length, min(links[start + 1 : stop], default=0))
        for start, stop, length in groups
    ]


class Step:
    """One pass of the model over a line of tokens, each with its position and its slot."""

    def __init__(self, cache: SlotCache, positions: Tensor, slots: Tensor, groups: list[Span]) -> None:
        self.cache, self.positions, self.slots, self.groups = cache, positions, slots, groups
        self._masks: dict[int | None, list[Tensor]] = {}
        self._places: Tensor | None = None

    def write(self, states: Tensor, new: Tensor) -> Tensor:
        """Put this step's keys or values in their places."""
        _, heads, width, channels = states.shape
        if self._places is None:
            lines = self.slots[:, None] * heads + torch.arange(heads, device=new.device)
            self._places = (lines * width + self.positions[:, None]).flatten()
        states.view(-1, channels).index_copy_(0, self._places, new.transpose(1, 2).reshape(-1, channels))
        return states

    def masks(self, window: int | None, repeats: int, dtype: torch.dtype) -> list[Tensor]:
        """For each group, what its queries must not see: the future, and what has left a sliding window."""
        if window not in self._masks:
            self._masks[window] = []
            for tokens, slots, length, _ in self.groups:
                own = self.positions[tokens.start : tokens.stop, None].expand(-1, repeats)
                queries, keys = own.reshape(len(slots), 1, -1, 1), torch.arange(length, device=own.device)
                hidden = (keys > queries) | (keys <= queries - (window or length))
                self._masks[window].append(torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, -torch.inf))
        return self._masks[window]


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    step: Step,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    heads, channels = key.shape[1], key.shape[3]
    keys, values = map(step.write, step.cache.layer(module.layer_idx, key, value), (key, value))
    # Query heads that share a key head become extra query positions, so keys and values are read once, not repeated.
    repeats = query.shape[1] // heads
    queries = query.transpose(1, 2).reshape(-1, heads, repeats, channels)
    outputs = []
    for group, mask in zip(step.groups, step.masks(sliding_window, repeats, keys.dtype), strict=True):
        own = queries[group.tokens.start : group.tokens.stop]
        cached = [states[group.slots.start : group.slots.stop, :, : group.length] for states in (keys, values)]
        if len(group.slots) < len(own):
            outputs.append(
                _apart(scaled_dot_product_attention(_together(own), cached[0], cached[1], mask, scale=scaling), repeats)
            )
        elif group.common and not sliding_window:
            outputs.append(_with_common_start(own, cached, mask, group.common, scaling))
        else:
            outputs.append(scaled_dot_product_attention(own, cached[0], cached[1], mask, scale=scaling))
    return torch.cat(outputs).reshape(1, len(queries), heads * repeats, -1), None


def _with_common_start(queries: Tensor, cached: list[Tensor], mask: Tensor, common: int, scale: float | None) -> Tensor:
    """On a CPU: read the start once, and weigh it against each row's rest by their softmax sums."""
    kernel, repeats = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu, queries.shape[2]
    start, start_sum = kernel(_together(queries), *(states[:1, :, :common] for states in cached), scale=scale)
    rest, rest_sum = kernel(
        queries, *(states[:, :, common:] for states in cached), attn_mask=mask[..., common:], scale=scale
    )
    share = torch.sigmoid(_apart(start_sum, repeats) - rest_sum)[..., None]
    return torch.lerp(rest.float(), _apart(start, repeats).float(), share).to(queries.dtype)


def _together(queries: Tensor) -> Tensor:
    """From (token, head, repeat, channel) to the queries of one row."""
    return queries.transpose(0, 1).flatten(1, 2)[None]


def _apart(row: Tensor, repeats: int) -> Tensor:
    return torch.unflatten(row[0], 1, (-1, repeats)).transpose(0, 1)


AttentionInterface.register(ATTENTION, attend)
