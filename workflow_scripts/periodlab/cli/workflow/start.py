"""Loads the study for Snakemake: as the main workflow, as another workflow's module, or in a cluster's job."""

from collections.abc import Mapping
from typing import Any

from periodlab.cli.workflow.cluster import hand_over, on_cluster, take_over
from periodlab.cli.workflow.liveness import announce_run
from periodlab.cli.workflow.machine import remarks
from periodlab.cli.workflow.plan import Plan
from periodlab.cli.workflow.preflight import make_plan
from periodlab.config.load import STARTER, USING_STARTER, default_config
from periodlab.core.errors import UserError
from periodlab.layout import link_resources


def start(workflow: Any, config: Mapping[str, Any], logger: Any) -> Plan:
    module = workflow.modifier.namespace or ""
    if workflow.remote_exec and on_cluster():
        return make_plan([], take_over(module))
    if workflow.modifier.path_modifier.prefix:
        raise UserError(f"module {module}: `prefix:` cannot move periodlab's files; set `results` in its config")

    link_resources()
    # No `configfile:` directive: Snakemake would merge the starter's settings into a user's own.
    files = (workflow.overwrite_configfiles or [default_config()]) if workflow.modifier.is_main_snakefile() else []
    if files == [STARTER] and not workflow.overwrite_configfiles:
        logger.warning(USING_STARTER)
    plan = make_plan(files, config)
    # The executor is not known yet, but each one that submits jobs needs `--jobs`.
    if workflow.resource_settings.nodes is not None:
        hand_over(module, plan.study)
    announce_run()
    for remark in remarks(plan.study):
        logger.warning(remark)
    return plan
