from periodlab.report.provenance.code import code_digest

# The files that each study in the config ends with.
FINISHED = {
    **({"period": PERIOD_FILES} if study.period else {}),
    **({"adapter": ADAPTER_FILES} if study.adapter else {}),
    **({"simulation": SIMULATION_FILES} if study.simulation else {}),
}


rule record_packages:
    """Record which packages an env resolved to."""
    output:
        table=f"{RESULTS}/provenance/packages/{{name}}.csv",
    log:
        f"{LOGS}/record_packages/{{name}}.log",
    localrule: True
    conda:
        lambda wildcards: f"../envs/{wildcards.name}.yaml"
    resources:
        **limits(gpu=0),
    shell:
        job("report.provenance.packages --table {output.table:q}")


rule record_config:
    """Record the config with every default filled in."""
    output:
        record=f"{RESULTS}/provenance/config.json",
    log:
        f"{LOGS}/record_config.log",
    localrule: True
    conda:
        "../envs/stats.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(settings=study),
    shell:
        job("report.provenance.record_config --record {output.record:q}")


rule write_report:
    """Write one page from the studies that were asked for, and any others that are still current."""
    input:
        results=asked_files,
        config=rules.record_config.output,
    output:
        page=REPORT,
        summary=f"{RESULTS}/summary.txt",
        provenance=[f"{RESULTS}/provenance/report.json", *tables(f"{RESULTS}/provenance", "inputs tokens")],
    log:
        f"{LOGS}/write_report.log",
    localrule: True
    conda:
        "../envs/nlp.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(finished=asked_studies, labels={"adapter": "Adapter"} | plan.labels),
        code=code_digest(),
    shell:
        job(
            "studies.publication.write_report --config {input.config:q} --page {output.page:q}"
            " --summary {output.summary:q} --provenance {output.provenance:q}"
        )


rule pack_deposit:
    """Pack the studies for a repository, without any human book."""
    input:
        results=asked_files,
        config=rules.record_config.output,
        report=rules.write_report.output,
        counts=counts_of_own_books,
    output:
        archive=f"{RESULTS}/deposit.zip",
    log:
        f"{LOGS}/pack_deposit.log",
    localrule: True
    conda:
        "../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(finished=asked_studies),
    shell:
        job(
            "studies.publication.deposit --config {input.config:q} --report {input.report:q} --counts {input.counts:q}"
            " --archive {output.archive:q}"
        )


rule deposit:
    """Make the archive of every study, or of those that are named beside it: `period deposit`."""
    input:
        rules.pack_deposit.output,
