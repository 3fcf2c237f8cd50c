rule pack_deposit:
    input:
        lambda wildcards: coverage.files(),
        config=rules.record_config.output,
        report=rules.write_report.output,
        counts=lambda wildcards: rules.export_counts.output if coverage.has_own_books() else [],
    output:
        f"{RESULTS}/deposit.zip",
    log:
        f"{LOGS}/pack_deposit.log",
    benchmark:
        f"{USAGE}/pack_deposit.tsv"
    localrule: True
    conda:
        "../envs/api.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
        gpu=0,
    params:
        python=python,
        job=job("studies.publication.deposit", finished=lambda wildcards: coverage.covered()),
    shell:
        "{params.python} {params.job} --config {input.config:q} --report {input.report:q} --counts {input.counts:q}"
        " --archive {output:q} 2> {log:q}"


# Every study, or those that are named beside it: `period deposit`.
rule deposit:
    input:
        rules.pack_deposit.output,
