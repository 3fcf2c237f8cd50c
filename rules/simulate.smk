from periodlab.cli.workflow.simulation import plan_simulation

simulation = checked(plan_simulation, plan)
SIMULATION = f"{RESULTS}/simulation"
WRITING = study.simulation.writing
METADATA = study.simulation.metadata


rule list_books:
    input:
        manifests=expand(rules.collect_corpus.output, name=study.simulation.corpora),
        metadata=locate(METADATA) if METADATA else [],
    output:
        f"{SIMULATION}/books.csv",
    log:
        f"{LOGS}/list_books.log",
    benchmark:
        f"{USAGE}/list_books.tsv"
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
        job=job("studies.simulation.write.list_books", names=study.simulation.corpora, genres=WRITING.genres),
    shell:
        "{params.python} {params.job} --manifests {input.manifests:q} --metadata {input.metadata:q}"
        " --books {output:q} 2> {log:q}"


rule forecast_simulation:
    input:
        simulation.templates,
        books=rules.list_books.output,
    output:
        temp(f"{RESULTS}/forecasts/simulation.json"),
    log:
        f"{LOGS}/forecast_simulation.log",
    benchmark:
        f"{USAGE}/forecast_simulation.tsv"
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
        job=job(
            "studies.simulation.write.forecast_chapters", writing=WRITING, models=simulation.models, store=study.store
        ),
    shell:
        "{params.python} {params.job} --books {input.books:q} --forecasts {output:q} 2> {log:q}"


FORECASTS[rules.forecast_simulation.output[0]] = any(model.paid for model in simulation.models)


rule write_biographies:
    input:
        simulation.templates,
        simulation.pinned(simulation.biographer, RESULTS),
        ancient(WITHIN_BUDGET) if simulation.biographer and simulation.biographer.paid else [],
        books=rules.list_books.output,
    output:
        f"{SIMULATION}/biographies.json",
    log:
        f"{LOGS}/write_biographies.log",
    benchmark:
        f"{USAGE}/write_biographies.tsv"
    conda:
        lambda wildcards: f"../envs/{simulation.needs(simulation.biographer).env}.yaml"
    threads: simulation.needs(simulation.biographer).threads
    resources:
        mem_mb=simulation.needs(simulation.biographer).mem_mb,
        runtime=simulation.needs(simulation.biographer).runtime,
        gpu=simulation.needs(simulation.biographer).gpu,
    params:
        python=python,
        job=job(
            "studies.simulation.write.biographies",
            writing=WRITING,
            model=simulation.biographer,
            store=study.store,
            device=plan.device,
        ),
    shell:
        "{params.python} {params.job} --books {input.books:q} --biographies {output:q} 2> {log:q}"


rule unmask_biographies:
    input:
        simulation.templates,
        simulation.pinned(simulation.guesser, RESULTS),
        ancient(WITHIN_BUDGET) if simulation.guesser and simulation.guesser.paid else [],
        biographies=rules.write_biographies.output,
    output:
        f"{SIMULATION}/biographies.csv",
    log:
        f"{LOGS}/unmask_biographies.log",
    benchmark:
        f"{USAGE}/unmask_biographies.tsv"
    conda:
        lambda wildcards: f"../envs/{simulation.needs(simulation.guesser).env}.yaml"
    threads: simulation.needs(simulation.guesser).threads
    resources:
        mem_mb=simulation.needs(simulation.guesser).mem_mb,
        runtime=simulation.needs(simulation.guesser).runtime,
        gpu=simulation.needs(simulation.guesser).gpu,
    params:
        python=python,
        job=job(
            "studies.simulation.write.unmasking",
            writing=WRITING,
            model=simulation.guesser,
            store=study.store,
            device=plan.device,
        ),
    shell:
        "{params.python} {params.job} --biographies {input.biographies:q} --table {output:q} 2> {log:q}"


rule write_chapters:
    input:
        simulation.templates,
        lambda wildcards: simulation.pinned(plan.model(wildcards.name), RESULTS),
        lambda wildcards: ancient(WITHIN_BUDGET) if plan.model(wildcards.name).paid else [],
        biographies=rules.write_biographies.output if simulation.biographer else [],
    output:
        texts=directory(f"{SIMULATION}/chapters/{{name}}/texts"),
        manifest=f"{SIMULATION}/chapters/{{name}}/manifest.csv",
        quality=f"{SIMULATION}/chapters/{{name}}/quality.csv",
    log:
        f"{LOGS}/write_chapters/{{name}}.log",
    benchmark:
        f"{USAGE}/write_chapters/{{name}}.tsv"
    conda:
        lambda wildcards: f"../envs/{simulation.needs(plan.model(wildcards.name)).env}.yaml"
    threads: lambda wildcards: simulation.needs(plan.model(wildcards.name)).threads
    resources:
        mem_mb=lambda wildcards: simulation.needs(plan.model(wildcards.name)).mem_mb,
        runtime=lambda wildcards: simulation.needs(plan.model(wildcards.name)).runtime,
        gpu=lambda wildcards: simulation.needs(plan.model(wildcards.name)).gpu,
    params:
        python=python,
        job=job(
            "studies.simulation.write.chapters",
            writing=WRITING,
            model=lambda wildcards: plan.model(wildcards.name),
            store=study.store,
            device=plan.device,
        ),
    shell:
        "{params.python} {params.job} --biographies {input.biographies:q} --texts {output.texts:q}"
        " --manifest {output.manifest:q} --quality {output.quality:q} 2> {log:q}"
