from periodlab.cli.workflow.rewriting import plan_rewriting

rewriting = checked(plan_rewriting, plan)

REWRITTEN = f"{ADAPTER}/rewritten"
# An input of every rule that uses the gate.
CHECKS_APPROVED = ancient(WITHIN_BUDGET) if rewriting.checker.paid else []


use rule fetch_model as fetch_entailment_model with:
    input:
        rewriting.entailment_files,
    output:
        f"{ADAPTER}/entailment.json",
    log:
        f"{LOGS}/fetch_entailment_model.log",
    benchmark:
        f"{USAGE}/fetch_entailment_model.tsv"
    params:
        python=python,
        job=job(
            "llm.fetch",
            model=rewriting.settings.facts.entailment.weights,
            store=study.store,
            offline_jobs=on_cluster(),
        ),


rule forecast_checks:
    output:
        temp(f"{RESULTS}/forecasts/checks.json"),
    log:
        f"{LOGS}/forecast_checks.log",
    benchmark:
        f"{USAGE}/forecast_checks.tsv"
    localrule: True
    conda:
        "../envs/api.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.facts.allowance", stages=lambda wildcards: rewriting.forecasts),
    shell:
        "{params.python} {params.job} --forecasts {output:q} 2> {log:q}"


if rewriting.checker.paid:
    FORECASTS[rules.forecast_checks.output[0]] = True


rule audit_gate:
    input:
        rewriting.gate_files,
        CHECKS_APPROVED,
        pairs=locate(rewriting.settings.facts.audit),
    output:
        summary=f"{ADAPTER}/gate.csv",
        verdicts=f"{ADAPTER}/gate_pairs.csv",
    log:
        f"{LOGS}/audit_gate.log",
    benchmark:
        f"{USAGE}/audit_gate.tsv"
    conda:
        f"../envs/{rewriting.needs.env}.yaml"
    threads: rewriting.needs.threads
    resources:
        mem_mb=rewriting.needs.mem_mb,
        runtime=rewriting.needs.runtime,
        gpu=rewriting.needs.gpu,
    params:
        python=python,
        job=job("studies.adapter.facts.audit", **rewriting.gate(checked(rewriting.audit_allowance))),
    shell:
        "{params.python} {params.job} --pairs {input.pairs:q} --verdicts {output.verdicts:q}"
        " --summary {output.summary:q} 2> {log:q}"


rule find_preferences:
    input:
        rewriting.files(),
        CHECKS_APPROVED,
        pairs=rules.modernise.output.pairs,
    output:
        preferences=adapter_plan.examples("dpo"),
        fates=f"{ADAPTER}/preference_fates.csv",
    log:
        f"{LOGS}/find_preferences.log",
    benchmark:
        f"{USAGE}/find_preferences.tsv"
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
            "studies.adapter.rewriting.preferences",
            count=rewriting.settings.preferences,
            rewriter=rewriting.rewriter(rewriting.preferences_allowance()),
        ),
    shell:
        "{params.python} {params.job} --pairs {input.pairs:q} --preferences {output.preferences:q}"
        " --fates {output.fates:q} 2> {log:q}"


rule rewrite_texts:
    input:
        rewriting.files(),
        CHECKS_APPROVED,
        manifest=lambda wildcards: rewriting.sources[wildcards.name].manifest,
    output:
        directory(f"{REWRITTEN}/{{name}}/shards/{{shard}}"),
    log:
        f"{LOGS}/rewrite_texts/{{name}}.{{shard}}.log",
    benchmark:
        f"{USAGE}/rewrite_texts/{{name}}.{{shard}}.tsv"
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
            "studies.adapter.rewriting.rewrite_corpus",
            selection=lambda wildcards: rewriting.sources[wildcards.name].selection,
            shards=rewriting.settings.shards,
            rewriter=lambda wildcards: rewriting.rewriter(rewriting.sources[wildcards.name].budget),
        ),
    shell:
        "{params.python} {params.job} --manifest {input.manifest:q} --shard {wildcards.shard} --folder {output:q}"
        " 2> {log:q}"


rule gather_rewritten:
    input:
        expand(rules.rewrite_texts.output, shard=range(rewriting.settings.shards), allow_missing=True),
    output:
        manifest=f"{REWRITTEN}/{{name}}/manifest.csv",
        texts=f"{REWRITTEN}/{{name}}/texts.csv",
        fates=f"{REWRITTEN}/{{name}}/fates.csv",
    log:
        f"{LOGS}/gather_rewritten/{{name}}.log",
    benchmark:
        f"{USAGE}/gather_rewritten/{{name}}.tsv"
    localrule: True
    conda:
        "../envs/api.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=0,
    params:
        python=python,
        job=job("studies.adapter.rewriting.gather"),
    shell:
        "{params.python} {params.job} --shards {input:q} --manifest {output.manifest:q} --texts {output.texts:q}"
        " --fates {output.fates:q} 2> {log:q}"


REWRITING_OUTPUTS = [*rules.audit_gate.output, *expand(rules.gather_rewritten.output, name=rewriting.sources)]


# The corpora in `rewriting.corpora`, without the evaluation.
rule rewritten:
    input:
        expand(rules.gather_rewritten.output, name=rewriting.settings.corpora),
