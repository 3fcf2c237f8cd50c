"""The job that loads one local model and runs one step, so that nothing is bought for a stage that cannot run.

No env has every part's libraries, so each trial imports those that it needs.
"""

import logging
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from periodlab.config.adapter import Adapter
from periodlab.config.models import Device, Model, TransformersModel, VllmModel, WeightsModel
from periodlab.config.simulation import Simulation
from periodlab.config.study import Study
from periodlab.core.errors import UserError
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.core.tables import read_cells
from periodlab.llm.request import Backend, Completion, Request
from periodlab.llm.weights import Weights, find_weights
from periodlab.studies.adapter.facts.checker import Question
from periodlab.studies.adapter.instructions import read_instruction
from periodlab.studies.adapter.pairs.moderniser import Moderniser, Task
from periodlab.studies.adapter.records import Pair, Target
from periodlab.studies.simulation.write.chapter_prompts import Prompts
from periodlab.studies.simulation.write.orders import orders

# A GPU is tried at full size, since its memory is the likeliest thing to fail. On a CPU that could take an hour.
CPU_TOKENS = 256
TOKENS_PER_WORD = 2
SENTENCE = "The ferry had left, and so she waited on the quay until morning."


def run_trial(study: Study, part: str, model: Model, device: Device, estimate: Path, done: Path) -> None:
    """Try `model` on `device` in the role of `part`, unless the estimate shows that there is nothing left to buy."""
    if not any(row["paid"] == "True" and int(row["unfinished"]) for row in read_cells(estimate)):
        write_text(done, f"{part} was not tried, since there was nothing to buy\n")
        return
    try:
        with tempfile.TemporaryDirectory() as scratch:
            trial = Trial(study.store, device, Path(scratch))
            if study.adapter and part in _ADAPTER_TRIALS:
                _ADAPTER_TRIALS[part](study.adapter, model, trial)
            elif study.simulation and part == "embedding":
                _embed(study.simulation, trial)
            else:
                assert study.simulation
                _simulate(study.simulation, part, model, trial)
    except Exception as error:  # Drivers, kernels and model files fail in every way; the log keeps the traceback.
        logging.getLogger(__name__).exception("the trial of %s failed", part)
        line = str(error).strip().partition("\n")[0]
        cause = line if isinstance(error, UserError) else f"{type(error).__name__}: {line}"
        raise UserError(f"the trial of {part} on {device} failed, so no paid step has started: {cause}") from error
    write_text(done, f"{part} ran one step on {device}\n")


@dataclass(frozen=True)
class Trial:
    """Where a part is tried. Only pins and vLLM's log reach the store; anything else goes in `scratch`."""

    store: Path
    device: Device
    scratch: Path

    def size(self, tokens: int) -> int:
        return tokens if self.device == "cuda" else min(tokens, CPU_TOKENS)

    def commit(self, model: WeightsModel) -> str:
        return find_weights(model, self.store)[0].commit

    def generate(self, model: Model, requests: Sequence[Request], words: int = 0, lora: Path | None = None) -> None:
        """Ask for one token of each request, and then one after the longest reply and a passage of `words`."""
        from periodlab.llm.local.backend import LocalBackend
        from periodlab.llm.remote.vllm import VllmBackend

        assert isinstance(model, TransformersModel | VllmModel)
        base, adapter = find_weights(model, self.store)
        if lora:
            model, adapter = model.model_copy(update={"adapter": str(lora)}), Weights(str(lora))
        backend: Backend
        if isinstance(model, VllmModel):
            backend, window = VllmBackend(model, base, adapter, self.store / "logs"), model.context_tokens
        else:
            backend = local = LocalBackend(model, base.commit, adapter.commit, self.device)
            window = local.window
        with closing(backend):
            for request in requests:
                needed = (_one_token(backend, request).prompt_tokens or 0) + request.max_tokens
                if needed > window:
                    raise UserError(
                        f"a prompt and its reply need {needed:,} tokens, and {model.name} holds {window:,}; "
                        "raise its `context_tokens` if the model allows, or lower `max_tokens`"
                    )
            *earlier, last = (longest := max(requests, key=lambda request: request.max_tokens)).messages
            filler = " a" * self.size(longest.max_tokens + TOKENS_PER_WORD * words - 1)
            _one_token(backend, replace(longest, messages=(*earlier, replace(last, content=last.content + filler))))


def _one_token(backend: Backend, request: Request) -> Completion:
    backend.submit("trial", replace(request, max_tokens=1))
    ((_, outcome),) = backend.collect()
    if isinstance(outcome, UserError):
        raise outcome
    return outcome


