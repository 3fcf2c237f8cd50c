import sys
from pathlib import Path

# For a checkout. An installed periodlab is on the path already.
sys.path.insert(0, str(Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent / "workflow_scripts"))

from periodlab.core.errors import checked
from periodlab.layout import locate
from periodlab.cli.workflow.cluster import on_cluster
from periodlab.cli.workflow.commands import job, python
from periodlab.cli.workflow.needs import require_stated_device
from periodlab.cli.workflow.outputs import figures, provenance, tables, where_to_look
from periodlab.cli.workflow.start import start

plan = checked(start, workflow, config, logger)
study = plan.study

RESULTS = study.results.as_posix()
PERIOD = f"{RESULTS}/period"
LOGS = f"{RESULTS}/logs"
USAGE = f"{RESULTS}/logs/usage"
# A job that may buy tokens takes this file, as `ancient`.
WITHIN_BUDGET = f"{RESULTS}/forecasts/within_budget.csv"

# Each study's rules add to these: its finished files, and its forecasts (True if any is paid for).
OUTPUTS = {}
FORECASTS = {}


wildcard_constraints:
    name=r"[^/]+",
    shard=r"\d+",
