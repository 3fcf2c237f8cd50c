# periodlab: how far does a language model's prose move when it is told to write in a period?
from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/corpus.smk"
include: "rules/models.smk"


if study.period:

    include: "rules/period/common.smk"
    include: "rules/period/generate.smk"
    include: "rules/period/measure.smk"
    include: "rules/period/scale.smk"
    include: "rules/period/compare.smk"
    include: "rules/period/finding.smk"
    include: "rules/period/finish.smk"


if study.adapter:

    include: "rules/adapter/common.smk"
    include: "rules/adapter/pairs.smk"
    include: "rules/adapter/train.smk"
    include: "rules/adapter/rewrite.smk"
    include: "rules/adapter/evaluate.smk"
    include: "rules/adapter/join.smk"
    include: "rules/adapter/finish.smk"


if study.simulation:

    include: "rules/simulation/write.smk"
    include: "rules/simulation/compare.smk"
    include: "rules/simulation/finish.smk"


include: "rules/scope.smk"
include: "rules/report.smk"
include: "rules/budget.smk"


rule all:
    """Run every study in the config, and write the report."""

    # Imported as a module, it leaves the default to the workflow that imports it.
    default_target: workflow.modifier.is_main_snakefile()
    input:
        results=list(FINISHED.values()),
        report=REPORT,


rule period:
    """Run the period study alone."""
    input:
        lambda wildcards: checked(with_report, "period"),


rule adapter:
    """Run the adapter study alone."""
    input:
        lambda wildcards: checked(with_report, "adapter"),


rule simulation:
    """Run the simulation study alone."""
    input:
        lambda wildcards: checked(with_report, "simulation"),


this_run.complete_rules(urgent=FINDINGS[:1] if study.period else [])


onstart:
    checked(require_stated_device, study.device, workflow.non_local_exec)
    record_outputs(study.results, possible_outputs())


onsuccess:
    conclude({job.name for job in workflow.dag.jobs})
