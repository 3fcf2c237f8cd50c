"""Three ways to write the same uneven novels: through the client, one `generate` at a time, and in a fixed batch.

Special tokens are barred on every side, so each chapter runs to exactly its planned length. No side's time includes
loading the model or its first call.
"""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from periodlab.config.models import Device, Sampling, TransformersModel
from periodlab.llm.client import Client
from periodlab.llm.local.backend import LocalBackend
from periodlab.llm.local.loading import precision_options
from periodlab.llm.request import Conversation, Message, Request

# The period paper's settings for Qwen.
SAMPLING = Sampling(temperature=0.7, top_p=0.8, top_k=20, repetition_penalty=1.05)
PEOPLE = ("ferryman", "governess", "clockmaker", "surgeon", "widow", "surveyor", "printer", "cook")
EVENTS = ("inherits a ruined mill", "finds a forged will", "shelters a stranger", "is accused of theft")


@dataclass(frozen=True)
class Novel:
    premise: str
    lengths: tuple[int, ...]

    def messages(self, chapters: Sequence[str]) -> tuple[Message, ...]:
        messages = [Message("system", "You are a novelist. Reply with the chapter's prose alone.")]
        messages.append(Message("user", f"The novel: {self.premise}. Write chapter 1."))
        for number, chapter in enumerate(chapters, 2):
            messages += [Message("assistant", chapter), Message("user", f"Write chapter {number}.")]
        return tuple(messages)


def plan_novels(shortest: int = 100, longest: int = 400) -> list[Novel]:
    chance = random.Random(0)
    return [
        Novel(f"a {person} {event}", tuple(chance.randint(shortest, longest) for _ in range(3)))
        for person, event in product(PEOPLE, EVENTS)
    ]


def representatives(novels: list[Novel]) -> list[Novel]:
    """The middle novel of the shortest, the middle and the longest third."""
    ordered = sorted(novels, key=lambda novel: sum(novel.lengths))
    return [ordered[len(ordered) * sixths // 6] for sixths in (1, 3, 5)]


def through_client(model: TransformersModel, device: Device, novels: list[Novel], store: Path) -> float:
    """Tokens per second, each completion being saved to a fresh store."""

    def write(seed: int, novel: Novel) -> Conversation[None]:
        chapters: list[str] = []
        for length in novel.lengths:
            completion = yield Request(novel.messages(chapters), SAMPLING, length, seed)
            assert completion.completion_tokens == length
            chapters.append(completion.text)

    with Client(model, store, device) as client:
        client.complete([Request((Message("user", "Hello."),), SAMPLING, 2, 0)])
        backend = client._backend
        assert isinstance(backend, LocalBackend)
        _bar_special_tokens(backend.batch.network, backend.chat.tokenizer)
        started = time.perf_counter()
        client.run(write(seed, novel) for seed, novel in enumerate(novels))
        assert client.replayed.requests == 0
        return _tokens(novels) / (time.perf_counter() - started)


class PlainGenerate:
    """transformers as it comes."""

    def __init__(self, model: TransformersModel, device: Device) -> None:
        options = precision_options(model.precision)
        self.network = AutoModelForCausalLM.from_pretrained(model.model, device_map=device, **options)
        self.tokenizer = AutoTokenizer.from_pretrained(model.model, padding_side="left")
        self.tokenizer.pad_token = self.tokenizer.eos_token
        _bar_special_tokens(self.network, self.tokenizer)
        torch.manual_seed(0)
        self.write([(Message("user", "Hello."),)], [2])

    def speed(self, batches: list[list[Novel]]) -> float:
        """Tokens per second, with one call for each chapter of each batch."""
        started = time.perf_counter()
        for batch in batches:
            list(self.waves(batch))
        return sum(map(_tokens, batches)) / (time.perf_counter() - started)

    def waves(self, novels: list[Novel]) -> Iterator[list[str]]:
        written: list[list[str]] = []
        for lengths in zip(*(novel.lengths for novel in novels), strict=True):
            prompts = [novel.messages([wave[row] for wave in written]) for row, novel in enumerate(novels)]
            written.append(self.write(prompts, lengths))
            yield written[-1]

    def write(
        self, prompts: Sequence[Sequence[Message]], lengths: Sequence[int], sampling: Sampling = SAMPLING
    ) -> list[str]:
        inputs = self.tokenizer.apply_chat_template(
            [[asdict(message) for message in prompt] for prompt in prompts],
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
        ).to(self.network.device)
        settings = sampling.model_dump(exclude_none=True) | {"do_sample": True} if sampling.temperature else {}
        output = self.network.generate(
            **inputs, **settings, max_new_tokens=max(lengths), pad_token_id=self.tokenizer.pad_token_id
        )
        replies = output[:, inputs["input_ids"].shape[1] :].tolist()
        assert len(replies[0]) == max(lengths)
        return [self.tokenizer.decode(reply[:length]) for reply, length in zip(replies, lengths, strict=True)]


def _bar_special_tokens(network: Any, tokenizer: Any) -> None:
    special = [number for number, token in tokenizer.added_tokens_decoder.items() if token.special]
    barred = torch.tensor(special, device=network.device)
    network.lm_head.register_forward_hook(lambda _, __, logits: logits.index_fill_(-1, barred, -torch.inf))


def _tokens(novels: list[Novel]) -> int:
    return sum(sum(novel.lengths) for novel in novels)
