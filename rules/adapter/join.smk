# The period study's control novels, once rewritten, as one more condition.
JOIN = f"{ADAPTER}/join"


use rule count_features as count_rewritten with:
    input:
        manifest=rules.gather_rewritten.output.manifest,
        texts=every_shard(rules.rewrite_texts.output.texts),
        lists=plan.feature_lists,
    output:
        counts=f"{JOIN}/counts/{{name}}/{{shard}}.parquet",
    log:
        f"{LOGS}/count_rewritten/{{name}}.{{shard}}.log",


rule merge_rewritten:
    """Join the rewritten novels' counts into one table."""
    input:
        counted=expand(rules.count_rewritten.output, name=roles.joined, shard=range(study.count_shards)),
        lists=plan.feature_lists,
    output:
        counts=f"{JOIN}/counts.parquet",
        excluded=f"{JOIN}/excluded.csv",
        removed=f"{JOIN}/removed.csv",
    log:
        f"{LOGS}/merge_rewritten.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(stored=[], features=study.features, preferred=[]),
    shell:
        job(
            "grammar.merge --counted {input.counted:q} --counts {output.counts:q} --excluded {output.excluded:q}"
            " --removed {output.removed:q}"
        )


rule join_studies:
    """Compare the rewritten novels with the prompted conditions, on one scale."""
    input:
        calibrating=rules.calibrate_apart.output.kept,
        novels=f"{PERIOD}/counts.parquet",
        rewritten=rules.merge_rewritten.output.counts,
        texts=expand(rules.gather_rewritten.output.texts, name=roles.joined),
        dating=DATING,
    output:
        tables=tables(JOIN, "scores calibration means backdrop arrival effects paired pairs across_workflows"),
    log:
        f"{LOGS}/join_studies.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(calibration=CALIBRATION, condition=EVALUATING.join.condition, **COMPARISON),
    shell:
        job(
            "studies.adapter.evaluation.join_studies --calibrating {input.calibrating:q} --novels {input.novels:q}"
            " --rewritten {input.rewritten:q} --texts {input.texts:q} --dating {input.dating:q}"
            " --tables {output.tables:q}"
        )
