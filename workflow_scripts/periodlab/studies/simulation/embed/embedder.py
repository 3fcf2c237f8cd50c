"""A sentence-transformers model that is fed tokens, so that a text is tokenised once and nothing is cut off."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from periodlab.config.models import Device
from periodlab.core.cpu import has_bf16
from periodlab.core.errors import UserError
from periodlab.llm.local.devices import dtype_of, if_out_of_memory, prepare

# Models that have positions for more than this were seldom trained on more.
MAX_CHUNK_TOKENS = 32_000
MIN_CHUNK_TOKENS = 16
# A CPU is fastest on a batch that stays in its cache, and a GPU on one that fills it.
BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}
# Up to this window, the scores of plain attention stay in a CPU's cache.
PLAIN_ATTENTION_TOKENS = 512
_PARAGRAPHS_CHARACTERS = 20_000

Ids = NDArray[np.int32]


@dataclass(frozen=True)
class Tokens:
    """A whole text as tokens, which can be cut between words."""

    ids: Ids
    # Where each word starts, and last the number of tokens.
    starts: NDArray[np.intp]

    def cut(self, start: int, most: int) -> int:
        """The end of the longest run of whole words from `start` that has at most `most` tokens."""
        end = int(self.starts[np.searchsorted(self.starts, start + most, "right") - 1])
        return end if end > start else start + most

    def spans(self, start: int, end: int, most: int) -> list[tuple[int, int]]:
        """Chunks that cover every token from `start` to `end` once."""
        spans = []
        while start < end:
            spans.append((start, start := min(self.cut(start, most), end)))
        return spans


def _shared_start(first: list[int], second: list[int]) -> list[int]:
    return first[: next(index for index, token in enumerate(first) if token != second[index])]


class Embedder:
    """Embeds chunks of up to `chunk_tokens` tokens, each after `prefix`."""

    def __init__(self, folder: Path, prefix: str, chunk_tokens: int | None, precision: str, device: Device) -> None:
        prepare(device)
        if not (folder / "modules.json").is_file():
            raise UserError(f"{folder} is no sentence-transformers model, so its pooling is unknown; choose another")
        options = {"dtype": dtype_of(precision, device)}
        with if_out_of_memory("the embedding model does not fit in memory; choose a smaller one, or a larger GPU"):
            self.model = SentenceTransformer(str(folder), device=device, model_kwargs=options).eval()
        self.device = device
        # Whatever the model itself puts round a text: special tokens, the prefix and any template.
        whole = {"text": {"truncation": False}}
        one, two = (self.model.preprocess([digit], prompt=prefix, processing_kwargs=whole) for digit in "12")
        first, second = one["input_ids"][0].tolist(), two["input_ids"][0].tolist()
        self._before, self._after = _shared_start(first, second), _shared_start(first[::-1], second[::-1])[::-1]
        self._features: dict[str, Any] = {name: one[name] for name in ("prompt_length", "modality") if name in one}
        transformer: Any = self.model[0]
        config = transformer.config
        # A decoder would otherwise keep every layer's keys and values, for a next token that never comes.
        config.use_cache = False
        positions = getattr(config, "max_position_embeddings", None)
        window = min(limit for limit in (self.model.max_seq_length, positions) if limit)
        # Without AMX, torch's fused attention multiplies in fp32, and leaves the processor's bf16 unused.
        wastes_bf16 = has_bf16() and not torch.cpu.get_capabilities().get("amx_bf16")
        if (device, precision) == ("cpu", "bf16") and wastes_bf16 and window <= PLAIN_ATTENTION_TOKENS:
            transformer.auto_model.set_attn_implementation("eager")
        room = window - len(self._before) - len(self._after)
        if room < (chunk_tokens or MIN_CHUNK_TOKENS):
            raise UserError(
                f"the embedding model reads {window:,} tokens, which leaves {max(room, 0):,} after the instruction; "
                "shorten the instruction, or lower chunk_tokens"
            )
        self.chunk_tokens = chunk_tokens or min(room, MAX_CHUNK_TOKENS)
        self._tokenizer = self.model.tokenizer.backend_tokenizer
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # A "[SEP]" in a book is text.
        self._tokenizer.encode_special_tokens = True

    def tokenise(self, prose: str) -> Tokens:
        """The text's tokens. It is handed over in runs of whole paragraphs, which the tokenizer takes in parallel."""
        runs, start = [], 0
        while start < len(prose):
            end = prose.find("\n", start + _PARAGRAPHS_CHARACTERS) + 1 or len(prose)
            runs.append(prose[start:end])
            start = end
        encodings = self._tokenizer.encode_batch(runs, add_special_tokens=False)
        ids = np.concatenate([np.array(encoding.ids, np.int32) for encoding in encodings])
        new_word = np.concatenate([np.diff(np.array(encoding.word_ids), prepend=-1) != 0 for encoding in encodings])
        return Tokens(ids, np.append(np.flatnonzero(new_word), len(ids)))

    @torch.inference_mode()
    def embed(self, chunks: Sequence[Ids]) -> NDArray[np.float32]:
        """A unit vector for each chunk. Only chunks of one length share a batch, so none is padded."""
        by_length = defaultdict(list)
        for index, chunk in enumerate(chunks):
            by_length[len(chunk)].append(index)
        order, vectors = [], []
        for length, indices in by_length.items():
            size = max(1, BATCH_TOKENS[self.device] // (len(self._before) + length + len(self._after)))
            for start in range(0, len(indices), size):
                order += (batch := indices[start : start + size])
                rows = [np.concatenate([self._before, chunks[index], self._after]) for index in batch]
                vectors.append(self._forward(torch.from_numpy(np.array(rows, np.int64)).to(self.device)))
        result: NDArray[np.float32] = torch.cat(vectors).cpu().numpy()[np.argsort(order)]
        if not np.isfinite(result).all():
            raise UserError("the embedding model gave numbers that are not finite; set its `precision: fp32`")
        return result

    def _forward(self, ids: torch.Tensor) -> torch.Tensor:
        features = {**self._features, "input_ids": ids, "attention_mask": torch.ones_like(ids)}
        with if_out_of_memory(
            f"the embedding model runs out of memory on chunks of {ids.shape[1]:,} tokens; "
            "lower `simulation.embedding.chunk_tokens`, or choose a smaller model or a larger GPU"
        ):
            return torch.nn.functional.normalize(self.model(features)["sentence_embedding"].float())
