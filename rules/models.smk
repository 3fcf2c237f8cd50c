from periodlab.cli.plan import weight_files

FETCHING = {"store": study.store, "offline_jobs": this_run.on_cluster}


rule fetch_model:
    """Pin a model's revision, and download its weights."""
    input:
        weights=lambda wildcards: weight_files(plan.models[wildcards.name]),
    output:
        record=f"{RESULTS}/models/{{name}}.json",
    log:
        f"{LOGS}/fetch_model/{{name}}.log",
    localrule: True
    conda:
        "../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(model=lambda wildcards: plan.models[wildcards.name], causal=True, **FETCHING),
    shell:
        job("llm.fetch --record {output.record:q}")
