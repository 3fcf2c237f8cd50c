"""How rules and commands find the study's adapters."""

from dataclasses import dataclass
from pathlib import Path

from periodlab.cli.workflow.needs import Needs, needs_of
from periodlab.cli.workflow.plan import Plan
from periodlab.config.adapter import Adapter
from periodlab.config.models import Model, TransformersModel, VllmModel
from periodlab.config.study import Study
from periodlab.core.errors import UserError, require_known
from periodlab.core.files import digest
from periodlab.layout import locate
from periodlab.llm.weights import own_files
from periodlab.studies.adapter.instructions import Instruction, read_instruction
from periodlab.studies.adapter.pairs.books import choose_books, divide, scale_authors
from periodlab.studies.adapter.pairs.moderniser import Moderniser


@dataclass(frozen=True)
class Writer:
    """What it takes to generate with one adapter."""

    model: TransformersModel | VllmModel
    instruction: Instruction
    # What a rule must take as input.
    files: list[str]


def adapter_settings(study: Study) -> Adapter:
    if not study.adapter:
        raise UserError("the config has no `adapter` section; add one, as docs/adapter.md describes")
    return study.adapter


def base_model(study: Study) -> TransformersModel | VllmModel:
    name, models = adapter_settings(study).base, {model.name: model for model in study.models}
    require_known("adapter.base", "model", [name], set(models))
    model = models[name]
    if not isinstance(model, TransformersModel | VllmModel):
        raise UserError(f"adapter.base: {name} is behind an API; choose a model with `backend: transformers` or `vllm`")
    if model.adapter or model.thinking:
        raise UserError(f"adapter.base: remove `adapter` and `thinking` from {name}; give an adapter as `published`")
    return model


def writer(study: Study, name: str = "main") -> Writer:
    """`name` is one of `study.adapter.names`."""
    settings, base, results = adapter_settings(study), base_model(study), study.results.as_posix()
    if settings.published and name == "main":
        adapter, made = settings.published.adapter, f"{results}/adapter/published.json"
    else:
        adapter = made = f"{results}/adapter/adapters/{name}"
    return Writer(
        base.model_copy(update={"adapter": adapter}),
        read_instruction(settings.instructions_of(name), settings.style),
        [f"{results}/models/{base.name}.json", made],
    )


@dataclass(frozen=True)
class AdapterPlan:
    """The checked study, as its rules need it."""

    study: Study
    base: TransformersModel | VllmModel
    moderniser: Model
    # Of the chosen books and their listings, those that are on this computer.
    book_files: list[Path]
    # Changes when a book comes, goes, or moves to another set.
    partition_digest: str
    prompt_files: list[Path]
    # The adapters that the study trains.
    trained: list[str]
    training_needs: Needs

    def examples(self, name: str) -> str:
        """The file that an adapter learns from."""
        stem = {"main": "pairs", "formal": "ablation/pairs", "dpo": "preferences"}[name]
        return f"{self.study.results.as_posix()}/adapter/{stem}.jsonl"

    def start(self, name: str) -> Writer:
        """The model that an adapter's training starts from, and the instruction that it is given."""
        if name == "dpo":
            return writer(self.study, "main")
        pin = f"{self.study.results.as_posix()}/models/{self.base.name}.json"
        return Writer(self.base, writer(self.study, name).instruction, [pin])

    def published_files(self) -> list[Path]:
        published = adapter_settings(self.study).published
        return own_files(published.adapter) if published else []


def plan_adapter(plan: Plan) -> AdapterPlan:
    """Raise UserError for whatever can be seen to be wrong before a job starts."""
    study, settings = plan.study, adapter_settings(plan.study)
    base, modernising = base_model(study), settings.modernising
    name = modernising.model or base.name
    require_known("adapter.modernising.model", "model", [name], {model.name for model in study.models})
    moderniser = plan.model(name)
    try:
        moderniser.check(modernising.sampling)
    except ValueError as error:
        raise UserError(f"adapter.modernising: {error}") from error
    Moderniser(modernising, moderniser)
    for adapter in settings.names:
        writer(study, adapter)
    calibrating = scale_authors(plan.calibration_corpora, plan.period.calibration.period)
    books = divide(choose_books(settings.corpora, settings.books), settings.books, calibrating)
    files = [*(corpus.source for corpus in settings.corpora), *(book.file for book in books)]
    in_process = TransformersModel(name=base.name, backend="transformers", model=base.model)
    return AdapterPlan(
        study,
        base,
        moderniser,
        [file for file in files if file.is_file()],
        digest([[str(value) for value in vars(book).values()] for book in books]),
        [locate(path) for path in (modernising.plan, *(register.template for register in modernising.registers))],
        [name for name in settings.names if not (settings.published and name == "main")],
        needs_of(in_process, plan.device, study.threads),
    )
