"""Starts a run for the Snakefile: as the main workflow, as another workflow's module, or in a cluster's job."""

import atexit
import json
import logging
import os
import shlex
import shutil
import sys
import uuid
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from periodlab.cli.checks.machine import remarks
from periodlab.cli.checks.study_checks import check_study
from periodlab.cli.plan import Plan
from periodlab.cli.workflow.commands import isolation, module_of, settings
from periodlab.cli.workflow.graph import Graph
from periodlab.cli.workflow.liveness import RUNS, announce_run, clear_dead_run, reserve_envs
from periodlab.cli.workflow.needs import THREADS_PER_GPU, Needs, needs_of
from periodlab.cli.workflow.outlook import Outlook
from periodlab.config.load import STARTER, USING_STARTER, default_config, load_study
from periodlab.config.models import Model
from periodlab.config.study import Study
from periodlab.core.errors import UserError
from periodlab.core.gpus import visible_gpus
from periodlab.core.sources import watch
from periodlab.layout import link_resources
from periodlab.report.provenance.outdated import outdated, retire_report

# An executor passes the environment on to its jobs. By module: the run's folder, and the settings that it began with.
_HANDOVER = "PERIODLAB_CLUSTER_RUNS"
# Every job's input. It is newer than any result of which Snakemake has lost its record, and so outdates that result.
_RECORDS_SINCE = ".snakemake/periodlab/records_since"


class Run:
    """One run of one study. `folder` is its own, and lasts as long as it does."""

    def __init__(self, workflow: Any, plan: Plan, folder: Path) -> None:
        self.workflow, self.plan, self.folder = workflow, plan, folder
        self.on_cluster = _submits(workflow) or workflow.remote_exec
        self.threads = plan.study.threads if self.on_cluster else min(plan.study.threads, _share_machine(workflow))
        # A job that may buy tokens waits for this file. It is made afresh for each run, and decides no result.
        self.approval = f"{plan.study.results.as_posix()}/forecasts/approved"
        fingerprint = partial(watch, store=plan.study.store, run=folder)
        self.graph = Graph(workflow, fingerprint, {self.approval, _RECORDS_SINCE})
        self._earlier_rules = set(workflow.rules)
        self._foretold = False

    def needs(self, model: Model | None) -> Needs:
        return needs_of(model, self.plan.device, self.threads)

    def foretell(self, studies: Collection[str], logger: logging.Logger) -> None:
        """Say, once, what lies ahead. Call it while the jobs are planned, which is before any env is built."""
        if self._foretold or self.workflow.remote_exec:
            return
        self._foretold, outlook = True, Outlook(self.plan, studies)
        if not (self.on_cluster or self.workflow.output_settings.dryrun):
            outlook.require_memory()
        envs = self.workflow.deployment_settings.conda_prefix
        for line in outlook.notice(envs and Path(envs).expanduser(), None if self.on_cluster else self.threads):
            logger.warning(line)

    def complete_rules(self, urgent: Iterable[str] = ()) -> None:
        """Give each of our rules what they all have: a digest of its origins, its surroundings and a usage record.

        The jobs that lead to the `urgent` files go first.
        """
        for rule in self.workflow.rules:
            if module_of(rule) and rule not in self._earlier_rules:
                # On a node, the login node has decided already what is out of date.
                lineage = "" if self.workflow.remote_exec else partial(self.graph.lineage, rule)
                rule.set_params(*[settings()][len(rule.params) :], lineage=lineage, environment=self._environment)
                rule.priority = partial(self.graph.priority, rule, rule.priority, tuple(urgent))
                rule.input_modifier = rule.benchmark_modifier = rule.log_modifier
                rule.set_input(records_since=_RECORDS_SINCE)
                rule.benchmark = "/logs/usage/".join(rule.log[0].rsplit("/logs/", 1)).removesuffix("log") + "tsv"

    def _environment(self, wildcards: Any, resources: Any) -> str:
        """Snakemake does not record a param that takes `resources`, so a change to any of this reruns nothing."""
        variables = isolation() | run_variables(self.folder, self.plan.study) | {"PERIODLAB_JOB_GPUS": resources.gpu}
        return shlex.join(f"{name}={value}" for name, value in variables.items()) + " PERIODLAB_PARENT=$PPID"


