"""QLoRA on SmolLM2-135M, against transformers' Trainer with peft on padded batches.

Both sides take the same batches, first weights and learning rates, and must end at the same held-out loss.
"""

import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from torch.utils.data import SequentialSampler
from transformers import AutoModelForCausalLM, DataCollatorForSeq2Seq, PrinterCallback, Trainer, TrainingArguments

from benchmarks.device import DEVICE
from benchmarks.result import Result
from periodlab.config.adapter import Books, Instructions, Targets, Training
from periodlab.config.calibration import Side
from periodlab.config.corpora import Corpus
from periodlab.config.models import Device, TransformersModel
from periodlab.llm.local.chat import Chat
from periodlab.llm.local.loading import load_tokenizer, precision_options
from periodlab.studies.adapter.instructions import read_instruction
from periodlab.studies.adapter.pairs.partition import make_partition
from periodlab.studies.adapter.pairs.targets import draw_targets
from periodlab.studies.adapter.records import Pair, Target, read_records
from periodlab.studies.adapter.training.base_model import load_base
from periodlab.studies.adapter.training.descent import rate_share
from periodlab.studies.adapter.training.examples import Example, encode
from periodlab.studies.adapter.training.fit import batches, fit
from periodlab.studies.adapter.training.lessons import lessons_from
from periodlab.studies.adapter.training.objectives import Likelihood
from periodlab.studies.adapter.training.student import Student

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
    draw_targets(partition, settings, targets, workdir / "books.csv")
    texts = [target.text for target in read_records(targets, Target) if target.set == "adapter"]
    shuffler = random.Random(0)
    sources = [" ".join(shuffler.sample(words, len(words))) for words in map(str.split, texts)]
    return [Pair("", "adapter", "prose", "", source, text) for source, text in zip(sources, texts, strict=True)]


def plain_training(
    model: TransformersModel,
    tokenizer: Any,
    examples: Sequence[Example],
    settings: Training,
    device: Device,
    workdir: Path,
) -> tuple[float, dict[str, torch.Tensor]]:
    """The seconds that it takes, and the adapter's weights. It is spared the cost of recomputing activations."""
    network = AutoModelForCausalLM.from_pretrained(model.model, device_map=device, **precision_options(model.precision))
    torch.manual_seed(settings.seed)
    lora = LoraConfig(
        r=settings.rank, lora_alpha=settings.alpha, target_modules=settings.modules, task_type="CAUSAL_LM"
    )
    network = get_peft_model(network, lora)
    network.config.use_cache = False
    steps = batches(examples, settings)
    rows = [
        {"input_ids": [*one.prompt, *one.replies[0]], "labels": [-100] * len(one.prompt) + list(one.replies[0])}
        for step in steps
        for one in step
    ]
    trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trainable, settings.learning_rate, weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: rate_share(step, len(steps)))
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    arguments = TrainingArguments(
        str(workdir / "trainer"),
        per_device_train_batch_size=settings.batch_size,
        num_train_epochs=1,
        bf16=model.precision != "fp32",
        use_cpu=device == "cpu",
        save_strategy="no",
        disable_tqdm=True,
    )
    trainer: Any = Trainer(
        network, arguments, DataCollatorForSeq2Seq(tokenizer), rows, optimizers=(optimiser, schedule)
    )
    trainer.remove_callback(PrinterCallback)
    trainer._get_train_sampler = lambda *_: SequentialSampler(rows)
    started = time.perf_counter()
    trainer.train()
    return time.perf_counter() - started, get_peft_model_state_dict(network, save_embedding_layers=False)


def compare(name: str, pairs: list[Pair], device: Device, workdir: Path) -> Result:
    # Trainer's default. Our own, 16, would give the baseline more padding.
    settings = Training(batch_size=8)
    network = load_base(MODEL, "main", device)
    chat = Chat(MODEL, load_tokenizer(MODEL, "main"), network.generation_config)
    instruction = read_instruction(Instructions(), "nineteenth-century")
    held_out, examples = (
        encode(lessons_from(part, instruction), chat, settings.max_tokens)
        for part in (pairs[:HELD_OUT], pairs[HELD_OUT:])
    )
    student = Student(network, settings)
    before = student.loss(held_out)
    started = time.perf_counter()
    fit(student, examples, Likelihood(), workdir / f"{name}.pt", name)
    seconds, ours = time.perf_counter() - started, student.loss(held_out)
    plain_seconds, weights = plain_training(MODEL, chat.tokenizer, examples, settings, device, workdir)
    student.restore(weights)
    plain = student.loss(held_out)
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
