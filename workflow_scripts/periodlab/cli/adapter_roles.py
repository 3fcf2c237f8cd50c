"""Which model does what in the adapter study, and what it rewrites. The rules and `periodlab rewrite` share these."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from periodlab.cli.plan import LocalPart, Plan
from periodlab.config.adapter import Instructions
from periodlab.config.models import Model, Sampling, TransformersModel, VllmModel
from periodlab.config.rewriting import Rewriting
from periodlab.core.errors import UserError, require_known
from periodlab.llm.forecast import Forecast
from periodlab.llm.lengths import BYTES_PER_WORD
from periodlab.llm.prompt_files import read_premises
from periodlab.studies.adapter.evaluation.excerpts import NAIVE
from periodlab.studies.adapter.facts.checker import forecast_checks
from periodlab.studies.adapter.facts.labelled import read_pairs
from periodlab.studies.adapter.instructions import Instruction, read_instruction
from periodlab.studies.adapter.rewriting.rewrite_corpus import Selection
from periodlab.studies.adapter.rewriting.rewriter import Rewriter

# For a forecast, before the texts have been read.
WORDS_PER_SENTENCE, WORDS_PER_PASSAGE, WORDS_PER_BOOK = 15, 30, 150_000


class Roles:
    """Raises UserError if a role names no model, or one that cannot play it."""

    def __init__(self, plan: Plan) -> None:
        if not (adapter := plan.study.adapter):
            raise UserError("the config has no `adapter` section; add one, as docs/adapter.md describes")
        self.plan, self.adapter, self.folder = plan, adapter, f"{plan.study.results.as_posix()}/adapter"
        self.base = self._base()
        moderniser = adapter.modernising.model if adapter.modernising.enabled else None
        self.moderniser = self._model("modernising.model", moderniser or adapter.base)
        checker = adapter.rewriting.facts.checker
        self.checker = self._model("rewriting.facts.checker", checker) if checker else None
        self.entailment = adapter.rewriting.facts.entailment.weights
        self.judge = self._judge()
        # A job that writes and checks runs the classifier itself, beside any vLLM server that it starts.
        servers = [model for model in (self.base, self.checker) if isinstance(model, VllmModel)]
        self.most_demanding = max(servers, key=lambda model: model.gpus, default=self.entailment)
        self.trainee = TransformersModel(name=self.base.name, backend="transformers", model=self.base.model)
        self.trained = [name for name in adapter.names if not (adapter.published and name == "main")]
        # The writers that the evaluation compares, in the table's order.
        self.systems = [*sorted(adapter.names, key=["main", "dpo", "formal"].index), NAIVE]
        # The workflows whose control novels are rewritten.
        self.joined = self._joined()

    def local_parts(self) -> dict[str, LocalPart]:
        """The roles that `studies.trials` tries before anything is bought."""
        trained = {"training": self.base, "moderniser": self.moderniser} if self.trained else {}
        together = {"rewriting": self.base, "entailment": self.entailment, "checker": self.checker}
        models = trained | together | ({"judge": self.judge} if self.adapter.evaluation.judge.model else {})
        hosts = {"training": self.trainee} | dict.fromkeys(together, self.most_demanding)
        local = {role: model for role, model in models.items() if model and not model.remote}
        return {role: LocalPart(model, hosts.get(role, model)) for role, model in local.items()}

    def writer(self, name: str) -> TransformersModel | VllmModel:
        """The base with the adapter of that name, or with none for the naive prompt."""
        if name == NAIVE:
            return self.base
        published = self.adapter.published if name == "main" else None
        return self.base.model_copy(
            update={"adapter": published.adapter if published else f"{self.folder}/adapters/{name}"}
        )

    def instruction(self, name: str) -> Instruction:
        naive = self.adapter.evaluation.naive
        files = Instructions(prose=naive, verse=naive) if name == NAIVE else self.adapter.instructions_of(name)
        return read_instruction(files, self.adapter.style)

    def rewriter(self, name: str = "main") -> Rewriter:
        # Settings that only say what to rewrite must not rerun a job that they do not concern.
        others = {"prompt", "preferences", "corpora", "max_texts", "shards"}
        how = Rewriting(**self.adapter.rewriting.model_dump(exclude=others))
        writer, store = self.writer(name), self.plan.study.store
        return Rewriter(how, writer, self.instruction(name), self.judge, self.checker, store, self.plan.device)

    def prompter(self, name: str) -> Rewriter:
        """Any of `models`, under an instruction alone. A service gets as much of the sampling as it honours."""
        require_known("--model", "model", [name], set(self.plan.models))
        rewriter, model, prompt = self.rewriter(NAIVE), self.plan.models[name], self.adapter.rewriting.prompt
        wanted = rewriter.settings.sampling
        for sampling in (wanted, Sampling(temperature=wanted.temperature, top_p=wanted.top_p), Sampling()):
            with suppress(UserError):
                model.check(sampling, "adapter.rewriting")
                break
        instruction = read_instruction(Instructions(prose=prompt, verse=prompt), self.adapter.style)
        settings = rewriter.settings.model_copy(update={"sampling": sampling})
        return replace(rewriter, settings=settings, writer=model, instruction=instruction)

    def gate(self) -> dict[str, Any]:
        """The arguments of `Gate`."""
        place = {"store": self.plan.study.store, "device": self.plan.device}
        return {"settings": self.adapter.rewriting.facts, "checker": self.checker} | place

    def selection(self, name: str) -> Selection:
        """Which texts of a joined workflow, or of a corpus, are rewritten."""
        join = self.adapter.evaluation.join
        if name in self.joined:
            return Selection(join.condition, self.plan.period.control, join.novels)
        return Selection(join.condition, most=self.adapter.rewriting.max_texts)

    def forecasts(self) -> list[Forecast]:
        """The verdicts that each stage may ask of the checker."""
        adapter, rewriting, inputs = self.adapter, self.adapter.rewriting, self.adapter.evaluation.inputs
        assert self.checker
        words = {name: self.words_to_rewrite(name) for name in [*rewriting.corpora, *self.joined]}
        stages = {name: (count // WORDS_PER_PASSAGE + 1, count) for name, count in words.items()}
        audited = read_pairs(rewriting.facts.audit)
        stages["audit"] = len(audited), sum(len(pair.source.split()) for pair in audited)
        if adapter.dpo:
            stages["preferences"] = rewriting.preferences, rewriting.preferences * adapter.targets.max_words
        for name in self.systems:
            # Its single sample is checked as well as its best.
            stages[f"evaluation of {name}"] = 2 * inputs.count, 2 * inputs.count * inputs.max_words
        if rewriting.by_sentence:
            stages = {name: (max(count, size // WORDS_PER_SENTENCE), size) for name, (count, size) in stages.items()}
        return [forecast_checks(stage, rewriting.facts, self.checker, *size) for stage, size in stages.items()]

    def words_to_rewrite(self, name: str) -> int:
        if name in self.joined:
            workflow = self.plan.assignments[name].workflow
            novels = len(read_premises(workflow.premises, workflow.premise_count)) * workflow.replicates
            rewritten = min(novels, self.adapter.evaluation.join.novels or novels)
            return rewritten * workflow.chapters * workflow.words_per_chapter
        files = [text.file for text in self.selection(name).of(self.plan.texts[name])]
        return sum(file.stat().st_size // BYTES_PER_WORD if file.is_file() else WORDS_PER_BOOK for file in files)

    def _model(self, setting: str, name: str) -> Model:
        require_known(f"adapter.{setting}", "model", [name], set(self.plan.models))
        return self.plan.models[name]

    def _base(self) -> TransformersModel | VllmModel:
        model = self._model("base", name := self.adapter.base)
        if not isinstance(model, TransformersModel | VllmModel):
            raise UserError(f"adapter.base: {name} is behind an API; choose one with `backend: transformers` or `vllm`")
        if model.adapter or model.thinking:
            raise UserError(f"adapter.base: remove `adapter` and `thinking` from {name}; give yours as `published`")
        return model

    def _judge(self) -> TransformersModel:
        if not (name := self.adapter.evaluation.judge.model):
            return TransformersModel(
                name="judge", backend="transformers", model=f"{self.folder}/judge", precision="fp32"
            )
        model = self._model("evaluation.judge.model", name)
        if not isinstance(model, TransformersModel) or model.adapter:
            raise UserError(f"adapter.evaluation.judge: give {name} `backend: transformers` and no `adapter`")
        return model

    def _joined(self) -> list[str]:
        join, control = self.adapter.evaluation.join, self.plan.period.control
        assignments = self.plan.assignments.items()
        controlled = [name for name, item in assignments if control in {one.name for one in item.conditions}]
        require_known(
            "adapter.evaluation.join.workflows", "workflow with the control", join.workflows or [], set(controlled)
        )
        return [] if join.novels == 0 else controlled if join.workflows is None else join.workflows