def start(workflow: Any, config: Mapping[str, Any], logger: logging.Logger) -> Run:
    module, runs = workflow.modifier.namespace or "", json.loads(os.environ.get(_HANDOVER, "{}"))
    if workflow.remote_exec and module in runs:
        # The login node has fetched the models, and a node could wait minutes to learn that it has no network.
        os.environ.setdefault("HF_HUB_OFFLINE", "1")
        return Run(workflow, Plan(load_study([], runs[module]["study"])), Path(runs[module]["folder"]))
    if workflow.modifier.path_modifier.prefix:
        raise UserError(f"module {module}: `prefix:` cannot move periodlab's files; set `results` in its config")

    link_resources()
    dry = workflow.output_settings.dryrun
    plan = _load(workflow, config, logger, dry)
    study = plan.study
    if (jobs := clear_dead_run(study.results / "forecasts")) and not (dry or "--unlock" in sys.argv):
        raise UserError(f"a stopped run left jobs in SLURM; wait for them, or end them with `scancel {' '.join(jobs)}`")
    announce_run(_submits(workflow))
    run = Run(workflow, plan, new_run_folder())
    if not Path(_RECORDS_SINCE).exists():
        Path(_RECORDS_SINCE).write_text(run.folder.name)
    if run.on_cluster:
        # So that an edit to the config cannot reach a job that is still queued.
        fixed = {"folder": str(run.folder), "study": study.model_dump(mode="json", exclude_unset=True)}
        os.environ[_HANDOVER] = json.dumps(runs | {module: fixed})
    for remark in remarks(study, run.on_cluster):
        logger.warning(remark)
    if not dry:
        reserve_envs(logger)
    return run


def new_run_folder() -> Path:
    (folder := RUNS / uuid.uuid4().hex[:12]).mkdir(parents=True)
    atexit.register(shutil.rmtree, folder.absolute(), ignore_errors=True)
    return folder


def run_variables(folder: Path, study: Study) -> dict[str, str]:
    """What tells a job which run it is part of, and how much that run may buy."""
    budget = study.budget.model_dump_json()
    return {"PERIODLAB_RUN": str(folder), "PERIODLAB_BUDGET": budget, "HF_HUB_DISABLE_TELEMETRY": "1"}


def require_stated_device(device: str, submitting: bool) -> None:
    if submitting and device == "auto":
        raise UserError("a cluster's GPUs cannot be seen from here; set `device: cuda` or `device: cpu` in the config")


def _load(workflow: Any, config: Mapping[str, Any], logger: logging.Logger, dry: bool) -> Plan:
    """The checked study. Unless this is a dry run, a report that cannot be shown to be true of it is set aside."""
    # No `configfile:` directive: Snakemake would merge the starter's settings into a user's own.
    files = (workflow.overwrite_configfiles or [default_config()]) if workflow.modifier.is_main_snakefile() else []
    if files == [STARTER] and not workflow.overwrite_configfiles:
        logger.warning(USING_STARTER)
    results, current = Path(str(config.get("results", "results"))), False
    try:
        study = load_study(files, config, [] if files else list(map(Path, workflow.configfiles)))
        results = study.results
        plan = check_study(study)
        current = dry or not outdated(study)
        return plan
    finally:
        if not (current or dry):
            retire_report(results)


def _submits(workflow: Any) -> bool:
    # The executor is not known yet, but each one that submits jobs needs `--jobs`.
    return workflow.resource_settings.nodes is not None


def _share_machine(workflow: Any) -> int:
    """Count this machine's GPUs as a resource, and return the most cores that one job may take."""
    cores, gpus = workflow.resource_settings.cores or sys.maxsize, len(visible_gpus())
    # Unless GPUs are counted, jobs start without a free one and hold cores while they wait.
    if gpus and "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", gpus)
    # A job that took every core could never run beside one on a GPU.
    return max(cores - THREADS_PER_GPU * gpus, cores // 2, THREADS_PER_GPU)
