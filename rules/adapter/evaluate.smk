from periodlab.cli.plan import list_corpus
from periodlab.llm.templates import Template

EVALUATION = f"{ADAPTER}/evaluation"
EVALUATING = study.adapter.evaluation
MODERN = {corpus.name: corpus for corpus in EVALUATING.inputs.corpora}
MODERN_LISTINGS = {name: list_corpus(corpus, study.store) for name, corpus in MODERN.items()}
HEADING = Template(EVALUATING.heading, ()).render()
# A published adapter needs no pairs, and none are bought only to evaluate it.
HELD_OUT_PAIRS = rules.gate_pairs.output.pairs if roles.trained else []


rule collect_inputs:
    """List a corpus of modern texts, downloading any that are not here."""
    input:
        files=lambda wildcards: MODERN_LISTINGS[wildcards.name].files,
    output:
        manifest=f"{EVALUATION}/corpora/{{name}}/manifest.csv",
    log:
        f"{LOGS}/collect_inputs/{{name}}.log",
    localrule: True
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(corpus=lambda wildcards: MODERN[wildcards.name], store=study.store),
        listing=lambda wildcards: MODERN_LISTINGS[wildcards.name].state,
    shell:
        job("corpus.fetch.collect --manifest {output.manifest:q}")


rule count_vocabulary:
    """Count the words of the period's books, apart from those of the evaluation set."""
    input:
        partition=rules.partition_books.output,
    output:
        vocabulary=f"{EVALUATION}/vocabulary.json",
    log:
        f"{LOGS}/count_vocabulary.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    shell:
        job("studies.adapter.evaluation.vocabulary --partition {input.partition:q} --vocabulary {output.vocabulary:q}")


rule draw_inputs:
    """Draw the modern paragraphs to rewrite, and the real period ones to set beside them."""
    input:
        manifests=expand(rules.collect_inputs.output, name=MODERN),
        partition=rules.partition_books.output,
        targets=rules.draw_targets.output.targets,
        vocabulary=rules.count_vocabulary.output,
        anachronisms=locate(EVALUATING.anachronisms) if EVALUATING.anachronisms else [],
    output:
        excerpts=f"{EVALUATION}/excerpts.jsonl",
        lexicon=f"{ADAPTER}/anachronisms.txt",
        screening=f"{ADAPTER}/inputs.csv",
    log:
        f"{LOGS}/draw_inputs.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0, mem_mb=8000),
    params:
        settings(settings=EVALUATING.inputs),
    shell:
        job(
            "studies.adapter.evaluation.draw_inputs --manifests {input.manifests:q} --partition {input.partition:q}"
            " --targets {input.targets:q} --vocabulary {input.vocabulary:q} --anachronisms {input.anachronisms:q}"
            " --excerpts {output.excerpts:q} --lexicon {output.lexicon:q} --screening {output.screening:q}"
        )


rule rewrite_inputs:
    """Have one writer rewrite the modern paragraphs: once unchecked, and as the best of k."""
    input:
        excerpts=rules.draw_inputs.output.excerpts,
        pairs=lambda wildcards: [] if wildcards.name == "naive" else HELD_OUT_PAIRS,
        models=lambda wildcards: rewriting_with(wildcards.name),
        approval=approval(roles.checker),
    output:
        outputs=f"{EVALUATION}/outputs/{{name}}.jsonl",
        fates=f"{EVALUATION}/fates/{{name}}.csv",
    log:
        f"{LOGS}/rewrite_inputs/{{name}}.log",
    conda:
        REWRITER.conda
    threads: REWRITER.threads
    resources:
        **REWRITER.resources,
    params:
        settings(
            rewriter=lambda wildcards: roles.rewriter(wildcards.name),
            heading=HEADING,
            headed=lambda wildcards: EVALUATING.headed if wildcards.name == "main" else 0,
        ),
    shell:
        job(
            "studies.adapter.evaluation.rewrite_inputs --name {wildcards.name} --excerpts {input.excerpts:q}"
            " --pairs {input.pairs:q} --outputs {output.outputs:q} --fates {output.fates:q}"
        )


rule measure_passages:
    """Measure the perplexity, anachronisms, copying and length of every passage."""
    input:
        excerpts=rules.draw_inputs.output.excerpts,
        pairs=HELD_OUT_PAIRS,
        outputs=expand(rules.rewrite_inputs.output.outputs, name=roles.systems),
        lexicon=rules.draw_inputs.output.lexicon,
        vocabulary=rules.count_vocabulary.output,
        judge=JUDGE,
    output:
        passages=f"{ADAPTER}/passages.csv",
    log:
        f"{LOGS}/measure_passages.log",
    conda:
        JUDGING.conda
    threads: JUDGING.threads
    resources:
        **JUDGING.resources,
    params:
        settings(heading=HEADING, judge=roles.judge, **MACHINE),
    shell:
        job(
            "studies.adapter.evaluation.measure_passages --excerpts {input.excerpts:q} --pairs {input.pairs:q}"
            " --outputs {input.outputs:q} --lexicon {input.lexicon:q} --vocabulary {input.vocabulary:q}"
            " --passages {output.passages:q}"
        )


rule count_passages:
    """Count the grammatical features of every passage."""
    input:
        passages=rules.measure_passages.output,
        lists=plan.feature_lists,
    output:
        counts=f"{EVALUATION}/counts.npy",
    log:
        f"{LOGS}/count_passages.log",
    conda:
        "../../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(features=study.features, store=study.store),
    shell:
        job("studies.adapter.evaluation.count_passages --passages {input.passages:q} --counts {output.counts:q}")


rule calibrate_apart:
    """Fit a scale without the adapter's authors. It goes first, since too few may be left."""
    input:
        counts=f"{RESULTS}/scale/counts.parquet",
        partition=rules.partition_books.output,
    output:
        scale=f"{ADAPTER}/scale/scale.json",
        kept=f"{ADAPTER}/scale/counts.parquet",
        left_out=f"{ADAPTER}/scale/left_out.csv",
    log:
        f"{LOGS}/calibrate_apart.log",
    priority: 10
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(calibration=CALIBRATION),
    shell:
        job(
            "studies.adapter.evaluation.calibrate_apart --counts {input.counts:q} --partition {input.partition:q}"
            " --scale {output.scale:q} --kept {output.kept:q} --left-out {output.left_out:q}"
        )


rule compare_systems:
    """Compare the writers with each other, and with real modern and period prose."""
    input:
        passages=rules.measure_passages.output,
        counts=rules.count_passages.output,
        scale=rules.calibrate_apart.output.scale,
        dating=DATING,
    output:
        tables=tables(ADAPTER, "evaluation evaluation_by_group contrasts judge depth_by_register depth_by_heading"),
    log:
        f"{LOGS}/compare_systems.log",
    conda:
        "../../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(k=REWRITING.candidates, resamples=EVALUATING.resamples, seed=EVALUATING.seed),
    shell:
        job(
            "studies.adapter.evaluation.compare_systems --passages {input.passages:q} --counts {input.counts:q}"
            " --scale {input.scale:q} --dating {input.dating:q} --tables {output.tables:q}"
        )
