"""Best-of-16 against the same procedure run one candidate at a time, with every check on every candidate."""

import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from benchmarks.device import DEVICE
from benchmarks.result import Result
from periodlab.config.models import Sampling, TransformersModel
from periodlab.config.rewriting import Entailment, Facts, Rewriting
from periodlab.corpus.text.normalise import normalise
from periodlab.llm.perplexity import Judge
from periodlab.llm.request import Completion, Message
from periodlab.llm.weights import find_weights
from periodlab.studies.adapter.facts.checker import Question, read_verdict
from periodlab.studies.adapter.facts.entailment import claims_between
from periodlab.studies.adapter.facts.gate import Gate
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage, candidate_of, draw, token_cap
from periodlab.studies.adapter.rewriting.selector import select

# One small model writes, judges and checks on both sides, so that a run takes a few minutes on two cores.
# It judges and checks in fp32, since rounding in bf16 can settle a near tie either way.
MODEL = TransformersModel(name="small", backend="transformers", model="HuggingFaceTB/SmolLM2-135M-Instruct")
EXACT = MODEL.model_copy(update={"precision": "fp32"})
ENTAILMENT = Entailment(
    model="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", precision="fp32", supported=0.5, covered=0.5
)
# The model card's procedure.
SETTINGS = Rewriting(
    sampling=Sampling(temperature=1, top_p=0.9, top_k=40),
    keep_words=[],
    candidates=16,
    facts=Facts(entailment=ENTAILMENT),
)
INSTRUCTION = Instruction("Rewrite this passage in formal English. Keep all that it says, and add nothing.", "")
TARGETS = {"cpu": 5.0, "cuda": 10.0}
PASSAGES = [
    Passage("The ferry was late again, so we sat on the harbour wall and watched the gulls fight over our chips."),
    Passage(
        "We planted the orchard the year we moved in. The first winter killed half of the trees, and the deer got most "
        "of the rest. We put up a fence, started over and waited. Now there are more apples than we can give away, "
        "and the neighbours hide when they see us coming with a basket."
    ),
]


class Plain:
    """The procedure as a script would have it: transformers' own calls, on one text at a time."""

    def __init__(self, gate: Gate) -> None:
        self.gate, self.question = gate, Question(SETTINGS.facts, MODEL)
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL.model)
        self.writer = AutoModelForCausalLM.from_pretrained(MODEL.model, dtype=torch.bfloat16, device_map=DEVICE)
        self.exact = AutoModelForCausalLM.from_pretrained(MODEL.model, dtype=torch.float32, device_map=DEVICE)
        name = SETTINGS.facts.entailment.model
        self.pair_tokenizer = AutoTokenizer.from_pretrained(name)
        self.classifier = AutoModelForSequenceClassification.from_pretrained(
            name, dtype=torch.float32, device_map=DEVICE
        )

    def generate(self, network: Any, messages: tuple[Message, ...], max_tokens: int, **sampling: Any) -> Completion:
        turns = [vars(message) for message in messages]
        inputs = self.tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt").to(DEVICE)
        size = inputs["input_ids"].shape[1]
        reply = network.generate(**inputs, max_new_tokens=max_tokens, **sampling)[0, size:]
        text = self.tokenizer.decode(reply, skip_special_tokens=True)
        return Completion(text, "stop" if reply[-1] == self.tokenizer.eos_token_id else "length", size, len(reply), "")

    def draw(self, passage: Passage) -> list[Candidate]:
        messages, sampling = (
            INSTRUCTION.messages(passage.text, "prose"),
            SETTINGS.sampling.model_dump(exclude_none=True),
        )
        return [
            candidate_of(
                self.generate(self.writer, messages, token_cap(passage, SETTINGS), do_sample=True, **sampling),
                passage,
                SETTINGS,
            )
            for _ in range(SETTINGS.candidates)
        ]

    @torch.inference_mode()
    def perplexity(self, text: str) -> float:
        ids = torch.tensor([[self.tokenizer.bos_token_id, *self.tokenizer.encode(normalise(text))]], device=DEVICE)
        return float(self.exact(ids, labels=ids).loss.exp())

    @torch.inference_mode()
    def is_faithful(self, source: str, rewrite: str) -> bool:
        limits, label = SETTINGS.facts.entailment, self.classifier.config.label2id["entailment"]
        passes = [not self.gate.direct_fault(source, rewrite)]
        for claim in claims_between(source, rewrite):
            pair = self.pair_tokenizer(claim.premise, claim.text, return_tensors="pt").to(DEVICE)
            logits = self.classifier(**pair).logits
            passes.append(
                logits.float().softmax(-1)[0, label] >= (limits.supported if claim.of_rewrite else limits.covered)
            )
        request = self.question.request(source, rewrite)
        passes.append(
            bool(read_verdict(self.generate(self.exact, request.messages, request.max_tokens, do_sample=False)))
        )
        return all(passes)

    def choose(self, passage: Passage, candidates: list[Candidate]) -> str:
        """In the published order: length, then facts for every candidate that is left, then rank."""
        survivors = [one.text for one in candidates if not one.fate and self.is_faithful(passage.text, one.text)]
        own = self.perplexity(passage.text)
        return min(survivors, key=lambda text: self.perplexity(text) / own, default=passage.text)


def run(workdir: Path) -> list[Result]:
    logging.disable_progress_bar()
    for model in (MODEL, SETTINGS.facts.entailment.weights):
        find_weights(model, workdir, download=True)
    with Gate(SETTINGS.facts, EXACT, workdir, DEVICE) as gate:
        # Untimed, so that neither side pays for imports or for the first read of the weights.
        Plain(gate).choose(PASSAGES[0], [Candidate(PASSAGES[0].text)])

        started = time.perf_counter()
        drawn = draw(PASSAGES, MODEL, INSTRUCTION.messages, SETTINGS, workdir, DEVICE)
        our_drawing = time.perf_counter() - started
        choices = select(PASSAGES, drawn, Judge(EXACT, workdir, DEVICE).perplexities, gate)
        ours = time.perf_counter() - started

        torch.manual_seed(0)
        started = time.perf_counter()
        plain = Plain(gate)
        for passage in PASSAGES:
            plain.draw(passage)
        plain_drawing = time.perf_counter() - started
        # The two samplers draw different candidates, so the plain checks are given ours.
        chosen = [plain.choose(passage, candidates) for passage, candidates in zip(PASSAGES, drawn, strict=True)]
        baseline = time.perf_counter() - started
    if chosen != [choice.text for choice in choices]:
        raise RuntimeError(f"the two sides chose differently: {chosen} and {[choice.text for choice in choices]}")
    if not any(choice.chosen for choice in choices):
        raise RuntimeError("no candidate survived, so the choices were not compared")
    return [
        Result("best-of-16", ours, baseline, "s", TARGETS[DEVICE]),
        Result("best-of-16: drawing alone", our_drawing, plain_drawing, "s", None),
    ]