def _train(adapter: Adapter, base: WeightsModel, trial: Trial) -> None:
    """Two steps on full passes of the longest examples, since the optimiser takes its memory after the first."""
    from periodlab.llm.local.devices import if_out_of_memory
    from periodlab.llm.local.loading import load_chat
    from periodlab.studies.adapter.training.examples import Example, chat_examples, tokenise
    from periodlab.studies.adapter.training.finetuning import OUT_OF_MEMORY, fit
    from periodlab.studies.adapter.training.lora_model import LoraModel

    chat = load_chat(base, trial.commit(base))
    lora = LoraModel(base, trial.commit(base), adapter.training, trial.device)
    pair = Pair("", "adapter", "prose", "", "Hello.", "Good day.")
    instruction = read_instruction(adapter.instructions, adapter.style)
    (short,) = tokenise(chat_examples([pair], instruction), chat, lora.max_tokens)
    half, replies = trial.size(lora.max_tokens) // 2, 2 if adapter.dpo else 1
    rows = max(1, trial.size(adapter.training.pass_tokens) // (half * (1 + replies)))
    text = (short.prompt + short.replies[0]) * half
    # Each starts with a token of its own, since a shared start would be computed once.
    examples = [
        Example((row, *text[1:half]), tuple((side, *text[1:half]) for side in range(replies)))
        for row in range(min(rows, adapter.training.batch_size))
    ]
    lora.settings = adapter.training.model_copy(update={"batch_size": len(examples), "epochs": 2})
    with if_out_of_memory(OUT_OF_MEMORY):
        fit(lora, examples, trial.scratch / "checkpoint.pt", "the trial of training")


def _modernise(adapter: Adapter, model: Model, trial: Trial) -> None:
    asker, target = Moderniser(adapter.modernising, model), Target("", "", "", "adapter", "prose", SENTENCE)
    source = asker.source_request(Task(target, adapter.modernising.registers[0].name), SENTENCE)
    trial.generate(model, [asker.plan_request(target), source], 3 * adapter.targets.max_words)


def _rewrite(adapter: Adapter, base: WeightsModel, trial: Trial) -> None:
    """With the published adapter or else an untrained one, since serving any adapter is a thing that can fail."""
    from periodlab.studies.adapter.training.lora_model import save_blank_adapter

    instruction, settings = read_instruction(adapter.instructions_of("main"), adapter.style), adapter.rewriting
    request = Request(instruction.messages(SENTENCE, "prose"), settings.sampling, settings.min_tokens, 0)
    if not adapter.published:
        save_blank_adapter(base, trial.commit(base), adapter.training, trial.scratch)
    writer = base.model_copy(update={"adapter": adapter.published and adapter.published.adapter})
    assert isinstance(writer, TransformersModel | VllmModel)
    trial.generate(writer, [request], 2 * settings.max_words, None if adapter.published else trial.scratch)


def _classify(adapter: Adapter, model: WeightsModel, trial: Trial) -> object:
    """Returns the classifier, which stays loaded for as long as the caller holds it."""
    from periodlab.studies.adapter.facts.classifier import BATCH_TOKENS, Classifier
    from periodlab.studies.adapter.facts.entailment import MAX_CLAIM, MAX_PREMISE

    classifier = Classifier(adapter.rewriting.facts.entailment, trial.commit(model), trial.device)
    rows = 1 + trial.size(BATCH_TOKENS[trial.device]) // (MAX_PREMISE + MAX_CLAIM)
    classifier.entailments([("a " * MAX_PREMISE, "a " * MAX_CLAIM)] * rows)
    return classifier


def _check(adapter: Adapter, model: Model, trial: Trial) -> None:
    """Beside the classifier, which the fact gate has in memory when its checker starts."""
    _held = _classify(adapter, adapter.rewriting.facts.entailment.weights, trial)
    request = Question(adapter.rewriting.facts, model).request(SENTENCE, SENTENCE)
    trial.generate(model, [request], 3 * adapter.rewriting.max_words)


def _judge(adapter: Adapter, model: TransformersModel, trial: Trial) -> None:
    from periodlab.llm.local.likelihood import load_scorer

    scorer, words = load_scorer(model, trial.commit(model), trial.device), adapter.rewriting.max_words
    scorer.score(["a " * words] * (1 + trial.size(scorer.batch_tokens) // words))


_ADAPTER_TRIALS: dict[str, Callable[[Adapter, Any, Trial], object]] = {
    "training": _train,
    "moderniser": _modernise,
    "rewriting": _rewrite,
    "entailment": _classify,
    "checker": _check,
    "judge": _judge,
}


def _simulate(simulation: Simulation, role: str, model: Model, trial: Trial) -> None:
    prompts = Prompts(simulation.writing, model)
    if role == "biographer":
        requests = [prompts.biography("A. N. Author")]
    elif role == "guesser":
        requests = [prompts.guess(SENTENCE)]
    else:
        kinds = {(order.prompt, order.arm.max_tokens): order for order in orders(simulation.writing, model.name)}
        requests = [prompts.chapter(order, SENTENCE * order.has("biography")) for order in kinds.values()]
    trial.generate(model, requests)


def _embed(simulation: Simulation, trial: Trial) -> None:
    from periodlab.studies.simulation.embed.embed_texts import EmbeddingStore
    from periodlab.studies.simulation.embed.embedder import BATCH_TOKENS

    embedder = EmbeddingStore(simulation.embedding, trial.store, trial.device).embedder
    length = trial.size(embedder.chunk_tokens)
    chunk = embedder.tokenise("a " * length).ids[:length]
    embedder.embed([chunk] * max(1, trial.size(BATCH_TOKENS[trial.device]) // length))


if __name__ == "__main__":
    run_job(run_trial)
