from periodlab.corpus.listing.sources import input_files


rule collect_corpus:
    input:
        lambda wildcards: input_files(plan.corpora[wildcards.name]),
    output:
        f"{RESULTS}/corpora/{{name}}/manifest.csv",
    log:
        f"{LOGS}/collect_corpus/{{name}}.log",
    benchmark:
        f"{USAGE}/collect_corpus/{{name}}.tsv"
    # Compute nodes may have no network.
    localrule: True
    conda:
        "../envs/nlp.yaml"
    threads: lambda wildcards: min(study.threads, 8) if plan.corpora[wildcards.name].package else 1
    resources:
        mem_mb=1000,
        runtime=120,
        gpu=0,
    params:
        python=python,
        job=job("corpus.fetch.collect", corpus=lambda wildcards: plan.corpora[wildcards.name], store=study.store),
        # A stray file in a folder is no input, but is listed among the texts left out.
        listing=lambda wildcards: plan.listing_digest(wildcards.name),
    shell:
        "{params.python} {params.job} --manifest {output:q} 2> {log:q}"
