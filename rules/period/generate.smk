NOVELS = f"{RESULTS}/novels"
NOVELIST = by_wildcards(lambda wildcards: needs(plan.assignments[wildcards.name].model))


rule forecast_novels:
    """Work out which novels the store lacks, and what they may cost."""
    input:
        prompts=[ancient(file) for item in plan.assignments.values() for file in item.files()],
    output:
        forecasts=f"{SCRATCH}/novels.json",
    log:
        f"{LOGS}/forecast_novels.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(assignments=asked_assignments, store=study.store),
    shell:
        job("studies.period.generate.forecast_novels --forecasts {output.forecasts:q}")


rule write_novels:
    """Write one shard of a workflow's novels, with a model that the job loads."""
    input:
        prompts=lambda wildcards: plan.assignments[wildcards.name].files(),
        model=lambda wildcards: pinned(plan.assignments[wildcards.name].model),
        approval=lambda wildcards: approval(plan.assignments[wildcards.name].model),
    output:
        novels=f"{NOVELS}/{{name}}/shards/{{shard}}.json",
    log:
        f"{LOGS}/write_novels/{{name}}.{{shard}}.log",
    wildcard_constraints:
        name=one_of(name for name, item in plan.assignments.items() if not item.model.remote),
    conda:
        NOVELIST.conda
    threads: NOVELIST.threads
    resources:
        **NOVELIST.resources,
    params:
        settings(assignment=lambda wildcards: plan.assignments[wildcards.name], **MACHINE),
    shell:
        job("studies.period.generate.write_novels --shard {wildcards.shard} --novels {output.novels:q}")


use rule write_novels as request_novels with:
    # The same for a model behind an API. It may wait for days and needs the network, so it is never sent to a cluster.
    log:
        f"{LOGS}/request_novels/{{name}}.{{shard}}.log",
    wildcard_constraints:
        name=one_of(name for name, item in plan.assignments.items() if item.model.remote),
    localrule: True


rule publish_novels:
    """Turn a workflow's shards into Markdown files, a manifest and a table of their faults."""
    input:
        novels=lambda wildcards: novel_shards(wildcards.name),
    output:
        texts=directory(f"{NOVELS}/{{name}}/texts"),
        manifest=f"{NOVELS}/{{name}}/manifest.csv",
        quality=f"{NOVELS}/{{name}}/quality.csv",
    log:
        f"{LOGS}/publish_novels/{{name}}.log",
    priority: 20
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    shell:
        job(
            "studies.period.generate.publish --novels {input.novels:q} --texts {output.texts:q}"
            " --manifest {output.manifest:q} --quality {output.quality:q}"
        )


rule summarise_quality:
    """Total the novels' faults by condition."""
    input:
        quality=expand(rules.publish_novels.output.quality, name=plan.assignments),
    output:
        table=f"{PERIOD}/quality.csv",
        by_condition=f"{PERIOD}/quality_by_condition.csv",
    log:
        f"{LOGS}/summarise_quality.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    shell:
        job(
            "studies.period.generate.quality --quality {input.quality:q} --table {output.table:q}"
            " --by-condition {output.by_condition:q}"
        )
