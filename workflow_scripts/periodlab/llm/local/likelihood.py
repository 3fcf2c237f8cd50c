"""The log-likelihood of many passages at once. Each token is scored once, after a beginning-of-text token."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from periodlab.config.models import Device, TransformersModel
from periodlab.core.errors import UserError
from periodlab.llm.local.cpu_linear import pack_linear_layers
from periodlab.llm.local.loading import ARCHITECTURES, load_tokenizer, load_weights, window_of

# A CPU is fastest on a batch that stays in its cache, and a GPU on one that fills it.
BATCH_TOKENS = {"cpu": 512, "cuda": 16_384}
MAX_LOGITS = 2**29
# The same holds for the loss, which takes the logits in fp32 this many at a time.
LOSS_LOGITS = {"cpu": 2**18, "cuda": 2**27}
# On a CPU a padding token costs as much as any other, and a small batch costs little more than a large one.
MAX_PADDING = {"cpu": 0.08, "cuda": 1.0}
IGNORED = -100


class Window(NamedTuple):
    """A stretch of one passage that fits the model's context."""

    passage: int
    ids: list[int]
    # How many of the last ids are scored here. Those before them are context.
    scored: int


def windows(passage: int, ids: list[int], size: int) -> Iterator[Window]:
    """Windows of at most `size` ids that overlap by half or more, and score every id but the first once."""
    done, end = 1, min(len(ids), size)
    while done < len(ids):
        yield Window(passage, ids[max(0, end - size) : end], end - done)
        done, end = end, min(len(ids), end + size // 2)


class Scorer:
    """Scores passages under a causal model, in batches of windows of like length."""

    def __init__(self, network: Any, tokenizer: Any, context_tokens: int) -> None:
        self.network, self.tokenizer, config = network, tokenizer, network.config.get_text_config()
        self.window = window_of(config, context_tokens)
        # A model without a beginning-of-text token saw its documents start after the previous one's end.
        self.start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if self.start is None:
            raise UserError("the judge's tokenizer has no token for the start or the end of a text; choose another")
        self.device = next(network.parameters()).device
        self.batch_tokens = min(BATCH_TOKENS[self.device.type], MAX_LOGITS // config.vocab_size)

    def score(self, passages: Sequence[str]) -> list[tuple[float, int]]:
        """Each passage's negative log-likelihood and its number of tokens."""
        encoded = self.tokenizer(list(passages), add_special_tokens=False, split_special_tokens=True, verbose=False)
        rows = encoded["input_ids"]
        parts = [part for index, ids in enumerate(rows) for part in windows(index, [self.start, *ids], self.window)]
        parts.sort(key=lambda part: len(part.ids))
        losses, order = [], []
        while parts:
            batch = [parts.pop()]
            width = len(batch[0].ids)
            shortest = width * (1 - MAX_PADDING[self.device.type])
            while parts and len(parts[-1].ids) >= shortest and (len(batch) + 1) * width <= self.batch_tokens:
                batch.append(parts.pop())
            losses.append(self._losses(batch))
            order += [part.passage for part in batch]
        totals = torch.zeros(len(rows), dtype=torch.float64)
        if losses:
            totals.index_add_(0, torch.tensor(order), torch.cat(losses).cpu().double())
        if not totals.isfinite().all():
            raise UserError("the judge gave numbers that are not finite; set its `precision: fp32`")
        return list(zip(totals.tolist(), map(len, rows), strict=True))

    @torch.inference_mode()
    def _losses(self, batch: Sequence[Window]) -> torch.Tensor:
        """Padding goes on the right, where causal attention hides it without a mask."""
        width = len(batch[0].ids) - 1
        inputs, targets = [], []
        for _, ids, scored in batch:
            padding = width + 1 - len(ids)
            inputs.append(ids[:-1] + ids[:1] * padding)
            targets.append([IGNORED] * (len(ids) - 1 - scored) + ids[-scored:] + [IGNORED] * padding)
        logits = self.network(input_ids=torch.tensor(inputs, device=self.device), use_cache=False).logits
        wanted = torch.tensor(targets, device=self.device).flatten()
        logits, step = logits.flatten(0, 1), max(1, LOSS_LOGITS[self.device.type] // logits.shape[-1])
        losses = [
            torch.nn.functional.cross_entropy(logits[at : at + step].float(), wanted[at : at + step], reduction="none")
            for at in range(0, len(wanted), step)
        ]
        return torch.cat(losses).view(len(batch), width).sum(1)


def load_scorer(model: TransformersModel, commit: str, device: Device) -> Scorer:
    tokenizer, network = load_tokenizer(model.model, commit), load_weights(model, commit, device)
    if device == "cpu" and network.config.model_type in ARCHITECTURES:
        pack_linear_layers(network)
    return Scorer(network.eval(), tokenizer, model.context_tokens)
