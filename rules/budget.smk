# Each of these jobs has an output in the run's own folder. So Snakemake has no record of it, and runs it whenever a
# job that may buy is about to run, and never by itself.
from periodlab.cli.checks.simulation_checks import simulation_parts

BUDGETING = [f"{RESULTS}/estimate.csv", f"{SCRATCH}/within_budget.csv", f"{SCRATCH}/approved"]
PARTS = {"adapter": roles.local_parts() if study.adapter else {}}
PARTS["simulation"] = simulation_parts(plan) if study.simulation else {}
TRIED = by_wildcards(lambda wildcards: needs(PARTS[wildcards.study][wildcards.name].host))


rule estimate:
    """Print and tabulate what is still to be generated and bought."""
    input:
        forecasts=lambda wildcards: [file for file, _ in forecasts()],
    output:
        table=f"{RESULTS}/estimate.csv",
    log:
        f"{LOGS}/estimate.log",
    localrule: True
    conda:
        "../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(budget=study.budget, stages=fact_checks, enforce=False),
        always=SCRATCH,
    shell:
        job("llm.forecast --forecasts {input.forecasts:q} --table {output.table:q}")


rule check_budget:
    """Stop the run if what it may buy could pass the budget."""
    input:
        forecasts=lambda wildcards: [file for file, paid in forecasts() if paid],
    output:
        table=f"{SCRATCH}/within_budget.csv",
    log:
        f"{LOGS}/check_budget.log",
    localrule: True
    conda:
        "../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(budget=study.budget, stages=fact_checks),
    shell:
        job("llm.forecast --forecasts {input.forecasts:q} --table {output.table:q}")


rule try_model:
    """Load a local model and run one step on its device, if anything is still to be bought."""
    input:
        estimate=rules.check_budget.output,
        models=lambda wildcards: ADAPTER_MODELS if wildcards.study == "adapter" else SIMULATION_PINS,
    output:
        done=f"{SCRATCH}/tried/{{study}}/{{name}}",
    log:
        f"{LOGS}/try_model/{{study}}.{{name}}.log",
    conda:
        TRIED.conda
    threads: TRIED.threads
    resources:
        **TRIED.resources,
    params:
        settings(study=study, model=lambda wildcards: PARTS[wildcards.study][wildcards.name].model, device=plan.device),
    shell:
        job("studies.trials --part {wildcards.name:q} --estimate {input.estimate:q} --done {output.done:q}")


rule approve_purchases:
    """Let the paid jobs start."""
    input:
        budget=rules.check_budget.output,
        trials=trials,
    output:
        approval=temp(touch(this_run.approval)),
        this_run=touch(f"{SCRATCH}/approved"),
    localrule: True
