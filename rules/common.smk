import sys
from pathlib import Path

# For a checkout. An installed periodlab is on the path already.
sys.path.insert(0, str(Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent / "workflow_scripts"))

from periodlab.cli.workflow.commands import job, settings
from periodlab.cli.workflow.needs import by_wildcards, limits
from periodlab.cli.workflow.outputs import figures, tables
from periodlab.cli.workflow.start import require_stated_device, start
from periodlab.core.errors import UserError, checked
from periodlab.layout import locate

this_run = checked(start, workflow, config, logger)
plan, study, needs = this_run.plan, this_run.plan.study, this_run.needs

RESULTS = study.results.as_posix()
PERIOD, ADAPTER, SIMULATION = (f"{RESULTS}/{name}" for name in ("period", "adapter", "simulation"))
LOGS = f"{RESULTS}/logs"
REPORT = f"{RESULTS}/report.html"
# For what is worked out afresh in each run.
SCRATCH = this_run.folder.as_posix()
THREADS = this_run.threads
# The settings of every job that may load a model.
MACHINE = {"store": study.store, "device": plan.device}


wildcard_constraints:
    name=r"[^/]+",
    shard=r"\d+",


def pinned(*models):
    """The records of which weights these models are."""
    return [f"{RESULTS}/models/{name}.json" for name in dict.fromkeys(model.name for model in models if model)]


def approval(model):
    """What a job waits for before it buys from this model. See budget.smk."""
    return this_run.approval if model and model.paid else []


def provenance(*envs):
    """The records of the config, and of the packages in the usual envs and in these."""
    packages = [f"{RESULTS}/provenance/packages/{env}.csv" for env in sorted({"api", "nlp", "stats", *envs})]
    return [f"{RESULTS}/provenance/config.json", *packages]


def one_of(names):
    """A wildcard constraint."""
    return "|".join(name.replace(".", r"\.") for name in names) or "(?!)"
