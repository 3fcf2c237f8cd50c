rule train_adapter:
    input:
        examples=lambda wildcards: adapter_plan.examples(wildcards.adapter),
        held_out=rules.modernise.output.pairs,
        start=lambda wildcards: adapter_plan.start(wildcards.adapter).files,
        card=locate(Path("resources/adapter_card.md")),
    output:
        folder=directory(f"{ADAPTER}/adapters/{{adapter}}"),
        record=f"{ADAPTER}/training/{{adapter}}.json",
    log:
        f"{LOGS}/train_adapter/{{adapter}}.log",
    benchmark:
        f"{USAGE}/train_adapter/{{adapter}}.tsv"
    wildcard_constraints:
        adapter="main|formal|dpo",
    conda:
        f"../envs/{adapter_plan.training_needs.env}.yaml"
    threads: adapter_plan.training_needs.threads
    resources:
        mem_mb=adapter_plan.training_needs.mem_mb,
        runtime=adapter_plan.training_needs.runtime,
        gpu=adapter_plan.training_needs.gpu,
    params:
        python=python,
        job=job(
            "studies.adapter.training.train_adapter",
            name=lambda wildcards: wildcards.adapter,
            model=lambda wildcards: adapter_plan.start(wildcards.adapter).model,
            instruction=lambda wildcards: adapter_plan.start(wildcards.adapter).instruction,
            style=study.adapter.style,
            settings=study.adapter.training,
            dpo=lambda wildcards: study.adapter.dpo if wildcards.adapter == "dpo" else None,
            store=study.store,
            device=plan.device,
        ),
    shell:
        "{params.python} {params.job} --examples {input.examples:q} --held-out {input.held_out:q}"
        " --folder {output.folder:q} --record {output.record:q} 2> {log:q}"


rule tabulate_training:
    input:
        expand(rules.train_adapter.output.record, adapter=adapter_plan.trained),
    output:
        training=f"{ADAPTER}/training.csv",
        summary=f"{ADAPTER}/adapters.csv",
    log:
        f"{LOGS}/tabulate_training.log",
    benchmark:
        f"{USAGE}/tabulate_training.tsv"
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
        job=job("studies.adapter.training.losses"),
    shell:
        "{params.python} {params.job} --records {input:q} --training {output.training:q}"
        " --summary {output.summary:q} 2> {log:q}"


use rule fetch_model as fetch_published_adapter with:
    input:
        adapter_plan.published_files(),
    output:
        f"{ADAPTER}/published.json",
    log:
        f"{LOGS}/fetch_published_adapter.log",
    benchmark:
        f"{USAGE}/fetch_published_adapter.tsv"
    params:
        python=python,
        job=job("llm.fetch", model=writer(study).model, store=study.store, offline_jobs=on_cluster()),


# The adapters alone, without their evaluation.
rule train:
    input:
        rules.tabulate_training.output,
        writer(study).files,
