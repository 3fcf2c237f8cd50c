INFERENCE_TABLES = [*rules.compare_conditions.output, *rules.test_transfer.output, *rules.find_markers.output]


rule plot_map:
    """Draw the map of year against strangeness, and the ranking by a label."""
    input:
        tables=[*rules.place_texts.output, *rules.compare_conditions.output, *rules.rank_texts.output],
    output:
        figures=figures(PERIOD, "map map_narrow ranking"),
    log:
        f"{LOGS}/plot_map.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(**LOOKS, by=study.period.compare.by if study.period.compare else ""),
    shell:
        job("studies.period.figures.plot_map --tables {input.tables:q} --figures {output.figures:q}")


rule plot_scale:
    """Plot where texts lie on the scale, and how far it can be trusted."""
    input:
        tables=[*rules.place_texts.output, *rules.check_scale.output],
    output:
        figures=figures(PERIOD, "scale variants calibration_uncertainty c_sweep balance drift feature_moves delta"),
    log:
        f"{LOGS}/plot_scale.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(**LOOKS),
    shell:
        job("studies.period.figures.plot_scale --tables {input.tables:q} --figures {output.figures:q}")


rule plot_inference:
    """Plot each condition's effects, pairs, transfer and markers."""
    input:
        tables=[*rules.place_texts.output, *INFERENCE_TABLES],
    output:
        figures=figures(PERIOD, "effects effects_by_variant pairs transfer markers marker_alignment"),
    log:
        f"{LOGS}/plot_inference.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(**LOOKS),
    shell:
        job("studies.period.figures.plot_inference --tables {input.tables:q} --figures {output.figures:q}")


NOVELISTS = [assignment.model for assignment in plan.assignments.values()]
# What the study ends with, and its part of the report reads.
PERIOD_FILES = [
    *rules.calibrate.output,
    *rules.summarise_quality.output,
    *FINDINGS,
    *rules.rank_texts.output,
    *rules.plot_map.output,
    *rules.plot_scale.input,
    *rules.plot_scale.output,
    *INFERENCE_TABLES,
    *rules.plot_inference.output,
    f"{PERIOD}/excluded.csv",
    f"{PERIOD}/removed.csv",
    *expand(rules.publish_novels.output, name=plan.assignments),
    *expand(rules.collect_corpus.output, name=[corpus.name for corpus in study.corpora if not corpus.counts]),
    *pinned(*NOVELISTS),
    *provenance(*(needs(model).env for model in NOVELISTS)),
]
