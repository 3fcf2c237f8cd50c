"""What the rules that evaluate the adapters must be given."""

from dataclasses import dataclass, replace
from pathlib import Path

from periodlab.cli.workflow.adapters import adapter_settings, base_model
from periodlab.cli.workflow.judges import JudgeSource, judge_source
from periodlab.cli.workflow.needs import Needs
from periodlab.cli.workflow.plan import listing_digest
from periodlab.cli.workflow.rewriting import RewritingPlan
from periodlab.config.adapter import Instructions
from periodlab.config.corpora import Corpus
from periodlab.config.evaluation import Evaluation
from periodlab.core.errors import UserError
from periodlab.corpus.listing.sources import list_texts
from periodlab.layout import locate
from periodlab.llm.templates import Template
from periodlab.studies.adapter.evaluation.excerpts import NAIVE
from periodlab.studies.adapter.evaluation.lexicon import read_lexicon
from periodlab.studies.adapter.instructions import read_instruction
from periodlab.studies.adapter.rewriting.rewriter import Rewriter


@dataclass(frozen=True)
class EvaluationPlan:
    settings: Evaluation
    judge: JudgeSource
    judge_needs: Needs
    corpora: dict[str, Corpus]
    listings: dict[str, str]
    heading: str
    lexicon_files: list[Path]
    # By writer, in the table's order: what it rewrites with, and what its rule must take as input.
    rewriters: dict[str, Rewriter]
    files: dict[str, list[str | Path]]
    # The workflows whose control novels are rewritten.
    joined: list[str]


def plan_evaluation(rewriting: RewritingPlan) -> EvaluationPlan:
    """Raise UserError for whatever can be seen to be wrong before a job starts."""
    plan = rewriting.plan
    adapter, judge, base = adapter_settings(plan.study), judge_source(plan.study), base_model(plan.study)
    settings, inputs = adapter.evaluation, adapter.evaluation.inputs
    if settings.anachronisms and not read_lexicon(settings.anachronisms).terms:
        raise UserError(f"{settings.anachronisms} lists no terms; put one word or phrase on each line")
    if max(inputs.min_words, adapter.targets.min_words) > min(inputs.max_words, adapter.targets.max_words):
        raise UserError(
            "adapter.evaluation.inputs: no real target can be of that length; match min_words and max_words"
        )
    joined = [name for name in rewriting.sources if name in plan.assignments]
    if joined and settings.join.condition in {condition.name for condition in plan.period.conditions}:
        raise UserError(f"the period study has a condition named {settings.join.condition}; rename `join.condition`")

    rewriters, files = {}, {}
    for name in [*sorted(adapter.names, key=["main", "dpo", "formal"].index), NAIVE]:
        # Its single sample is checked as well as its best.
        budget = rewriting.allowance(f"evaluation of {name}", 2 * inputs.count, 2 * inputs.count * inputs.max_words)
        if name == NAIVE:
            prompt = read_instruction(Instructions(prose=settings.naive, verse=settings.naive), adapter.style)
            rewriters[name] = replace(rewriting.rewriter(budget), writer=base, instruction=prompt)
            files[name] = [f"{rewriting.results}/models/{base.name}.json", *judge.files, *rewriting.gate_files]
        else:
            rewriters[name], files[name] = rewriting.rewriter(budget, name), rewriting.files(name)
    return EvaluationPlan(
        settings,
        judge,
        plan.needs(judge.model),
        {corpus.name: corpus for corpus in inputs.corpora},
        {corpus.name: listing_digest(list_texts(corpus)) for corpus in inputs.corpora},
        Template(settings.heading, ()).render(),
        [locate(settings.anachronisms)] if settings.anachronisms else [],
        rewriters,
        files,
        joined,
    )
