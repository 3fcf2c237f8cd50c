from periodlab.cli.workflow.merges import MERGES, counted_shards, stored_corpora


wildcard_constraints:
    kind="corpora|novels",
    merge="|".join(MERGES),


rule count_features:
    input:
        manifest=f"{RESULTS}/{{kind}}/{{name}}/manifest.csv",
        texts=lambda wildcards: rules.publish_novels.output.texts if wildcards.kind == "novels" else [],
        lists=plan.feature_lists,
    output:
        f"{RESULTS}/{{kind}}/{{name}}/counts/{{shard}}.parquet",
    log:
        f"{LOGS}/count_features/{{kind}}.{{name}}.{{shard}}.log",
    benchmark:
        f"{USAGE}/count_features/{{kind}}.{{name}}.{{shard}}.tsv"
    conda:
        "../envs/nlp.yaml"
    threads: study.threads
    resources:
        mem_mb=lambda wildcards, threads: 1000 * (threads + 1),
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job("grammar.measure_shard", features=study.features, shards=study.count_shards, store=study.store),
    shell:
        "{params.python} {params.job} --manifest {input.manifest:q} --name {wildcards.name:q}"
        " --shard {wildcards.shard} --threads {threads} --counts {output:q} 2> {log:q}"


rule merge_counts:
    input:
        counted=lambda wildcards: counted_shards(plan, wildcards.merge),
        stored=lambda wildcards: [
            file for corpus in stored_corpora(plan, wildcards.merge) for file in input_files(corpus)
        ],
        lists=plan.feature_lists,
    output:
        counts=f"{RESULTS}/{{merge}}/counts.parquet",
        excluded=f"{RESULTS}/{{merge}}/excluded.csv",
    log:
        f"{LOGS}/merge_counts/{{merge}}.log",
    benchmark:
        f"{USAGE}/merge_counts/{{merge}}.tsv"
    conda:
        "../envs/nlp.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job(
            "grammar.merge",
            stored=lambda wildcards: stored_corpora(plan, wildcards.merge),
            features=study.features,
            preferred=study.period.calibration.groups(),
        ),
    shell:
        "{params.python} {params.job} --counted {input.counted:q} --counts {output.counts:q}"
        " --excluded {output.excluded:q} 2> {log:q}"


rule export_counts:
    input:
        counts=f"{RESULTS}/corpora/counts.parquet",
        sources=[locate(corpus.manifest) for corpus in study.corpora if corpus.manifest],
    output:
        directory(f"{RESULTS}/reference"),
    log:
        f"{LOGS}/export_counts.log",
    benchmark:
        f"{USAGE}/export_counts.tsv"
    conda:
        "../envs/nlp.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("grammar.export", corpora=study.corpora),
    shell:
        "{params.python} {params.job} --counts {input.counts:q} --folder {output:q} 2> {log:q}"
