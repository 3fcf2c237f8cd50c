COMPARISON = {"control": study.period.control, "settings": study.period.inference}


rule check_scale:
    """Make the checks that a reviewer would ask of the main scale."""
    input:
        counts=f"{PERIOD}/counts.parquet",
    output:
        tables=tables(
            PERIOD, "anchors calibration_uncertainty c_sweep balance drift drift_means feature_moves text_features"
        ),
    log:
        f"{LOGS}/check_scale.log",
    conda:
        "../../envs/stats.yaml"
    threads: THREADS
    resources:
        **limits(gpu=0),
    params:
        settings(**VARIANTS, control=study.period.control, inference=study.period.inference),
    shell:
        job(
            "studies.period.compare.check_scale --counts {input.counts:q} --tables {output.tables:q}"
            " --threads {threads}"
        )


rule compare_conditions:
    """Compare each condition's scores with the control's."""
    input:
        scores=rules.place_texts.output.scores,
    output:
        tables=tables(PERIOD, "effects paired pairs across_workflows regression"),
    log:
        f"{LOGS}/compare_conditions.log",
    conda:
        "../../envs/stats.yaml"
    threads: THREADS
    resources:
        **limits(gpu=0),
    params:
        settings(**COMPARISON),
    shell:
        job(
            "studies.period.compare.compare_conditions --scores {input.scores:q} --tables {output.tables:q}"
            " --threads {threads}"
        )


rule rank_texts:
    """Rank and test the texts by one of their labels."""
    input:
        scores=f"{PERIOD}/scores.csv",
    output:
        tables=tables(PERIOD, "ranking ranking_tests"),
    log:
        f"{LOGS}/rank_texts.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(comparison=study.period.comparison(), stored=study.stored_corpora(), settings=study.period.inference),
    shell:
        job("studies.period.compare.rank_texts --scores {input.scores:q} --tables {output.tables:q}")


rule test_transfer:
    """Test whether what separates the conditions in one workflow separates them in another."""
    input:
        counts=f"{PERIOD}/counts.parquet",
    output:
        tables=tables(PERIOD, "transfer"),
    log:
        f"{LOGS}/test_transfer.log",
    conda:
        "../../envs/stats.yaml"
    threads: THREADS
    resources:
        **limits(gpu=0),
    params:
        settings(**COMPARISON),
    shell:
        job(
            "studies.period.compare.cross_workflow --counts {input.counts:q} --tables {output.tables:q}"
            " --threads {threads}"
        )


rule find_markers:
    """Find the features that mark the period in human prose, and whether a condition moves them."""
    input:
        counts=f"{PERIOD}/counts.parquet",
    output:
        tables=tables(PERIOD, "markers marker_alignment marker_shifts"),
    log:
        f"{LOGS}/find_markers.log",
    conda:
        "../../envs/stats.yaml"
    threads: THREADS
    resources:
        **limits(gpu=0),
    params:
        settings(calibration=CALIBRATION, **COMPARISON),
    shell:
        job("studies.period.compare.markers --counts {input.counts:q} --tables {output.tables:q} --threads {threads}")
