from periodlab.cli.workflow.evaluation import plan_evaluation

evaluation = checked(plan_evaluation, rewriting)

EVALUATION = f"{ADAPTER}/evaluation"
# A published adapter needs no pairs, and none are bought only to evaluate it.
HELD_OUT_PAIRS = rules.modernise.output.pairs if adapter_plan.trained else []


rule train_judge:
    input:
        rules.draw_targets.output.targets,
    output:
        folder=directory(f"{ADAPTER}/judge"),
        losses=f"{ADAPTER}/judge_training.csv",
    log:
        f"{LOGS}/train_judge.log",
    benchmark:
        f"{USAGE}/train_judge.tsv"
    conda:
        f"../envs/{evaluation.judge_needs.env}.yaml"
    threads: evaluation.judge_needs.threads
    resources:
        mem_mb=evaluation.judge_needs.mem_mb,
        runtime=evaluation.judge_needs.runtime,
        gpu=evaluation.judge_needs.gpu,
    params:
        python=python,
        job=job(
            "studies.adapter.training.train_judge",
            settings=evaluation.settings.judge.training,
            store=study.store,
            device=plan.device,
        ),
    shell:
        "{params.python} {params.job} --targets {input:q} --folder {output.folder:q} --losses {output.losses:q} 2> {log:q}"


use rule collect_corpus as collect_inputs with:
    input:
        lambda wildcards: input_files(evaluation.corpora[wildcards.name]),
    output:
        f"{EVALUATION}/corpora/{{name}}/manifest.csv",
    log:
        f"{LOGS}/collect_inputs/{{name}}.log",
    benchmark:
        f"{USAGE}/collect_inputs/{{name}}.tsv"
    threads: 1
    params:
        python=python,
        job=job("corpus.fetch.collect", corpus=lambda wildcards: evaluation.corpora[wildcards.name], store=study.store),
        listing=lambda wildcards: evaluation.listings[wildcards.name],


rule count_vocabulary:
    input:
        rules.partition_books.output,
    output:
        f"{EVALUATION}/vocabulary.json",
    log:
        f"{LOGS}/count_vocabulary.log",
    benchmark:
        f"{USAGE}/count_vocabulary.tsv"
    conda:
        "../envs/nlp.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.evaluation.vocabulary"),
    shell:
        "{params.python} {params.job} --partition {input:q} --vocabulary {output:q} 2> {log:q}"


rule draw_inputs:
    input:
        anachronisms=evaluation.lexicon_files,
        manifests=expand(rules.collect_inputs.output, name=evaluation.corpora),
        partition=rules.partition_books.output,
        targets=rules.draw_targets.output.targets,
        vocabulary=rules.count_vocabulary.output,
    output:
        excerpts=f"{EVALUATION}/excerpts.jsonl",
        lexicon=f"{ADAPTER}/anachronisms.txt",
        screening=f"{ADAPTER}/inputs.csv",
    log:
        f"{LOGS}/draw_inputs.log",
    benchmark:
        f"{USAGE}/draw_inputs.tsv"
    conda:
        "../envs/nlp.yaml"
    threads: 1
    resources:
        mem_mb=8000,
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.evaluation.draw_inputs", settings=evaluation.settings.inputs),
    shell:
        "{params.python} {params.job} --manifests {input.manifests:q} --partition {input.partition:q}"
        " --targets {input.targets:q} --vocabulary {input.vocabulary:q} --anachronisms {input.anachronisms:q}"
        " --excerpts {output.excerpts:q} --lexicon {output.lexicon:q} --screening {output.screening:q} 2> {log:q}"


rule rewrite_inputs:
    input:
        lambda wildcards: evaluation.files[wildcards.name],
        CHECKS_APPROVED,
        excerpts=rules.draw_inputs.output.excerpts,
        pairs=lambda wildcards: [] if wildcards.name == "naive" else HELD_OUT_PAIRS,
    output:
        outputs=f"{EVALUATION}/outputs/{{name}}.jsonl",
        fates=f"{EVALUATION}/fates/{{name}}.csv",
    log:
        f"{LOGS}/rewrite_inputs/{{name}}.log",
    benchmark:
        f"{USAGE}/rewrite_inputs/{{name}}.tsv"
    conda:
        f"../envs/{rewriting.needs.env}.yaml"
    threads: rewriting.needs.threads
    resources:
        mem_mb=rewriting.needs.mem_mb,
        runtime=rewriting.needs.runtime,
        gpu=rewriting.needs.gpu,
    params:
        python=python,
        job=job(
            "studies.adapter.evaluation.rewrite_inputs",
            rewriter=lambda wildcards: evaluation.rewriters[wildcards.name],
            heading=evaluation.heading,
            headed=lambda wildcards: evaluation.settings.headed * (wildcards.name == "main"),
        ),
    shell:
        "{params.python} {params.job} --name {wildcards.name} --excerpts {input.excerpts:q} --pairs {input.pairs:q}"
        " --outputs {output.outputs:q} --fates {output.fates:q} 2> {log:q}"


