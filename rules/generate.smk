NOVELS = f"{RESULTS}/novels"
NEEDS = {name: plan.needs(assignment.model) for name, assignment in plan.assignments.items()}


rule forecast_novels:
    input:
        [assignment.files() for assignment in plan.assignments.values()],
    output:
        temp(f"{RESULTS}/forecasts/novels.json"),
    log:
        f"{LOGS}/forecast_novels.log",
    benchmark:
        f"{USAGE}/forecast_novels.tsv"
    localrule: True
    conda:
        "../envs/api.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job(
            "studies.period.generate.forecast_novels", assignments=list(plan.assignments.values()), store=study.store
        ),
    shell:
        "{params.python} {params.job} --forecasts {output:q} 2> {log:q}"


FORECASTS[rules.forecast_novels.output[0]] = any(assignment.model.paid for assignment in plan.assignments.values())


rule write_novels:
    input:
        lambda wildcards: plan.assignments[wildcards.name].files(),
        lambda wildcards: f"{RESULTS}/models/{plan.assignments[wildcards.name].model.name}.json",
        lambda wildcards: ancient(WITHIN_BUDGET) if plan.assignments[wildcards.name].model.paid else [],
    output:
        f"{NOVELS}/{{name}}/shards/{{shard}}.json",
    log:
        f"{LOGS}/write_novels/{{name}}.{{shard}}.log",
    benchmark:
        f"{USAGE}/write_novels/{{name}}.{{shard}}.tsv"
    conda:
        lambda wildcards: f"../envs/{NEEDS[wildcards.name].env}.yaml"
    threads: lambda wildcards: NEEDS[wildcards.name].threads
    resources:
        mem_mb=lambda wildcards: NEEDS[wildcards.name].mem_mb,
        runtime=lambda wildcards: NEEDS[wildcards.name].runtime,
        gpu=lambda wildcards: NEEDS[wildcards.name].gpu,
    params:
        python=python,
        job=job(
            "studies.period.generate.write_novels",
            assignment=lambda wildcards: plan.assignments[wildcards.name],
            store=study.store,
            device=plan.device,
        ),
    shell:
        "{params.python} {params.job} --shard {wildcards.shard} --novels {output:q} 2> {log:q}"


rule publish_novels:
    input:
        lambda wildcards: expand(
            rules.write_novels.output,
            name=wildcards.name,
            shard=range(plan.assignments[wildcards.name].workflow.shards),
        ),
    output:
        texts=directory(f"{NOVELS}/{{name}}/texts"),
        manifest=f"{NOVELS}/{{name}}/manifest.csv",
        quality=f"{NOVELS}/{{name}}/quality.csv",
    log:
        f"{LOGS}/publish_novels/{{name}}.log",
    benchmark:
        f"{USAGE}/publish_novels/{{name}}.tsv"
    localrule: True
    conda:
        "../envs/api.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.period.generate.publish"),
    shell:
        "{params.python} {params.job} --novels {input:q} --texts {output.texts:q} --manifest {output.manifest:q}"
        " --quality {output.quality:q} 2> {log:q}"


rule summarise_quality:
    input:
        expand(rules.publish_novels.output.quality, name=plan.assignments),
    output:
        table=f"{PERIOD}/quality.csv",
        by_condition=f"{PERIOD}/quality_by_condition.csv",
    log:
        f"{LOGS}/summarise_quality.log",
    benchmark:
        f"{USAGE}/summarise_quality.tsv"
    localrule: True
    conda:
        "../envs/api.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.period.generate.summarise_quality"),
    shell:
        "{params.python} {params.job} --quality {input:q} --table {output.table:q}"
        " --by-condition {output.by_condition:q} 2> {log:q}"
