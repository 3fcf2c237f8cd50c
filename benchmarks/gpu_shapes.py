"""Speed and peak GPU memory at the shapes of the presets' models, with random weights, and the hours that follow.

Needs a CUDA GPU and 35 GB in the temporary folder, and no network. Loading is not timed.
"""

import gc
import random
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoConfig

from benchmarks.device import DEVICE
from benchmarks.novel_writing import plan_novels, through_client
from benchmarks.result import Result
from periodlab.config.adapter import Training
from periodlab.config.models import TransformersModel
from periodlab.llm.local.likelihood import load_scorer
from periodlab.studies.adapter.training.base_model import load_base
from periodlab.studies.adapter.training.examples import Example
from periodlab.studies.adapter.training.fit import fit
from periodlab.studies.adapter.training.objectives import Likelihood
from periodlab.studies.adapter.training.student import Student
from periodlab.studies.simulation.embed.chunk_model import Embedder
from tests.fixtures.random_model import save_random_model


def _shape(kind: str, vocabulary: int, width: int, inner: int, layers: int, **others: Any) -> dict[str, Any]:
    sizes = {"vocab_size": vocabulary, "hidden_size": width, "intermediate_size": inner, "num_hidden_layers": layers}
    fixed = {"max_position_embeddings": 40_960, "tie_word_embeddings": False}
    return {"model_type": kind, "num_attention_heads": width // 128, **sizes, **fixed, **others}


SHAPES = {
    "Qwen3-14B": _shape("qwen3", 151_936, 5120, 17_408, 40, num_key_value_heads=8),
    "Qwen3-8B": _shape("qwen3", 151_936, 4096, 12_288, 36, num_key_value_heads=8),
    "Llama-3.1-8B": _shape("llama", 128_256, 4096, 14_336, 32, num_key_value_heads=8),
    # The adapter preset's judge is of this family and size.
    "GPT-NeoX 1.4B": _shape("gpt_neox", 50_304, 2048, 8192, 24),
}


def _model(folder: Path, precision: str) -> TransformersModel:
    settings = {"name": "shape", "backend": "transformers", "model": str(folder), "precision": precision}
    return TransformersModel.model_validate(settings)


def _letters(count: int, seed: int) -> str:
    """Each is one token."""
    return "".join(random.Random(seed).choices("abcdefgh", k=count))


def _rate(tokens: int, work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return tokens / (time.perf_counter() - started)


def generating(folder: Path, tokens: int) -> float:
    """32 conversations of three replies of about that length, in NF4."""
    return through_client(
        _model(folder, "nf4"), DEVICE, plan_novels(tokens * 3 // 4, tokens * 5 // 4), folder / "store"
    )


def training(folder: Path, tokens: int) -> float:
    """Eight steps in NF4 on the pairs that take most memory: of that length, and nearly all target."""
    settings, draw = Training(), random.Random(0)
    texts = [tuple(draw.choices(range(2, 258), k=tokens)) for _ in range(8 * settings.batch_size)]
    pairs = [Example(text[:1], (text[1:],)) for text in texts]
    student = Student(load_base(_model(folder, "nf4"), "", DEVICE), settings)
    return _rate(len(pairs) * tokens, lambda: fit(student, pairs, Likelihood(), folder / "state.pt", "training"))


def scoring(folder: Path, tokens: int) -> float:
    """512 passages of that length, in bf16."""
    scorer = load_scorer(_model(folder, "bf16"), "", DEVICE)
    return _rate(512 * tokens, lambda: scorer.score([_letters(tokens, seed) for seed in range(512)]))


def embedding(folder: Path, tokens: int) -> float:
    """Four chunks of that length, in bf16."""
    from sentence_transformers import SentenceTransformer

    # Given a bare model, the library adds the pooling that makes it one of its own.
    pooled = SentenceTransformer(str(folder), device="cpu", model_kwargs={"dtype": torch.bfloat16})
    pooled.tokenizer.pad_token = pooled.tokenizer.eos_token
    pooled.save(str(folder / "pooled"), create_model_card=False)
    embedder = Embedder(folder / "pooled", "", tokens, "bf16", DEVICE)
    return _rate(4 * tokens, lambda: embedder.embed([embedder.tokenise(_letters(tokens, n)).ids for n in range(4)]))


class Stage(NamedTuple):
    preset: str
    measure: Callable[[Path, int], float]
    shape: str
    # In one reply, pair, passage or chunk; and roughly in all of the preset, at 1.3 tokens a word.
    tokens: int
    total: float
    # The GPU memory that it must fit in, if any is promised.
    budget_mb: float | None = None


STAGES = (
    # 40 novels of 30,000 words; and 20, each with 59 summaries of 250.
    Stage("period", generating, "Qwen3-14B", 1300, 1.6e6),
    Stage("period", generating, "Llama-3.1-8B", 650, 1.2e6),
    # Two adapters on 65,729 pairs, each a source and a target of 100 words.
    Stage("adapter", training, "Qwen3-8B", Training().max_tokens, 34e6, 16_000),
    # 16 candidates of 100 words for 2,000 preferences, and for 600 inputs under each of four writers.
    Stage("adapter", generating, "Qwen3-8B", 130, 9e6),
    Stage("adapter", scoring, "GPT-NeoX 1.4B", 130, 9e6),
    # 300 million words of books, and 3,800 chapters of 5,000.
    Stage("simulation", embedding, "Qwen3-8B", 32_000, 415e6),
)


def speed(stage: Stage, shape: dict[str, Any], folder: Path) -> float:
    """Tokens per second."""
    save_random_model(AutoConfig.for_model(**shape), folder, DEVICE)
    try:
        return stage.measure(folder, stage.tokens)
    finally:
        shutil.rmtree(folder)


def run(workdir: Path) -> list[Result]:
    if DEVICE != "cuda":
        print("  skipped: there is no CUDA GPU, or this env's torch cannot use it; try --env llm-cuda")
        return []
    results, capacity = [], torch.cuda.mem_get_info()[1] / 10**6
    for stage in STAGES:
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        rate = speed(stage, SHAPES[stage.shape], workdir / "model")
        name = f"{stage.preset} preset, {stage.measure.__name__} at {stage.shape} on {torch.cuda.get_device_name()}"
        limit, target = (stage.budget_mb, 1) if stage.budget_mb else (capacity, None)
        results += [
            Result(f"{name}, at {rate:,.0f} tokens/s, against a day", stage.total / rate, 24 * 3600, "s", None),
            Result(f"{name}, peak memory", torch.cuda.max_memory_reserved() / 10**6, limit, "MB", target),
        ]
    return results
