"""Trains the small judge from scratch: a tokenizer, and a causal model on seeded batches."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedTokenizerFast

from periodlab.config.evaluation import HEAD_WIDTH, SmallJudge
from periodlab.config.models import Device
from periodlab.core.cpu import fastest_precision
from periodlab.core.files import write_text
from periodlab.core.locks import sync
from periodlab.llm.local.devices import dtype_of, prepare
from periodlab.studies.adapter.training.optimising import Checkpoint, History, Shares, optimise

START = "<|passage|>"
PASS_TOKENS = 8192


def pretrain(passages: Sequence[str], settings: SmallJudge, home: Path, device: Device) -> History:
    """Write `home`/model, going on from the checkpoint in `home` if there is one. Returns a row for each step."""
    prepare(device)
    if not (saved := home / "tokenizer.json").exists():
        write_text(saved, learn_tokens(passages, settings.vocabulary).to_str())
    tokenizer: Any = PreTrainedTokenizerFast(tokenizer_file=str(saved), bos_token=START, eos_token=START)
    rows = tokenizer(list(passages), add_special_tokens=False, split_special_tokens=True)["input_ids"]
    network = _new_network(settings, len(tokenizer), tokenizer.bos_token_id).to(device)
    encoded = [np.array([tokenizer.bos_token_id, *ids], np.int32) for ids in rows]
    history = _fit(network, list(batches(encoded, settings)), settings, home / "checkpoint.pt")
    network.save_pretrained(home / "model")
    tokenizer.save_pretrained(home / "model")
    # The checkpoint is about to go.
    for file in (home / "model").iterdir():
        sync(file)
    return history


def learn_tokens(passages: Sequence[str], size: int) -> Any:
    """Byte-level BPE, so that a later word is spelt out at a cost and is never an unknown token."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=True), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=2, special_tokens=[START], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(passages, trainer)
    return tokenizer


def batches(passages: Sequence[Any], settings: SmallJudge) -> Iterator[torch.Tensor]:
    """Rows cut from the shuffled passages, end to end. Each has one token more than the window, as its last target."""
    rng = np.random.default_rng(settings.seed % 2**32)
    for _ in range(settings.epochs):
        stream = torch.from_numpy(np.concatenate([passages[index] for index in rng.permutation(len(passages))]))
        length = min(settings.context_tokens, len(stream) - 1)
        rows = stream.unfold(0, length + 1, length)
        yield from rows.tensor_split(math.ceil(len(rows) / max(1, settings.batch_tokens // length)))


def _new_network(settings: SmallJudge, vocabulary: int, start: int) -> Any:
    torch.manual_seed(settings.seed)
    shape: dict[str, Any] = {
        "vocab_size": vocabulary,
        "hidden_size": settings.width,
        "intermediate_size": 3 * settings.width,
        "num_hidden_layers": settings.layers,
        "num_attention_heads": settings.width // HEAD_WIDTH,
        "max_position_embeddings": settings.context_tokens,
    }
    config = LlamaConfig(**shape, tie_word_embeddings=True, bos_token_id=start, eos_token_id=start)
    return AutoModelForCausalLM.from_config(config)


def _fit(network: Any, steps: list[torch.Tensor], settings: SmallJudge, checkpoint: Path) -> History:
    matrices, gains = ([weight for weight in network.parameters() if weight.ndim == rank] for rank in (2, 1))
    groups = [{"params": matrices, "weight_decay": 0.1}, {"params": gains, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, settings.learning_rate, betas=(0.9, 0.95), fused=True)
    dtype = dtype_of(fastest_precision(network.device.type), network.device.type)

    def shares(batch: torch.Tensor) -> Shares:
        for rows in torch.split(batch.to(network.device).long(), max(1, PASS_TOKENS // batch.shape[1])):
            with torch.autocast(network.device.type, dtype, enabled=dtype != torch.float32):
                logits = network(input_ids=rows[:, :-1], use_cache=False).logits
            loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), rows[:, 1:].flatten())
            yield loss * len(rows) / len(batch), rows[:, 1:].numel()

    saving = Checkpoint(checkpoint, settings.checkpoint_minutes, network.state_dict, network.load_state_dict)
    return optimise(optimiser, steps, shares, dtype, saving, "judge")
