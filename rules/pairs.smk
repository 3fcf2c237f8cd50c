from periodlab.cli.workflow.adapters import plan_adapter, writer

adapter_plan = checked(plan_adapter, plan)

ADAPTER = f"{RESULTS}/adapter"
MODERNISING = {"settings": study.adapter.modernising, "model": adapter_plan.moderniser, "store": study.store}
MODERNISER_NEEDS = plan.needs(adapter_plan.moderniser)
MODERNISER_INPUTS = {
    "targets": f"{ADAPTER}/targets.jsonl",
    "prompts": adapter_plan.prompt_files,
    "model": f"{RESULTS}/models/{adapter_plan.moderniser.name}.json",
    "budget": ancient(WITHIN_BUDGET) if adapter_plan.moderniser.paid else [],
}


rule partition_books:
    input:
        adapter_plan.book_files,
    output:
        f"{ADAPTER}/partition.csv",
    log:
        f"{LOGS}/partition_books.log",
    benchmark:
        f"{USAGE}/partition_books.tsv"
    # Compute nodes may have no network.
    localrule: True
    conda:
        "../envs/nlp.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job(
            "studies.adapter.pairs.partition",
            corpora=study.adapter.corpora,
            settings=study.adapter.books,
            scale_corpora=plan.calibration_corpora,
            side=study.period.calibration.period,
            store=study.store,
        ),
        listing=adapter_plan.partition_digest,
    shell:
        "{params.python} {params.job} --partition {output:q} 2> {log:q}"


rule draw_targets:
    input:
        rules.partition_books.output,
    output:
        targets=f"{ADAPTER}/targets.jsonl",
        books=f"{ADAPTER}/books.csv",
    log:
        f"{LOGS}/draw_targets.log",
    benchmark:
        f"{USAGE}/draw_targets.tsv"
    conda:
        "../envs/nlp.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.pairs.targets", settings=study.adapter.targets),
    shell:
        "{params.python} {params.job} --partition {input:q} --targets {output.targets:q} --books {output.books:q} 2> {log:q}"


rule forecast_pairs:
    input:
        targets=rules.draw_targets.output.targets,
        prompts=adapter_plan.prompt_files,
    output:
        temp(f"{RESULTS}/forecasts/pairs.json"),
    log:
        f"{LOGS}/forecast_pairs.log",
    benchmark:
        f"{USAGE}/forecast_pairs.tsv"
    localrule: True
    conda:
        "../envs/api.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.pairs.forecast_pairs", ablation=study.adapter.ablation, **MODERNISING),
    shell:
        "{params.python} {params.job} --targets {input.targets:q} --forecasts {output:q} 2> {log:q}"


FORECASTS[rules.forecast_pairs.output[0]] = adapter_plan.moderniser.paid


rule modernise:
    input:
        **MODERNISER_INPUTS,
    output:
        pairs=f"{ADAPTER}/pairs.jsonl",
        dropped=f"{ADAPTER}/dropped.csv",
    log:
        f"{LOGS}/modernise.log",
    benchmark:
        f"{USAGE}/modernise.tsv"
    conda:
        f"../envs/{MODERNISER_NEEDS.env}.yaml"
    threads: MODERNISER_NEEDS.threads
    resources:
        mem_mb=MODERNISER_NEEDS.mem_mb,
        runtime=MODERNISER_NEEDS.runtime,
        gpu=MODERNISER_NEEDS.gpu,
    params:
        python=python,
        job=job("studies.adapter.pairs.modernise", device=plan.device, **MODERNISING),
    shell:
        "{params.python} {params.job} --targets {input.targets:q} --pairs {output.pairs:q}"
        " --dropped {output.dropped:q} 2> {log:q}"


use rule modernise as modernise_for_ablation with:
    input:
        # Side by side, the two jobs would each buy the plans.
        rules.modernise.output.pairs,
        **MODERNISER_INPUTS,
    output:
        pairs=adapter_plan.examples("formal"),
        dropped=f"{ADAPTER}/ablation/dropped.csv",
    log:
        f"{LOGS}/modernise_for_ablation.log",
    benchmark:
        f"{USAGE}/modernise_for_ablation.tsv"
    params:
        python=python,
        job=job("studies.adapter.pairs.modernise", device=plan.device, ablation=True, **MODERNISING),
