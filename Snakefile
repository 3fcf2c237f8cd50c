# periodlab: how far does a language model's prose move when it is told to write in a period?
from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/provenance.smk"
include: "rules/corpus.smk"
include: "rules/models.smk"


if study.period:

    include: "rules/generate.smk"
    include: "rules/measure.smk"
    include: "rules/period.smk"


if study.adapter:

    include: "rules/pairs.smk"
    include: "rules/train.smk"
    include: "rules/rewrite.smk"
    include: "rules/evaluate.smk"
    include: "rules/join.smk"


if study.simulation:

    include: "rules/simulate.smk"
    include: "rules/similarity.smk"


include: "rules/budget.smk"
include: "rules/report.smk"
include: "rules/deposit.smk"


rule all:
    # Imported as a module, it leaves the default to the workflow that imports it.
    default_target: workflow.modifier.is_main_snakefile()
    input:
        lambda wildcards: coverage.ask_all(),


rule period:
    input:
        lambda wildcards: checked(coverage.ask, "period"),


rule adapter:
    input:
        lambda wildcards: checked(coverage.ask, "adapter"),


rule simulation:
    input:
        lambda wildcards: checked(coverage.ask, "simulation"),


onstart:
    checked(require_stated_device, study.device, workflow.non_local_exec)


onsuccess:
    print(where_to_look(RESULTS, {job.name for job in workflow.dag.jobs}), end="")
