"""Picks each row's next token under its own settings and from its own random stream."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from periodlab.config.models import Sampling
from periodlab.core.errors import UserError

# Candidates taken beyond top-k, since tokens that tie with the k-th stay in and bf16 logits often tie.
ROOM_FOR_TIES = 16


class Decoding(NamedTuple):
    """Sampling settings with nothing left unset. The defaults are those of transformers; a `top_k` of 0 is off."""

    temperature: float = 1.0
    top_p: float = 1.0
    top_k: int = 50
    repetition_penalty: float = 1.0


@dataclass(eq=False)
class Row:
    """A request that is being decoded."""

    key: str
    # The prompt, and room for the whole reply. The first `length` are written.
    tokens: NDArray[np.int32]
    prompt_length: int
    length: int
    decoding: Decoding
    seed: int
    attempt: int
    finished: bool = False
    # How many leading tokens its slot holds.
    cached: int = 0
    # The tokens of each word that the request favours, and by how much.
    favoured: Sequence[list[int]] = ()
    favour: float = 0

    def wanted(self) -> list[int]:
        """The first token of each favoured word that the reply lacks, and the next of one that it has begun."""
        reply = self.tokens[self.prompt_length : self.length].tolist()
        unclaimed, tokens = Counter(reply), set()
        for word in self.favoured:
            if unclaimed[word[0]]:
                unclaimed[word[0]] -= 1
                tokens |= {word[done] for done in range(1, len(word)) if reply[-done:] == word[:done]}
            else:
                tokens.add(word[0])
        return sorted(tokens)

    def shared_with(self, other: "Row") -> int:
        """How many leading tokens the rows share. A row's last token is not yet to be cached, so it does not count."""
        limit = min(self.length, other.length) - 1
        differences = np.flatnonzero(self.tokens[:limit] != other.tokens[:limit])
        return int(differences[0]) if len(differences) else limit


def extend(rows: Sequence[Row], logits: Tensor, stop_ids: set[int]) -> None:
    """Sample each row's next token from its line of `logits`, and mark the rows that this finishes."""
    history = np.empty((len(rows), max(row.length for row in rows)), dtype=np.int64)
    for line, row in zip(history, rows, strict=True):
        line[: row.length], line[row.length :] = row.tokens[: row.length], row.tokens[row.length - 1]
    if wanted := [(line, token) for line, row in enumerate(rows) if row.favoured for token in row.wanted()]:
        lines, tokens = map(list, zip(*wanted, strict=True))
        logits = logits.to(torch.float32, copy=True)
        logits[lines, tokens] += logits.new_tensor([rows[line].favour for line in lines])
    candidates = distribution(logits, torch.from_numpy(history).to(logits.device), [row.decoding for row in rows])
    uniforms = [uniform(row.seed, row.attempt, row.length - row.prompt_length) for row in rows]
    for row, token in zip(rows, draw(*candidates, uniforms), strict=True):
        row.tokens[row.length] = token
        row.cached, row.length = row.length, row.length + 1
        row.finished = token in stop_ids or row.length == len(row.tokens)


def resolve(sampling: Sampling, generation_config: Any) -> Decoding:
    """The request's settings, then the model's own, then the defaults. The model's `do_sample` is not consulted."""
    settings = {
        name: value
        for source in (generation_config, sampling)
        for name in Decoding._fields
        if (value := getattr(source, name)) is not None
    }
    return Decoding(**settings)


def uniform(seed: int, attempt: int, index: int) -> float:
    """The random number in [0, 1) for token `index` of a reply. It has no state for a neighbour or a retry to move."""
    bits = hashlib.blake2b(f"{seed}/{attempt}/{index}".encode(), digest_size=6).digest()
    return int.from_bytes(bits) / 2**48


def distribution(logits: Tensor, history: Tensor, settings: Sequence[Decoding]) -> tuple[Tensor, Tensor]:
    """Each row's candidate tokens and their probabilities, after repetition penalty, temperature, top-k and top-p.

    `history` holds each row's tokens so far, padded with any one of them.
    """
    vocabulary = logits.shape[1]
    temperature, top_p, top_k, penalty = torch.tensor(settings, dtype=torch.float32).to(logits.device).chunk(4, dim=1)
    scores = logits.to(torch.float32, copy=True)
    seen = scores.gather(1, history)
    scores.scatter_(1, history, torch.where(seen < 0, seen * penalty, seen / penalty))

    last = torch.where(top_k > 0, top_k, vocabulary).clamp(max=vocabulary).long() - 1
    count = max(row.top_k or vocabulary for row in settings) + ROOM_FOR_TIES
    while True:
        best, tokens = scores.topk(min(count, vocabulary))
        floor = best.gather(1, last)
        if (best[:, -1:] < floor).all() & best[:, 0].isfinite().all():
            break
        if not best[:, 0].isfinite().all():
            raise UserError(
                "The model's output is not a number; check its weights and its adapter. Some models, such as Gemma, "
                "overflow in fp16, which a GPU without bf16 uses: set `precision: fp32`"
            )
        if count >= vocabulary:
            break
        count *= 4

    # Ascending by score, then by id, so that the order depends on no neighbour's top-k.
    tokens = tokens.sort().values
    scores, order = scores.gather(1, tokens).sort(stable=True)
    tokens = tokens.gather(1, order)
    top = scores[:, -1:]
    greedy = temperature == 0
    scaled = ((scores - top) / temperature.masked_fill(greedy, 1)).masked_fill(scores < floor, -torch.inf)
    tail = scaled.softmax(1).cumsum(1) <= 1 - top_p
    tail[:, -1] = False
    not_first_best = (scores == top).cumsum(1) != 1
    return tokens, scaled.masked_fill(torch.where(greedy, not_first_best, tail), -torch.inf).softmax(1)


def draw(tokens: Tensor, probabilities: Tensor, uniforms: Sequence[float]) -> list[int]:
    """The token of each row at which the cumulative probability passes that row's number from [0, 1)."""
    cumulative = probabilities.double().cumsum(1)
    thresholds = cumulative.new_tensor(uniforms)[:, None] * cumulative[:, -1:]
    chosen: list[int] = tokens.gather(1, torch.searchsorted(cumulative, thresholds, right=True))[:, 0].tolist()
    return chosen
