rule collect_corpus:
    """List a corpus's texts with their hashes, downloading any that are not here."""
    input:
        files=lambda wildcards: plan.listings[wildcards.name].files,
    output:
        manifest=f"{RESULTS}/corpora/{{name}}/manifest.csv",
    log:
        f"{LOGS}/collect_corpus/{{name}}.log",
    localrule: True
    conda:
        "../envs/nlp.yaml"
    threads: lambda wildcards: min(THREADS, 8) if plan.corpora[wildcards.name].package else 1
    resources:
        **limits(gpu=0),
    params:
        settings(corpus=lambda wildcards: plan.corpora[wildcards.name], store=study.store),
        listing=lambda wildcards: plan.listings[wildcards.name].state,
    shell:
        job("corpus.fetch.collect --manifest {output.manifest:q}")
