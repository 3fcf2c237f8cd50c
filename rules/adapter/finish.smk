rule plot_evaluation:
    """Plot the writers' measures, the judge, the depth of change and the training."""
    input:
        tables=[*rules.compare_systems.output, *rules.measure_passages.output, *rules.tabulate_training.output],
    output:
        figures=figures(ADAPTER, "evaluation judge depth training"),
    log:
        f"{LOGS}/plot_evaluation.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    shell:
        job("studies.adapter.figures.plot_evaluation --tables {input.tables:q} --figures {output.figures:q}")


rule plot_join:
    """Plot the adapter beside the period study's prompts."""
    input:
        tables=rules.join_studies.output,
    output:
        figures=figures(JOIN, "map map_narrow scale gains"),
    log:
        f"{LOGS}/plot_join.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(**LOOKS | {"labels": {"adapter": "Adapter"} | plan.labels}, adapter=EVALUATING.join.condition),
    shell:
        job("studies.adapter.figures.plot_join --tables {input.tables:q} --figures {output.figures:q}")


ADAPTER_MODELS = [
    *pinned(roles.base, roles.checker, roles.moderniser if roles.trained else None),
    *(JUDGE if EVALUATING.judge.model else []),
    *rules.fetch_entailment_model.output,
    *(rules.fetch_published_adapter.output if study.adapter.published else []),
]
# What the study ends with, and its part of the report reads.
ADAPTER_FILES = [
    *rules.partition_books.output,
    rules.draw_targets.output.books,
    rules.draw_targets.output.removed,
    *([rules.gate_pairs.output.dropped] if roles.trained else []),
    *rules.tabulate_training.output,
    *rules.audit_gate.output,
    *expand(rules.gather_rewritten.output, name=[*REWRITING.corpora, *roles.joined]),
    rules.draw_inputs.output.screening,
    rules.calibrate_apart.output.left_out,
    *rules.compare_systems.output,
    *rules.plot_evaluation.output,
    *([*rules.join_studies.output, *rules.plot_join.output] if roles.joined else []),
    *expand(rules.publish_novels.output, name=roles.joined),
    *ADAPTER_MODELS,
    *provenance(JUDGING.env, REWRITER.env, MODERNISER.env),
]
