"""The judge against one passage at a time through the same model, on a GPU if there is one."""

import math
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from benchmarks.device import DEVICE
from benchmarks.result import Result
from periodlab.config.models import TransformersModel
from periodlab.corpus.text.normalise import normalise
from periodlab.layout import RESOURCES
from periodlab.llm.local.loading import precision_options
from periodlab.llm.perplexity import Judge

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TARGETS = {"cpu": 1.0, "cuda": 5.0}
# One paragraph's candidates, and a table's.
SIZES = {"cpu": (16, 64), "cuda": (16, 2000)}
# bf16 rounds differently in each batch.
TOLERANCES = {"fp32": 1e-3, "bf16": 5e-2}


def passages(count: int) -> list[str]:
    """Distinct runs of 20 to 160 words."""
    words, rng = (RESOURCES / "premises.txt").read_text(encoding="utf-8").split(), random.Random(count)
    starts = [rng.randrange(len(words)) for _ in range(count)]
    return [" ".join([f"{n}.", *(2 * words)[start : start + rng.randint(20, 160)]]) for n, start in enumerate(starts)]


@torch.inference_mode()
def one_at_a_time(network: Any, tokenizer: Any, texts: Sequence[str]) -> list[float]:
    found = []
    for text in texts:
        ids = [tokenizer.bos_token_id, *tokenizer.encode(normalise(text), add_special_tokens=False)]
        row = torch.tensor([ids], device=network.device)
        found.append(math.exp(network(row, labels=row, use_cache=False).loss.item()))
    return found


def run(workdir: Path) -> list[Result]:
    logging.disable_progress_bar()
    results = []
    for precision, tolerance in TOLERANCES.items():
        settings = {"name": "judge", "backend": "transformers", "model": MODEL, "precision": precision}
        judge = Judge(TransformersModel.model_validate(settings), workdir / "store", DEVICE)
        network = AutoModelForCausalLM.from_pretrained(MODEL, device_map=DEVICE, **precision_options(precision, DEVICE))
        tokenizer = AutoTokenizer.from_pretrained(MODEL)
        # Loading and the first call are outside both timings.
        judge.perplexities(passages(2))
        one_at_a_time(network, tokenizer, passages(2))
        for count in SIZES[DEVICE]:
            texts, started = passages(count), time.perf_counter()
            ours = judge.perplexities(texts)
            between = time.perf_counter()
            plain = one_at_a_time(network, tokenizer, texts)
            rates = count / (between - started), count / (time.perf_counter() - between)
            np.testing.assert_allclose(ours, plain, rtol=tolerance)
            name = f"perplexity of {count} passages in {precision} on {DEVICE}"
            results.append(Result(name, *rates, "passages/s", TARGETS[DEVICE]))
    return results
