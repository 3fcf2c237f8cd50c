"""QLoRA on SmolLM2-135M, against transformers' Trainer with peft on padded batches.

Both sides take the same batches, first weights and learning rates, and must end at the same held-out loss.
"""

import random
import time
from pathlib import Path

from benchmarks.device import DEVICE
from benchmarks.result import Result
from periodlab.config.adapter import Books, Instructions, Targets, Training
from periodlab.config.calibration import Side
from periodlab.config.corpora import Corpus
from periodlab.config.models import Device, TransformersModel
from periodlab.llm.local.loading import load_chat
from periodlab.studies.adapter.instructions import read_instruction
from periodlab.studies.adapter.pairs.partition import make_partition
from periodlab.studies.adapter.pairs.targets import draw_targets
from periodlab.studies.adapter.records import Pair, Target, read_records
from periodlab.studies.adapter.training.examples import chat_examples, tokenise
from periodlab.studies.adapter.training.finetuning import fit
from periodlab.studies.adapter.training.lora_model import LoraModel
from tests.fixtures.plain_training import plain_training

MODEL = TransformersModel(
    name="smol135", backend="transformers", model="HuggingFaceTB/SmolLM2-135M-Instruct", precision="nf4"
)
# The longest passage in words, and the steps to take on a CPU.
SIZES = {"short passages": (60, 4), "default passages": (Targets().max_words, 2)}
HELD_OUT = 6
# The two sides round differently in bf16. In fp32, a test finds their weights the same.
MAX_LOSS_GAP = 0.02


def real_pairs(max_words: int, count: int, workdir: Path) -> list[Pair]:
    """Targets from the starter's novels. A source is its target's words in another order, so has a source's length."""
    partition, targets = workdir / "partition.csv", workdir / "targets.jsonl"
    novels = Corpus(name="novels", package=Path("resources/starter/novels.toml"))
    make_partition([novels], Books(), [], Side(groups=["none"]), workdir / "store", partition)
    settings = Targets(prose=count, verse=0, judge=1, evaluation=1, max_words=max_words)
    draw_targets(partition, settings, targets, workdir / "books.csv", workdir / "removed.csv")
    texts = [target.text for target in read_records(targets, Target) if target.set == "adapter"]
    shuffler = random.Random(0)
    sources = [" ".join(shuffler.sample(words, len(words))) for words in map(str.split, texts)]
    return [Pair("", "adapter", "prose", "", source, text) for source, text in zip(sources, texts, strict=True)]


def compare(name: str, pairs: list[Pair], device: Device, workdir: Path) -> Result:
    # Trainer's default. Our own, 16, would give the baseline more padding.
    settings = Training(batch_size=8)
    chat = load_chat(MODEL, "main")
    instruction = read_instruction(Instructions(), "nineteenth-century")
    held_out, examples = (
        tokenise(chat_examples(part, instruction), chat, settings.max_tokens)
        for part in (pairs[:HELD_OUT], pairs[HELD_OUT:])
    )
    lora = LoraModel(MODEL, "main", settings, device)
    before = lora.loss(held_out)
    started = time.perf_counter()
    fit(lora, examples, workdir / f"{name}.pt", name)
    seconds, ours = time.perf_counter() - started, lora.loss(held_out)
    plain_seconds, weights = plain_training(MODEL, chat.tokenizer, examples, settings, device, workdir)
    lora.restore(weights)
    plain = lora.loss(held_out)
    print(f"  {name}: held-out loss {before:.4f} before, {ours:.4f} ours, {plain:.4f} Trainer's")
    if ours >= before or abs(ours - plain) > MAX_LOSS_GAP:
        raise AssertionError("the two sides did not learn the same")
    tokens = sum(example.reply_tokens for example in examples)
    target = 2 if device == "cuda" else 1.5
    return Result(f"Training, {name}", tokens / seconds, tokens / plain_seconds, "target tokens/s", target)


def run(workdir: Path) -> list[Result]:
    scale = 20 if DEVICE == "cuda" else 1
    return [
        compare(name, real_pairs(max_words, HELD_OUT + 8 * steps * scale, workdir), DEVICE, workdir)
        for name, (max_words, steps) in SIZES.items()
    ]
