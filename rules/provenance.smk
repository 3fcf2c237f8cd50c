rule record_packages:
    output:
        f"{RESULTS}/provenance/packages/{{name}}.csv",
    log:
        f"{LOGS}/record_packages/{{name}}.log",
    benchmark:
        f"{USAGE}/record_packages/{{name}}.tsv"
    localrule: True
    conda:
        lambda wildcards: f"../envs/{wildcards.name}.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
        gpu=0,
    params:
        python=python,
        job=job("report.provenance.packages"),
    shell:
        "{params.python} {params.job} --table {output:q} 2> {log:q}"


rule record_config:
    output:
        f"{RESULTS}/provenance/config.json",
    log:
        f"{LOGS}/record_config.log",
    benchmark:
        f"{USAGE}/record_config.tsv"
    localrule: True
    conda:
        "../envs/stats.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
        gpu=0,
    params:
        python=python,
        job=job("report.provenance.record_config", settings=study),
    shell:
        "{params.python} {params.job} --record {output:q} 2> {log:q}"
