"""The job that loads one local model and runs one step, so that nothing is bought for a stage that cannot run.

Snakemake imports `local_parts`, so whatever needs torch is imported by the trial that uses it.
"""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from periodlab.config.adapter import Adapter
from periodlab.config.models import Device, Model, TransformersModel, VllmModel, WeightsModel
from periodlab.config.simulation import Simulation
from periodlab.config.study import Study
from periodlab.core.errors import UserError, require_known
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.core.tables import read_cells
from periodlab.llm.request import Backend, Completion, Request
from periodlab.llm.weights import Weights, find_weights
from periodlab.studies.adapter.instructions import read_instruction
from periodlab.studies.adapter.records import Pair, Target

# A GPU is tried at full size, since its memory is the likeliest thing to fail. On a CPU that could take an hour.
CPU_TOKENS = 256
TOKENS_PER_WORD = 2
SENTENCE = "The ferry had left, and so she waited on the quay until morning."


class Part(NamedTuple):
    """A local model in one role. `host` is the model whose env and GPUs the real job is given."""

    host: Model
    run: Callable[["Trial"], object]


def local_parts(study: Study, name: str) -> dict[str, Model]:
    """The local parts of the `adapter` or `simulation` study, each with the model that decides its env and GPUs."""
    return {part: found.host for part, found in _parts(study, name).items()}


def run_trial(study: Study, part: str, device: Device, estimate: Path, done: Path) -> None:
    """Try one of `local_parts` on `device`, unless the estimate shows that there is nothing left to buy."""
    parts = _parts(study, "adapter") | _parts(study, "simulation")
    require_known("--part", "local part", [part], set(parts))
    if not any(row["paid"] == "True" and int(row["unfinished"]) for row in read_cells(estimate)):
        write_text(done, f"{part} was not tried, since there was nothing to buy\n")
        return
    try:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part].run(Trial(study.store, device, Path(scratch)))
    except Exception as error:  # Drivers, kernels and model files fail in every way; the log keeps the traceback.
        logging.getLogger(__name__).exception("the trial of %s failed", part)
        line = str(error).strip().partition("\n")[0]
        cause = line if isinstance(error, UserError) else f"{type(error).__name__}: {line}"
        raise UserError(f"the trial of {part} on {device} failed, so no paid step has started: {cause}") from error
    write_text(done, f"{part} ran one step on {device}\n")


def _parts(study: Study, name: str) -> dict[str, Part]:
    models = {model.name: model for model in study.models}

    def named(model: str) -> Model:
        require_known(name, "model", [model], set(models))
        return models[model]

    found: dict[str, Part] = {}
    if name == "adapter" and study.adapter:
        found |= _adapter_parts(study.adapter, named)
    if name == "simulation" and study.simulation:
        found |= _simulation_parts(study.simulation, named)
    return {part: item for part, item in found.items() if not item.host.remote}


def _adapter_parts(adapter: Adapter, named: Callable[[str], Model]) -> Iterator[tuple[str, Part]]:
    base, facts = named(adapter.base), adapter.rewriting.facts
    moderniser, checker = named(adapter.modernising.model or base.name), named(facts.checker or base.name)
    if not isinstance(base, WeightsModel):
        raise UserError(f"adapter.base: {base.name} is behind an API; choose `backend: transformers` or `vllm`")
    # One job writes and checks, so a vLLM server for either puts both, and the classifier, in vLLM's env.
    server = max((one for one in (base, checker) if isinstance(one, VllmModel)), key=lambda one: one.gpus, default=None)
    if adapter.names != ["main"] or not adapter.published:
        in_process = TransformersModel(name=base.name, backend="transformers", model=base.model, revision=base.revision)
        yield "training", Part(in_process, partial(_train, adapter, base))
        yield "moderniser", Part(moderniser, partial(_modernise, adapter, moderniser))
    yield "rewriting", Part(server or base, partial(_rewrite, adapter, base))
    yield "entailment", Part(server or facts.entailment.weights, partial(_classify, adapter))
    if not checker.remote:
        yield "checker", Part(server or checker, partial(_check, adapter, checker))
    if judge := adapter.evaluation.judge.model:
        yield "judge", Part(named(judge), partial(_judge, adapter, named(judge)))


def _simulation_parts(simulation: Simulation, named: Callable[[str], Model]) -> Iterator[tuple[str, Part]]:
    roles = {f"writer-{name}": name for arm in simulation.design for name in arm.models}
    if (lives := simulation.biographies) and any(arm.style == "complex" for arm in simulation.design):
        roles |= {"biographer": lives.model} | ({"guesser": lives.guesser} if lives.guesser else {})
    for role, name in roles.items():
        yield role, Part(named(name), partial(_simulate, simulation, role, named(name)))
    yield "embedding", Part(simulation.embedding.weights, partial(_embed, simulation))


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
    from periodlab.studies.adapter.pairs.moderniser import Moderniser, Task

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


def _classify(adapter: Adapter, trial: Trial) -> object:
    """Returns the classifier, which stays loaded for as long as the caller holds it."""
    from periodlab.studies.adapter.facts.classifier import BATCH_TOKENS, Classifier
    from periodlab.studies.adapter.facts.entailment import MAX_CLAIM, MAX_PREMISE

    settings = adapter.rewriting.facts.entailment
    classifier = Classifier(settings, trial.commit(settings.weights), trial.device)
    rows = 1 + trial.size(BATCH_TOKENS[trial.device]) // (MAX_PREMISE + MAX_CLAIM)
    classifier.entailments([("a " * MAX_PREMISE, "a " * MAX_CLAIM)] * rows)
    return classifier


def _check(adapter: Adapter, model: Model, trial: Trial) -> None:
    """Beside the classifier, which the fact gate has in memory when its checker starts."""
    from periodlab.studies.adapter.facts.checker import Question

    _held = _classify(adapter, trial)
    request = Question(adapter.rewriting.facts, model).request(SENTENCE, SENTENCE)
    trial.generate(model, [request], 3 * adapter.rewriting.max_words)


def _judge(adapter: Adapter, model: Model, trial: Trial) -> None:
    from periodlab.llm.local.likelihood import load_scorer

    if not isinstance(model, TransformersModel):
        raise UserError(f"adapter.evaluation.judge: give {model.name} `backend: transformers`")
    scorer, words = load_scorer(model, trial.commit(model), trial.device), adapter.rewriting.max_words
    scorer.score(["a " * words] * (1 + trial.size(scorer.batch_tokens) // words))


def _simulate(simulation: Simulation, role: str, model: Model, trial: Trial) -> None:
    from periodlab.studies.simulation.write.chapter_prompts import Prompts
    from periodlab.studies.simulation.write.orders import orders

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
