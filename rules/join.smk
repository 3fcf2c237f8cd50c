# The period study's control novels, once rewritten, as one more condition.
JOIN = f"{ADAPTER}/join"


use rule count_features as count_rewritten with:
    input:
        manifest=rules.gather_rewritten.output.manifest,
        lists=plan.feature_lists,
    output:
        f"{JOIN}/counts/{{name}}/{{shard}}.parquet",
    log:
        f"{LOGS}/count_rewritten/{{name}}.{{shard}}.log",
    benchmark:
        f"{USAGE}/count_rewritten/{{name}}.{{shard}}.tsv"


use rule merge_counts as merge_rewritten with:
    input:
        counted=expand(rules.count_rewritten.output, name=evaluation.joined, shard=range(study.count_shards)),
        lists=plan.feature_lists,
    output:
        counts=f"{JOIN}/counts.parquet",
        excluded=f"{JOIN}/excluded.csv",
    log:
        f"{LOGS}/merge_rewritten.log",
    benchmark:
        f"{USAGE}/merge_rewritten.tsv"
    params:
        python=python,
        job=job("grammar.merge", stored=[], features=study.features, preferred=[]),


rule join_studies:
    input:
        calibrating=rules.calibrate_apart.output.kept,
        novels=f"{PERIOD}/counts.parquet",
        rewritten=rules.merge_rewritten.output.counts,
        texts=expand(rules.gather_rewritten.output.texts, name=evaluation.joined),
    output:
        tables(JOIN, "scores calibration means effects paired pairs across_workflows"),
    log:
        f"{LOGS}/join_studies.log",
    benchmark:
        f"{USAGE}/join_studies.tsv"
    conda:
        "../envs/stats.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job(
            "studies.adapter.evaluation.join_studies",
            calibration=study.period.calibration,
            condition=evaluation.settings.join.condition,
            control=study.period.control,
            settings=study.period.inference,
            tables=JOIN,
        ),
    shell:
        "{params.python} {params.job} --calibrating {input.calibrating:q} --novels {input.novels:q}"
        " --rewritten {input.rewritten:q} --texts {input.texts:q} 2> {log:q}"


rule draw_join:
    input:
        rules.join_studies.output,
    output:
        figures(JOIN, "scale gains"),
    log:
        f"{LOGS}/draw_join.log",
    benchmark:
        f"{USAGE}/draw_join.tsv"
    conda:
        "../envs/stats.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job(
            "studies.adapter.figures.plot_join",
            tables=JOIN,
            labels={"adapter": "Adapter"} | plan.labels(),
            control=study.period.control,
            figures=f"{JOIN}/figures",
        ),
    shell:
        "{params.python} {params.job} 2> {log:q}"


if evaluation.joined:
    OUTPUTS["adapter"] += rules.draw_join.output
