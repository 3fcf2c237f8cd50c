from periodlab.cli.checks.simulation_checks import simulation_roles

WRITING = study.simulation.writing
TEMPLATES = [locate(path) for _, path in study.simulation.templates]
BIOGRAPHER, GUESSER, AUTHORS = simulation_roles(plan)
SIMULATION_MODELS = list({model.name: model for model in (BIOGRAPHER, GUESSER, *AUTHORS) if model}.values())
AUTHOR = by_wildcards(lambda wildcards: needs(plan.models[wildcards.name]))


rule list_books:
    """Join the study's corpora into one manifest, with each book's genre."""
    input:
        manifests=expand(rules.collect_corpus.output, name=study.simulation.corpora),
        metadata=locate(study.simulation.metadata) if study.simulation.metadata else [],
    output:
        books=f"{SIMULATION}/books.csv",
    log:
        f"{LOGS}/list_books.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(names=study.simulation.corpora, genres=WRITING.genres),
    shell:
        job(
            "studies.simulation.write.list_books --manifests {input.manifests:q} --metadata {input.metadata:q}"
            " --books {output.books:q}"
        )


rule forecast_simulation:
    """Work out which biographies and chapters the store lacks, and what they may cost."""
    input:
        books=rules.list_books.output,
        prompts=ancient(TEMPLATES),
    output:
        forecasts=f"{SCRATCH}/simulation.json",
    log:
        f"{LOGS}/forecast_simulation.log",
    localrule: True
    conda:
        "../../envs/api.yaml"
    resources:
        **limits(gpu=0),
    params:
        settings(writing=WRITING, models=SIMULATION_MODELS, store=study.store),
    shell:
        job("studies.simulation.write.forecast_chapters --books {input.books:q} --forecasts {output.forecasts:q}")


if BIOGRAPHER:

    rule write_biographies:
        """Invent a biography for each real author."""
        input:
            books=rules.list_books.output,
            prompts=TEMPLATES,
            model=pinned(BIOGRAPHER),
            approval=approval(BIOGRAPHER),
        output:
            biographies=f"{SIMULATION}/biographies.json",
        log:
            f"{LOGS}/write_biographies.log",
        localrule: BIOGRAPHER.remote
        conda:
            needs(BIOGRAPHER).conda
        threads: needs(BIOGRAPHER).threads
        resources:
            **needs(BIOGRAPHER).resources,
        params:
            settings(writing=WRITING, model=BIOGRAPHER, **MACHINE),
        shell:
            job("studies.simulation.write.biographies --books {input.books:q} --biographies {output.biographies:q}")

    rule unmask_biographies:
        """List the biographies, with a second model's guess at the author behind each."""
        input:
            biographies=rules.write_biographies.output,
            prompts=TEMPLATES,
            model=pinned(GUESSER),
            approval=approval(GUESSER),
        output:
            table=f"{SIMULATION}/biographies.csv",
        log:
            f"{LOGS}/unmask_biographies.log",
        localrule: not GUESSER or GUESSER.remote
        conda:
            needs(GUESSER).conda
        threads: needs(GUESSER).threads
        resources:
            **needs(GUESSER).resources,
        params:
            settings(writing=WRITING, model=GUESSER, **MACHINE),
        shell:
            job("studies.simulation.write.unmasking --biographies {input.biographies:q} --table {output.table:q}")


rule write_chapters:
    """Write the chapters of a model that the job loads."""
    input:
        biographies=rules.write_biographies.output if BIOGRAPHER else [],
        prompts=TEMPLATES,
        model=lambda wildcards: pinned(plan.models[wildcards.name]),
        approval=lambda wildcards: approval(plan.models[wildcards.name]),
    output:
        texts=directory(f"{SIMULATION}/chapters/{{name}}/texts"),
        manifest=f"{SIMULATION}/chapters/{{name}}/manifest.csv",
        quality=f"{SIMULATION}/chapters/{{name}}/quality.csv",
    log:
        f"{LOGS}/write_chapters/{{name}}.log",
    wildcard_constraints:
        name=one_of(model.name for model in AUTHORS if not model.remote),
    conda:
        AUTHOR.conda
    threads: AUTHOR.threads
    resources:
        **AUTHOR.resources,
    params:
        settings(writing=WRITING, model=lambda wildcards: plan.models[wildcards.name], **MACHINE),
    shell:
        job(
            "studies.simulation.write.chapters --biographies {input.biographies:q} --texts {output.texts:q}"
            " --manifest {output.manifest:q} --quality {output.quality:q}"
        )


use rule write_chapters as request_chapters with:
    # The same for a model behind an API. It may wait for days and needs the network, so it is never sent to a cluster.
    log:
        f"{LOGS}/request_chapters/{{name}}.log",
    wildcard_constraints:
        name=one_of(model.name for model in AUTHORS if model.remote),
    localrule: True
