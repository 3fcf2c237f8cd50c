# Each workflow's finding is printed as soon as its novels are counted, ahead of the tables and the report.
FINDINGS = [f"{NOVELS}/{name}/finding.txt" for name in plan.assignments]


use rule merge_counts as merge_novels with:
    input:
        counted=expand(rules.count_features.output, kind="novels", shard=range(study.count_shards), allow_missing=True),
        lists=plan.feature_lists,
    output:
        counts=f"{NOVELS}/{{name}}/counts.parquet",
        excluded=f"{NOVELS}/{{name}}/excluded.csv",
        removed=f"{NOVELS}/{{name}}/removed.csv",
    log:
        f"{LOGS}/merge_novels/{{name}}.log",
    priority: 20
    params:
        settings(stored=[], features=study.features, preferred=[]),


rule tell_finding:
    """Print what the conditions did to one workflow's prose."""
    input:
        novels=rules.merge_novels.output,
        calibrating=f"{RESULTS}/scale/counts.parquet",
        dating=DATING,
    output:
        finding=f"{NOVELS}/{{name}}/finding.txt",
    log:
        f"{LOGS}/tell_finding/{{name}}.log",
    priority: 20
    localrule: True
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(calibration=CALIBRATION, labels=plan.labels, pending=other_comparisons, **COMPARISON),
    shell:
        job(
            "studies.period.tell_finding --novels {input.novels:q} --calibrating {input.calibrating:q}"
            " --dating {input.dating:q} --finding {output.finding:q}"
        )
