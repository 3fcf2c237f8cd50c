"""How rules and commands find the study's judge."""

from dataclasses import dataclass

from periodlab.cli.workflow.adapters import adapter_settings
from periodlab.config.models import TransformersModel
from periodlab.config.study import Study
from periodlab.core.errors import UserError, require_known


@dataclass(frozen=True)
class JudgeSource:
    # For `measure.perplexity.Judge`.
    model: TransformersModel
    # What a rule must take as input.
    files: list[str]


def judge_source(study: Study) -> JudgeSource:
    name, results = adapter_settings(study).evaluation.judge.model, study.results.as_posix()
    if not name:
        folder = f"{results}/adapter/judge"
        small = TransformersModel(name="judge", backend="transformers", model=folder, precision="fp32")
        return JudgeSource(small, [folder])
    models = {model.name: model for model in study.models}
    require_known("adapter.evaluation.judge.model", "model", [name], set(models))
    model = models[name]
    if not isinstance(model, TransformersModel) or model.adapter:
        raise UserError(f"adapter.evaluation.judge: give {name} `backend: transformers` and no `adapter`")
    return JudgeSource(model, [f"{results}/models/{name}.json"])
