CALIBRATION = study.period.calibration
# The corpora in each merged table. The scale takes only its own, so that it never waits for generation.
MERGED = {
    "scale": plan.calibration_corpora,
    "dating": plan.dating_corpora,
    "corpora": study.corpora,
    "period": study.corpora,
}
WITH_EXCERPTS = ("dating", "corpora")
STORED = {merge: [corpus for corpus in corpora if corpus.counts] for merge, corpora in MERGED.items()}


wildcard_constraints:
    kind="corpora|novels",
    merge=one_of(MERGED),


rule count_features:
    """Parse one shard of a corpus or of a workflow's novels, and count its grammatical features."""
    input:
        manifest=f"{RESULTS}/{{kind}}/{{name}}/manifest.csv",
        texts=lambda wildcards: rules.publish_novels.output.texts if wildcards.kind == "novels" else [],
        lists=plan.feature_lists,
    output:
        counts=f"{RESULTS}/{{kind}}/{{name}}/counts/{{shard}}.parquet",
    log:
        f"{LOGS}/count_features/{{kind}}.{{name}}.{{shard}}.log",
    conda:
        "../../envs/nlp.yaml"
    threads: THREADS
    resources:
        **limits(gpu=0, mem_mb=lambda wildcards, threads: 1000 * (threads + 1)),
    params:
        settings(features=study.features, shards=study.count_shards, store=study.store),
    shell:
        job(
            "grammar.measure_shard --manifest {input.manifest:q} --counts {output.counts:q} --name {wildcards.name:q}"
            " --shard {wildcards.shard} --threads {threads}"
        )


rule count_excerpts:
    """Count a continuous stretch of each book too, as the standard for short texts."""
    input:
        manifest=f"{RESULTS}/corpora/{{name}}/manifest.csv",
        counted=f"{RESULTS}/corpora/{{name}}/counts/{{shard}}.parquet",
        lists=plan.feature_lists,
    output:
        counts=f"{RESULTS}/corpora/{{name}}/excerpts/{{shard}}.parquet",
    log:
        f"{LOGS}/count_excerpts/{{name}}.{{shard}}.log",
    conda:
        "../../envs/nlp.yaml"
    threads: THREADS
    resources:
        **limits(gpu=0, mem_mb=lambda wildcards, threads: 1000 * (threads + 1)),
    params:
        settings(features=study.features, shards=study.count_shards, store=study.store),
    shell:
        job(
            "grammar.measure_excerpts --manifest {input.manifest:q} --counted {input.counted:q}"
            " --counts {output.counts:q} --shard {wildcards.shard} --threads {threads}"
        )


rule merge_counts:
    """Join new and stored counts into one table, and list the texts that are left out."""
    input:
        counted=counted_shards,
        stored=lambda wildcards: plan.files_of(STORED[wildcards.merge]),
        lists=plan.feature_lists,
    output:
        counts=f"{RESULTS}/{{merge}}/counts.parquet",
        excluded=f"{RESULTS}/{{merge}}/excluded.csv",
        removed=f"{RESULTS}/{{merge}}/removed.csv",
    log:
        f"{LOGS}/merge_counts/{{merge}}.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(
            stored=lambda wildcards: STORED[wildcards.merge],
            features=study.features,
            preferred=plan.calibration_groups,
            excerpts=lambda wildcards: wildcards.merge in WITH_EXCERPTS,
        ),
    shell:
        job(
            "grammar.merge --counted {input.counted:q} --counts {output.counts:q} --excluded {output.excluded:q}"
            " --removed {output.removed:q}"
        )


rule export_counts:
    """Pack the study's corpora as counts, for use without their texts."""
    input:
        counts=f"{RESULTS}/corpora/counts.parquet",
        manifests=[locate(corpus.manifest) for corpus in study.corpora if corpus.manifest],
    output:
        folder=directory(f"{RESULTS}/reference"),
    log:
        f"{LOGS}/export_counts.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(corpora=study.corpora),
    shell:
        job("grammar.export --counts {input.counts:q} --folder {output.folder:q}")


rule reference:
    """Make the study's corpora into counts, and nothing else."""
    input:
        rules.export_counts.output,
