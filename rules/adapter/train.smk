TRAINING = needs(roles.trainee)
EXAMPLES = {
    "main": rules.gate_pairs.output.pairs,
    "formal": rules.gate_pairs_for_ablation.output.pairs,
    "dpo": f"{ADAPTER}/preferences.jsonl",
}


rule train_adapter:
    """Train one adapter. `dpo` goes on from the main one, and the others start from the base."""
    input:
        examples=lambda wildcards: EXAMPLES[wildcards.adapter],
        held_out=rules.gate_pairs.output.pairs,
        start=lambda wildcards: weights_of("main") if wildcards.adapter == "dpo" else pinned(roles.base),
        card=locate(Path("resources/adapter_card.md")),
    output:
        folder=directory(f"{ADAPTER}/adapters/{{adapter}}"),
        record=f"{ADAPTER}/training/{{adapter}}.json",
    log:
        f"{LOGS}/train_adapter/{{adapter}}.log",
    wildcard_constraints:
        adapter=one_of(EXAMPLES),
    conda:
        TRAINING.conda
    threads: TRAINING.threads
    resources:
        **TRAINING.resources,
    params:
        settings(
            model=lambda wildcards: roles.writer("main") if wildcards.adapter == "dpo" else roles.base,
            instruction=lambda wildcards: roles.instruction(wildcards.adapter),
            style=study.adapter.style,
            settings=study.adapter.training,
            dpo=lambda wildcards: study.adapter.dpo if wildcards.adapter == "dpo" else None,
            **MACHINE,
        ),
    shell:
        job(
            "studies.adapter.training.train_adapter --name {wildcards.adapter} --examples {input.examples:q}"
            " --held-out {input.held_out:q} --folder {output.folder:q} --record {output.record:q}"
        )


rule tabulate_training:
    """Tabulate how each adapter's training went."""
    input:
        records=expand(rules.train_adapter.output.record, adapter=roles.trained),
    output:
        training=f"{ADAPTER}/training.csv",
        summary=f"{ADAPTER}/adapters.csv",
    log:
        f"{LOGS}/tabulate_training.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    shell:
        job(
            "studies.adapter.training.losses --records {input.records:q} --training {output.training:q}"
            " --summary {output.summary:q}"
        )


rule fetch_published_adapter:
    """Pin and download the published adapter that stands in for the main one."""
    input:
        weights=weight_files(roles.writer("main")) if study.adapter.published else [],
    output:
        record=f"{ADAPTER}/published.json",
    log:
        f"{LOGS}/fetch_published_adapter.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(model=roles.writer("main"), **FETCHING),
    shell:
        job("llm.fetch --record {output.record:q}")


rule train:
    """Make the adapters alone, without their evaluation."""
    input:
        rules.tabulate_training.output,
        weights_of("main"),
