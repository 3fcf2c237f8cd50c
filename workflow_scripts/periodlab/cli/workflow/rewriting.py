"""What the rules and the command that rewrite text must be given."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from periodlab.cli.workflow.adapters import adapter_settings, base_model, writer
from periodlab.cli.workflow.judges import judge_source
from periodlab.cli.workflow.needs import Needs
from periodlab.cli.workflow.plan import Plan
from periodlab.config.models import Budget, Model, VllmModel
from periodlab.config.rewriting import Rewriting
from periodlab.core.errors import UserError, require_known
from periodlab.layout import locate
from periodlab.llm.forecast import Forecast
from periodlab.llm.lengths import BYTES_PER_WORD
from periodlab.llm.prompt_files import read_premises
from periodlab.llm.weights import own_files
from periodlab.studies.adapter.facts.checker import Question, forecast_checks
from periodlab.studies.adapter.facts.labelled import read_pairs
from periodlab.studies.adapter.facts.names import read_not_names
from periodlab.studies.adapter.rewriting.rewrite_corpus import Selection
from periodlab.studies.adapter.rewriting.rewriter import Rewriter

# For allowances, before the texts have been read.
WORDS_PER_PASSAGE, WORDS_PER_BOOK = 30, 150_000


@dataclass(frozen=True)
class Source:
    """A manifest that is rewritten whole."""

    manifest: str
    selection: Selection
    # Of one shard.
    budget: Budget


@dataclass
class RewritingPlan:
    plan: Plan
    settings: Rewriting
    checker: Model
    # By the name of a corpus, or of a workflow whose control novels are rewritten.
    sources: dict[str, Source] = field(default_factory=dict)
    # Of every allowance granted so far.
    forecasts: list[Forecast] = field(default_factory=list)

    @property
    def results(self) -> str:
        return self.plan.study.results.as_posix()

    @property
    def needs(self) -> Needs:
        """Of a job that writes and checks. The classifier always runs in the job."""
        servers = [model for model in (base_model(self.plan.study), self.checker) if isinstance(model, VllmModel)]
        return self.plan.needs(
            max(servers, key=lambda model: model.gpus, default=self.settings.facts.entailment.weights)
        )

    @property
    def gate_files(self) -> list[str | Path]:
        """What a rule that uses the gate must take as input, apart from the budget's approval."""
        facts = self.settings.facts
        pins = (f"{self.results}/models/{self.checker.name}.json", f"{self.results}/adapter/entailment.json")
        return [*pins, locate(facts.prompt), locate(facts.not_names)]

    @property
    def entailment_files(self) -> list[Path]:
        return own_files(self.settings.facts.entailment.model)

    def files(self, adapter: str = "main") -> list[str | Path]:
        """The same for a rule that rewrites."""
        return [*writer(self.plan.study, adapter).files, *judge_source(self.plan.study).files, *self.gate_files]

    def allowance(self, stage: str, passages: int, words: int, jobs: int = 1) -> Budget:
        """Count a stage's verdicts towards the run's budget, and return the share of each of its jobs."""
        if not self.checker.paid:
            return Budget()
        self.forecasts.append(forecast_checks(stage, self.settings.facts, self.checker, passages, words))
        bound = self.forecasts[-1].bound
        return Budget(max_tokens=bound.tokens // jobs)

    def rewriter(self, budget: Budget, adapter: str = "main") -> Rewriter:
        study, chosen = self.plan.study, writer(self.plan.study, adapter)
        # Settings that only say what to rewrite must not rerun a job that they do not concern.
        settings = Rewriting(**self.settings.model_dump(exclude={"preferences", "corpora", "max_texts", "shards"}))
        judge = judge_source(study).model
        return Rewriter(settings, chosen.model, chosen.instruction, judge, self.checker, study.store, self.plan.device)

    def gate(self, budget: Budget) -> dict[str, Any]:
        """The arguments of `Gate`."""
        place = {"store": self.plan.study.store, "device": self.plan.device}
        return {"settings": self.settings.facts, "checker": self.checker} | place

    def audit_allowance(self) -> Budget:
        pairs = read_pairs(self.settings.facts.audit)
        return self.allowance("audit", len(pairs), sum(len(pair.source.split()) for pair in pairs))

    def preferences_allowance(self) -> Budget:
        adapter, count = adapter_settings(self.plan.study), self.settings.preferences
        return self.allowance("preferences", count, count * adapter.targets.max_words) if adapter.dpo else Budget()

    def add_source(self, name: str, manifest: str, selection: Selection, words: int) -> None:
        budget = self.allowance(name, words // WORDS_PER_PASSAGE + 1, words, self.settings.shards)
        self.sources[name] = Source(f"{self.results}/{manifest}", selection, budget)


def plan_rewriting(plan: Plan) -> RewritingPlan:
    """Raise UserError for whatever can be seen to be wrong before a job starts."""
    adapter = adapter_settings(plan.study)
    settings, join = adapter.rewriting, adapter.evaluation.join
    checker = settings.facts.checker or base_model(plan.study).name
    require_known("adapter.rewriting.facts.checker", "model", [checker], {model.name for model in plan.study.models})
    found = RewritingPlan(plan, settings, plan.model(checker))
    Question(settings.facts, found.checker)
    read_not_names(settings.facts.not_names)

    require_known("adapter.rewriting.corpora", "corpus", settings.corpora, set(plan.corpora))
    for name in settings.corpora:
        if plan.corpora[name].counts:
            raise UserError(f"adapter.rewriting.corpora: {name} has counts but no text; choose another corpus")
        selection = Selection(join.condition, most=settings.max_texts)
        files = [text.file for text in selection.of(plan.texts[name])]
        words = sum(file.stat().st_size // BYTES_PER_WORD if file.is_file() else WORDS_PER_BOOK for file in files)
        found.add_source(name, f"corpora/{name}/manifest.csv", selection, words)

    control = plan.period.control
    controlled = [name for name, item in plan.assignments.items() if control in {one.name for one in item.conditions}]
    require_known(
        "adapter.evaluation.join.workflows", "workflow with the control", join.workflows or [], set(controlled)
    )
    for name in [] if join.novels == 0 else controlled if join.workflows is None else join.workflows:
        workflow = plan.assignments[name].workflow
        novels = len(read_premises(workflow.premises, workflow.premise_count)) * workflow.replicates
        words = min(novels, join.novels or novels) * workflow.chapters * workflow.words_per_chapter
        found.add_source(name, f"novels/{name}/manifest.csv", Selection(join.condition, control, join.novels), words)
    return found
