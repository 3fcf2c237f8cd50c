REWRITTEN = f"{ADAPTER}/rewritten"
REWRITING = study.adapter.rewriting
REWRITER, JUDGING = needs(roles.most_demanding), needs(roles.judge)
JUDGE = pinned(roles.judge) if study.adapter.evaluation.judge.model else [f"{ADAPTER}/judge"]
GATE = [*DIRECT_GATE, *pinned(roles.checker), locate(FACTS.prompt)]


rule train_judge:
    """Train a small language model on period prose, to rank rewrites."""
    input:
        targets=rules.draw_targets.output.targets,
    output:
        folder=directory(f"{ADAPTER}/judge"),
        losses=f"{ADAPTER}/judge_training.csv",
    log:
        f"{LOGS}/train_judge.log",
    conda:
        JUDGING.conda
    threads: JUDGING.threads
    resources:
        **JUDGING.resources,
    params:
        settings(settings=study.adapter.evaluation.judge.training, **MACHINE),
    shell:
        job(
            "studies.adapter.training.train_judge --targets {input.targets:q} --folder {output.folder:q}"
            " --losses {output.losses:q}"
        )


rule fetch_entailment_model:
    """Pin and download the fact gate's classifier."""
    input:
        weights=weight_files(roles.entailment),
    output:
        record=f"{ADAPTER}/entailment.json",
    log:
        f"{LOGS}/fetch_entailment_model.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(model=roles.entailment, **FETCHING),
    shell:
        job("llm.fetch --record {output.record:q}")


rule audit_gate:
    """Measure each part of the fact gate on pairs whose faults are known."""
    input:
        pairs=locate(REWRITING.facts.audit),
        gate=GATE,
        approval=approval(roles.checker),
    output:
        summary=f"{ADAPTER}/gate.csv",
        verdicts=f"{ADAPTER}/gate_pairs.csv",
    log:
        f"{LOGS}/audit_gate.log",
    conda:
        REWRITER.conda
    threads: REWRITER.threads
    resources:
        **REWRITER.resources,
    params:
        settings(**roles.gate()),
    shell:
        job(
            "studies.adapter.facts.audit --pairs {input.pairs:q} --verdicts {output.verdicts:q}"
            " --summary {output.summary:q}"
        )


rule find_preferences:
    """Turn the selector's choices among the main adapter's rewrites into preferences for DPO."""
    input:
        pairs=rules.gate_pairs.output.pairs,
        models=rewriting_with("main"),
        approval=approval(roles.checker),
    output:
        preferences=EXAMPLES["dpo"],
        fates=f"{ADAPTER}/preference_fates.csv",
    log:
        f"{LOGS}/find_preferences.log",
    conda:
        REWRITER.conda
    threads: REWRITER.threads
    resources:
        **REWRITER.resources,
    params:
        settings(count=REWRITING.preferences, rewriter=roles.rewriter()),
    shell:
        job(
            "studies.adapter.rewriting.preferences --pairs {input.pairs:q} --preferences {output.preferences:q}"
            " --fates {output.fates:q}"
        )


rule rewrite_texts:
    """Rewrite one shard of a corpus, or of a workflow's control novels."""
    input:
        sources=source_manifest,
        models=rewriting_with("main"),
        approval=approval(roles.checker),
    output:
        texts=directory(f"{REWRITTEN}/{{name}}/shards/{{shard}}"),
        manifest=f"{REWRITTEN}/{{name}}/shards/{{shard}}.manifest.csv",
        counts=f"{REWRITTEN}/{{name}}/shards/{{shard}}.texts.csv",
        fates=f"{REWRITTEN}/{{name}}/shards/{{shard}}.fates.csv",
    log:
        f"{LOGS}/rewrite_texts/{{name}}.{{shard}}.log",
    conda:
        REWRITER.conda
    threads: REWRITER.threads
    resources:
        **REWRITER.resources,
    params:
        settings(
            selection=lambda wildcards: roles.selection(wildcards.name),
            shards=REWRITING.shards,
            rewriter=roles.rewriter(),
        ),
    shell:
        job(
            "studies.adapter.rewriting.rewrite_corpus --sources {input.sources:q} --shard {wildcards.shard}"
            " --texts {output.texts:q} --manifest {output.manifest:q} --counts {output.counts:q}"
            " --fates {output.fates:q}"
        )


rule gather_rewritten:
    """Join the shards of what was rewritten into one manifest and its tables."""
    input:
        manifests=every_shard(rules.rewrite_texts.output.manifest),
        counts=every_shard(rules.rewrite_texts.output.counts),
        fates=every_shard(rules.rewrite_texts.output.fates),
    output:
        manifest=f"{REWRITTEN}/{{name}}/manifest.csv",
        texts=f"{REWRITTEN}/{{name}}/texts.csv",
        fates=f"{REWRITTEN}/{{name}}/fates.csv",
    log:
        f"{LOGS}/gather_rewritten/{{name}}.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    shell:
        job(
            "studies.adapter.rewriting.gather --manifests {input.manifests:q} --shard-counts {input.counts:q}"
            " --shard-fates {input.fates:q} --manifest {output.manifest:q} --counts {output.texts:q}"
            " --fates {output.fates:q}"
        )


rule rewritten:
    """Rewrite the corpora in `rewriting.corpora`, without the evaluation."""
    input:
        expand(rules.gather_rewritten.output, name=REWRITING.corpora),


rule prepare_to_rewrite:
    """Make all that `periodlab rewrite` needs, for an adapter or for `prompted`."""
    input:
        models=lambda wildcards: rewriting_with(wildcards.name),
        scale=f"{ADAPTER}/scale/scale.json",
    output:
        ready=touch(f"{ADAPTER}/ready/{{name}}"),
    localrule: True
