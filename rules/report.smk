from periodlab.report.provenance.code import code_digest
from periodlab.cli.workflow.coverage import Coverage, adapter_models

# What the page reads besides a study's final files.
if study.adapter:
    OUTPUTS["adapter"] += [
        *rules.compare_systems.output,
        *rules.tabulate_training.output,
        *rules.partition_books.output,
        rules.draw_targets.output.books,
        rules.draw_inputs.output.screening,
        rules.calibrate_apart.output.left_out,
        *rules.fetch_entailment_model.output,
        *([rules.modernise.output.dropped] if adapter_plan.trained else []),
        *(rules.fetch_published_adapter.output if study.adapter.published else []),
        *(rules.join_studies.output if evaluation.joined else []),
        *expand(rules.publish_novels.output, name=evaluation.joined),
        *expand(rules.fetch_model.output, name=adapter_models(study, bool(adapter_plan.trained))),
    ]

if study.simulation:
    OUTPUTS["simulation"] += [
        *rules.list_books.output,
        *rules.fetch_embedding_model.output,
        *(rules.unmask_biographies.output if study.simulation.biographies else []),
        *expand(rules.write_chapters.output, name=simulation.writers),
        *expand(rules.fetch_model.output, name=[model.name for model in simulation.models]),
    ]

coverage = Coverage(study, OUTPUTS)


rule write_report:
    input:
        lambda wildcards: coverage.inputs(),
        config=rules.record_config.output,
    output:
        page=coverage.page,
        code=f"{RESULTS}/provenance/report.json",
        tables=tables(f"{RESULTS}/provenance", "inputs tokens"),
    log:
        f"{LOGS}/write_report.log",
    benchmark:
        f"{USAGE}/write_report.tsv"
    localrule: True
    conda:
        "../envs/nlp.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job(
            "studies.publication.write_report",
            finished=lambda wildcards: coverage.covered(),
            labels={"adapter": "Adapter"} | plan.labels(),
        ),
        code=lambda wildcards: code_digest(),
    shell:
        "{params.python} {params.job} --config {input.config:q} --page {output.page:q} 2> {log:q}"