rule measure_passages:
    input:
        evaluation.judge.files,
        excerpts=rules.draw_inputs.output.excerpts,
        pairs=HELD_OUT_PAIRS,
        outputs=expand(rules.rewrite_inputs.output.outputs, name=evaluation.rewriters),
        lexicon=rules.draw_inputs.output.lexicon,
        vocabulary=rules.count_vocabulary.output,
    output:
        f"{ADAPTER}/passages.csv",
    log:
        f"{LOGS}/measure_passages.log",
    benchmark:
        f"{USAGE}/measure_passages.tsv"
    conda:
        f"../envs/{evaluation.judge_needs.env}.yaml"
    threads: evaluation.judge_needs.threads
    resources:
        mem_mb=evaluation.judge_needs.mem_mb,
        runtime=evaluation.judge_needs.runtime,
        gpu=evaluation.judge_needs.gpu,
    params:
        python=python,
        job=job(
            "studies.adapter.evaluation.measure_passages",
            heading=evaluation.heading,
            judge=evaluation.judge.model,
            store=study.store,
            device=plan.device,
        ),
    shell:
        "{params.python} {params.job} --excerpts {input.excerpts:q} --pairs {input.pairs:q} --outputs {input.outputs:q}"
        " --lexicon {input.lexicon:q} --vocabulary {input.vocabulary:q} --passages {output:q} 2> {log:q}"


rule count_passages:
    input:
        plan.feature_lists,
        passages=rules.measure_passages.output,
    output:
        f"{EVALUATION}/counts.npy",
    log:
        f"{LOGS}/count_passages.log",
    benchmark:
        f"{USAGE}/count_passages.tsv"
    conda:
        "../envs/nlp.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.evaluation.count_passages", features=study.features, store=study.store),
    shell:
        "{params.python} {params.job} --passages {input.passages:q} --counts {output:q} 2> {log:q}"


rule calibrate_apart:
    input:
        counts=f"{RESULTS}/scale/counts.parquet",
        partition=rules.partition_books.output,
    output:
        scale=f"{ADAPTER}/scale/scale.json",
        kept=f"{ADAPTER}/scale/counts.parquet",
        left_out=f"{ADAPTER}/scale/left_out.csv",
    log:
        f"{LOGS}/calibrate_apart.log",
    benchmark:
        f"{USAGE}/calibrate_apart.tsv"
    # If too few authors are left, the run should say so before it trains.
    priority: 10
    conda:
        "../envs/stats.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.evaluation.calibrate_apart", calibration=study.period.calibration),
    shell:
        "{params.python} {params.job} --counts {input.counts:q} --partition {input.partition:q} --scale {output.scale:q}"
        " --kept {output.kept:q} --left-out {output.left_out:q} 2> {log:q}"


rule compare_systems:
    input:
        passages=rules.measure_passages.output,
        counts=rules.count_passages.output,
        scale=rules.calibrate_apart.output.scale,
    output:
        tables(ADAPTER, "evaluation contrasts judge depth_by_register depth_by_heading"),
    log:
        f"{LOGS}/compare_systems.log",
    benchmark:
        f"{USAGE}/compare_systems.tsv"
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
            "studies.adapter.evaluation.compare_systems",
            k=rewriting.settings.candidates,
            resamples=evaluation.settings.resamples,
            seed=evaluation.settings.seed,
            tables=ADAPTER,
        ),
    shell:
        "{params.python} {params.job} --passages {input.passages:q} --counts {input.counts:q} --scale {input.scale:q}"
        " 2> {log:q}"


rule draw_evaluation:
    input:
        rules.compare_systems.output,
        rules.measure_passages.output,
        rules.tabulate_training.output,
    output:
        figures(ADAPTER, "evaluation judge depth training"),
    log:
        f"{LOGS}/draw_evaluation.log",
    benchmark:
        f"{USAGE}/draw_evaluation.tsv"
    conda:
        "../envs/stats.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.figures.plot_evaluation", tables=ADAPTER, figures=f"{ADAPTER}/figures"),
    shell:
        "{params.python} {params.job} 2> {log:q}"


OUTPUTS["adapter"] = [
    *rules.draw_evaluation.output,
    *REWRITING_OUTPUTS,
    *provenance(
        RESULTS, ["api", "nlp", "stats", evaluation.judge_needs.env, rewriting.needs.env, MODERNISER_NEEDS.env]
    ),
]
