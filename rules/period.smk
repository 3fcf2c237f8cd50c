COMPARISON = {"control": study.period.control, "settings": study.period.inference, "tables": PERIOD}


rule calibrate:
    input:
        f"{RESULTS}/scale/counts.parquet",
    output:
        f"{RESULTS}/scale/scale.json",
    log:
        f"{LOGS}/calibrate.log",
    benchmark:
        f"{USAGE}/calibrate.tsv"
    priority: 10
    conda:
        "../envs/stats.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("grammar.calibration.calibrate", calibration=study.period.calibration),
    shell:
        "{params.python} {params.job} --counts {input:q} --scale {output:q} 2> {log:q}"


rule place_texts:
    input:
        f"{PERIOD}/counts.parquet",
    output:
        tables(PERIOD, "scores calibration means"),
        scores=f"{PERIOD}/variant_scores.parquet",
    log:
        f"{LOGS}/place_texts.log",
    benchmark:
        f"{USAGE}/place_texts.tsv"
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
            "studies.period.compare.place",
            calibration=study.period.calibration,
            variants=study.period.variants,
            tables=PERIOD,
        ),
    shell:
        "{params.python} {params.job} --counts {input:q} 2> {log:q}"


rule check_scale:
    input:
        f"{PERIOD}/counts.parquet",
    output:
        tables(PERIOD, "anchors calibration_uncertainty c_sweep balance drift drift_means feature_moves text_features"),
    log:
        f"{LOGS}/check_scale.log",
    benchmark:
        f"{USAGE}/check_scale.tsv"
    conda:
        "../envs/stats.yaml"
    threads: study.threads
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job(
            "studies.period.compare.check_scale",
            calibration=study.period.calibration,
            variants=study.period.variants,
            control=study.period.control,
            inference=study.period.inference,
            tables=PERIOD,
        ),
    shell:
        "{params.python} {params.job} --counts {input:q} --threads {threads} 2> {log:q}"


rule compare_conditions:
    input:
        rules.place_texts.output.scores,
    output:
        tables(PERIOD, "effects paired pairs across_workflows regression"),
    log:
        f"{LOGS}/compare_conditions.log",
    benchmark:
        f"{USAGE}/compare_conditions.tsv"
    conda:
        "../envs/stats.yaml"
    threads: study.threads
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.period.compare.compare_conditions", **COMPARISON),
    shell:
        "{params.python} {params.job} --scores {input:q} --threads {threads} 2> {log:q}"


rule test_transfer:
    input:
        f"{PERIOD}/counts.parquet",
    output:
        tables(PERIOD, "transfer"),
    log:
        f"{LOGS}/test_transfer.log",
    benchmark:
        f"{USAGE}/test_transfer.tsv"
    conda:
        "../envs/stats.yaml"
    threads: study.threads
    resources:
        mem_mb=4000,
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job("studies.period.compare.cross_workflow", **COMPARISON),
    shell:
        "{params.python} {params.job} --counts {input:q} --threads {threads} 2> {log:q}"


rule find_markers:
    input:
        f"{PERIOD}/counts.parquet",
    output:
        tables(PERIOD, "markers marker_alignment marker_shifts"),
    log:
        f"{LOGS}/find_markers.log",
    benchmark:
        f"{USAGE}/find_markers.tsv"
    conda:
        "../envs/stats.yaml"
    threads: study.threads
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.period.compare.markers", calibration=study.period.calibration, **COMPARISON),
    shell:
        "{params.python} {params.job} --counts {input:q} --threads {threads} 2> {log:q}"


rule draw_scale:
    input:
        rules.place_texts.output,
        rules.check_scale.output,
    output:
        figures(PERIOD, "scale variants calibration_uncertainty c_sweep balance drift feature_moves delta"),
    log:
        f"{LOGS}/draw_scale.log",
    benchmark:
        f"{USAGE}/draw_scale.tsv"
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
            "studies.period.figures.plot_scale",
            tables=PERIOD,
            labels=plan.labels(),
            control=study.period.control,
            figures=f"{PERIOD}/figures",
        ),
    shell:
        "{params.python} {params.job} 2> {log:q}"


rule draw_inference:
    input:
        rules.place_texts.output,
        rules.compare_conditions.output,
        rules.test_transfer.output,
        rules.find_markers.output,
    output:
        figures(PERIOD, "effects effects_by_variant pairs transfer markers marker_alignment"),
    log:
        f"{LOGS}/draw_inference.log",
    benchmark:
        f"{USAGE}/draw_inference.tsv"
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
            "studies.period.figures.plot_inference",
            tables=PERIOD,
            labels=plan.labels(),
            control=study.period.control,
            figures=f"{PERIOD}/figures",
        ),
    shell:
        "{params.python} {params.job} 2> {log:q}"


OUTPUTS["period"] = [
    *rules.calibrate.output,
    *rules.summarise_quality.output,
    *rules.place_texts.output,
    *rules.check_scale.output,
    *rules.compare_conditions.output,
    *rules.test_transfer.output,
    *rules.find_markers.output,
    *rules.draw_inference.output,
    *rules.draw_scale.output,
    f"{PERIOD}/excluded.csv",
    # The report quotes the texts, and names the models.
    *expand(rules.publish_novels.output, name=plan.assignments),
    *expand(rules.collect_corpus.output, name=[corpus.name for corpus in study.corpora if not corpus.counts]),
    *expand(rules.fetch_model.output, name=sorted({item.model for item in study.period.workflows})),
    *provenance(RESULTS, ["api", "nlp", "stats", *(needs.env for needs in NEEDS.values())]),
]


# The main calibration alone, which is all that `score` needs.
rule scale:
    input:
        rules.calibrate.output,


# The study's corpora as counts, for use without their texts.
rule reference:
    input:
        rules.export_counts.output,
